"""Still pictures."""

from __future__ import annotations

import contextlib
import io
import re
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")


def decode(data: Any) -> NDArray[np.uint8]:
    """Decode a picture file's bytes to upright 8-bit BGR. What is transparent becomes white."""
    try:
        image: Any = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    except cv2.error:
        image = None
    if image is None:
        raise ValueError(f"its {len(data)} bytes are not a picture that OpenCV can decode")
    if data[:2] != b"\xff\xd8" and (opacity := _opacity(data)) is not None:  # JPEG has none
        image = cv2.convertScaleAbs(image * opacity + 255 * (1 - opacity))
    return image  # type: ignore[no-any-return]


def _opacity(data: bytes) -> Any:
    """Return an upright H×W×1 alpha, or None. OpenCV gives alpha or uprightness, but not both."""
    from PIL import Image, ImageOps

    with contextlib.suppress(OSError, ValueError, Image.DecompressionBombError):
        picture: Any = Image.open(io.BytesIO(data))
        if picture.mode in ("RGBA", "LA", "PA") or "transparency" in picture.info:
            picture = ImageOps.exif_transpose(picture).convert("RGBA")
            return np.asarray(picture)[..., 3:] / np.float32(255)
    return None


def read(path: Path) -> NDArray[np.uint8]:
    """Read a picture file as upright 8-bit BGR."""
    try:
        return decode(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"cannot read {path}: {error}") from None


def place(canvas: NDArray[np.uint8], image: Any, box: tuple[int, int, int, int]) -> None:
    """Fit a picture, BGR or grey, into the middle of a box of x, y, width and height."""
    x, y, width, height = box
    zoom = min(width / image.shape[1], height / image.shape[0])
    size = [max(round(side * zoom), 1) for side in image.shape[1::-1]]
    top, left = y + (height - size[1]) // 2, x + (width - size[0]) // 2
    fitted = cv2.resize(
        image, size, interpolation=cv2.INTER_AREA if zoom < 0.5 else cv2.INTER_LINEAR
    )
    canvas[top : top + size[1], left : left + size[0]] = np.atleast_3d(fitted)


def find(folder: Path) -> list[Path]:
    """List a folder's pictures in natural order."""
    paths = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and path.is_file()
    ]
    if not paths:
        raise ValueError(f"{folder} holds no pictures ({', '.join(SUFFIXES)})")
    return sorted(paths, key=natural)


def natural(path: Path) -> tuple[list[int | str], str]:
    """Return a key that puts 2.png before 10.png."""
    parts = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], path.name
