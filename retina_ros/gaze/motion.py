"""An estimate of where the target is going."""

from __future__ import annotations

import itertools
import math
from collections import deque
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retina_ros.devices.heads import Condition
from retina_ros.gaze.sight import Bearing
from retina_ros.retina.angles import wrap

SHORTEST_STEP = 1e-4  # s

_JUMP = 0.12  # rad from its prediction, past which a target is taken for a new one
_WARINESS = 2.2  # the shortest memory, in multiples of the head's uncertainty
_SURE = 0.15  # s of uncertainty below which the target's acceleration is estimated too
_RISING = 0.4  # s over which its tilt rate fades: things seldom rise or fall for long
_IDLE = 0.08  # rad/s that may be only the jitter of a target at rest
_FASTEST = 2.0  # rad/s that an unseen target is taken to keep
_HEADING = 0.35  # s over which its rates are smoothed for that
_YOUTH = 0.3  # the longest memory, as a share of the time for which there are sightings
_DOUBT, _TRUST = 0.4, 0.8  # s over which a filter's error is taken to have risen, and fallen
_FAVOUR = 2  # a filter's say falls with this power of its error

# Each filter has a memory in seconds, and takes the target to keep its speed (a swing of -1), to
# keep its acceleration (0), or to swing back and forth at some rate in rad/s.
_MEMORIES, _SWINGS = np.array(
    list(itertools.product(np.geomspace(0.05, 0.8, 7), (-1, 0, 0.5, 0.7, 0.9, 1.1, 1.4, 1.8)))
).T
_DAMPING = np.where(_SWINGS >= 0, 0.5, 1.0)
_CURVING, _PULL = _SWINGS >= 0, np.maximum(_SWINGS, 0) ** 2


class Track(NamedTuple):
    """One angle at a time, with its first three derivatives."""

    time: float
    angle: float
    rate: float = 0.0
    acceleration: float = 0.0
    jerk: float = 0.0

    def predict(self, time: float) -> tuple[float, float]:
        """Return the angle and its rate at a later time."""
        ahead = time - self.time
        rate = self.rate + (self.acceleration + self.jerk * ahead / 2) * ahead
        mean_rate = self.rate + (self.acceleration / 2 + self.jerk * ahead / 6) * ahead
        return self.angle + mean_rate * ahead, rate


Tracks = tuple[Track, Track]  # of pan and tilt


def at_rest(bearing: Bearing, time: float) -> Tracks:
    """Return the tracks of something that stands still."""
    return Track(time, bearing[0]), Track(time, bearing[1])


