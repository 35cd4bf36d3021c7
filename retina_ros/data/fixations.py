"""Tables of where people looked in pictures."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from retina_ros.retina.records import MAX_SIDE

COLUMNS = ("image", "x", "y")


def read_fixations(table: Path, pictures: Sequence[Path]) -> dict[Path, NDArray[np.float64]]:
    """Return K×2 pixels for each picture, from a CSV file with the columns image, x and y.

    Rows of other pictures are passed over.
    """
    points: dict[str, list[tuple[float, float]]] = {path.name: [] for path in pictures}
    with table.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.reader(file)
        try:
            header = [name.strip().lower() for name in next(rows, [])]
            if any(header.count(name) != 1 for name in COLUMNS):
                raise ValueError(
                    "the first line must name image, x and y once each, between commas"
                )
            for row in filter(lambda row: "".join(row).strip(), rows):
                if len(row) != len(header):
                    raise ValueError(f"it has {len(row)} fields, not {len(header)}")
                name, x, y = (row[header.index(column)].strip() for column in COLUMNS)
                if not (abs(float(x)) < MAX_SIDE and abs(float(y)) < MAX_SIDE):
                    raise ValueError(f"({x}, {y}) is not a pixel")
                points.get(name, []).append((float(x), float(y)))
        except UnicodeDecodeError:
            raise ValueError(f"{table} is not UTF-8 text: save it as CSV UTF-8") from None
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{table}, line {rows.line_num}: {error}") from None
    if missing := [name for name, found in points.items() if not found]:
        raise ValueError(f"{table} has no fixation for {missing[0]} ({len(missing)} such pictures)")
    return {path: np.array(points[path.name]) for path in pictures}
