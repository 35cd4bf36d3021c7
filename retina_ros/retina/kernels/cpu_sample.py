"""The Numba kernel that samples a frame through windows.

A window inside the frame is summed in 16-bit fixed point, 32 bytes of each row at a time.
Every product is rounded down by less than 1/256 of a grey level, so a window of width w is at
most w/128 low. Wider windows, and those that cross the frame's edge, are summed in float32.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from retina_ros.retina.kernels import simd
from retina_ros.retina.tables import BAND

TALLY_STEP = 16  # counters lie this far apart, each in its own cache line

_WIDEST_FIXED = 48
_LANES = 16
_ONE = np.uintp(1)
_FIRST_LANES = np.array([0xFFFF] * _LANES + [0] * _LANES, np.uint16)


def to_fixed(weights: NDArray[np.float32]) -> NDArray[np.uint16]:
    """Return weights as 16-bit fractions."""
    return np.rint(weights * np.float32(0xFFFF)).astype(np.uint16)


def _sorting_shuffles(channels: int, first_byte: int, slots: int) -> list[str]:
    """Return two shuffles whose sum has channel c in the lanes c, c + slots, and so on.

    Lane i of their input holds byte `first_byte` + 2i. No lane leaves its 128-bit half.
    """
    shuffles = np.full((2, 2, 8 // slots, slots), _LANES)
    for half in range(2):
        lanes = np.arange(8) + 8 * half
        for channel in range(channels):
            for place, lane in enumerate(lanes[(first_byte + 2 * lanes) % channels == channel]):
                shuffles[place // (8 // slots), half, place % (8 // slots), channel] = lane
    return [simd.pattern(shuffle.ravel()) for shuffle in shuffles]


@numba.njit(cache=True, fastmath=True, error_model="numpy", _nrt=False)
def _sample_exactly(
    pixels: NDArray[np.uint8],
    frame: tuple[int, int, int, int],
    window: tuple[int, int, int],
    weights: NDArray[np.float32],
    first_weight: int,
    out: NDArray[np.float32],
    first_out: int,
) -> None:
    stride, height, width, channels = frame
    x, y, size = window
    top, bottom, left, right = max(0, -y), min(size, height - y), max(0, -x), min(size, width - x)
    across = np.float32(0)
    for column in range(left, right):
        across += weights[numba.uintp(first_weight + size + column)]
    for channel in range(channels):
        total = down = np.float32(0)
        for row in range(top, bottom):
            start = (y + row) * stride + x * channels + channel
            line = np.float32(0)
            for column in range(left, right):
                pixel = np.float32(pixels[numba.uintp(start + column * channels)])
                line += weights[numba.uintp(first_weight + size + column)] * pixel
            total += weights[numba.uintp(first_weight + row)] * line
            down += weights[numba.uintp(first_weight + row)]
        out[first_out + channel] = min(total / (down * across), np.float32(255))


@functools.cache
def kernel(channels: int) -> Callable[..., None]:
    """Return the sampler for frames of 1 to 4 channels."""
    chunk = min(_LANES, 32 // channels)  # pixels of a row that one vector covers
    span = chunk * channels
    slots = 4 if channels == 3 else channels
    even_columns, odd_columns = (
        simd.pattern(byte // channels if byte < span else _LANES for byte in range(first, 32, 2))
        for first in (0, 1)
    )
    even_a, even_b = _sorting_shuffles(channels, 0, slots)
    odd_a, odd_b = _sorting_shuffles(channels, 1, slots)
    fold_8, fold_4 = (simd.pattern(lane ^ step for lane in range(_LANES)) for step in (8, 4))
    fold_2, fold_1 = (
        simd.pattern(lane ^ step if step >= slots else 4 for lane in range(4)) for step in (2, 1)
    )
    wanted = simd.pattern(range(channels))

    @simd.compiled_for(channels)
    def sample(
        pixels: NDArray[np.uint8],
        frame: tuple[int, int, int],
        fixation: tuple[int, int],
        rings: NDArray[np.int64],
        runs: NDArray[np.int64],
        corners: NDArray[np.int16],
        nodes: NDArray[np.int32],
        fixed: NDArray[np.uint16],
        weights: NDArray[np.float32],
        out: NDArray[np.float32],
        tally: NDArray[np.int64],
        thread: int,
    ) -> None:
        stride, height, width = frame
        zero, eight = simd.splat(np.uint16(0), _LANES), simd.splat(np.uint16(8), _LANES)
        white = simd.splat(np.float32(255), 4)

        def add_row(sums: Any, source: int, down: Any) -> Any:
            pairs = simd.reinterpret(simd.load(pixels, source, 32), np.uint16)
            low = sums[0] + simd.multiply_high(pairs << eight, down)
            return low, sums[1] + simd.multiply_high(pairs, down)

        def weigh(totals: Any, sums: Any, across: Any) -> Any:
            # A lane of sums[1] holds an odd byte and, 256 times smaller, the even one before it.
            high = simd.subtract_to_zero(sums[1], sums[0] >> eight)
            even = totals[0] + simd.multiply_high(sums[0], simd.shuffle(across, even_columns))
            return even, totals[1] + simd.multiply_high(high, simd.shuffle(across, odd_columns))

        def finish(totals: Any, gain: Any, node: int) -> None:
            total = simd.shuffle(totals[0], even_a) + simd.shuffle(totals[0], even_b)
            total += simd.shuffle(totals[1], odd_a) + simd.shuffle(totals[1], odd_b)
            total += simd.shuffle(total, fold_8)
            total += simd.shuffle(total, fold_4)
            levels = simd.to_float(simd.shuffle(total, "0 1 2 3"))
            if slots < 4:
                levels += simd.shuffle(levels, fold_2)
                levels += simd.shuffle(levels, fold_1)
            levels = simd.minimum(levels * gain, white)
            simd.store(out, node * channels, simd.shuffle(levels, wanted))

        # Each thread takes the runs of its own ring, then helps with the others'.
        turn = done = 0
        while turn < len(rings) - 1:
            ring = (thread + turn) % (len(rings) - 1)
            run = rings[ring] + simd.fetch_add(tally, (ring + 1) * TALLY_STEP, 1)
            if run >= rings[ring + 1]:
                turn += 1
                continue
            done += 1
            size, at = runs[run, 2], runs[run, 3]
            chunks = (size + chunk - 1) // chunk
            last_mask = simd.load(_FIRST_LANES, _LANES - size + (chunks - 1) * chunk, _LANES)
            # The last start from which every wide load stays inside the frame's buffer.
            last_start = len(pixels) - (size - 1) * stride - (chunks - 1) * span - 32
            if size > _WIDEST_FIXED or stride == 0:
                last_start = -1
            # Rounding loses w/256 of a grey level on average. This gives it back to mid grey.
            gain = simd.splat(np.float32((1 + size / 0x8000) / 256), 4)
            for i in range(numba.uintp(runs[run, 0]), numba.uintp(runs[run, 1])):
                x, y = fixation[0] + corners[i, 0], fixation[1] + corners[i, 1]
                source = y * stride + x * channels
                if 0 <= x <= width - size and 0 <= y <= height - size and source <= last_start:
                    # Loops that end by address are ones that LLVM does not unroll, to their cost.
                    end, row = source + size * stride, numba.uintp(at)
                    simd.prefetch(pixels, end + BAND * stride)
                    simd.prefetch(pixels, end + (BAND + 1) * stride)
                    left = right = totals = (zero, zero)
                    if chunks == 2:
                        while source != end:
                            down = simd.splat(fixed[row], _LANES)
                            left = add_row(left, source, down)
                            right = add_row(right, source + span, down)
                            source, row = source + stride, row + _ONE
                        totals = weigh(totals, left, simd.load(fixed, row, _LANES))
                        totals = weigh(
                            totals, right, simd.load(fixed, at + size + chunk, _LANES) & last_mask
                        )
                    elif chunks == 1:
                        while source != end:
                            left = add_row(left, source, simd.splat(fixed[row], _LANES))
                            source, row = source + stride, row + _ONE
                        totals = weigh(totals, left, simd.load(fixed, row, _LANES) & last_mask)
                    else:
                        for column in range(0, size, chunk):
                            left, here, row = (zero, zero), source, numba.uintp(at)
                            while here != end:
                                down = simd.splat(fixed[row], _LANES)
                                left = add_row(left, here + column * channels, down)
                                here, row = here + stride, row + _ONE
                            mask = simd.load(_FIRST_LANES, max(_LANES - size + column, 0), _LANES)
                            totals = weigh(
                                totals, left, simd.load(fixed, at + size + column, _LANES) & mask
                            )
                    finish(totals, gain, nodes[i])
                elif -size < x < width and -size < y < height:
                    shape, result = (stride, height, width, channels), nodes[i] * channels
                    _sample_exactly(pixels, shape, (x, y, size), weights, at, out, result)
                else:
                    simd.store(out, nodes[i] * channels, simd.splat(np.float32(0), channels))
                at += 2 * size
        simd.fetch_add(tally, 0, done)
        # The caller waits only for runs under way: never for a thread that has yet to wake.
        while thread == 0 and simd.fetch_add(tally, 0, 0) < len(runs):
            pass

    return sample
