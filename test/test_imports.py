"""Imports run one way, as docs/architecture.md says."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_no_package_imports_one_above_it():
    table = (ROOT / "docs" / "architecture.md").read_text().partition("| Package |")[2]
    rows = [
        re.findall(r"`(\w+)`", row.split("|")[1]) for row in table.split("\n\n")[0].split("\n")[2:]
    ]
    order = [name for row in rows for name in row]
    for path in (ROOT / "retina_ros").glob("*/**/*.py"):
        own, text = path.relative_to(ROOT / "retina_ros").parts[0], path.read_text()
        used = set(re.findall(r"(?:from|import) retina_ros\.(\w+)", text)) & set(order)
        assert not used & set(order[: order.index(own)]), path
        assert own == "training" or not re.search(r"(from|import) torch", text), path
        assert own == "nodes" or not re.search(r"(from|import) rclpy", text), path
