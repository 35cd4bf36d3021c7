"""How the command's own process is set up. The library never touches any of this."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
from collections.abc import Callable, Iterator

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def prepare() -> None:
    """Let Ctrl-C end the process at once, and tune it for a steady stream of frames."""
    # A KeyboardInterrupt inside an import or the compiler would print a traceback, or be lost.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # These pools spin between jobs, on cores that the other nodes need.
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "8")  # fatal errors only
    # A few bytes of JPEG can claim a gigapixel. This is the square of a frame's longest side.
    os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(16_384**2))
    # Otherwise glibc maps fresh pages for every frame, which costs more than sampling it.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)


@contextlib.contextmanager
def interruptible() -> Iterator[Callable[[], bool]]:
    """Turn Ctrl-C and termination into a flag, for work that must end tidily."""
    caught: list[int] = []
    before = [signal.signal(number, lambda number, _: caught.append(number)) for number in _SIGNALS]
    try:
        yield lambda: bool(caught)
    finally:
        # `ros2 launch` repeats the terminal's signal, which must not spoil a clean exit.
        for number, handler in zip(_SIGNALS, before, strict=True):
            signal.signal(number, signal.SIG_IGN if caught else handler)
