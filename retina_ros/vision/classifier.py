"""The classifier: names what the eye is on, with evidence pooled over fixations."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retina_ros.retina.records import Header, ImageVector
from retina_ros.vision.model import Model


@dataclass(frozen=True)
class Classification:
    """A probability for each label."""

    header: Header
    labels: tuple[str, ...]
    probabilities: tuple[float, ...]

    @property
    def confidence(self) -> float:
        """The highest probability."""
        return max(self.probabilities)

    @property
    def label(self) -> str:
        """The likeliest label."""
        return self.labels[self.probabilities.index(self.confidence)]


class Classifier:
    """Averages log probabilities over the last `memory` seconds. See `Model` for the rest."""

    def __init__(
        self, model: str | Path, memory: float = 1.0, retina: str = "", backend: str = "auto"
    ) -> None:
        self.model, self._memory = Model(model, "classifier", retina, backend), memory
        self._view = self.model.metadata.get("view")
        if self._view not in ("cortical", "backprojected"):
            raise ValueError(
                f"{model} reads the view '{self._view}', which needs the frame. An imagevector "
                "gives only 'cortical' and 'backprojected'"
            )
        blank = np.zeros((len(self.model.cortex.retina), 3), np.uint8)
        try:
            self.labels = tuple(map(str, json.loads(self.model.metadata["labels"])))
            if self._logs(blank).shape != (len(self.labels),):
                raise ValueError("they do not match its outputs")
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{model} has no usable labels: {error}") from None
        self._sum: Any = 0.0
        self._weight, self._time = 0.0, -math.inf

    def classify(self, vector: ImageVector) -> Classification:
        """Add the next frame of a stream to the evidence."""
        self.model.check(vector.retina_id)
        elapsed, self._time = vector.header.time - self._time, vector.header.time
        kept = math.exp(-elapsed / self._memory) if elapsed > 0 and self._memory else 0.0
        self._sum, self._weight = (
            kept * self._sum + self._logs(vector.samples),
            kept * self._weight + 1,
        )
        odds = np.exp((self._sum - self._sum.max()) / self._weight)
        return Classification(vector.header, self.labels, tuple((odds / odds.sum()).tolist()))

    def _logs(self, samples: NDArray[np.uint8]) -> NDArray[np.float32]:
        if self._view == "cortical":
            return self.model.run(samples)[0]
        colours = np.broadcast_to(samples, (len(samples), 3))
        return self.model.infer({"image": self.model.cortex.retina.backproject(colours)[None]})[0]
