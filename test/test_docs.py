"""The docs stay true. Run this file to print the tables of docs/nodes.md."""

import re
from pathlib import Path
from unittest import mock

import pytest

from retina_ros.cli import VERBS
from retina_ros.nodes import ALL_NODES, environment, node_class

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = (ROOT / "docs" / "nodes.md").read_text()

needs_ros = pytest.mark.skipif(bool(environment.missing_ros()), reason="it needs ROS")


def table(node):
    rows = ["| Parameter | Default | Range | Meaning |", "| --- | --- | --- | --- |"]
    for p in node_class(node).PARAMETERS:
        default = str(p.default).lower() if p.default != "" else ""
        rows.append(f"| `{p.name}` | {default} | {p.constraint} | {p.description} |")
    return "\n".join(rows) + "\n"


@needs_ros
@pytest.mark.parametrize("node", ALL_NODES)
def test_the_parameter_tables_are_true(node):
    assert table(node) in REFERENCE


@needs_ros
def test_the_table_of_topics_and_services_is_true():
    from retina_ros.nodes.process import running

    names = [name for name in ALL_NODES if name not in ("classifier", "player")]  # which need files
    with mock.patch.dict("os.environ"), running(names) as process:
        for name, node in process.nodes.items():
            row = re.search(
                rf"^\| `{name}` \|(.*)\|(.*)\|(.*)\|$", REFERENCE.partition("| Node |")[2], re.M
            )
            real = (
                {each.topic_name for each in node.subscriptions},
                {each.topic_name for each in node.publishers} - {"/parameter_events"},
                {
                    each.srv_name.replace("~", name)
                    for each in node.services
                    if not re.search("parameter|description", each.srv_name)
                },
            )
            for cell, found in zip(row.groups(), real, strict=True):
                always = re.findall("`(.*?)`", cell.partition(";")[0])  # the rest is conditional
                assert {n.lstrip("/") for n in always} == {n.lstrip("/") for n in found}, name


def test_every_verb_and_launch_file_is_in_the_manual():
    manual = "".join(page.read_text() for page in PAGES)
    assert set(re.findall(r"(?:`|^ *)retina (\w+)", manual, re.M)) >= set(VERBS)
    assert all(path.name in REFERENCE for path in (ROOT / "launch").glob("*.py"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / (name or page.name)
        assert path.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


if __name__ == "__main__":
    print(*map(table, ALL_NODES), sep="\n")
