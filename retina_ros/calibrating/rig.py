"""The camera under calibration: its motors and its video, on one steady clock."""

from __future__ import annotations

import queue
import time
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from retina_ros.calibrating import vision
from retina_ros.devices.heads import STILL
from retina_ros.devices.live import LiveReader
from retina_ros.devices.masks import Mask
from retina_ros.devices.remote import Remote
from retina_ros.devices.sources import Opener, Pixels

_CONNECTING = 20.0  # s
_SILENCE = 1.5  # s without a frame that ends the calibration


class Rig:
    """Moves are timed by the clock, so a video that dies cannot prolong one."""

    def __init__(
        self, remote: Remote, open_video: Opener, mask: Mask, interrupted: Callable[[], bool]
    ) -> None:
        self.remote, self.size = remote, (0, 0)
        self._mask, self._interrupted = mask, interrupted
        self._pictures: queue.Queue[tuple[float, NDArray[Any]]] = queue.Queue()
        self._keeping, self._heard = False, 0.0
        self._reader = LiveReader(open_video, self._on_frame)

    def wait_until_ready(self) -> None:
        """Wait for the motors and the video, or raise the reason that either gives."""
        deadline = time.monotonic() + _CONNECTING
        while self.remote.problem or not self._heard:
            if self.remote.tried and self.remote.problem:
                raise self.remote.problem
            if self._reader.problem or time.monotonic() > deadline:
                raise self._reader.problem or TimeoutError("no video came")
            self._pause()
        self.film(STILL, 0, 0.5)  # a new stream starts with a burst of old frames

    def film(
        self, speeds: tuple[float, float], moving: float, resting: float
    ) -> list[tuple[float, NDArray[Any]]]:
        """Move, then rest. Return the small pictures that came meanwhile, with their times."""
        start, self._keeping = time.monotonic(), True
        try:
            while (elapsed := time.monotonic() - start) < moving + resting:
                if self.remote.problem:
                    raise self.remote.problem
                if time.monotonic() - self._heard > _SILENCE:
                    raise self._reader.problem or TimeoutError("the video stopped")
                self.remote.want(speeds if elapsed < moving else STILL)
                self._pause()
        finally:
            self.remote.want(STILL)
            self._keeping = False
        pictures = [self._pictures.get() for _ in range(self._pictures.qsize())]
        return [(arrived, picture) for arrived, picture in pictures if arrived >= start]

    def close(self) -> None:
        """Stop the motors, and hang up."""
        self.remote.close()
        self._reader.close()

    def _pause(self) -> None:
        if self._interrupted():
            raise InterruptedError("interrupted: nothing was saved")
        time.sleep(0.005)

    def _on_frame(self, pixels: Pixels) -> None:
        self._heard, self.size = time.monotonic(), (pixels.shape[1], pixels.shape[0])
        if self._keeping:
            self._pictures.put((self._heard, vision.shrink(self._mask.apply(pixels))))
