"""The CUDA back end: moves arrays to and from the kernels of kernels.cu, through CuPy.

A device array gives a device array, with no copy and no wait. A host array goes through pinned
buffers that are kept between calls.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retina_ros.retina.tables import GatherTable, WindowTable, crop

SOURCE = Path(__file__).with_name("kernels.cu")
KERNELS = ("sample", "spread", "normalise", "gather")

_BLOCK = 128
_DLPACK_CUDA = 2
_WINDOW = np.dtype([("node", "i4"), ("first_weight", "i4"), ("corner", "i2", 2), ("size", "i4")])


class Cuda:
    """Runs the operators on CuPy's current device and stream."""

    name = "cuda"
    threads = 1

    def __init__(self) -> None:
        import cupy
        import cupyx

        self._cupy, self._cupyx = cupy, cupyx
        card = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.runtime.getDevice())
        self.description = f"cuda, {card['name'].decode()}"
        module = cupy.RawModule(code=SOURCE.read_text(encoding="utf-8"))
        self._kernels = {name: module.get_function(name) for name in KERNELS}
        self._buffers: dict[str, tuple[Any, Any]] = {}
        self._lock = threading.Lock()

    def array(self, data: Any) -> Any:
        """View data as a CuPy array if it is on a GPU, and as a NumPy array otherwise."""
        if isinstance(data, np.ndarray | self._cupy.ndarray):
            return data
        if hasattr(data, "__dlpack_device__") and data.__dlpack_device__()[0] == _DLPACK_CUDA:
            return self._cupy.from_dlpack(data)
        return np.asarray(data)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: type) -> Any:
        """Return a new array for results, in the memory that holds `like`."""
        return (np if isinstance(like, np.ndarray) else self._cupy).empty(shape, dtype)

    def beside(self, like: Any, array: NDArray[Any]) -> Any:
        """Return a NumPy array in the memory that holds `like`."""
        return array if isinstance(like, np.ndarray) else self._cupy.asarray(array)

    def sampler(self, table: WindowTable) -> Callable[..., None]:
        """Return a function of (H×W×C frame, x, y, N×C result)."""
        tables = self._upload_windows(table)

        def sample(frame: Any, x: int, y: int, out: Any) -> None:
            frame, x, y = crop(frame, x, y, table.reach)

            def launch(pixels: Any, result: Any) -> None:
                height, width, channels = pixels.shape
                strides = map(np.int64, pixels.strides)
                place = map(np.int32, (height, width, x, y))
                self._launch(
                    "sample", result.size, channels, pixels, *strides, *place, *tables, result
                )

            if frame.size:
                self._run(launch, frame, np.uint8, out)
            else:
                out.fill(0)

        return sample

    def spreader(self, table: WindowTable) -> Callable[..., None]:
        """Return a function of (N×C vector, S×S×C result)."""
        tables = (np.int32(table.reach), *self._upload_windows(table))
        pixels = 4 * table.reach**2
        sums = self._cupy.zeros(pixels * 4, np.float32)

        def launch(values: Any, result: Any) -> None:
            count, channels = values.shape
            self._launch("spread", count * (channels + 1), channels, values, *tables, sums)
            self._launch("normalise", pixels, channels, sums, result)

        return lambda vector, out: self._run(launch, vector, np.float32, out)

    def gatherer(self, table: GatherTable) -> Callable[..., None]:
        """Return a function of (N×C vector, uint8 or float32 result)."""
        tables = [self._cupy.asarray(part) for part in (table.starts, table.nodes, table.weights)]

        def launch(values: Any, result: Any) -> None:
            form = map(np.int32, (table.weights.shape[1], result.dtype == np.uint8))
            self._launch("gather", result.size, values.shape[1], *form, values, *tables, result)

        return lambda vector, out: self._run(launch, vector, np.float32, out)

    def _upload_windows(self, table: WindowTable) -> tuple[Any, Any]:
        windows = np.empty(len(table.nodes), _WINDOW)
        sizes = np.repeat(table.runs[:, 2], table.runs[:, 1] - table.runs[:, 0])
        windows["node"], windows["corner"], windows["size"] = table.nodes, table.corners, sizes
        windows["first_weight"] = 2 * (np.cumsum(sizes) - sizes)
        return self._cupy.asarray(windows.view(np.int32)), self._cupy.asarray(table.weights)

    def _launch(self, kernel: str, count: int, channels: int, *arguments: Any) -> None:
        grid = (-(-count // _BLOCK),)
        self._kernels[kernel](grid, (_BLOCK,), (np.int32(count), np.int32(channels), *arguments))

    def _run(self, launch: Callable[[Any, Any], None], data: Any, dtype: type, out: Any) -> None:
        """Call `launch` with the device's copies of an input and a result."""
        with self._lock:
            if not isinstance(data, np.ndarray):
                # Only the frame's kernel takes strides.
                launch(
                    data if dtype is np.uint8 else self._cupy.ascontiguousarray(data, dtype), out
                )
                return
            pinned_in, device_in = self._buffer("in", data.shape, dtype)
            pinned_out, device_out = self._buffer("out", out.shape, out.dtype)
            stream = self._cupy.cuda.get_current_stream()
            np.copyto(pinned_in, data, casting="unsafe")
            device_in.set(pinned_in, stream=stream)
            launch(device_in, device_out)
            device_out.get(stream=stream, out=pinned_out)
            stream.synchronize()
            np.copyto(out, pinned_out)

    def _buffer(self, name: str, shape: tuple[int, ...], dtype: Any) -> tuple[NDArray[Any], Any]:
        """View a kept pair of pinned and device buffers, which grow to the largest use."""
        size = math.prod(shape) * np.dtype(dtype).itemsize
        if name not in self._buffers or self._buffers[name][0].size < size:
            self._buffers[name] = (
                self._cupyx.empty_pinned((size,), np.uint8),
                self._cupy.empty((size,), np.uint8),
            )
        pinned, device = (part[:size].view(dtype).reshape(shape) for part in self._buffers[name])
        return pinned, device
