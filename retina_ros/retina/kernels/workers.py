"""A few sleeping threads that share a kernel's work with its caller."""

from __future__ import annotations

import os
import queue
import threading
import weakref
from collections.abc import Callable
from typing import Any


class Workers:
    """Unlike Numba's own pool, these never spin while idle, and they survive a fork."""

    def __init__(self, threads: int) -> None:
        self._helpers = threads - 1
        self._inboxes: list[queue.SimpleQueue[Any]] = []
        self._process = 0

    def share(self, job: Callable[[int], None]) -> None:
        """Call `job(0)` here, and offer `job(1)` and so on to the other threads.

        Nothing waits for those, so `job(0)` must be able to do all the work, and see it finished.
        """
        if self._helpers and self._process != os.getpid():
            self._process = os.getpid()
            self._inboxes = [self._start(number + 1) for number in range(self._helpers)]
        for inbox in self._inboxes:
            if inbox.empty():
                inbox.put(job)
        job(0)

    def _start(self, number: int) -> queue.SimpleQueue[Any]:
        inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=_help, args=(inbox, number), daemon=True).start()
        weakref.finalize(self, inbox.put, None)
        return inbox


def _help(inbox: queue.SimpleQueue[Any], number: int) -> None:
    while job := inbox.get():
        job(number)
        del job  # it holds the frame
