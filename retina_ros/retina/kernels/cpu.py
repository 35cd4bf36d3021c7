"""The CPU back end: hands NumPy arrays to the Numba kernels.

They are imported when first needed, so that nodes which run none do not load Numba.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from retina_ros.retina.kernels.workers import Workers
from retina_ros.retina.tables import GatherTable, WindowTable, crop

_NO_HEAT = np.empty(0, np.float32)


class Cpu:
    """Runs the operators on `threads` threads, of which the caller's is one."""

    name = "cpu"

    def __init__(self, threads: int = 1) -> None:
        self.threads = threads
        self.description = f"cpu, {threads} thread{'s' * (threads > 1)}"
        self._workers = Workers(threads)

    def array(self, data: Any) -> NDArray[Any]:
        """View a NumPy array, or any other on the host, as a NumPy array."""
        return np.asarray(data)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: type) -> NDArray[Any]:
        """Return a new array for results."""
        return np.empty(shape, dtype)

    def beside(self, like: Any, array: NDArray[Any]) -> Any:
        """Return a NumPy array in the memory that holds `like`."""
        return array

    def sampler(self, table: WindowTable) -> Callable[..., None]:
        """Return a function of (H×W×C frame, x, y, N×C result)."""
        from retina_ros.retina.kernels import cpu_sample

        fixed = cpu_sample.to_fixed(table.weights)
        tables = (table.rings, table.runs, table.corners, table.nodes, fixed, table.weights)

        def sample(frame: NDArray[np.uint8], x: int, y: int, out: NDArray[np.float32]) -> None:
            channels = frame.shape[2]
            row, pixel, channel = frame.strides
            if pixel != channels or (channels > 1 and channel != 1) or row < 0:
                frame, x, y = crop(frame, x, y, table.reach)
                frame = frame.copy()
                row = frame.shape[1] * channels
            height, width, _ = frame.shape
            length = (height - 1) * row + width * channels if frame.size else 0
            pixels = as_strided(frame, (length,), (1,), writeable=False)
            tally = np.zeros(len(table.rings) * cpu_sample.TALLY_STEP, np.int64)
            arguments = (pixels, (row, height, width), (x, y), *tables, out.reshape(-1), tally)
            self._workers.share(functools.partial(cpu_sample.kernel(channels), *arguments))

        return sample

    def spreader(self, table: WindowTable) -> Callable[..., None]:
        """Return a function of (N×C vector, S×S×C result, optional S×S heat map)."""
        from retina_ros.retina.kernels import cpu_project

        tables = (table.reach, table.runs, table.corners, table.nodes, table.weights)

        def spread(vector: NDArray[Any], out: NDArray[np.uint8], heat: Any = _NO_HEAT) -> None:
            kernel = cpu_project.spread(vector.shape[1])
            kernel(_floats(vector), *tables, out.reshape(-1), heat.reshape(-1))

        return spread

    def gatherer(self, table: GatherTable) -> Callable[..., None]:
        """Return a function of (N×C vector, uint8 or float32 result)."""
        from retina_ros.retina.kernels import cpu_project

        tables = (table.starts, table.nodes, table.weights.reshape(-1))

        def gather(vector: NDArray[Any], out: NDArray[Any]) -> None:
            rounded = out.dtype == np.uint8
            kernel = cpu_project.gather(vector.shape[1], table.weights.shape[1], rounded)
            kernel(_floats(vector), *tables, out.reshape(-1))

        return gather


def _floats(vector: NDArray[Any]) -> NDArray[np.float32]:
    flat = np.ascontiguousarray(vector, np.float32).reshape(-1)
    flat.flags.writeable = False  # Numba would compile again for the other kind
    return flat
