"""The tracker: follows what the user chose, and until then finds an orange ball."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from retina_ros.retina.records import ImageVector
from retina_ros.vision.detector import Detector
from retina_ros.vision.follower import Follower
from retina_ros.vision.model import Model
from retina_ros.vision.selection import Selection
from retina_ros.vision.target import Target
from retina_ros.vision.view import View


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
        self.select(None)

    def select(self, selection: Selection | None) -> None:
        """Follow something in the next frame, or with None go back to the model's own target."""
        self._detector, self._choice = Detector(self.model), self._choice + 1
        self.follower = None if selection is None else Follower(self.follower_model, selection)

    def track(self, vector: ImageVector) -> Target:
        """Find the target in the next frame of a stream."""
        model = self.follower_model if self.follower else self.model
        model.check(vector.retina_id)
        if self.follower:
            target = self.follower.follow(View(vector, model.cortex))
        else:
            target = self._detector.track(vector)
        return replace(target, choice=self._choice) if self._choice else target
