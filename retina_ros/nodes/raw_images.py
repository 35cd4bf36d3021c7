"""Image messages as bytes, which spares two of rclpy's copies of the pixels at each end.

In CDR the pixels come last, after their count. So rclpy still handles every other field.
"""

from __future__ import annotations

import struct
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import Image

_FIELDS = ("header", "height", "width", "encoding", "is_bigendian", "step")


def pack(message: Any, pixels: NDArray[Any]) -> bytes:
    """Serialise an Image that has no data yet, with these pixels."""
    empty = serialize_message(message)
    count, start = _find_pixels(empty)
    data = np.ascontiguousarray(pixels).data
    return b"".join([empty[: start - count.size], count.pack(pixels.nbytes), data])


def unpack(raw: bytes) -> Any:
    """Return the fields of a serialised Image, with `data` a view of its bytes."""
    try:
        count, start = _find_pixels(raw)
        (length,) = count.unpack_from(raw, start - count.size)
        message = deserialize_message(raw[: start - count.size] + count.pack(0), Image)
    except Exception as error:  # rclpy's classes for this differ between distributions
        raise ValueError(f"its {len(raw)} bytes are not a sensor_msgs/Image") from error
    fields = {name: getattr(message, name) for name in _FIELDS}
    return SimpleNamespace(**fields, data=memoryview(raw)[start : start + length])


def _find_pixels(raw: bytes) -> tuple[struct.Struct, int]:
    count = struct.Struct("<I" if raw[1] & 1 else ">I")
    at = 12  # past the encapsulation and the stamp. Numbers are aligned to 4 bytes
    at += 4 + count.unpack_from(raw, at)[0]  # frame_id
    at += -at % 4 + 8  # height and width
    at += 4 + count.unpack_from(raw, at)[0] + 1  # encoding and is_bigendian
    return count, at + -at % 4 + 8  # step and the count
