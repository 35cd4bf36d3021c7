"""Pictures of what a retina makes of a frame, side by side under their titles."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retina_ros.devices import photos
from retina_ros.retina import Cortex, Gabor, Opponent, Pyramid, Retina, colouring, rectify
from retina_ros.retina.cortex import LAYOUTS
from retina_ros.retina.opponent import CELLS
from retina_ros.retina.tables import crop

Panels = dict[str, Any]

_SIDE, _TITLE, _GAP = 400, 26, 6  # px


def sheet(panels: Mapping[str, Any], columns: int = 4) -> NDArray[np.uint8]:
    """Lay pictures out in rows."""
    columns, rows = min(columns, len(panels)), -(-len(panels) // columns)
    canvas = np.full((rows * (_SIDE + _TITLE), columns * (_SIDE + _GAP) - _GAP, 3), 24, np.uint8)
    for index, (title, picture) in enumerate(panels.items()):
        x, y = index % columns * (_SIDE + _GAP), index // columns * (_SIDE + _TITLE)
        cv2.putText(canvas, title, (x + 4, y + 19), 0, 0.55, (235, 235, 235), 1, cv2.LINE_AA)
        photos.place(canvas, picture, (x, y + _TITLE, _SIDE, _SIDE))
    return canvas


def square(retina: Retina, frame: Any, at: Sequence[int]) -> NDArray[np.uint8]:
    """Return the part of a frame under a retina's square, with black beyond the frame."""
    reach = retina.size // 2
    part, x, y = crop(frame, at[0], at[1], reach)
    whole = np.zeros((retina.size, retina.size, frame.shape[2]), np.uint8)
    whole[reach - y :, reach - x :][: part.shape[0], : part.shape[1]] = part
    return whole


def maps(retina: Retina, vector: Any, overlap: float) -> Panels:
    """Show every cortical map."""
    panels = {name: Cortex(retina, name).render(vector) for name in LAYOUTS}
    overlapping = Cortex(retina, overlap=overlap).render(vector)
    return {
        "back-projection": retina.backproject(vector),
        f"overlap {overlap:g}": overlapping,
        **panels,
    }


def opponent(retina: Retina, frame: Any, at: Sequence[int]) -> Panels:
    """Show the picture in grey, each kind of cell, and the double-opponent cells' two signs."""
    cells = Opponent(retina).sample(frame, at)
    red, blue = colouring.RED_GREEN, colouring.BLUE_YELLOW
    poles, limits = (red, blue, red[::-1], blue[::-1], red, blue), [100] * 4 + [40] * 2
    vectors = dict(zip(CELLS, map(colouring.diverging, cells.T, poles, limits), strict=True))
    for name, part in zip(("red", "green", "blue", "yellow"), rectify(cells[:, 4:]).T, strict=True):
        vectors[f"double-opponent, {name} side"] = part * (255 / limits[-1])
    grey = cv2.cvtColor(square(retina, frame, at), cv2.COLOR_BGR2GRAY)
    return {"grey": grey, **{name: retina.backproject(v) for name, v in vectors.items()}}


def pyramid(levels: Pyramid, vector: Any) -> Panels:
    """Show each level alone, and their sum."""
    bands, panels = levels.decompose(vector), {}
    for rows in levels.levels:
        alone = np.zeros_like(bands)
        alone[rows] = bands[rows]
        layer = levels.superpose(alone)
        layer = layer if rows == levels.levels[-1] else colouring.about_grey(layer)
        panels[f"{rows.stop - rows.start:,} nodes"] = levels.retina.backproject(layer)
    return {**panels, "superposed": levels.retina.backproject(levels.superpose(bands))}


def gabor(filters: Gabor, vector: Any) -> Panels:
    """Show the response at each orientation, and all of them by hue."""
    energy, show = filters.energy(vector), filters.retina.backproject
    panels = {
        f"stripes at {angle:.0f} degrees": show(each * 8)
        for angle, each in zip(np.degrees(filters.angles), energy.T, strict=True)
    }
    return {"orientation by hue": show(colouring.by_orientation(energy)), **panels}