class Motion:
    """One target's course in pan and tilt, from `born` to `seen`.

    No one filter suits both a jittery walker and a smooth ball. So a bank of fading-memory filters
    runs, and each has a say by how well it has lately predicted one head's delay ahead.
    """

    tracks: Tracks
    _states: NDArray[np.float64]  # derivative by axis by filter
    _errors: NDArray[np.float64]

    def __init__(self, bearing: Bearing, time: float) -> None:
        self.bearing, self.born, self.seen = bearing, time, time
        self.sightings = 1
        self._heading, self._jump = (
            np.zeros(2),
            np.zeros(2),
        )  # smoothed rates; the last step, if a jump
        self._restart(bearing, time)

    def take(self, bearing: Bearing, time: float, head: Condition) -> None:
        """Add a sighting. One far from its prediction starts the filters again."""
        if (step := time - self.seen) < SHORTEST_STEP:
            return
        moved = np.array([wrap(bearing[0] - self.bearing[0]), bearing[1] - self.bearing[1]])
        pan, tilt = (track.predict(time)[0] for track in self.tracks)
        surprise = wrap(bearing[0] - pan)
        if math.hypot(surprise, bearing[1] - tilt) >= _JUMP + head.uncertainty:
            # One jump is another object, or a mistake. Two alike are a target too fast to predict.
            alike = np.hypot(*(moved - self._jump)) < np.hypot(*moved) / 2
            self._heading, self._jump = moved / step * alike, moved
            self._restart(bearing, time)
        else:
            self._heading += (moved / step - self._heading) * (1 - math.exp(-step / _HEADING))
            self._jump = np.zeros(2)
            # A head whose timing is guessed would feed its own errors back through a keen filter.
            calm = min(_WARINESS * head.uncertainty, _MEMORIES[-1])
            angles = np.array([[pan + surprise], [bearing[1]]])
            self._judge(angles, time, head.lag)
            self._update(angles, time, calm)
            says = (self._errors.min(axis=1, keepdims=True) / self._errors) ** _FAVOUR
            says *= ~_CURVING | (head.uncertainty < _SURE)
            pans, tilts = ((self._states * says).sum(axis=2) / says.sum(axis=1)).T.tolist()
            self.tracks = Track(time, *pans), Track(time, *tilts)
        self.bearing, self.seen, self.sightings = bearing, time, self.sightings + 1

    def onward(self, time: float, lasting: float, lead: float = 0.0) -> Tracks:
        """Return the tracks of the unseen target, if its pan rate fades over `lasting` seconds.

        Pan runs ahead of it by up to `lead`, unless it was at rest.
        """
        unseen, tracks = max(time - self.seen, 0), []
        rates = self._heading.clip(-_FASTEST, _FASTEST).tolist()
        lead *= min(unseen, 1) / (abs(rates[0]) + _IDLE)
        for angle, rate, fade, ahead in zip(
            self.bearing, rates, (lasting, _RISING), (lead, 0), strict=True
        ):
            left = math.exp(-unseen / fade)
            tracks.append(Track(time, angle + rate * (fade * (1 - left) + ahead), rate * left))
        return tracks[0], tracks[1]

    def _restart(self, bearing: Bearing, time: float) -> None:
        self.tracks, self._began = at_rest(bearing, time), time
        self._states = np.zeros((4, 2, len(_MEMORIES)))
        self._states[0] = np.array(bearing)[:, None]
        self._errors = np.full((2, len(_MEMORIES)), 1e-4)
        self._earlier = deque([(time, self._states)], maxlen=1000)

    def _judge(self, angles: NDArray[np.float64], time: float, lead: float) -> None:
        earlier = self._earlier
        while len(earlier) > 1 and time - earlier[1][0] >= lead:
            earlier.popleft()
        misses = _advance(earlier[0][1], time - earlier[0][0])[0] - angles
        misses = np.abs(misses) + 2e-5
        spans = np.where(misses > self._errors, _DOUBT, _TRUST)
        self._errors *= (misses / self._errors) ** (1 - np.exp((self.seen - time) / spans))

    def _update(self, angles: NDArray[np.float64], time: float, calm: float) -> None:
        step = time - self.seen
        # A long memory would be slow to forget that it began at rest.
        memories = np.minimum(_MEMORIES, max(_YOUTH * (time - self._began), _MEMORIES[0]))
        states, rates = _advance(self._states, step), step / np.maximum(memories, calm)
        # A Kalman filter's steady gains, from its poles: a damped pair, and one more if it curves.
        kept = np.exp(-rates)
        radii = kept**_DAMPING
        pair = 1 - 2 * radii * np.cos(rates * np.sqrt(1 - _DAMPING**2)) + radii**2
        kept *= _CURVING
        curve = pair * (1 - kept) * _CURVING
        share = 1 - radii**2 * np.where(_CURVING, kept, 1)
        rate = np.where(_CURVING, pair + (1 - radii**2) * (1 - kept) - curve / 2, pair)
        gains = np.array([share, rate / step, curve / step**2])
        states[:3] += gains[:, None] * (angles - states[0])
        states[3] = -_PULL * states[1]
        self._states = states
        self._earlier.append((time, states))


def _advance(states: NDArray[np.float64], step: float) -> Any:
    second, third = step**2 / 2, step**3 / 6
    taylor = np.array(
        [[1, step, second, third], [0, 1, step, second], [0, 0, 1, step], [0, 0, 0, 1]]
    )
    return (taylor @ states.reshape(4, -1)).reshape(states.shape)
