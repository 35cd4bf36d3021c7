"""Scores a detector on single examples, with no help from earlier frames."""

from __future__ import annotations

import math

import numpy as np

from retina_ros.training.examples import Examples
from retina_ros.vision.detector import TO_FIND, Detector

_FOVEA = 0.1  # retina radii


def score(detector: Detector, examples: Examples, count: int) -> dict[str, float]:
    """Return errors in pixels at scale 1, and shares from 0 to 1."""
    rows = []
    for _ in range(count):
        example = examples.make()
        x, y, confidence = detector.locate(example.samples)
        miss = math.hypot(x - example.x, y - example.y) * detector.model.cortex.retina.radius
        far = math.hypot(example.x, example.y)
        rows.append((example.radius > 0, confidence >= TO_FIND, far < _FOVEA, miss))
    present, found, foveal, error = (np.array(column) for column in zip(*rows, strict=True))
    return {
        "examples": count,
        "median_error_px": float(np.median(error[present])),
        "median_foveal_error_px": float(np.median(error[present & foveal])),
        "answers_within_30_px": float(np.mean(error[present & found] <= 30)),
        "best_guesses_within_30_px": float(np.mean(error[present] <= 30)),
        "found_when_present": float(np.mean(found[present])),
        "none_when_absent": float(np.mean(~found[~present])),
    }
