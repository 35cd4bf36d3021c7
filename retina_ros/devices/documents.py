"""Reading the small YAML files that describe hardware."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray

MAX_BYTES = 100_000


class _Loader(yaml.BaseLoader):
    """Leaves every value as text, and refuses what would hide a mistake."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = [str(key.value) for key, _ in node.value]
        if len(set(keys)) < len(keys):
            raise ValueError(f"a key is repeated after line {node.start_mark.line + 1}")
        return super().construct_mapping(node, deep)


@contextlib.contextmanager
def reading(name: str | Path, kind: str) -> Iterator[dict[str, Any]]:
    """Give a file's mapping, and turn whatever goes wrong with it into one line that names it."""
    path = Path(name).expanduser()
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    try:
        if len(content) > MAX_BYTES:
            raise ValueError(f"it is longer than {MAX_BYTES:,} bytes")
        if not isinstance(document := yaml.load(content, _Loader), dict):
            raise ValueError("it holds no keys and values")
        yield document
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not a usable {kind}: {' '.join(str(error).split())}") from None


def numbers(document: Any, key: str, count: int | None = None) -> NDArray[np.float64]:
    """Return the finite numbers at a key such as "camera_matrix.data"."""
    for part in key.split("."):
        if not isinstance(document, dict) or part not in document:
            raise ValueError(f"it has no {key}")
        document = document[part]
    items = document if isinstance(document, list) else [document]
    try:
        values = np.array([float(item) for item in items])
    except (TypeError, ValueError):
        values = np.array([np.nan])
    if not np.all(np.abs(values) < 1e9) or count not in (None, len(values)):
        wanted = {None: "a list of numbers", 1: "a number"}.get(count, f"{count} numbers")
        raise ValueError(f"{key} must be {wanted}")
    return values


def number(document: Any, key: str, low: float = -1e9, high: float = 1e9) -> float:
    """Return the one number at a key."""
    if not low <= (value := float(numbers(document, key, 1)[0])) <= high:
        raise ValueError(f"{key} must be {low:g} to {high:g}, not {value:g}")
    return value
