"""Self-organised tessellations: the self-similar network of Clippingdale and Wilson (1996).

Each iteration shows the nodes a rotated, dilated and shifted copy of themselves, and every
node moves towards the points of the copy that are nearest to it.
"""

from __future__ import annotations

from collections.abc import Callable

import numba
import numpy as np
from numpy.typing import NDArray

from retina_ros.retina.layout import MAX_NODES, MIN_NODES, Layout, spacings_of

ITERATIONS = 20_000
FOVEA = 0.1
TRANSLATIONS = ("radial", "horizontal-vertical", "composite")

_MAX_DILATION = 8.0
_FIRST_RATE, _LAST_RATE = 0.1, 0.0005
_BATCH = 50  # iterations between progress reports
_CORE = 0.02  # radius within which the search grid stops getting finer


def self_organise(
    nodes: int,
    *,
    seed: int = 0,
    iterations: int = ITERATIONS,
    fovea: float = FOVEA,
    translations: str = TRANSLATIONS[0],
    progress: Callable[[int], object] | None = None,
) -> Layout:
    """Grow a tessellation. `progress` is told how many more iterations have been done."""
    if not MIN_NODES <= nodes <= MAX_NODES:
        raise ValueError(f"a retina has {MIN_NODES} to {MAX_NODES:,} nodes, not {nodes:,}")
    if not 0.01 <= fovea <= 0.9:
        raise ValueError(f"the fovea is 0.01 to 0.9 of the radius, not {fovea}")
    if not 1 <= iterations <= 10_000_000:
        raise ValueError(f"iterations must be 1 to 10,000,000, not {iterations:,}")
    if translations not in TRANSLATIONS:
        raise ValueError(f"unknown translations '{translations}': choose {', '.join(TRANSLATIONS)}")
    if seed < 0:
        raise ValueError(f"the seed must not be negative, and is {seed}")
    rng = np.random.default_rng(seed)
    points = _scatter(rng, 1.0, nodes)
    for first in range(0, iterations, _BATCH):
        done = np.arange(first, min(first + _BATCH, iterations)) / iterations
        rates = np.interp(done, [0.25, 1], [_FIRST_RATE, _LAST_RATE])
        dilations = _MAX_DILATION ** rng.uniform(-1, 1, len(done))
        turns = dilations * np.exp(2j * np.pi * rng.random(len(done)))
        points = _learn(points, turns, _shifts(rng, translations, fovea, len(done)), rates)
        if progress:
            progress(len(done))
    return layout_of(np.column_stack([points.real, points.imag]))


def layout_of(points: NDArray[np.float64]) -> Layout:
    """Sort N×2 points by eccentricity and scale them to a foveal spacing of one pixel."""
    points = points[np.argsort(np.hypot(*points.T), kind="stable")]
    spacings = spacings_of(points)
    pixel = spacings[:20].min()
    return Layout(points / pixel, spacings / pixel)


def with_paper_fields(layout: Layout, sigma_base: float, sigma_ratio: float) -> Layout:
    """Size the fields as the 2019 paper does: width ceil(d·base/ratio), and sigma ratio·width."""
    if not (0.05 <= sigma_base <= 10 and 0.1 <= sigma_ratio <= 0.9):
        raise ValueError(
            f"sigma_base ({sigma_base}) must be 0.05 to 10, "
            f"and sigma_ratio ({sigma_ratio}) 0.1 to 0.9"
        )
    widths = np.ceil(layout.spacings.astype(float) * sigma_base / sigma_ratio)
    return Layout.of_fields(layout.centres, sigma_ratio * widths, widths)


def _shifts(
    rng: np.random.Generator, translations: str, fovea: float, count: int
) -> NDArray[np.complex128]:
    """Return each iteration's shift. The 2003 paper's composite has 0.066 to 0.2."""
    if translations == "radial":
        return _scatter(rng, fovea, count)
    square = rng.uniform(-fovea, fovea, count) + 1j * rng.uniform(-fovea, fovea, count)
    return _scatter(rng, fovea, count) + square / 3 if translations == "composite" else square


def _scatter(rng: np.random.Generator, radius: float, count: int) -> NDArray[np.complex128]:
    return rng.uniform(0, radius, count) * np.exp(2j * np.pi * rng.random(count))


@numba.njit(cache=True, inline="always")
def _cell(coordinate: float, side: int) -> int:
    """Grid column or row of a coordinate. Cells shrink towards the fovea, as the spacing does."""
    warped = np.copysign(np.sqrt(abs(coordinate) + _CORE) - np.sqrt(_CORE), coordinate)
    return min(max(int((0.5 + 0.57 * warped) * side), 0), side - 1)


@numba.njit(cache=True)
def _sort_into_grid(
    points: NDArray[np.complex128], side: int
) -> tuple[NDArray[np.complex128], NDArray[np.uint32]]:
    """Return the points in cell order, and where each cell's run starts."""
    cells = np.empty(len(points), np.uint32)
    for i, point in enumerate(points):
        cells[i] = _cell(point.imag, side) * side + _cell(point.real, side)
    starts = np.zeros(side * side + 2, np.uint32)
    for cell in cells:
        starts[cell + 2] += 1
    for i in range(2, len(starts)):
        starts[i] += starts[i - 1]
    ordered = np.empty_like(points)
    for i, cell in enumerate(cells):
        ordered[starts[cell + 1]] = points[i]
        starts[cell + 1] += 1
    return ordered, starts


@numba.njit(cache=True, inline="always")
def _nearest(
    points: NDArray[np.complex128], starts: NDArray[np.uint32], side: int, query: complex
) -> int:
    x, y = query.real, query.imag
    reach = 1.7 / side * np.sqrt(np.sqrt(x * x + y * y) + _CORE)
    while True:
        left, right = _cell(x - reach, side), _cell(x + reach, side) + 1
        least, winner = reach * reach, -1
        for row in range(_cell(y - reach, side), _cell(y + reach, side) + 1):
            for i in range(starts[row * side + left], starts[row * side + right]):
                distance = (points[i].real - x) ** 2 + (points[i].imag - y) ** 2
                winner = i if distance < least else winner
                least = min(least, distance)
        if winner >= 0:
            return winner
        reach *= 2


@numba.njit(cache=True, parallel=True)
def _learn(
    points: NDArray[np.complex128],
    turns: NDArray[np.complex128],
    shifts: NDArray[np.complex128],
    rates: NDArray[np.float64],
) -> NDArray[np.complex128]:
    side = int(np.sqrt(len(points)))
    stimuli = np.empty_like(points)
    winners = np.empty(len(points), np.int64)
    for step in range(len(rates)):
        nodes, starts = _sort_into_grid(points, side)
        count = 0
        for point in nodes:
            stimulus = point * turns[step] + shifts[step]
            stimuli[count] = stimulus
            count += stimulus.real**2 + stimulus.imag**2 <= 1
        for i in numba.prange(count):
            winners[i] = _nearest(nodes, starts, side, stimuli[i])
        points = nodes.copy()
        for i in range(count):
            points[winners[i]] += rates[step] * (stimuli[i] - nodes[winners[i]])
    return points
