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

_WIDEST_FIXED = 48
_LANES = 16
_FIRST_LANES = np.array([0xFFFF] * _LANES + [0] * _LANES, np.uint16)


def to_fixed(weights: NDArray[np.float32]) -> NDArray[np.uint16]:
    """Return weights as 16-bit fractions."""
    return np.rint(weights * np.float32(0xFFFF)).astype(np.uint16)


def _sorting_shuffles(channels: int, first_byte: int, slots: int) -> list[tuple[int, ...]]:
    """Return two shuffles whose sum has channel c in the lanes c, c + slots, and so on.

    Lane i of their input holds byte `first_byte` + 2i. No lane leaves its 128-bit half.
    """
    shuffles = np.full((2, 2, 8 // slots, slots), _LANES)
    for half in range(2):
        lanes = np.arange(8) + 8 * half
        for channel in range(channels):
            for place, lane in enumerate(lanes[(first_byte + 2 * lanes) % channels == channel]):
                shuffles[place // (8 // slots), half, place % (8 // slots), channel] = lane
    return [tuple(shuffle.ravel().tolist()) for shuffle in shuffles]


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
    slots = 4 if channels == 3 else channels
    even_columns, odd_columns = (
        tuple(b // channels if b < chunk * channels else _LANES for b in range(first, 32, 2))
        for first in (0, 1)
    )
    even_a, even_b = _sorting_shuffles(channels, 0, slots)
    odd_a, odd_b = _sorting_shuffles(channels, 1, slots)
    fold_a, fold_b, fold_c, fold_d = (
        tuple(range(step, 2 * step)) + (_LANES,) * (_LANES - step)
        if step >= slots
        else (_LANES,) * _LANES
        for step in (8, 4, 2, 1)
    )
    wanted = tuple(range(channels))

    @numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
    def sample(
        pixels: NDArray[np.uint8],
        frame: tuple[int, int, int],
        fixation: tuple[int, int],
        runs: NDArray[np.int64],
        corners: NDArray[np.int16],
        nodes: NDArray[np.int32],
        fixed: NDArray[np.uint16],
        weights: NDArray[np.float32],
        out: NDArray[np.float32],
    ) -> None:
        stride, height, width = frame
        zero = simd.splat(np.uint16(0), _LANES)
        white = simd.splat(np.float32(255), channels)
        eight = simd.splat(np.uint16(8), _LANES)

        def weigh(low: Any, both: Any, at: int, mask: Any, even: Any, odd: Any) -> Any:
            # Each lane of `both` summed an odd byte and, 256 times smaller, the even one before.
            across = simd.load(fixed, at, _LANES) & mask
            high = simd.subtract_to_zero(both, low >> eight)
            return (
                even + simd.multiply_high(low, simd.shuffle(across, even_columns)),
                odd + simd.multiply_high(high, simd.shuffle(across, odd_columns)),
            )

        for run in range(len(runs)):
            size, at = runs[run, 2], runs[run, 3]
            chunks = (size + chunk - 1) // chunk
            last_mask = simd.load(_FIRST_LANES, _LANES - size + (chunks - 1) * chunk, _LANES)
            full_mask = simd.load(_FIRST_LANES, 0, _LANES)
            # The last start from which every wide load stays inside the frame's buffer.
            last_start = len(pixels) - (size - 1) * stride - (chunks - 1) * chunk * channels - 32
            if size > _WIDEST_FIXED:
                last_start = -1
            # Rounding loses w/256 of a grey level on average. This gives it back to mid grey.
            gain = simd.splat(np.float32((1 + size / 0x8000) / 256), channels)
            for i in range(numba.uintp(runs[run, 0]), numba.uintp(runs[run, 1])):
                x, y = fixation[0] + corners[i, 0], fixation[1] + corners[i, 1]
                start, result = y * stride + x * channels, nodes[i] * channels
                if 0 <= x <= width - size and 0 <= y <= height - size and start <= last_start:
                    simd.prefetch(pixels, start + (size + BAND) * stride)
                    simd.prefetch(pixels, start + (size + BAND + 1) * stride)
                    even = odd = zero
                    for part in range(chunks):
                        low = both = zero
                        source = start + part * chunk * channels
                        for row in range(size):
                            down = simd.splat(fixed[numba.uintp(at + row)], _LANES)
                            line = simd.reinterpret(simd.load(pixels, source, 32), np.uint16)
                            low += simd.multiply_high(line << eight, down)
                            both += simd.multiply_high(line, down)
                            source += stride
                        mask = last_mask if part == chunks - 1 else full_mask
                        even, odd = weigh(low, both, at + size + part * chunk, mask, even, odd)
                    total = simd.shuffle(even, even_a) + simd.shuffle(even, even_b)
                    total += simd.shuffle(odd, odd_a) + simd.shuffle(odd, odd_b)
                    total += simd.shuffle(total, fold_a)
                    total += simd.shuffle(total, fold_b)
                    total += simd.shuffle(total, fold_c)
                    total += simd.shuffle(total, fold_d)
                    levels = simd.to_float(simd.shuffle(total, wanted)) * gain
                    simd.store(out, result, simd.minimum(levels, white))
                elif -size < x < width and -size < y < height:
                    shape = (stride, height, width, channels)
                    _sample_exactly(pixels, shape, (x, y, size), weights, at, out, result)
                else:
                    simd.store(out, result, simd.splat(np.float32(0), channels))
                at += 2 * size

    return sample
