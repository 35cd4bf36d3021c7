"""Where a wearer's gaze gathers, as in section 5.1 of the 2019 paper."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np

from retina_ros.data.glasses import Point
from retina_ros.devices.sources import Pixels

SHARE = 0.01  # clusters for each fixation

_WIDTH = 480  # px at which frames are matched
_AGREEING = 15  # matches that must fit one homography


class _Aligner:
    """Matches frames with a reference. When the wearer has turned away, it takes a new one."""

    def __init__(self) -> None:
        self.references = 0
        self._sift, self._reference = cv2.SIFT.create(400), None

    def align(self, pixels: Pixels) -> Any:
        """Return the homography from a frame to the present reference."""
        zoom = min(_WIDTH / pixels.shape[1], 1)
        small = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        features, descriptions = self._sift.detectAndCompute(small, None)  # type: ignore[call-overload]
        points = (np.reshape([feature.pt for feature in features], (-1, 2)) + 0.5) / zoom - 0.5
        if self._reference and min(len(points), len(self._reference[0])) >= _AGREEING:
            matches = cv2.BFMatcher().knnMatch(descriptions, self._reference[1], 2)
            pairs = [(a.queryIdx, a.trainIdx) for a, b in matches if a.distance < 0.75 * b.distance]
            if len(pairs) >= _AGREEING:
                mine, theirs = np.transpose(pairs)
                turn, agreeing = cv2.findHomography(
                    points[mine], self._reference[0][theirs], cv2.RANSAC, 2 / zoom
                )
                if turn is not None and agreeing.sum() >= _AGREEING:
                    return turn
        if len(points) < _AGREEING:  # a blur or a blank wall
            return None
        self.references += 1
        self._reference = points, descriptions  # type: ignore[assignment]
        return np.eye(3)


def place_retina(
    frames: Iterable[tuple[float, Pixels, Point | None]], views: int
) -> dict[int, Point]:
    """Return fixations by frame number: each cluster's middle, in `views` of its frames.

    A cluster's middle is the centroid of its convex hull.
    """
    aligner = _Aligner()
    groups: dict[int, list[tuple[int, Any, Any]]] = {}
    for index, (_, pixels, gaze) in enumerate(frames):
        if gaze and (turn := aligner.align(pixels)) is not None:
            groups.setdefault(aligner.references, []).append((index, turn, _apply(turn, gaze)))
    places, total = {}, sum(map(len, groups.values()))
    shares = np.cumsum([0, *map(len, groups.values())]) / max(total, 1)
    counts = np.diff(np.rint(shares * max(round(SHARE * total), 1))).astype(int)
    for group, count in zip(groups.values(), counts.tolist(), strict=True):
        if not count:  # a passing glance
            continue
        points = np.array([point for _, _, point in group], np.float32)
        cv2.setRNGSeed(0)
        criteria = cv2.TERM_CRITERIA_MAX_ITER, 30, 0
        labels = cv2.kmeans(points[:, None], count, None, criteria, 3, cv2.KMEANS_PP_CENTERS)[1]  # type: ignore[call-overload]
        for label in np.unique(labels):
            members = np.flatnonzero(labels == label)
            middle = _hull_centroid(points[members])
            for member in members[np.linspace(0, len(members) - 1, views).round().astype(int)]:
                index, turn, _ = group[member]
                places[index] = _apply(np.linalg.inv(turn), middle)
    return places


def _apply(homography: Any, point: Any) -> Point:
    x, y, depth = (homography @ (*point, 1)).tolist()
    return x / depth, y / depth


def _hull_centroid(points: Any) -> Any:
    moments = cv2.moments(cv2.convexHull(points))
    if moments["m00"] < 1:
        return points.mean(axis=0)
    return moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
