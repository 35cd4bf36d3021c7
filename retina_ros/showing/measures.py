"""How faithfully a retina samples."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retina_ros.retina import Pyramid, Retina
from retina_ros.showing.panels import square

RINGS = (0, 0.1, 0.25, 0.5, 0.75, 0.95)  # of the radius

_PERIOD = 1.25  # spacings: a lattice of nodes holds no period shorter than about 1.7
_FINEST = 2.5  # px


def eccentricities(retina: Retina) -> NDArray[np.float32]:
    """Return each pixel's distance from the fixation, over the retina's square."""
    offsets = np.arange(retina.size, dtype=np.float32) - retina.size // 2
    return np.hypot(offsets[:, None], offsets)


def aliasing(retina: Retina) -> tuple[NDArray[np.uint8], float]:
    """Show what a retina makes of rings too fine for it, and return their share that passes.

    A perfect retina sees plain grey. Where nodes are as dense as pixels nothing can alias, so the
    chart is grey there, and those nodes are not counted.
    """
    radii, distances = np.hypot(*retina.centres.T), np.arange(retina.size)
    trend = np.polynomial.Polynomial.fit(radii, retina.layout.spacings * retina.scale, 3)
    periods = _PERIOD * trend(np.minimum(distances, retina.radius))
    away = eccentricities(retina)
    phases = np.interp(away, distances, np.cumsum(math.tau / np.maximum(periods, _FINEST)))
    chart = 128 + 120 * np.sin(phases) * (np.interp(away, distances, periods) >= _FINEST)
    vector = retina.sample(np.rint(chart).astype(np.uint8), (retina.size // 2,) * 2)
    tested = vector[np.interp(radii, distances, periods) >= _FINEST]
    return retina.backproject(vector), float(tested.std() * 2**0.5 / 120) if len(tested) else 0.0


def pyramid_errors(levels: Pyramid, frame: Any, at: Sequence[int]) -> dict[str, list[float]]:
    """Return the RMS error, in grey levels, between each pair of `RINGS` as levels are added."""
    retina = levels.retina
    truth, bands = square(retina, frame, at), levels.decompose(retina.sample(frame, at))
    seen = square(retina, np.ones_like(frame[..., :1]), at)[..., 0] > 0
    ring = np.digitize(eccentricities(retina)[seen] / retina.radius, RINGS)
    counts, errors = np.bincount(ring, minlength=len(RINGS)), {}
    for finest, rows in reversed(list(enumerate(levels.levels))):
        image = retina.backproject(levels.superpose(bands, finest))
        squares = ((image[seen].astype(np.float32) - truth[seen]) ** 2).mean(axis=1)
        with np.errstate(invalid="ignore"):  # a ring may lie outside the frame
            means = np.bincount(ring, squares, len(RINGS)) / counts
        errors[f"{rows.stop - rows.start:,}"] = np.sqrt(means[1 : len(RINGS)]).tolist()
    return errors
