"""What is worth a look, kept in pan and tilt so that it survives the head's turning."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from retina_ros.gaze.sight import Bearing, Sight, separations
from retina_ros.vision.saliency import Peaks

FADE = 60.0  # s in which inhibition, and remembered saliency, fall to about a third

_MOST = 400  # entries in each memory
_INHIBITED = 0.16  # sigma about a fixation, in the retina's reach
_COVERED = 0.6  # of the reach, within which a fixation has seen a direction well
_FRESH = 0.85  # of the reach, within which new peaks replace remembered ones
_LATTICE = np.indices((25, 7)).reshape(2, -1).T - (12, 3)


class Attention:
    """Remembers salient points and past fixations, as rows of pan, tilt, time and strength."""

    def __init__(self) -> None:
        self._peaks, self._visits = np.empty((0, 4)), np.empty((0, 4))

    def note(self, peaks: Peaks, sight: Sight, time: float) -> None:
        """Take in one view's peaks, in place of what was known of that part of the scene."""
        old = self._peaks
        near = separations(old, [sight.bearing(*peaks.fixation)])[:, 0] < _FRESH * sight.reach
        new = [(*sight.bearing(x, y), time, strength) for x, y, strength in peaks.points.tolist()]
        if new:  # the rim of the last view, seen again
            near |= separations(old, new).min(axis=1) < _INHIBITED * sight.reach / 2
        kept = old[~(near & sight.shows(old[:, :2], 0))]
        self._peaks = _strongest(np.vstack([kept, *new]), time)

    def inhibit(self, bearing: Bearing, time: float) -> None:
        """Make a direction less attractive for a while."""
        self._visits = np.vstack([self._visits[1 - _MOST :], (*bearing, time, 1)])

    def forget_visits(self) -> None:
        """Make every direction worth a look again."""
        self._visits = self._visits[:0]

    def options(self, sight: Sight, time: float) -> tuple[NDArray[np.float64], Any, Any]:
        """Return K×2 directions, with each one's saliency less inhibition, and its novelty."""
        step = sight.reach * 0.75
        around = (np.rint(np.array([sight.pose.pan, sight.pose.tilt]) / step) + _LATTICE) * step
        around = around[np.abs(_LATTICE[:, 0]) * step < np.pi]
        around[:, 1] = around[:, 1].clip(-1.57, 1.57)
        bearings = np.vstack([around, self._peaks[:, :2]])
        strengths = np.append(np.zeros(len(around)), _faded(self._peaks, time))
        apart = separations(bearings, self._visits) / sight.reach
        recent = _faded(self._visits, time)
        inhibited, covered = (
            (recent * np.exp(-0.5 * np.minimum(apart / width, 3) ** 4)).max(axis=1, initial=0)
            for width in (_INHIBITED, _COVERED)
        )
        return bearings, strengths * (1 - inhibited) ** 2, (1 - covered) ** 2


def _faded(rows: NDArray[np.float64], time: float) -> Any:
    return rows[:, 3] * np.exp(np.minimum(rows[:, 2] - time, 0) / FADE)


def _strongest(rows: NDArray[np.float64], time: float) -> NDArray[np.float64]:
    return rows if len(rows) <= _MOST else rows[np.argsort(-_faded(rows, time))[:_MOST]]
