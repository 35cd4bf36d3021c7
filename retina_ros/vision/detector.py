"""The detector: a network that finds one kind of thing, by default an orange ball."""

from __future__ import annotations

import math
from typing import Any

from numpy.typing import NDArray

from retina_ros.retina.records import ImageVector
from retina_ros.vision.model import Model
from retina_ros.vision.target import Target

TO_FIND = 0.9  # the confidence that a new target needs
_NEUTRAL = 0.3  # at the same place, a confidence above this adds evidence, and one below spends it
_MOST_EVIDENCE = 5.0  # log odds: enough to bridge a poor frame or two, and no more
_SAME_PLACE = 0.15  # retina radii


class Detector:
    """Runs a model of the kind "tracker"."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._last: tuple[float, float] | None = None
        self._evidence = 0.0

    def locate(self, samples: NDArray[Any]) -> tuple[float, float, float]:
        """Return the best x and y, in retina radii from the fixation, and a confidence."""
        (x, y), confidence = self.model.run(samples)
        return float(x), float(y), float(confidence)

    def track(self, vector: ImageVector) -> Target:
        """Find the target in the next frame of a stream."""
        x, y, confidence = self.locate(vector.samples)
        radius = self.model.cortex.retina.radius * vector.scale
        point = vector.fixation[0] + x * radius, vector.fixation[1] + y * radius
        kept = self._last is not None and math.dist(point, self._last) < _SAME_PLACE * radius
        evidence = self._evidence * kept + _log_odds(confidence) - _log_odds(_NEUTRAL)
        found = (confidence >= TO_FIND or (kept and evidence > 0)) and math.isfinite(x + y)
        self._evidence = min(evidence, _MOST_EVIDENCE)
        self._last = point if found else None
        x, y = point if found else map(float, vector.fixation)
        return Target(vector.header, found, confidence, x, y, vector.camera, radius)


def _log_odds(probability: float) -> float:
    return math.log((probability + 1e-6) / (1 - probability + 1e-6))
