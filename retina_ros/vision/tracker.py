"""The tracker: follows what the user chose, and until then finds an orange ball."""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from pathlib import Path

from retina_ros.retina.records import ImageVector
from retina_ros.vision.detector import Detector
from retina_ros.vision.follower import Follower
from retina_ros.vision.model import Model
from retina_ros.vision.selection import Selection
from retina_ros.vision.target import Target
from retina_ros.vision.view import View

RECALL = 5.0  # s for which imagevectors are kept, since it takes a while to draw a box on one

_APART = 0.012  # s, at least, between those that are kept
_NEAR = 0.1  # s within which another stands in for one that was missed
_HASTE = 10  # of them that are gone through with each new frame


class Tracker:
    """Runs a model of the kind "tracker", and after `select` one of the kind "follower".

    Each is the shipped one by default. See `Model` for the other arguments.
    """

    def __init__(
        self,
        model: str | Path = "",
        retina: str = "",
        backend: str = "auto",
        follower: str | Path = "",
    ) -> None:
        self.model = Model(model, "tracker", retina, backend)
        self.follower_model = Model(follower, "follower", self.model.cortex, backend)
        self._choice = -1
        self._past: deque[ImageVector] = deque()
        self.select(None)

    def select(self, selection: Selection | None, time: float = 0.0) -> None:
        """Follow something, or with None go back to the model's own target.

        It is in the frame stamped `time`, of the last RECALL seconds, or else in the next.
        """
        misses = [abs(vector.header.time - time) for vector in self._past]
        if time and min(misses, default=RECALL) > _NEAR:
            raise ValueError(f"no frame of the last {RECALL:g} s has that stamp")
        self._behind = deque(list(self._past)[misses.index(min(misses)) :] if time else ())
        self._detector, self._choice = Detector(self.model), self._choice + 1
        self.follower = None if selection is None else Follower(self.follower_model, selection)

    def track(self, vector: ImageVector) -> Target:
        """Find the target in the next frame of a stream."""
        model = self.follower_model if self.follower else self.model
        model.check(vector.retina_id)
        self._keep(self._past, vector)
        while self._past[0].header.time < vector.header.time - RECALL:
            self._past.popleft()
        if not self.follower:
            target = self._detector.track(vector)
        elif self._behind:
            target = self._catch_up(self.follower, vector)
        else:
            target = self.follower.follow(View(vector, model.cortex))
        return replace(target, choice=self._choice) if self._choice else target

    def _catch_up(self, follower: Follower, vector: ImageVector) -> Target:
        """Go through a few of the frames since the one that the user chose in."""
        cortex = self.follower_model.cortex
        for _ in range(min(len(self._behind), _HASTE)):
            target = follower.review(View(self._behind.popleft(), cortex))
        if not self._behind:
            return follower.review(View(vector, cortex))
        self._keep(self._behind, vector)
        x, y = vector.fixation
        return Target(vector.header, False, 0.0, x, y, vector.camera, target.view_radius)

    @staticmethod
    def _keep(vectors: deque[ImageVector], vector: ImageVector) -> None:
        if vectors and vector.header.time < vectors[-1].header.time:  # the clock went back
            vectors.clear()
        if not vectors or vector.header.time - vectors[-1].header.time >= _APART:
            vectors.append(vector)
