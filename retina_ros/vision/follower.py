"""The follower: tracks whatever it was shown, says when that is gone, and finds it again."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retina_ros.vision.box import Box
from retina_ros.vision.colour import Colour, Palette
from retina_ros.vision.model import Model
from retina_ros.vision.selection import SMALLEST, Selection, in_frame, outline
from retina_ros.vision.target import Target
from retina_ros.vision.view import View, Window

SIDE = 128  # samples across the window that the network reads
CELLS = 16  # across its maps of a window
MEMORIES = 2  # earlier windows that it compares with: the first, and a recent one

# Scores are log odds. Some targets are plainer than others, so these are shares of the usual one:
_KEEP = 0.22  # above it a frame adds evidence that the target is still there, and below spends it
_LEARN = 0.6  # a view that is whole enough to remember
_RESUME, _REGAIN = 0.35, 0.62  # a target just lost, in its place; and any other
_PATIENT = 4.0  # the most evidence: enough to bridge a poor frame or two
_FIRST_SCORE, _LEAST_SCORE = 6.0, 3.0  # the usual score at first, and at least
_RISE, _FALL = 0.3, 2.0  # s over which the usual score follows the scores
_BRIEF = 0.2  # s for which a target counts as just lost
_RELEARN = 0.1  # s between new recent memories
_USUAL_STEP = 1 / 30  # s
_STRAY = 0.2  # window sides from the expected place, at which a score loses 1/2
_GROWTH = 0.65  # share of a change of size that is believed at once
_SHARP = 0.15  # retina radii within which a chosen target is seen well enough to learn
_ARRIVED = 0.35  # retina radii within which the eye has come to a target that was out of view
_PATIENCE = 8  # frames for which such a target is reported unseen, to draw the eye
_RANKS = (0, 1, 0, 2, 0, 1, 3, 0, 4, 1, 0, 5)  # of the palette's suggestions, to try in turn


def within_reach(box: Box, fixation: tuple[float, float], radius: float) -> bool:
    """Say whether a retina sees enough of a box to learn it."""
    return math.dist(box[:2], fixation) <= max(0.9 * radius - max(box[2:]) / 2, _SHARP * radius)


@dataclass(frozen=True)
class _Sighting:
    """The best box in a window, and the window's keys."""

    window: Window
    keys: NDArray[np.float32]
    box: Box
    score: float

    @property
    def confidence(self) -> float:
        return 1 / (1 + math.exp(-self.score))


