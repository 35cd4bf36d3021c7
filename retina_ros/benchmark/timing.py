"""A fair stopwatch, and a description of the machine that it ran on."""

from __future__ import annotations

import importlib.metadata
import os
import platform
import re
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np

_ROUNDS = 6


def race(
    jobs: Mapping[str, Callable[[int], object]], seconds: float
) -> dict[str, dict[str, float]]:
    """Time each job for about `seconds`, in turns, so that they share the machine's moods.

    A job is called with a counter, from which it picks its frame and fixation.
    """
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(_ROUNDS):
        for name, job in jobs.items():
            job(len(times[name]) - 1)
            end = time.perf_counter() + seconds / _ROUNDS
            while True:
                start = time.perf_counter()
                job(len(times[name]))
                times[name].append((now := time.perf_counter()) - start)
                if now > end:
                    break
    return {name: statistics(taken) for name, taken in times.items()}


def statistics(seconds: Iterable[float]) -> dict[str, float]:
    """Return the median and 99th percentile of some durations, in milliseconds."""
    values = 1000 * np.array(list(seconds))
    median, p99 = np.percentile(values, [50, 99]).round(4).tolist()
    return {"median_ms": median, "p99_ms": p99, "calls": len(values)}


def machine() -> dict[str, Any]:
    """Describe the hardware and the libraries."""
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
    from llvmlite.binding import get_host_cpu_name

    return {
        "processor": f"{model[1] if model else platform.machine()} ({get_host_cpu_name()})",
        "cores": os.cpu_count(),
        "python": platform.python_version(),
        "opencv": cv2.__version__,
        **{name: importlib.metadata.version(name) for name in ("numpy", "numba", "scipy")},
    }
