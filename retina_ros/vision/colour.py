"""Finding things by their colours."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from retina_ros.vision.box import Box
from retina_ros.vision.view import View, Window

NAMES = {
    "red": "e01010",
    "orange": "ff8010",
    "yellow": "f0e010",
    "green": "20b030",
    "cyan": "10d0e0",
    "blue": "1050e0",
    "purple": "8020c0",
    "pink": "ff60b0",
    "white": "f0f0f0",
    "black": "101010",
}

_SIDE = 128  # samples across the whole view
_BINS = 12  # of each channel
_HISTOGRAM = ([0, 1, 2], [_BINS] * 3, [0, 256] * 3)


class Colour(NamedTuple):
    """Levels from 0 to 255."""

    blue: float
    green: float
    red: float

    @classmethod
    def parse(cls, text: str) -> Colour:
        """Read a colour's name, or its red, green and blue as six hex digits."""
        name = text.strip().lower()
        if not re.fullmatch("#?[0-9a-f]{6}", digits := NAMES.get(name, name)):
            raise ValueError(f"'{text}' is not a colour: give #RRGGBB or one of {', '.join(NAMES)}")
        return cls(*bytes.fromhex(digits[-6:])[::-1])

    def mask(self, image: NDArray[np.uint8], purity: float = 0.6) -> Any:
        """Return 255 where a BGR picture has about this colour, in light or in shade.

        `purity` is the least share of its saturation; a higher one also asks for more light.
        """
        own = cv2.cvtColor(np.array([[self]], np.uint8), cv2.COLOR_BGR2HSV_FULL)
        hue, saturation, value = own[0, 0].tolist()
        levels: Any = cv2.cvtColor(image, cv2.COLOR_BGR2HSV_FULL)
        if saturation < 60 or value < 50:  # a grey has no hue to speak of
            palest = 255 if value < 50 else 70
            return cv2.inRange(levels, (0, 0, value - 45), (255, palest, value + 45))
        reach = 22 if 55 < hue < 170 else 11  # greens and blues span more hues than the others
        levels[..., 0] += np.uint8((128 - hue) % 256)
        return cv2.inRange(
            levels,
            (128 - reach, purity * saturation, (purity - 0.25) * value),
            (128 + reach, 255, 255),
        )

    def find(self, view: View) -> Box | None:
        """Return the box of the largest patch of this colour in a view."""
        whole = view.whole(_SIDE)
        mask = cv2.morphologyEx(
            self.mask(whole.pixels) & view.seen(whole, 1), cv2.MORPH_CLOSE, None
        )  # type: ignore[call-overload]
        patches = cv2.connectedComponentsWithStats(mask)[2][1:]
        if not len(patches) or patches[:, 4].max() < 6:
            return None
        return whole.to_frame(Box.from_corner(*patches[patches[:, 4].argmax(), :4].tolist()))


class Palette:
    """The colours that a target has and its surroundings lack. They suggest where it may be."""

    def __init__(self, window: Window, box: Box) -> None:
        x, y, width, height = window.from_frame(box)
        inside = np.zeros(window.pixels.shape[:2], np.uint8)
        cv2.ellipse(inside, ((x, y), (width, height), 0), (255,), -1)
        own, around = (_shares(window, mask) for mask in (inside, ~inside))
        self._shares = own * (own / (own + around + 1e-9)) ** 3
        self._shares /= self._shares.sum() + 1e-9

    def suggest(self, view: View, size: Box, rank: int) -> tuple[float, float]:
        """Return the place in a view that suits a target of this size best, or `rank`th best."""
        whole = view.whole(_SIDE)
        seen = view.seen(whole)
        _, _, width, height = whole.from_frame(size)
        area = min(width * height / _SIDE**2, 0.3)
        # The chance that a pixel of each colour is the target's, if the target is in view.
        chances = area * self._shares / (area * self._shares + _shares(whole, seen) + 1e-9)
        bins = whole.pixels.astype(np.uint16) * _BINS >> 8
        likely = np.sqrt(chances)[bins[..., 0], bins[..., 1], bins[..., 2]] * (seen > 0)
        inner, outer = (
            cv2.blur(likely, [2 * min(round(side * reach), _SIDE) + 1 for side in (width, height)])
            for reach in (0.35, 1.0)
        )
        scores = inner - outer
        for _ in range(rank + 1):
            x, y = cv2.minMaxLoc(scores)[3]
            cv2.ellipse(scores, ((x, y), (2 * width + 4, 2 * height + 4), 0), (-1,), -1)
        return whole.to_frame(Box(x, y))[:2]


def _shares(window: Window, mask: NDArray[np.uint8]) -> Any:
    """Return the share of the masked pixels that has each colour, blurred a little."""
    channels, bins, ranges = _HISTOGRAM
    counts: Any = np.asarray(cv2.calcHist([window.pixels], channels, mask, bins, ranges))
    for _ in channels:
        counts = counts.transpose(1, 2, 0)
        sides = 0.15 * counts
        counts[1:] += sides[:-1]
        counts[:-1] += sides[1:]
    return counts / (counts.sum() + 1e-9)
