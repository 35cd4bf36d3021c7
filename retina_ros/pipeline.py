"""The retina, tracker and gaze in a row, with no ROS: the very objects that the nodes wrap."""

from __future__ import annotations

from dataclasses import dataclass

from retina_ros.gaze.gaze import Decision, Gaze
from retina_ros.retina import Retina
from retina_ros.retina.eye import Eye
from retina_ros.retina.kernels import open_backend
from retina_ros.retina.records import Frame, ImageVector, Pinhole
from retina_ros.vision.box import Box
from retina_ros.vision.saliency import Saliency
from retina_ros.vision.selection import Selection
from retina_ros.vision.target import Target
from retina_ros.vision.tracker import Tracker


@dataclass(frozen=True)
class Step:
    """All that one frame led to."""

    vector: ImageVector
    target: Target
    decision: Decision


class Pipeline:
    """Takes frames and gives commands. The eye uses the retina that the tracker was trained on.

    `saliency` guides the eye while there is no target.
    """

    def __init__(
        self,
        tracker: Tracker,
        gaze: Gaze | None = None,
        backend: str = "auto",
        saliency: Saliency | None = None,
    ) -> None:
        self.tracker, self.gaze, self.saliency = tracker, gaze or Gaze(), saliency
        self.eye = Eye(Retina(tracker.model.cortex.retina.layout, open_backend(backend, 1)))
        self._chosen: tuple[float, ...] = ()

    def select(self, selection: Selection) -> None:
        """Follow something in the next frame, with the eye already on it."""
        self.tracker.select(selection)
        self._chosen = selection[:2] if isinstance(selection, Box) else ()

    def step(self, frame: Frame, camera: Pinhole) -> Step:
        """Process a frame at its own stamp, and move the eye for the next."""
        now = frame.header.time
        vector = self.eye.see(frame, camera, self._chosen and camera.clamp(*self._chosen))
        self._chosen = ()
        target = self.tracker.track(vector)
        decision = self.gaze.step(target, now)
        self.eye.look(decision.fixation)
        if self.saliency and not target.found:
            self.gaze.attend(self.saliency.read(vector).peaks(), now)
        return Step(vector, target, decision)
