"""Tables of where people looked in pictures."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from retina_ros.data.tables import read_rows
from retina_ros.retina.records import MAX_SIDE


def read_fixations(table: Path, pictures: Sequence[Path]) -> dict[Path, NDArray[np.float64]]:
    """Return K×2 pixels for each picture, from a CSV file with the columns image, x and y.

    Rows of other pictures are passed over.
    """
    points: dict[str, list[tuple[float, float]]] = {path.name: [] for path in pictures}
    for row in read_rows(table, ("image", "x", "y")):
        points.get(row.text("image"), []).append(
            (row.number("x", MAX_SIDE), row.number("y", MAX_SIDE))
        )
    if missing := [name for name, found in points.items() if not found]:
        raise ValueError(f"{table} has no fixation for {missing[0]} ({len(missing)} such pictures)")
    return {path: np.array(points[path.name]) for path in pictures}
