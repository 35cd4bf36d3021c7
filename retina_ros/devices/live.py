"""Reads a live source on a thread of its own, so that no old frame ever waits in it."""

from __future__ import annotations

import threading
from collections.abc import Callable

from retina_ros.devices.link import retry_after
from retina_ros.devices.sources import Opener, Pixels, frames


class LiveReader:
    """Calls `on_frame`, on its own thread, with every frame. It reopens the source when that fails.

    `problem` says why there are no frames just now.
    """

    def __init__(self, reopen: Opener, on_frame: Callable[[Pixels], None]) -> None:
        self.problem: Exception | None = None
        self._reopen, self._on_frame = reopen, on_frame
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Stop reading. A source that hangs is left behind."""
        self._closing.set()
        self._thread.join(2.5)

    def _read(self) -> None:
        while not self._closing.is_set():
            try:
                for pixels in frames(self._reopen()):
                    if self._closing.is_set():
                        return
                    self.problem = None
                    self._on_frame(pixels)
                self.problem = OSError("the camera stopped giving frames")
            except (OSError, ValueError) as error:
                self.problem = error
            self._closing.wait(retry_after(self.problem))
