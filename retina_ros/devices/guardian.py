"""A second process, which stops a head if the first is killed.

It waits on a pipe. The kernel closes that however its other end dies, even by `kill -9`.
"""

from __future__ import annotations

import contextlib
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

StandBy = Callable[..., AbstractContextManager[Callable[[], None]]]

_LEAVING = 3  # s that it may take to go


class Guardian:
    """`stand_by(*arguments)` is entered in that process, and gives the way to stop the head."""

    def __init__(self, stand_by: StandBy, *arguments: Any) -> None:
        # In a session of its own, it outlives a signal to our whole group. In our folder, it might
        # import something else under our name.
        self._child = subprocess.Popen(
            [sys.executable, "-m", __name__], stdin=subprocess.PIPE, cwd="/", start_new_session=True
        )
        assert self._child.stdin
        pickle.dump((stand_by, arguments), self._child.stdin)
        self._child.stdin.flush()

    @property
    def alive(self) -> bool:
        """Whether it still stands by."""
        return self._child.poll() is None

    def dismiss(self) -> None:
        """Say that the head is known to have stopped."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.communicate(b".", _LEAVING)
        self._child.kill()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # it goes when the other has gone
    function, given = pickle.load(sys.stdin.buffer)
    with function(*given) as stop:
        if not sys.stdin.buffer.read(1):
            stop()
