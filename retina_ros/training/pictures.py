"""Photographs for training: read at several sizes, and recoloured."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retina_ros.devices import photos

MAX_PHOTOS = 1000  # each is kept in memory, in up to about 10 MB


def read_sizes(paths: Sequence[Path], sides: Sequence[int]) -> list[list[NDArray[Any]]]:
    """Return each photograph with its shorter side at each of these lengths."""
    if len(paths) > MAX_PHOTOS:
        raise ValueError(f"give at most {MAX_PHOTOS} photographs, not {len(paths)}")
    return [_sizes(path, sides) for path in paths]


def tint(rng: np.random.Generator) -> NDArray[np.float64]:
    """Return a colour matrix that turns hues, changes saturation and may add lamplight."""
    turn = rng.normal(0, 0.15) if rng.random() < 0.6 else rng.uniform(0, math.tau)
    grey = np.full((3, 3), 1 / 3)
    rotation = cv2.Rodrigues(np.full(3, turn / math.sqrt(3)))[0]
    matrix = grey + rng.uniform(0.7, 1.6) * (rotation - grey)
    if rng.random() < 0.25:
        warmth = rng.random()
        matrix *= np.array([[1 - 0.95 * warmth], [1 - 0.45 * warmth], [1.0]])
    return matrix * rng.uniform(0.6, 1.3)  # type: ignore[no-any-return]


def _sizes(path: Path, sides: Sequence[int]) -> list[NDArray[Any]]:
    photo = photos.read(path)
    if max(photo.shape[:2]) > 8 * min(photo.shape[:2]):
        raise ValueError(f"{path} is more than 8 times as long as it is wide")
    zooms = [side / min(photo.shape[:2]) for side in sides]
    return [cv2.resize(photo, None, fx=z, fy=z, interpolation=_filter(z)) for z in zooms]


def _filter(zoom: float) -> int:
    return cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
