"""Rows for the opponent cells, the pyramid, the filters, the other maps and the transform."""

from __future__ import annotations

import importlib.util
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retina_ros.benchmark import inputs
from retina_ros.benchmark.cpu import SIZE, Race, sampling
from retina_ros.benchmark.inputs import FRAMES, wander
from retina_ros.retina import Cortex, Gabor, Opponent, Pyramid, Retina, rectify
from retina_ros.retina.cortex import LAYOUTS

_BATCH = 8


def races(retina: Retina, pictures: list[NDArray[Any]]) -> Iterator[Race]:
    """Yield each comparison. OpenCV does the like on the retina's square, at every pixel."""
    frames, where = inputs.resized(pictures, SIZE), retina.backend.name
    sample, cells = sampling(retina, frames), Opponent(retina)
    squares = [frame[: retina.size, : retina.size].copy() for frame in frames]

    def opponent(i: int) -> Any:
        return cells.sample(frames[i % FRAMES], wander(i, SIZE))

    yield (
        f"Opponent cells, {where}",
        {
            "OpenCV, one scale": lambda i: _uniform_opponent(squares[i % FRAMES]),
            "plain sampling": sample,
            "all six": opponent,
            "and their two signs": lambda i: rectify(opponent(i)),
        },
    )
    levels = Pyramid(retina)
    bands = levels.decompose(sample(0))
    yield (
        f"Pyramid, {where}",
        {
            "OpenCV, Laplacian": lambda i: _uniform_pyramid(
                squares[i % FRAMES], len(levels.levels)
            ),
            "sample and decompose": lambda i: levels.decompose(sample(i)),
            "superpose": lambda _: levels.superpose(bands),
        },
    )
    gabor = Gabor(retina)
    yield (
        f"Gabor, {where}",
        {
            "OpenCV, one scale": lambda i: _uniform_gabor(squares[i % FRAMES], gabor.angles),
            "sample and filter": lambda i: gabor.energy(sample(i)),
        },
    )
    maps = {name: Cortex(retina, name) for name in LAYOUTS}
    maps["compact, overlap 0.15"] = Cortex(retina, overlap=0.15)
    size, flags = maps["log-polar"].shape[::-1], cv2.INTER_LINEAR | cv2.WARP_POLAR_LOG
    yield (
        f"Sampling and maps, {where}",
        {
            "cv2.warpPolar, log": lambda i: cv2.warpPolar(
                frames[i % FRAMES], size, wander(i, SIZE), retina.radius, flags
            ),
            **{name: lambda i, c=cortex: c.render(sample(i)) for name, cortex in maps.items()},  # type: ignore[misc]
        },
    )
    if where == "cpu" and importlib.util.find_spec("torch"):
        from retina_ros.training.peers import transforms

        yield f"PyTorch, {_BATCH} frames", transforms(retina, np.stack(frames[:_BATCH]))


def _uniform_opponent(square: Any) -> Any:
    blue, green, red = cv2.split(square.astype(np.float32))
    pair = red - green, blue - (red + green) / 2
    blurred = [[cv2.GaussianBlur(each, (w, w), w / 4.8) for w in (9, 27)] for each in pair]
    return [centre - 0.9 * surround for centre, surround in blurred]


def _uniform_pyramid(square: Any, count: int) -> list[Any]:
    bands = []
    for _ in range(count - 1):
        smaller = cv2.pyrDown(square)
        larger = cv2.pyrUp(smaller, dstsize=square.shape[1::-1])
        bands.append(cv2.subtract(square, larger, dtype=cv2.CV_16S))
        square = smaller
    return [*bands, square]


def _uniform_gabor(square: Any, angles: Any) -> list[Any]:
    grey = cv2.cvtColor(square, cv2.COLOR_BGR2GRAY)

    def response(angle: float, phase: float) -> Any:
        return cv2.filter2D(grey, cv2.CV_32F, cv2.getGaborKernel((7, 7), 1.4, angle, 4, 1, phase))

    return [cv2.magnitude(response(angle, 0), response(angle, np.pi / 2)) for angle in angles]
