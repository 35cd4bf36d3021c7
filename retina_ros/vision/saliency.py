"""Saliency: how much each part of a view draws the eye."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from retina_ros.retina import Cortex, Retina
from retina_ros.retina.records import Header, ImageVector, Pinhole
from retina_ros.vision.box import Box
from retina_ros.vision.model import Model
from retina_ros.vision.movement import Movement
from retina_ros.vision.overview import Overview
from retina_ros.vision.view import Window

METHODS = ("network", "sift")
SIDE = 160  # samples across the view that the network reads
MAX_PEAKS = 16
AVERAGE = 37  # px across the paper's averaging kernel

_SIGMA = AVERAGE / 6  # px, of a feature's Gaussian, which the paper leaves open
_MAP = 80  # cells across the network's map
_HALF = 4.0  # times the usual rate of fixations, at which saliency is one half
_STIRRING = 0.08  # share of a neighbourhood that moves, at which it is half salient
_VIVID = 44.0  # grey levels of colour contrast that draw the usual rate of fixations
# From blue, green, red and vividness, to red against green, blue against yellow, and vividness.
_OPPONENTS = np.array([[0, -0.87, 0.87, 0], [1, -0.5, -0.5, 0], [0, 0, 0, 1.3]])
_APART = 0.09  # retina radii between peaks


@dataclass(frozen=True)
class Peaks:
    """The most salient points of one view: K×3 of x and y, in pixels, and a strength up to 1."""

    header: Header
    camera: Pinhole
    fixation: tuple[int, int]
    view_radius: float
    points: NDArray[np.float64]


@dataclass(frozen=True)
class SaliencyMap:
    """A window on a view, with a saliency from 0 to 1 in each pixel, and a mask of what is seen."""

    vector: ImageVector
    window: Window
    seen: NDArray[np.uint8]
    radius: float  # px that the retina reaches
    average: int = 1  # the map's pixels to average over, before taking a peak

    def peaks(self) -> Peaks:
        """Return the strongest local maxima."""
        values: Any = cv2.blur(self.window.pixels, (self.average,) * 2) * (self.seen > 0)
        side = 2 * round(_APART * self.radius / self.window.step) + 1
        highest = cv2.dilate(values, np.ones((side, side), np.uint8))
        rows, columns = np.nonzero((values == highest) & (values > 0.01))
        best = np.argsort(-values[rows, columns])[:MAX_PEAKS]
        x, y, _, _ = self.window.to_frame(Box(columns[best], rows[best]))  # type: ignore[arg-type]
        points = np.column_stack([x, y, values[rows, columns][best]])
        vector = self.vector
        return Peaks(vector.header, vector.camera, vector.fixation, self.radius, points)


class Saliency(Protocol):
    """A way to measure saliency."""

    retina: Retina

    def read(self, vector: ImageVector) -> SaliencyMap:
        """Return the saliency of the next view in a stream."""


def open_saliency(
    method: str = "network",
    retina: str | Cortex = "50k",
    model: str | Path = "",
    backend: str = "auto",
) -> Saliency:
    """Return one of METHODS, for imagevectors of a retina. `model` replaces the shipped network."""
    if method not in METHODS:
        raise ValueError(f"unknown saliency method '{method}': choose {', '.join(METHODS)}")
    if method == "sift":
        return SiftSaliency(
            Retina.load(retina, "cpu") if isinstance(retina, str) else retina.retina
        )
    return NetworkSaliency(Model(model, "saliency", retina, backend))


class NetworkSaliency:
    """Where people would look, by a small network, together with vivid and moving things."""

    def __init__(self, model: Model) -> None:
        self.model, self.retina = model, model.cortex.retina
        self._overview, self._movement = Overview(self.retina, SIDE), Movement()

    def read(self, vector: ImageVector) -> SaliencyMap:
        """Return the saliency of the next view in a stream."""
        self.model.check(vector.retina_id)
        whole = self._overview.window(vector)
        (logs,) = self.model.infer({"window": whole.pixels[None]})
        rates = np.exp(cv2.resize(logs, (_MAP, _MAP), interpolation=cv2.INTER_CUBIC))
        seen = whole.seen(vector.fixation, whole.span / 2, vector.camera, 2)
        rates += cv2.resize(_pop_out(whole.pixels, seen), (_MAP, _MAP))
        values = rates / (rates + _HALF)
        if (moving := self._movement.measure(whole, seen, vector.header.time)) is not None:
            moving = cv2.GaussianBlur(cv2.pyrDown(moving), (0, 0), 1.5)
            values += (1 - values) * moving / (moving + _STIRRING)
        window = Window(whole.x, whole.y, whole.span, values)
        return SaliencyMap(vector, window, seen[1::2, 1::2], whole.span / 2)


def _pop_out(pixels: NDArray[np.uint8], seen: NDArray[np.uint8]) -> Any:
    """Return a rate of fixations for patches whose colour is unlike their surroundings'."""
    blue, green, red = cv2.split(pixels)
    # Stripes of opposite colours average to grey, so their vividness is taken first.
    vivid = cv2.subtract(cv2.max(cv2.max(blue, green), red), cv2.min(cv2.min(blue, green), red))
    small, share = (
        cv2.resize(each, (SIDE // 4,) * 2, interpolation=cv2.INTER_AREA).astype(np.float32)
        for each in (cv2.merge([pixels, vivid]), seen)
    )
    planes: Any = cv2.merge([cv2.transform(small, _OPPONENTS), share])
    centre, surround = cv2.GaussianBlur(planes, (3, 3), 0), cv2.blur(planes, (11, 11))
    contrast = centre[..., :3] - surround[..., :3] * (centre[..., 3:] / (surround[..., 3:] + 1e-3))
    contrast[..., 2] = np.maximum(contrast[..., 2], 0)
    return (cv2.transform(contrast**2, np.ones((1, 3))) / _VIVID**2) ** 1.5


class SiftSaliency:
    """The 2019 paper's: a Gaussian at each SIFT feature of the back-projection, by maximum."""

    def __init__(self, retina: Retina) -> None:
        self.retina, self._sift = retina, cv2.SIFT.create()

    def read(self, vector: ImageVector) -> SaliencyMap:
        """Return the saliency of a view."""
        if vector.retina_id != self.retina.id:
            raise ValueError(
                f"it is from the retina with id {vector.retina_id}, not {self.retina.id}: "
                "name the same `retina` here as where the frames are sampled"
            )
        # Back-projecting at scale 1 bounds the work, whatever scale a message claims.
        retina = self.retina = self.retina.scaled(min(vector.scale, 1.0))
        image, zoom = retina.backproject(vector.samples), vector.scale / retina.scale
        values = np.zeros(image.shape[:2], np.float32)
        x, y = np.subtract(vector.fixation, zoom / 2).tolist()
        window = Window(x, y, zoom * retina.size, values)
        radius = zoom * retina.radius
        seen = window.seen(vector.fixation, radius, vector.camera, 0.03 * retina.radius)
        for feature in self._sift.detect(image, seen):
            project_gaussian(values, feature.pt[0], feature.pt[1], _SIGMA)
        return SaliencyMap(vector, window, seen, radius, AVERAGE)


def project_gaussian(values: NDArray[np.float32], x: float, y: float, sigma: float) -> None:
    """Raise a map to a Gaussian of height 1, wherever that is higher."""
    columns, rows = (
        np.arange(max(math.ceil(centre - 4 * sigma), 0), min(centre + 4 * sigma, length))
        for centre, length in ((x, values.shape[1]), (y, values.shape[0]))
    )
    if len(rows) and len(columns):
        down, across = (
            np.exp(-0.5 * (offsets / sigma) ** 2) for offsets in (rows - y, columns - x)
        )
        part = values[int(rows[0]) :, int(columns[0]) :][: len(rows), : len(columns)]
        np.maximum(part, np.outer(down, across), out=part, casting="same_kind")
