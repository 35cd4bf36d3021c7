"""How far the camera turned, or zoomed, between two pictures."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from retina_ros.retina.records import Pinhole

_WIDTH = 480  # px at which pictures are compared
_FEWEST = 12  # corners that must agree
_PLAIN = (
    "the view is too plain or too blurred to measure: point the camera at a still, cluttered scene"
)


def shrink(frame: NDArray[np.uint8]) -> NDArray[Any]:
    """Return the small grey picture that the other functions take."""
    size = _WIDTH, max(1, round(frame.shape[0] * _WIDTH / frame.shape[1]))
    return cv2.resize(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), size, interpolation=cv2.INTER_AREA)


def turn(before: NDArray[Any], after: NDArray[Any], camera: Pinhole) -> NDArray[np.float64]:
    """Return the camera's rotation vector, about its own forward, left and up axes."""
    corners: Any = cv2.goodFeaturesToTrack(before, 200, 0.003, 14)
    if corners is None or len(corners) < _FEWEST:
        raise ValueError(_PLAIN)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, corners.copy(), maxLevel=4)
    old, new = corners[found.ravel() > 0, 0], moved[found.ravel() > 0, 0]
    # The scene is whatever most corners agree on: not a passer-by, or a burnt-in clock.
    agree = cv2.findHomography(old, new, cv2.RANSAC, 0.7)[1] if len(old) >= _FEWEST else None
    if agree is None or agree.sum() < _FEWEST:
        raise ValueError(_PLAIN)
    camera = camera.resized(before.shape[1], before.shape[0])
    old_rays, new_rays = (_rays(camera, points[agree.ravel() > 0]) for points in (old, new))
    return Rotation.align_vectors(old_rays, new_rays)[0].as_rotvec()


def magnification(before: NDArray[Any], after: NDArray[Any]) -> float | None:
    """Return how much larger things are in the second picture, or None if they do not match."""
    sift = cv2.SIFT.create(1500, contrastThreshold=0.01)
    (old, old_looks), (new, new_looks) = (sift.detectAndCompute(p, None) for p in (before, after))
    if min(len(old), len(new)) < _FEWEST:
        return None
    pairs = cv2.BFMatcher().knnMatch(old_looks, new_looks, 2)
    matches = [best for best, second in pairs if best.distance < 0.8 * second.distance]
    if len(matches) < _FEWEST:
        return None
    points = np.array([(old[m.queryIdx].pt, new[m.trainIdx].pt) for m in matches], np.float32)
    matrix, agree = cv2.estimateAffinePartial2D(points[:, 0].copy(), points[:, 1].copy())
    return (
        float(np.hypot(*matrix[0, :2])) if matrix is not None and agree.sum() >= _FEWEST else None
    )


def _rays(camera: Pinhole, points: Any) -> NDArray[np.float64]:
    rays = np.column_stack(np.broadcast_arrays(*camera.ray(points[:, 0], points[:, 1])))
    return rays / np.linalg.norm(rays, axis=1, keepdims=True)
