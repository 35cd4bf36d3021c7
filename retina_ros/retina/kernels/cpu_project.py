"""The Numba kernels that turn imagevectors into images: gathers, and windows run backwards."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from retina_ros.retina.kernels import simd
from retina_ros.retina.tables import BAND, TAPS

CELL = 4  # floats that `spread` keeps for a pixel: three channels and the heat
_GROUP = 4  # pixels finished at once
_FIRST_LANES = np.array([1] * 4 + [0] * 4, np.float32)
_PAIR_LANES, _GROUP_LANES = 2 * CELL, _GROUP * CELL


@functools.cache
def gather(channels: int, kernels: int, rounded: bool) -> Callable[..., None]:
    """Return the gather kernel for 1 to 4 channels. It writes bytes if `rounded`, else floats."""
    lanes = kernels * channels
    value_lanes = simd.pattern(lane % channels for lane in range(lanes))
    weight_lanes = simd.pattern(lane // channels for lane in range(lanes))

    @simd.compiled_for(channels, kernels, rounded)
    def run(
        values: NDArray[np.float32],
        starts: NDArray[np.int32],
        nodes: NDArray[np.int32],
        weights: NDArray[np.float32],
        out: NDArray[Any],
    ) -> None:
        for output in range(len(starts) - 1):
            total = simd.splat(np.float32(0), lanes)
            tap = starts[output]
            while tap < starts[output + 1]:
                for step in range(TAPS):
                    at = numba.uintp(tap + step)
                    value = simd.load(values, nodes[at] * channels, channels)
                    weight = simd.load(weights, (tap + step) * kernels, kernels)
                    total += simd.shuffle(value, value_lanes) * simd.shuffle(weight, weight_lanes)
                tap += TAPS
            if rounded:
                simd.store(out, output * lanes, simd.to_bytes(total))
            else:
                simd.store(out, output * lanes, total)

    return run


@functools.cache
def spread(channels: int) -> Callable[..., None]:
    """Return the back-projection kernel for 1 to 3 channels.

    It sums into a few rows that are reused as the bands go by, so that they stay in the cache.
    `heat` is filled unless it is empty.
    """
    pair_values = simd.pattern(min(lane % CELL, channels) for lane in range(_PAIR_LANES))
    heats = simd.pattern(range(CELL - 1, _GROUP_LANES, CELL))
    divisors = simd.pattern(lane | CELL - 1 for lane in range(_GROUP_LANES))
    colours = simd.pattern(lane for lane in range(_GROUP_LANES) if lane % CELL < channels)

    @simd.compiled_for(channels, allocates=True)
    def run(
        values: NDArray[np.float32],
        reach: int,
        runs: NDArray[np.int64],
        corners: NDArray[np.int16],
        nodes: NDArray[np.int32],
        weights: NDArray[np.float32],
        out: NDArray[np.uint8],
        heat: NDArray[np.float32],
    ) -> None:
        side = 2 * reach
        pitch, rows = (side + _GROUP) * CELL, BAND
        while rows < BAND + runs[:, 2].max() - 1:
            rows *= 2
        sums = np.zeros(rows * pitch, np.float32)
        one = simd.shuffle(simd.splat(np.float32(1), 1), "1 1 1 0 1 1 1 0")
        top = corners[:, 1].min() + reach
        finished = 0
        for index in range(len(runs) + 1):
            band_top = side
            if index < len(runs):
                band_top = top + (corners[runs[index, 0], 1] + reach - top) // BAND * BAND
            for y in range(finished, band_top):
                line = (y & rows - 1) * pitch
                for x in range(0, side, _GROUP):
                    cells = simd.load(sums, line + x * CELL, _GROUP_LANES)
                    simd.store(sums, line + x * CELL, simd.splat(np.float32(0), _GROUP_LANES))
                    means = simd.to_bytes(cells / simd.shuffle(cells, divisors))
                    simd.store(out, (y * side + x) * channels, simd.shuffle(means, colours))
                    if len(heat):
                        simd.store(heat, y * side + x, simd.shuffle(cells, heats))
            finished = band_top
            if index == len(runs):
                break
            size, at = runs[index, 2], runs[index, 3]
            for i in range(numba.uintp(runs[index, 0]), numba.uintp(runs[index, 1])):
                sample = simd.load(values, nodes[i] * channels, channels)
                value = simd.shuffle(sample, pair_values) + one
                row, first = corners[i, 1] + reach, (corners[i, 0] + reach) * CELL
                for column in range(0, size, 4):
                    across = simd.load(weights, at + size + column, 4)
                    across = across * simd.load(_FIRST_LANES, max(4 - size + column, 0), 4)
                    left = value * simd.shuffle(across, "0 0 0 0 1 1 1 1")
                    right = value * simd.shuffle(across, "2 2 2 2 3 3 3 3")
                    for step in range(size):
                        cell = (row + step & rows - 1) * pitch + first + column * CELL
                        down = simd.splat(weights[numba.uintp(at + step)], _PAIR_LANES)
                        simd.store(sums, cell, simd.load(sums, cell, _PAIR_LANES) + left * down)
                        if size - column > 2:
                            beside = cell + _PAIR_LANES
                            simd.store(
                                sums, beside, simd.load(sums, beside, _PAIR_LANES) + right * down
                            )
                at += 2 * size

    return run
