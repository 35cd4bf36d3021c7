"""The retina node's back-projection, opponent cells, pyramid and Gabor energy."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from retina_ros.data import messages
from retina_ros.nodes.base import BaseNode
from retina_ros.retina import (
    Cortex,
    Gabor,
    Opponent,
    Pyramid,
    Retina,
    colouring,
    encodings,
    rectify,
)
from retina_ros.retina.eye import Eye
from retina_ros.retina.records import Frame, Header, ImageVector, Pinhole

_TOPICS = {
    "backprojection": ("image",),
    "opponent": ("imagevector", "rectified", "image"),
    "pyramid": ("imagevector", "image"),
    "gabor": ("imagevector", "image"),
}


class Responses:
    """Computes each only while it has a subscriber. Tables are built aside, so no frame waits."""

    def __init__(self, node: BaseNode, cortex: Cortex) -> None:
        self._node, self._cortex = node, cortex
        self._outputs = {
            kind: {
                name: node.output(
                    f"{kind}/{name}",
                    messages.IMAGE if name == "image" else messages.IMAGE_VECTOR,
                    1,
                )
                for name in names
            }
            for kind, names in _TOPICS.items()
        }
        self._builder = ThreadPoolExecutor(1)
        self._built: dict[str, tuple[Retina, Future[Any]]] = {}

    @property
    def wanted(self) -> bool:
        """Whether any has a subscriber."""
        return any(each.wanted for outputs in self._outputs.values() for each in outputs.values())

    def publish(self, retina: Retina, frame: Frame, vector: ImageVector) -> None:
        """Publish what is wanted of a frame, which `retina` made `vector` of."""
        for kind, outputs in self._outputs.items():
            if not (wanted := [name for name, output in outputs.items() if output.wanted]):
                continue
            if kind not in self._built or self._built[kind][0] is not retina:
                self._built[kind] = retina, self._builder.submit(self._build, kind, retina)
            if not (building := self._built[kind][1]).done():
                continue
            try:
                values = self._respond(building.result(), frame, vector)
            except ValueError as error:
                self._node.complain(kind, f"there is no {kind} output: {error}")
                continue
            for name in wanted:
                value = values[name]()
                outputs[name].publish(
                    Frame(frame.header, value, "bgr8" if value.shape[2] == 3 else "mono8")
                    if name == "image"
                    else replace(vector, samples=value)
                )

    def close(self) -> None:
        """Start no more tables."""
        self._builder.shutdown(wait=False, cancel_futures=True)

    def _build(self, kind: str, retina: Retina) -> Any:
        """Build a model, and run it once, which compiles its kernels."""
        models: Any = {"opponent": Opponent, "pyramid": Pyramid, "gabor": Gabor}
        model = models[kind](retina) if kind in models else retina
        frame = Frame(Header(), np.zeros((8, 8, 3), np.uint8))
        vector = Eye(retina, fit=False).see(frame, Pinhole.from_fov(8, 8, 1))
        self._respond(model, frame, vector)["image"]()
        return model

    def _respond(
        self, model: Any, frame: Frame, vector: ImageVector
    ) -> dict[str, Callable[[], Any]]:
        """Return how to get each topic's array."""
        render = self._cortex.render
        if isinstance(model, Retina):
            return {"image": lambda: model.backproject(vector.samples)}
        if isinstance(model, Opponent):
            pixels, *point = encodings.prepare(frame, *vector.fixation, model.reach)
            cells = model.sample(pixels, point, "rgb" if frame.encoding[:3] == "rgb" else "bgr")
            poles = colouring.RED_GREEN, colouring.BLUE_YELLOW
            return {
                "imagevector": lambda: cells,
                "rectified": lambda: rectify(cells),
                "image": lambda: np.vstack(
                    [*map(render, map(colouring.diverging, cells.T[4:], poles))]
                ),
            }
        if isinstance(model, Pyramid):
            bands = model.decompose(vector.samples)
            return {
                "imagevector": lambda: bands,
                "image": lambda: render(colouring.about_grey(bands[model.levels[0]])),
            }
        energy = model.energy(vector.samples)
        return {
            "imagevector": lambda: energy,
            "image": lambda: render(colouring.by_orientation(energy)),
        }
