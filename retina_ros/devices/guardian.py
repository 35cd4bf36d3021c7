"""A second process, which stops a head if the first is killed or frozen.

It listens to a pipe. The kernel closes that however its other end dies, even by `kill -9`; and it
falls silent on Ctrl-Z, or under a debugger.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import select
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

StandBy = Callable[..., AbstractContextManager[Callable[[], None]]]

_SILENCE = 0.3  # s without a word, while the head turns
_LEAVING = 3  # s that it may take to go
_TURNING, _STILL, _DISMISSED = b"t", b"s", b"."


class Guardian:
    """`stand_by(*arguments)` is entered in that process, and gives the way to stop the head."""

    def __init__(self, stand_by: StandBy, *arguments: Any) -> None:
        # In a session of its own, it outlives a signal to our whole group. In our folder, it might
        # import something else under our name.
        self._child = subprocess.Popen(
            [sys.executable, "-m", __name__],
            0,
            stdin=subprocess.PIPE,
            cwd="/",
            start_new_session=True,
        )
        assert self._child.stdin
        self._pipe = self._child.stdin
        self._pipe.write(pickle.dumps((stand_by, arguments)))
        os.set_blocking(self._pipe.fileno(), False)

    @property
    def alive(self) -> bool:
        """Whether it still stands by."""
        return self._child.poll() is None

    def reassure(self, turning: bool) -> None:
        """Say that this process runs. Call this often."""
        with contextlib.suppress(BrokenPipeError):
            self._pipe.write(_TURNING if turning else _STILL)

    def dismiss(self) -> None:
        """Say that the head is known to have stopped."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.communicate(_DISMISSED, _LEAVING)
        self._child.kill()


def _guard() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # it goes when the other has gone
    with os.fdopen(sys.stdin.fileno(), "rb", 0) as pipe:
        stand_by, arguments = pickle.load(pipe)
        with stand_by(*arguments) as stop:
            word = _STILL
            while word not in (_DISMISSED, b""):
                heard = select.select([pipe], [], [], _SILENCE if word == _TURNING else None)[0]
                word = pipe.read(4096)[-1:] if heard else _STILL
                if not (heard and word):
                    stop()


if __name__ == "__main__":
    _guard()
