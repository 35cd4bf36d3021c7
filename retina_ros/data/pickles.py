"""Reads NumPy arrays from pickles, and can run nothing that a pickle names.

Not even NumPy's own classes are called: they trust the state that they are handed.
"""

from __future__ import annotations

import io
import math
import pickle
import pickletools
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

# What NumPy's arrays need, under protocols 0 to 5. With no dictionary or set, nothing is hashed.
_OPERATIONS = re.compile(
    "PROTO|FRAME|STOP|MARK|(STACK_)?GLOBAL|REDUCE|BUILD|NONE|NEWTRUE|NEWFALSE|MEMOIZE|LIST|APPENDS?"
    "|EMPTY_(LIST|TUPLE)|TUPLE[123]?|(BIN)?INT[12]?|LONG1?|(LONG_)?(BIN)?(PUT|GET)|BYTEARRAY8"
    "|(SHORT_)?(BIN)?(STRING|UNICODE|BYTES)"
)
_MOST_OPERATIONS = 10_000_000  # 50,000 kernels take a tenth of this


class _Call:
    """What a pickle asked for, noted and never done."""

    __slots__ = ("arguments", "name", "state")

    def __init__(self, name: str, arguments: tuple[Any, ...] = ()) -> None:
        self.name, self.arguments = name, arguments
        self.state: Any = None

    def __call__(self, *arguments: Any) -> _Call:
        return _Call(self.name, arguments)

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> _Call:
        numpy = module.partition(".")[0] == "numpy"
        if (module, name) == ("_codecs", "encode") or (
            numpy and name in ("_reconstruct", "_frombuffer", "ndarray", "dtype")
        ):
            return _Call(name)
        raise ValueError(f"it asks for {module[:40]}.{name[:40]}, and only arrays are read")


def load_array(content: bytes) -> NDArray[Any]:
    """Return a pickle's array of numbers, or its array of such arrays."""
    try:
        for count, (operation, argument, _) in enumerate(pickletools.genops(content)):
            if not _OPERATIONS.fullmatch(operation.name):
                raise ValueError(f"it holds more than an array (the operation {operation.name})")
            if count > _MOST_OPERATIONS or ("PUT" in operation.name and argument > count):  # type: ignore[operator]
                raise ValueError("it holds too many objects")
        return _array(_Unpickler(io.BytesIO(content), encoding="latin1").load(), len(content))
    except (
        pickle.UnpicklingError, TypeError, AttributeError, IndexError, EOFError, OverflowError,
        MemoryError,
    ) as error:  # fmt: skip
        raise ValueError(f"it is not a pickled NumPy array ({error})") from error


def _array(call: Any, room: int = 0) -> NDArray[Any]:
    """Build an array. One of arrays may have `room` bytes, however often it repeats its parts."""
    if call.name == "_frombuffer":
        data, dtype, shape, order = call.arguments
    else:
        _, shape, dtype, fortran, data = call.state
        order = "F" if fortran else "C"
    kind, byte_order = dtype.arguments[0], dtype.state[1]
    if len(shape) > 2 or any(type(side) is not int for side in shape):
        raise ValueError("its array is not of one or two dimensions")
    if kind in ("O4", "O8") and room and math.prod(shape) == len(data):
        parts = np.empty(len(data), object)
        for index, part in enumerate(data):
            parts[index] = _array(part)
            if (room := room - parts[index].nbytes) < 0:
                raise ValueError("it holds more than its size allows")
        return parts.reshape(shape)
    if kind not in ("f2", "f4", "f8", "i2", "i4", "i8") or byte_order not in ("<", ">", "=", "|"):
        raise ValueError("its array does not hold plain numbers")
    data = data.arguments[0] if isinstance(data, _Call) else data  # bytes, under protocol 2
    data = data.encode("latin1") if isinstance(data, str) else data
    return np.frombuffer(data, byte_order + kind).reshape(shape, order=order)
