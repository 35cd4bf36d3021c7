"""A few sleeping threads that share a kernel's work with its caller."""

from __future__ import annotations

import contextlib
import ctypes
import os
import queue
import threading
import weakref
from collections.abc import Callable
from typing import Any

_current_core = getattr(ctypes.PyDLL(None), "sched_getcpu", None)


class Workers:
    """Unlike Numba's own pool, these never spin while idle, and they survive a fork."""

    def __init__(self, threads: int) -> None:
        self._helpers = threads - 1
        self._inboxes: list[tuple[queue.SimpleQueue[Any], int]] = []  # with the threads' ids
        self._process, self._core = 0, -1

    def share(self, job: Callable[[int], None]) -> None:
        """Call `job(0)` here, and offer `job(1)` and so on to the other threads.

        Nothing waits for those, so `job(0)` must be able to do all the work, and see it finished.
        """
        if self._helpers and self._process != os.getpid():
            self._process, self._core = os.getpid(), -1
            self._inboxes = [self._start(number + 1) for number in range(self._helpers)]
        if self._helpers:
            self._keep_apart()
        for inbox, _ in self._inboxes:
            if inbox.empty():
                inbox.put(job)
        job(0)

    def _keep_apart(self) -> None:
        """Bar the helpers from the caller's core, where Linux likes to wake them only to wait."""
        if _current_core and (core := _current_core()) != self._core:
            self._core = core
            for _, thread in self._inboxes:
                with contextlib.suppress(OSError):  # there is no other core
                    os.sched_setaffinity(thread, os.sched_getaffinity(0) - {core})

    def _start(self, number: int) -> tuple[queue.SimpleQueue[Any], int]:
        inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        (thread := threading.Thread(target=_help, args=(inbox, number), daemon=True)).start()
        weakref.finalize(self, inbox.put, None)
        return inbox, thread.native_id or 0


def _help(inbox: queue.SimpleQueue[Any], number: int) -> None:
    while job := inbox.get():
        job(number)
        del job  # it holds the frame
