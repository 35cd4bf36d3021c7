"""What moves in the scene, told apart from the camera's own turning."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retina_ros.vision.view import Window

_GAP = (0.1, 0.6)  # s between the views that are compared: usually, and at most
_POINTS = 6  # that are matched, each way
_AGREEING = 10  # matches that must fit one turn of the camera
_NOISE, _PLAIN = 14, 40  # grey levels of change that are ignored, and that are clearly movement
_MOST = 0.3  # of the view. If more changes, it was the light or the fit


@dataclass(frozen=True)
class _Glimpse:
    time: float
    pixels: NDArray[np.uint8]
    seen: NDArray[np.uint8]
    detail: Any  # grey and high-passed, so that the rim leaves no edge in it
    spectrum: Any


class Movement:
    """Compares each view with an earlier one, after fitting the homography that a turn gives.

    The fit uses the pictures alone, so it needs no joint angles and no sure timing. Where there is
    no fit, nothing is said to move.
    """

    def __init__(self) -> None:
        self._earlier: deque[_Glimpse] = deque(maxlen=64)

    def measure(self, window: Window, seen: NDArray[np.uint8], time: float) -> Any:
        """Return, for each pixel of a window, from 0 for still to 1 for moving, or None."""
        grey = cv2.cvtColor(window.pixels, cv2.COLOR_BGR2GRAY)
        inner: Any = cv2.erode(seen, np.ones((9, 9), np.uint8))
        detail = cv2.bitwise_and(
            *[cv2.subtract(grey, cv2.blur(grey, (9, 9)), dtype=3)] * 2, mask=inner
        )  # type: ignore[call-overload]
        spectrum = cv2.dft(cv2.pyrDown(detail).astype(np.float32), flags=cv2.DFT_COMPLEX_OUTPUT)
        soft: Any = cv2.blur(window.pixels, (3, 3))  # no sharper at the fovea than at the rim
        now = _Glimpse(time, soft, inner, cv2.add(detail, 128, dtype=0), spectrum)  # type: ignore[call-overload]
        earlier = self._earlier
        while earlier and not 0 < time - earlier[0].time <= _GAP[1]:
            earlier.popleft()
        while len(earlier) > 1 and time - earlier[1].time >= _GAP[0] - 1e-3:
            earlier.popleft()
        earlier.append(now)
        if len(earlier) == 1 or (turn := _fit(now, before := earlier[0])) is None:
            return None
        size, flags = grey.shape, cv2.WARP_INVERSE_MAP | cv2.INTER_NEAREST
        both = cv2.merge([before.pixels, before.seen])
        warped: Any = cv2.warpPerspective(both, turn, size, None, flags)
        then, shared = cv2.cvtColor(warped, cv2.COLOR_BGRA2BGR), warped[..., 3] & inner
        # A change counts only if no neighbouring pixel explains it.
        change = cv2.max(
            cv2.subtract(now.pixels, cv2.dilate(then, None)),  # type: ignore[call-overload]
            cv2.subtract(cv2.erode(then, None), now.pixels),  # type: ignore[call-overload]
        )
        change = cv2.medianBlur(cv2.transform(change, np.full((1, 3), 0.6)) & shared, 3)
        if np.count_nonzero(change > _NOISE) > _MOST * cv2.countNonZero(shared):
            return None
        return np.clip((change.astype(np.float32) - _NOISE) / (_PLAIN - _NOISE), 0, 1)


def _fit(now: _Glimpse, before: _Glimpse) -> Any:
    """Return the homography from one view's pixels to an earlier one's, or None."""
    product: Any = cv2.mulSpectrums(before.spectrum, now.spectrum, 0, conjB=True)
    product /= np.sqrt(cv2.magnitude(*cv2.split(product)) + 1)[..., None]
    peak = cv2.minMaxLoc(cv2.idft(product, flags=cv2.DFT_REAL_OUTPUT))[3]
    side = len(now.detail)
    shift = (2 * np.array(peak) + side // 2) % side - side // 2
    grid = (np.indices((_POINTS, _POINTS)).reshape(2, -1).T + 1) * side // (_POINTS + 1)
    there = (grid + shift).clip(0, side - 1)
    usable = (now.seen[grid[:, 1], grid[:, 0]] & before.seen[there[:, 1], there[:, 0]]) > 0
    if usable.sum() < _AGREEING:
        return None
    points, guesses = (places[usable].astype(np.float32) for places in (grid, there))
    found, matched, _ = cv2.calcOpticalFlowPyrLK(
        now.detail,
        before.detail,
        points,
        guesses,
        winSize=(16, 16),
        maxLevel=1,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.05),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    if (good := matched[:, 0] > 0).sum() < _AGREEING:
        return None
    turn, agreeing = cv2.findHomography(points[good], found[good], cv2.RANSAC, 0.6, maxIters=30)
    return turn if turn is not None and agreeing.sum() >= max(_AGREEING, good.sum() / 2) else None
