"""A few sleeping threads that share a kernel's work with its caller."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any


class Workers:
    """Unlike Numba's own pool, these never spin, and they survive a fork."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pool: ThreadPoolExecutor | None = None
        self._process = 0

    def map(self, function: Callable[[Any], None], parts: Sequence[Any]) -> None:
        """Call `function` on every part, the first on this thread, and wait for them all."""
        if len(parts) == 1:
            return function(parts[0])
        if self._pool is None or self._process != os.getpid():
            self._pool, self._process = ThreadPoolExecutor(self._threads - 1), os.getpid()
        others = [self._pool.submit(function, part) for part in parts[1:]]
        function(parts[0])
        for other in others:
            other.result()
