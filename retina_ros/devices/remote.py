"""Keeps a blocking `Link` off the caller's thread."""

from __future__ import annotations

import contextlib
import math
import threading
import time
from collections import deque
from dataclasses import dataclass

from retina_ros.devices.heads import STILL
from retina_ros.devices.link import DeviceError, Link, Report, retry_after

COMMAND_RATE = 20.0  # Hz

_REPEAT = 0.4  # s; well within the shortest timeout that ONVIF cameras take
_HUNG = 0.45  # s that a request may hold up the steering
_RUSH = 0.06  # s that a stop may go unconfirmed before it is sent a second way
_LAST_WORDS = 2.5  # s that closing waits for the stop to be confirmed


@dataclass(frozen=True)
class Event:
    """Speeds as they were sent, or a report as it was made, by the steady clock."""

    time: float
    what: tuple[float, float] | Report


class Remote:
    """Sends only the newest speeds, one request at a time, and reconnects by itself.

    Every connection starts with a stop. A stop that is not soon confirmed is also sent from a
    second thread, so it waits for no other request. If that was a move, the stop follows it again.
    """

    def __init__(self, link: Link, command_rate: float, report_rate: float = 4.0) -> None:
        self.link = link
        self.events: deque[Event] = deque(maxlen=1000)
        self.description = str(link.address)
        self.problem: DeviceError | None = DeviceError(f"connecting to {link.address}")
        self.tried = False  # whether `problem` is the outcome of an attempt
        self.gap, self._report_gap = 1 / command_rate, 1 / report_rate
        self._changed = threading.Condition()
        self._wanted, self._zoom = STILL, math.nan
        self._stop_owed = True
        self._may_move = self._closing = False
        self._busy_since = math.inf
        self._urgent = threading.Semaphore(0)
        self._threads = [
            threading.Thread(target=job, daemon=True) for job in (self._work, self._rush)
        ]
        for thread in self._threads:
            thread.start()

    def want(self, speeds: tuple[float, float]) -> None:
        """Ask for shares of top speed, right and up. A camera that cannot be steered is stopped."""
        with self._changed:
            if self.problem or self._closing or time.monotonic() - self._busy_since > _HUNG:
                speeds = STILL
            if speeds == STILL != self._wanted and self._may_move:
                self._stop_owed = True
                self._urgent.release()
            if speeds != self._wanted:
                self._wanted = speeds
                self._changed.notify()

    def zoom(self, share: float) -> None:
        """Ask for a zoom, from 0 to 1."""
        with self._changed:
            self._zoom = share
            self._changed.notify()

    def close(self) -> None:
        """Stop the head and hang up. It raises DeviceError if the head may still be turning."""
        with self._changed:
            self.want(STILL)
            self._closing = True
            self._changed.notify()
        self._urgent.release()
        self._threads[0].join(_LAST_WORDS if self._may_move or not self.problem else 0.1)
        if self._may_move:
            raise DeviceError(
                f"{self.link.address} did not confirm the stop, and may still be turning"
            )

    def _work(self) -> None:
        while not self._closing or self._may_move:
            try:
                if self._may_move:  # finding the services again would take too long
                    with contextlib.suppress(DeviceError):
                        self._stop()
                self.description = self.link.connect()
                self._serve()
            except (
                Exception
            ) as error:  # whatever went wrong, this thread must live to stop the head
                with self._changed:
                    unforeseen = DeviceError(f"{self.link.address}: {type(error).__name__}")
                    self.problem = error if isinstance(error, DeviceError) else unforeseen
                    self.tried, hurry = True, self._wanted != STILL
                    self._wanted, self._stop_owed, self._busy_since = STILL, True, math.inf
                    pause = 0 if hurry else retry_after(None if self._may_move else error)
                    self._changed.wait_for(lambda: self._closing and not self._may_move, pause)
        self.link.close()

    def _serve(self) -> None:
        sent, sent_at, report_due = STILL, -math.inf, 0.0
        self._stop()
        self.events.append(Event(time.monotonic(), self.link.report()))
        self.problem = None
        while True:
            with self._changed:
                self._busy_since, now, wanted = math.inf, time.monotonic(), self._wanted
                move_due = sent_at + (self.gap if wanted != sent else _REPEAT)
                move_due = math.inf if wanted == STILL else move_due
                stop, zoom = self._stop_owed, self._zoom
                if not stop and math.isnan(zoom):
                    if self._closing:
                        return
                    if (due := min(move_due, report_due)) > now:
                        self._changed.wait(due - now)
                        continue
                move = not stop and move_due <= now and move_due <= report_due + self._report_gap
                self._busy_since, self._may_move = now, self._may_move or move
            if stop:
                self._stop()
                sent = STILL
            elif move:
                self.events.append(Event(now, wanted))
                self.link.move(*wanted)
                sent, sent_at = wanted, now
            elif not math.isnan(zoom):
                self._zoom = math.nan
                with contextlib.suppress(DeviceError):  # a fixed lens may still report a zoom
                    self.link.zoom(zoom)
            else:
                report = self.link.report()
                taken = time.monotonic() - now
                self.events.append(Event(now + taken / 2, report))
                report_due = now + max(self._report_gap, 4 * taken * (sent != STILL))

    def _stop(self) -> None:
        self._stop_owed = False
        self.events.append(Event(time.monotonic(), STILL))
        self.link.stop()
        self._may_move = False

    def _rush(self) -> None:
        while self._urgent.acquire() and not (self._closing and not self._may_move):
            time.sleep(_RUSH)
            if self._may_move and self._wanted == STILL:
                self.events.append(Event(time.monotonic(), STILL))
                with contextlib.suppress(DeviceError):
                    self.link.stop()
