"""docs/nodes.md has a row for every parameter. Run this file to print the tables."""

from pathlib import Path

import pytest

pytest.importorskip("retina_ros.msg")

from retina_ros.nodes import ALL_NODES, node_class


def table(node):
    rows = ["| Parameter | Default | Range | Meaning |", "| --- | --- | --- | --- |"]
    for p in node_class(node).PARAMETERS:
        default = str(p.default).lower() if p.default != "" else ""
        rows.append(f"| `{p.name}` | {default} | {p.constraint} | {p.description} |")
    return "\n".join(rows) + "\n"


@pytest.mark.parametrize("node", ALL_NODES)
def test_the_parameter_tables_are_true(node):
    assert table(node) in (Path(__file__).parents[1] / "docs" / "nodes.md").read_text()


if __name__ == "__main__":
    print(*map(table, ALL_NODES), sep="\n")
