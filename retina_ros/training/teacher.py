"""Examples for the tracker from a user's bag, labelled by the 2019 paper's colour centroid."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retina_ros.data.bag import Bag
from retina_ros.retina import Retina
from retina_ros.retina.encodings import finish
from retina_ros.retina.kernels import Cpu
from retina_ros.training.examples import Example
from retina_ros.vision.colour import Colour

_KEPT = 2000  # imagevectors, drawn evenly from the bags
_FEWEST = 10  # of them with the target
_SMALLEST = 0.01  # retina radii, of a target's radius
_PURITIES = (0.84, 0.72, 0.6)
_SCATTERED = 1.6  # times a disc's spread, past which the colour is not in one place


class BagExamples:
    """An endless, seeded supply. A frame whose colour is scattered about is left out.

    A tracked target is always in the fovea, and always there. So most examples are sampled afresh
    from a frame's back-projection, at another fixation, and some have the target painted out.
    """

    def __init__(self, bags: Sequence[Bag], colour: Colour, seed: int) -> None:
        self._rng, self._colour = np.random.default_rng(seed), colour
        self._examples: list[Example] = []
        seen = 0
        for bag in bags:
            for vector in bag.vectors():
                if not hasattr(self, "retina"):
                    self.retina = Retina(bag.layout(vector.retina_id), Cpu())
                if vector.retina_id != self.retina.id:
                    raise ValueError(f"{bag.path} is of another retina than the first bag")
                if vector.encoding == "bgr8" and (example := self._label(vector.samples)):
                    seen += 1
                    if seen <= _KEPT:
                        self._examples.append(example)
                    elif (slot := self._rng.integers(seen)) < _KEPT:
                        self._examples[slot] = example
        self.found = sum(example.radius > 0 for example in self._examples)
        if self.found < _FEWEST:
            raise ValueError(
                f"only {self.found} frames show one patch of that colour, and {_FEWEST} are needed"
            )

    def make(self) -> Example:
        """Return the next example."""
        rng, retina = self._rng, self.retina
        example = self._examples[rng.integers(len(self._examples))]
        if rng.random() < 0.2:
            return example
        picture, middle, unit = retina.backproject(example.samples), retina.size // 2, retina.radius
        place, radius = np.array([example.x, example.y]), example.radius
        # Every picture gets a patch, so that a patch says nothing of the target.
        spot = rng.uniform(-0.7, 0.7, 2)
        away = math.atan2(*(spot - place)[::-1])
        if radius and (rng.random() < 0.3 or math.dist(spot, place) < 3 * radius):
            spot, radius = place, 0.0
        _cover(picture, middle + spot * unit, unit * max(1.5 * example.radius, 0.05), away)
        far, angle = rng.uniform(0, 0.9) ** 1.5, rng.uniform(0, math.tau)
        fixation = np.rint(
            middle + unit * (place - far * np.array([math.cos(angle), math.sin(angle)]))
        )
        samples = retina.sample(picture, fixation) * np.float32(rng.uniform(0.7, 1.15))
        x, y = (place + (middle - fixation) / unit) * (radius > 0)
        return Example(finish(samples, "bgr8"), x, y, radius)

    def _label(self, samples: NDArray[np.uint8]) -> Example | None:
        """Wood and warm light pass for orange. So start pure, and loosen while the patch holds."""
        layout, nodes = self.retina.layout, self.retina.as_vector(samples)[None]
        best: Example | None = None
        for purity in _PURITIES:
            chosen = self._colour.mask(nodes, purity)[0] > 0
            areas = (layout.spacings[chosen] / layout.radius) ** 2 * math.sqrt(3) / 2
            if (radius := math.sqrt(areas.sum() / math.pi)) < _SMALLEST:
                continue
            places = layout.centres[chosen] / layout.radius
            x, y = centre = np.average(places, 0, areas)
            spread = math.sqrt(2 * np.average(((places - centre) ** 2).sum(axis=1), 0, areas))
            strayed = best and math.dist(centre, (best.x, best.y)) > 2 * best.radius
            if spread >= _SCATTERED * radius or strayed:
                return best
            best = Example(samples, x, y, radius)
        return best or Example(samples, 0, 0, 0)


def _cover(picture: Any, centre: Any, radius: float, towards: float) -> None:
    """Paint a disc with what lies beside it, at an angle."""
    mask = np.zeros(picture.shape[:2], np.uint8)
    cv2.circle(mask, np.rint(centre).astype(int), math.ceil(radius), (255,), -1)
    shift = [-round(2 * radius * share) for share in (math.sin(towards), math.cos(towards))]
    cv2.copyTo(np.roll(picture, shift, (0, 1)), mask, picture)
