"""The back ends that run the operators' tables, and the choice between them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from retina_ros.retina.kernels.cpu import Cpu
from retina_ros.retina.kernels.cuda import Cuda
from retina_ros.retina.tables import GatherTable, WindowTable

__all__ = ["BACKENDS", "MAX_THREADS", "Backend", "Cpu", "open_backend"]

BACKENDS = ("auto", "cpu", "cuda")
MAX_THREADS = 64

Backend = Cpu | Cuda


def open_backend(name: str, threads: int) -> Backend:
    """Return a working back end. `auto` says in its description why it passed over a GPU."""
    if name not in BACKENDS:
        raise ValueError(f"unknown back end '{name}': choose {', '.join(BACKENDS)}")
    if not 1 <= threads <= MAX_THREADS:
        raise ValueError(f"threads must be 1 to {MAX_THREADS}, not {threads}")
    cpu = Cpu(threads)
    if name == "cpu":
        return cpu
    try:
        cuda = Cuda()
        _compare(cuda, cpu)
    except Exception as error:  # CuPy has its own classes for the driver, runtime and compiler
        reason = " ".join(str(error).split())[:200]
        if isinstance(error, ModuleNotFoundError) and error.name == "cupy":
            reason = "CuPy is not installed; `pip install '.[cuda]'` adds it"
        if name == "cuda":
            raise RuntimeError(f"the cuda back end needs a working NVIDIA GPU: {reason}") from error
        cpu.description += f" (no GPU: {reason})"
        return cpu
    return cuda


def _compare(cuda: Cuda, cpu: Cpu) -> None:
    expected = _test_pattern(cpu)
    for operator, found in _test_pattern(cuda).items():
        if not (difference := np.abs(found.astype(float) - expected[operator]).max()) <= 1:
            raise RuntimeError(f"its {operator} is {difference:.1f} grey levels from the CPU's")


def _test_pattern(backend: Backend) -> dict[str, NDArray[Any]]:
    """Run every operator on seeded noise, with windows inside, across and outside the frame."""
    rng, count = np.random.default_rng(0), 500
    widths = rng.integers(3, 18, count, np.int32)
    windows = WindowTable.build(rng.uniform(-40, 40, (count, 2)), widths / 4.8, widths)
    outputs, nodes = rng.integers(0, count, (2, 5 * count))
    lists = GatherTable.means(outputs, nodes, rng.uniform(0.1, 1, 5 * count), count)
    filters = GatherTable.sums(outputs, nodes, rng.uniform(-1, 1, (5 * count, 3)), count)
    vector = rng.uniform(0, 255, (count, 3)).astype(np.float32)
    samples, means = np.empty((count, 3), np.float32), np.empty((count, 3), np.uint8)
    image = np.empty((2 * windows.reach, 2 * windows.reach, 3), np.uint8)
    backend.sampler(windows)(rng.integers(0, 256, (60, 80, 3), np.uint8), 30, 25, samples)
    backend.spreader(windows)(vector, image)
    backend.gatherer(lists)(vector, means)
    backend.gatherer(filters)(vector[:, :2], sums := np.empty((count, 3, 2), np.float32))
    return {"sampling": samples, "back-projection": image, "cortex": means, "filter": sums}