class Follower:
    """Follows one chosen target. `model` is of the kind "follower"."""

    def __init__(self, model: Model, selection: Selection) -> None:
        self._model, self._selection = model, selection
        self._memory = {name: model.blank(name) for name in ("memories", "boxes")}
        self._memory["boxes"][:] = 1
        self._box: Box | None = None  # as last seen
        self._palette: Palette | None = None
        self._fixation: tuple[float, float] | None = None
        self._stamp = self._seen = self._learned = -math.inf
        self._time, self._usual, self._evidence = 0.0, _FIRST_SCORE, _PATIENT
        self._whole = Box(
            0, 0
        )  # its size when last seen whole: one that slips behind something shrinks
        self._misses = self._waited = 0
        self._sharp = self._steered = False

    def follow(self, view: View) -> Target:
        """Find the target in the next frame of a stream."""
        step, self._stamp = view.header.time - self._stamp, view.header.time
        step = step if 0 < step < math.inf else _USUAL_STEP  # stamps may stall, or go back
        self._time += step
        confidence = 1.0
        if self._box is None:
            box = self._begin(view)
            confidence *= box is not None
        else:
            sighting, found = self._find(view, self._box)
            box, confidence = None, sighting.confidence
            if found:
                box = self._accept(view, self._box, sighting, step)
        self._fixation, self._misses = view.fixation, 0 if box else self._misses + 1
        if box:
            self._seen = self._time
        x, y, width, height = box.within(view.camera) if box else Box(*view.fixation)
        x, y = view.camera.clamp(x, y)
        return Target(
            view.header, bool(box), confidence, x, y, view.camera, view.radius, width, height
        )

    def review(self, view: View) -> Target:
        """Follow through a frame whose fixation was not steered by this follower."""
        self._fixation = view.fixation
        return self.follow(view)

    def _begin(self, view: View) -> Box | None:
        """Learn the selection if it is in view. Otherwise report it, to draw the eye there."""
        chosen = self._selection
        box = chosen.find(view) if isinstance(chosen, Colour) else in_frame(chosen, view.camera)
        if box is None:
            return None
        far = math.dist(box[:2], view.fixation) / view.radius
        came = self._fixation and math.dist(view.fixation, self._fixation) > far * view.radius
        if self._waited and came and far < _ARRIVED and isinstance(chosen, Box):
            # Gaze has allowed for the head's turning meanwhile.
            box = Box(*view.fixation, box.width, box.height)
        elif not within_reach(box, view.fixation, view.radius):
            self._waited += 1
            return box if self._waited <= _PATIENCE else None
        self._box = box = box if box.width else outline(view, box.x, box.y)
        self._learn(view, self._look(view, box), box, first=True)
        return box

    def _find(self, view: View, last: Box) -> tuple[_Sighting, bool]:
        # An eye that moves is being steered to where the target should be, head and all.
        self._steered |= view.fixation != self._fixation
        size = (self._whole if self._misses else last)[2:]
        near = self._look(view, Box(*(view.fixation if self._steered else last[:2]), *size))
        if not self._misses:
            self._evidence = min(self._evidence + near.score - _KEEP * self._usual, _PATIENT)
            return near, self._evidence > 0 and near.score > -1
        self._evidence = 1.0
        if self._time - self._seen < _BRIEF:
            return near, near.score > _RESUME * self._usual
        assert self._palette
        place = self._palette.suggest(view, self._whole, _RANKS[self._misses % len(_RANKS)])
        best = max(near, self._look(view, Box(*place, *size)), key=lambda each: each.score)
        if best.score > 0:  # look again, squarely
            best = self._look(view, best.box)
        return best, best.score > _REGAIN * self._usual

    def _accept(self, view: View, last: Box, sighting: _Sighting, step: float) -> Box:
        x, y, *size = sighting.box
        share, largest = 1 if self._misses else _GROWTH * sighting.confidence, 2 * view.radius
        width, height = (
            min(max(old * (new / old) ** share, SMALLEST), largest)
            for old, new in zip(last[2:], size, strict=True)
        )
        self._box = box = Box(x, y, width, height)
        if sighting.score > _LEARN * self._usual and not self._misses:
            first = not self._sharp and math.dist((x, y), view.fixation) < _SHARP * view.radius
            if first or self._time - self._learned >= _RELEARN:
                self._learn(view, sighting, box, first)
        pace = step / (_RISE if sighting.score > self._usual else _FALL)
        self._usual = max(
            self._usual + (sighting.score - self._usual) * min(pace, 0.5), _LEAST_SCORE
        )
        return box

    def _learn(self, view: View, sighting: _Sighting, box: Box, first: bool) -> None:
        """Remember a window as the recent one, and perhaps as the first too."""
        window, slots = sighting.window, slice(0 if first else 1, None)
        self._memory["memories"][0, slots] = sighting.keys
        self._memory["boxes"][0, slots] = np.subtract(box, (window.x, window.y, 0, 0)) / window.span
        self._learned = self._time
        self._whole = Box(
            0, 0, *(np.add(box[2:], (box if first else self._whole)[2:]) / 2).tolist()
        )
        if first:
            self._palette = Palette(window, box)
            self._sharp = math.dist(box[:2], view.fixation) < _SHARP * view.radius

    def _look(self, view: View, expected: Box) -> _Sighting:
        """Run the network on the window about a box."""
        window = view.window(expected.x, expected.y, expected.span, SIDE)
        scores, votes, keys = self._model.infer({"window": window.pixels[None], **self._memory})
        odds: Any = np.exp(np.clip(scores, -30, 30))
        best = (odds * np.exp((votes[:2] ** 2).sum(axis=0) * (-0.5 / _STRAY**2))).argmax()
        # Cells that vote for another place have seen something else.
        apart = np.abs(votes[:2] - votes[:2, best, None]) / np.exp(votes[2:, best, None])
        odds *= apart.max(axis=0) < 0.35
        total = float(odds.sum())
        x, y, width, height = (votes @ odds / total).tolist()
        span = window.span
        box = Box(
            window.x + x * span, window.y + y * span, *(span * math.exp(v) for v in (width, height))
        )
        return _Sighting(window, keys, box, math.log(total))
