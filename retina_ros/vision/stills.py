"""Exploring a still picture, as in section 3.2 of the 2019 paper."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retina_ros.retina.eye import Eye
from retina_ros.retina.records import DEFAULT_FOV_DEG, Frame, Header, ImageVector, Pinhole
from retina_ros.vision.saliency import AVERAGE, Saliency, SaliencyMap, project_gaussian

FIXATIONS = 5

_FOVEA = 0.1  # retina radii
REACH = 0.36  # of a picture's longer side, that the retina's radius covers
_LONGEST = 1024  # px; a larger picture is explored at this size
_AMPLIFIED = 4.0  # height of a fixation's inhibition, where saliency is at most 1
_STRANGERS = 10.0  # s between stamps, so that no view is compared with another for movement


@dataclass(frozen=True)
class Scan:
    """A map of the picture's size, from 0 to 1, the K×2 fixations that made it, and their views."""

    saliency: NDArray[np.float32]
    path: NDArray[np.float64]
    vectors: list[ImageVector]


class StillExplorer:
    """Starts at a picture's centre, then goes to the peak of saliency less inhibition of return."""

    def __init__(self, saliency: Saliency) -> None:
        self._saliency, self._base = saliency, saliency.retina
        self._eye, self._views = Eye(self._base, fit=False), 0

    def scan(self, picture: NDArray[np.uint8], fixations: int = FIXATIONS) -> Scan:
        """Explore a BGR picture."""
        full = picture.shape[1::-1]
        size = [max(round(side * min(_LONGEST / max(full), 1)), 1) for side in full]
        pixels = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        camera = Pinhole.from_fov(size[0], size[1], math.radians(DEFAULT_FOV_DEG))
        scale = max(REACH * max(size) / self._base.layout.radius, 0.02)
        if scale != self._eye.retina.scale:
            self._eye = Eye(self._base.scaled(scale), fit=False)
        total, weight, highest, inhibition = np.zeros((4, size[1], size[0]), np.float32)
        path, vectors = [(size[0] // 2, size[1] // 2)], []
        for _ in range(fixations):
            self._views += 1
            header = Header.at(self._views * _STRANGERS)
            vectors.append(self._eye.see(Frame(header, pixels), camera, path[-1]))
            view = self._saliency.read(vectors[-1])
            values, trust = _spread(view, size)
            if view.average > 1:  # the paper's maps override each other
                known = np.maximum(highest, values, out=highest)
            else:
                total += values * trust
                weight += trust
                known = (total + 0.002) / (weight + 0.02)
            project_gaussian(inhibition, *path[-1], _FOVEA * view.radius)
            appeal = cv2.blur(known - _AMPLIFIED * inhibition, (AVERAGE, AVERAGE))
            path.append(cv2.minMaxLoc(appeal)[3])  # type: ignore[arg-type]
        saliency: Any = cv2.resize(cv2.blur(known, (AVERAGE, AVERAGE)), full)
        return Scan(saliency, (np.array(path[:-1]) + 0.5) * np.divide(full, size) - 0.5, vectors)


def _spread(view: SaliencyMap, size: list[int]) -> tuple[Any, Any]:
    """Return a view's saliency in the frame's pixels, and a weight that fades at its rim."""
    window = view.window
    offsets = np.linspace(-1, 1, len(window.pixels), dtype=np.float32) ** 2
    trust = np.clip(4 * (1 - offsets - offsets[:, None]), 0, 1)
    corner = np.subtract((window.x, window.y), (window.span - window.step) / 2)
    both = cv2.warpAffine(
        cv2.merge([window.pixels, trust]), np.c_[window.step * np.eye(2), corner], size
    )
    return both[..., 0], both[..., 1]
