"""Finds what users want in a data set: in class folders, or in a CSV file of labels."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from retina_ros.data import glasses
from retina_ros.data.bag import files_of
from retina_ros.data.dataset import SPLITS
from retina_ros.data.footage import is_bag
from retina_ros.data.tables import Row, read_rows
from retina_ros.devices import photos
from retina_ros.retina.records import MAX_SIDE

VIDEOS = (".mp4", ".mov", ".mkv", ".avi", ".webm", ".m4v")

# OpenCV may lack some of these. They are listed so that such a picture is named, not missed.
_MEDIA = (*photos.SUFFIXES, *VIDEOS, ".jfif", ".gif", ".avif", ".heic", ".heif", ".jp2", ".dng")
_TABLES = (".csv", ".tsv", ".txt")
_SPLITS = {"training": SPLITS[0], "val": SPLITS[1], "valid": SPLITS[1]}


@dataclass(frozen=True)
class Item:
    """A labelled picture or recording. A picture may have a box: left, top, width and height."""

    path: Path
    label: str
    box: tuple[int, int, int, int] | None = None
    split: str = ""


def tidy(label: str) -> str:
    """Return a label in one spelling, whichever way its accents and spaces were stored."""
    if not (tidied := " ".join(unicodedata.normalize("NFC", readable(label)).split())):
        raise ValueError("a label cannot be empty")
    return tidied


def readable(name: str) -> str:
    """Return a file's name as text, even if its bytes are not."""
    return name.encode(errors="backslashreplace").decode()


def find_items(path: Path, label: str = "") -> list[Item]:
    """List a table's rows, or what is under a path: with one `label`, or its top folder's name."""
    path.stat()
    if path.suffix.lower() in _TABLES and path.is_file():
        if label:
            raise ValueError(f"{path} gives its own labels, so --label does not apply")
        items = [_item(path, row) for row in read_rows(path, ("image", "label"))]
    elif label:
        items = [Item(each, tidy(label)) for each in _walk(path)]
    elif _is_one(path):
        raise ValueError(f"{path} needs a label: give --label, or a folder of class folders")
    else:
        items = []
        for each in _walk(path):
            if each.parent == path and (not each.is_dir() or _is_recording(each)):
                raise ValueError(f"{each} is in no class folder: move it, or give --label")
            items.append(Item(each, tidy(each.relative_to(path).parts[0])))
    if not items:
        raise ValueError(f"{path} holds no picture, video, bag or eye-tracker recording")
    return items


def _is_one(path: Path) -> bool:
    if not path.is_dir() or _is_recording(path):
        return True
    # Or it holds nothing but the parts of one bag: NAME_0, NAME_1 and so on.
    names = [each.name.partition(".mcap")[0].partition(".db3")[0] for each in _members(path)]
    stem = names[0].removesuffix("_0") if names and files_of(path) else ""
    return bool(stem) and names == [f"{stem}_{index}" for index in range(len(names))]


def _is_recording(path: Path) -> bool:
    """Say whether a folder is itself a recording, and so cannot also be a class."""
    return glasses.is_recording(path) or (path / "metadata.yaml").is_file()


def _members(folder: Path) -> list[Path]:
    return [
        each
        for each in sorted(folder.iterdir(), key=photos.natural)
        if not each.name.startswith((".", "__MACOSX"))
        and (each.is_dir() or each.suffix.lower() in _MEDIA or is_bag(each))
    ]


def _walk(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if _is_one(path):
        yield path
    elif path.resolve() not in above:  # a link back up
        for each in _members(path):
            yield from _walk(each, (*above, path.resolve()))


def _item(table: Path, row: Row) -> Item:
    if not (row.text("image") and row.text("label")):
        raise ValueError(f"{row.place} needs both an image and a label")
    name = row.text("image")
    spellings = (unicodedata.normalize(form, name.replace("\\", "/")) for form in ("NFC", "NFD"))
    paths = [table.parent / each for each in (name, *spellings)]
    split = _SPLITS.get(split := row.text("split").lower(), split)
    if split and split not in SPLITS:
        raise ValueError(f"{row.place}: the split '{split[:40]}' is not one of {', '.join(SPLITS)}")
    columns, box = ("x", "y", *(("w", "h") if "w" in row.cells else ("width", "height"))), None
    if any(map(row.text, columns)):
        x, y, width, height = (round(row.number(column, MAX_SIDE)) for column in columns)
        if min(width, height) < 2:
            raise ValueError(f"{row.place}: a box is in pixels, and at least 2 of them a side")
        box = x, y, width, height
    elif corners := {"xmin", "x_min", "x1", "left"} & row.cells.keys():
        raise ValueError(
            f"{table} has a column {min(corners)}: give boxes as x, y, width and height"
        )
    return Item(next(filter(os.path.exists, paths), paths[0]), tidy(row.text("label")), box, split)
