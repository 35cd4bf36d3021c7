"""The retina, tracker and gaze in a row, with no ROS: the very objects that the nodes wrap."""

from __future__ import annotations

from dataclasses import dataclass

from retina_ros.gaze.gaze import Decision, Gaze
from retina_ros.retina import Retina
from retina_ros.retina.eye import Eye
from retina_ros.retina.kernels import open_backend
from retina_ros.retina.records import Frame, ImageVector, Pinhole
from retina_ros.vision.target import Target
from retina_ros.vision.tracker import Tracker


@dataclass(frozen=True)
class Step:
    """All that one frame led to."""

    vector: ImageVector
    target: Target
    decision: Decision


class Pipeline:
    """Takes frames and gives commands. The eye uses the retina that the tracker was trained on."""

    def __init__(self, tracker: Tracker, gaze: Gaze | None = None, backend: str = "auto") -> None:
        self.tracker, self.gaze = tracker, gaze or Gaze()
        self.eye = Eye(Retina(tracker.model.cortex.retina.layout, open_backend(backend, 1)))

    def step(self, frame: Frame, camera: Pinhole) -> Step:
        """Process a frame at its own stamp, and move the eye for the next."""
        vector = self.eye.see(frame, camera)
        target = self.tracker.track(vector)
        decision = self.gaze.step(target, frame.header.time)
        self.eye.look(decision.fixation)
        return Step(vector, target, decision)
