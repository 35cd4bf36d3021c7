"""The image encodings of sensor_msgs, and how the retina reads each."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retina_ros.retina.records import MAX_SIDE, Frame
from retina_ros.retina.tables import crop


@dataclass(frozen=True)
class Encoding:
    """`before` converts the pixels under the retina, and `after` the samples, to BGR or grey."""

    channels: int
    depth: int = 1  # bytes
    before: int | None = None
    after: int | None = None


def _table() -> dict[str, Encoding]:
    table = {"8UC1": Encoding(1), "8UC3": Encoding(3), "16UC1": Encoding(1, 2)}
    # OpenCV names a Bayer pattern by its second row and column; ROS, by its first.
    bayer = {
        "rggb": cv2.COLOR_BayerBG2BGR,
        "bggr": cv2.COLOR_BayerRG2BGR,
        "gbrg": cv2.COLOR_BayerGR2BGR,
        "grbg": cv2.COLOR_BayerGB2BGR,
    }
    for bits, depth in ((8, 1), (16, 2)):
        table[f"mono{bits}"] = Encoding(1, depth)
        table[f"bgr{bits}"] = Encoding(3, depth)
        table[f"rgb{bits}"] = Encoding(3, depth, after=cv2.COLOR_RGB2BGR)
        table[f"bgra{bits}"] = Encoding(4, depth, after=cv2.COLOR_BGRA2BGR)
        table[f"rgba{bits}"] = Encoding(4, depth, after=cv2.COLOR_RGBA2BGR)
        for pattern, code in bayer.items():
            table[f"bayer_{pattern}{bits}"] = Encoding(1, depth, before=code)
    table["yuyv"] = table["yuv422_yuy2"] = Encoding(2, before=cv2.COLOR_YUV2BGR_YUY2)
    table["uyvy"] = table["yuv422"] = Encoding(2, before=cv2.COLOR_YUV2BGR_UYVY)
    return table


ENCODINGS = _table()


def view_pixels(
    data: Any, encoding: str, width: int, height: int, step: int, big_endian: bool = False
) -> NDArray[Any]:
    """View an image message's bytes, in place and read-only, as H×W×C."""
    if encoding not in ENCODINGS:
        raise ValueError(f"encoding '{encoding[:40]}' is not one of {', '.join(ENCODINGS)}")
    kind, size = ENCODINGS[encoding], f"{width}×{height} {encoding}"
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise ValueError(f"{size} is not 1 to {MAX_SIDE} px a side")
    if kind.before is not None and (min(width, height) < 4 or (kind.channels == 2 and width % 2)):
        raise ValueError(f"{size} does not hold whole groups of colours")
    pixel = kind.channels * kind.depth
    if step < width * pixel:
        raise ValueError(f"{size} needs a step of at least {width * pixel} bytes, not {step}")
    if len(data) != step * height:
        raise ValueError(f"{size} with step {step} needs {step * height} bytes, not {len(data)}")
    dtype = np.dtype(f"{'>' if big_endian else '<'}u{kind.depth}")
    shape, strides = (height, width, kind.channels), (step, pixel, kind.depth)
    pixels: NDArray[Any] = np.ndarray(shape, dtype, data, strides=strides)
    pixels.flags.writeable = False
    return pixels


def decompress(data: Any, description: str) -> tuple[NDArray[Any], str]:
    """Return the pixels and encoding of a CompressedImage's data.

    image_transport describes one as "rgb8; jpeg compressed bgr8": the camera's encoding, and then
    the one that was handed to the codec, if that differs.
    """
    try:
        pixels: Any = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error:
        pixels = None
    if pixels is None or pixels.dtype.kind != "u" or pixels.itemsize > 2:
        raise ValueError(
            f"its {len(data)} bytes of '{description[:60]}' do not decode to a picture"
        )
    height, width, channels = np.atleast_3d(pixels).shape
    encoding = f"{ {1: 'mono', 3: 'bgr', 4: 'bgra'}.get(channels) }{8 * pixels.itemsize}"
    for word in description.replace(";", " ").split():
        kind = ENCODINGS.get(word)
        stored = description.rstrip().endswith(f"compressed {word}") or word.startswith("bayer")
        if kind and stored and (kind.channels, kind.depth) == (channels, pixels.itemsize):
            encoding = word
    content = pixels.reshape(-1).view(np.uint8)
    return view_pixels(content, encoding, width, height, pixels.strides[0]), encoding


def prepare(frame: Frame, x: int, y: int, reach: int) -> tuple[NDArray[Any], int, int]:
    """Return uint8 pixels that the retina can sample at (x, y), and that point's place in them.

    Only the retina's square is converted, and most encodings need nothing.
    """
    kind = ENCODINGS[frame.encoding]
    if kind.depth == 1 and kind.before is None:
        return frame.pixels, x, y
    # Even bounds keep the phase of a colour pattern; the margin gives demosaicing its neighbours.
    pixels, left, top = crop(frame.pixels, x - x % 2, y - y % 2, reach + 4)
    if kind.depth == 2:  # OpenCV misreads rows that are an odd number of bytes apart
        pixels = cv2.convertScaleAbs(np.require(pixels, np.uint16, ["C", "A"]), alpha=1 / 257)
    if kind.before is not None:
        pixels = cv2.cvtColor(pixels, kind.before)
    return pixels, left + x % 2, top + y % 2


def to_bgr(frame: Frame) -> NDArray[np.uint8]:
    """Convert a whole frame to 8-bit BGR."""
    pixels = np.atleast_3d(prepare(frame, 0, 0, MAX_SIDE)[0])
    code = ENCODINGS[frame.encoding].after or (cv2.COLOR_GRAY2BGR if pixels.shape[2] == 1 else None)
    return pixels if code is None else cv2.cvtColor(pixels, code)  # type: ignore[return-value]


def finish(vector: NDArray[np.float32], encoding: str) -> NDArray[np.uint8]:
    """Round N×C samples of a prepared frame to bytes, in BGR order or grey."""
    samples: NDArray[Any] = cv2.convertScaleAbs(vector.reshape(1, len(vector), -1))
    if (code := ENCODINGS[encoding].after) is not None:
        samples = cv2.cvtColor(samples, code)
    return samples.reshape(len(vector), -1)
