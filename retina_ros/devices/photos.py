"""Reading still pictures."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")


def decode(data: Any) -> NDArray[np.uint8]:
    """Decode a picture file's bytes to upright 8-bit BGR."""
    try:
        image: Any = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    except cv2.error:
        image = None
    if image is None:
        raise ValueError(f"its {len(data)} bytes are not a picture that OpenCV can decode")
    return image  # type: ignore[no-any-return]


def read(path: Path) -> NDArray[np.uint8]:
    """Read a picture file as upright 8-bit BGR."""
    try:
        return decode(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"cannot read {path}: {error}") from None


def find(folder: Path) -> list[Path]:
    """List a folder's pictures in natural order, so that 2.png comes before 10.png."""
    paths = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and path.is_file()
    ]
    if not paths:
        raise ValueError(f"{folder} holds no pictures ({', '.join(SUFFIXES)})")
    return sorted(paths, key=_natural)


def _natural(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], path.name
