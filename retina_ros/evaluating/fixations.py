"""Scores saliency maps against where people looked."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retina_ros.devices import photos
from retina_ros.vision.stills import StillExplorer


def score_maps(
    explorer: StillExplorer, fixations: Mapping[Path, NDArray[np.float64]]
) -> dict[str, float]:
    """Return means over pictures of one size.

    AUC sets a picture's fixations against all its pixels, and shuffled AUC against the fixations
    of the other pictures, which cancels any centre bias. NSS is the z-score at the fixations.
    """
    scores = []
    for path, points in fixations.items():
        saliency = explorer.scan(photos.read(path)).saliency
        others = np.vstack([each for other, each in fixations.items() if other != path])
        own, spread = _at(saliency, points), saliency.std() or 1
        scores.append(
            (
                _auc(own, saliency),
                (own.mean() - saliency.mean()) / spread,
                _auc(own, _at(saliency, others)),
            )
        )
    return dict(zip(("auc", "nss", "shuffled_auc"), np.mean(scores, axis=0).tolist(), strict=True))


def _at(saliency: Any, points: NDArray[np.float64]) -> Any:
    x, y = np.rint(points).astype(int).clip(0, np.array(saliency.shape[::-1]) - 1).T
    return saliency[y, x]


def _auc(positives: Any, negatives: Any) -> float:
    """Return the chance that a positive exceeds a negative, with ties as half."""
    ordered = np.sort(negatives, axis=None)
    ranks = np.searchsorted(ordered, positives, "left") + np.searchsorted(
        ordered, positives, "right"
    )
    return float(ranks.mean() / (2 * len(ordered)))
