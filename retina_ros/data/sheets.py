"""Pictures to look through: a data set's contact sheet, and a bag's video."""

from __future__ import annotations

import io
import math
from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np
from matplotlib.figure import Figure

from retina_ros.data.bag import Bag
from retina_ros.data.dataset import Entry
from retina_ros.data.views import Views
from retina_ros.devices.photos import place
from retina_ros.devices.sources import Pixels
from retina_ros.retina import Cortex, Retina
from retina_ros.retina.kernels import Cpu
from retina_ros.retina.records import ImageVector

FILM_SIZE, FILM_FPS = (1280, 480), 30

_COLUMNS, _CELL, _CAPTION = 10, 150, 20  # the last two in px
_LONGEST_GAP = 1.0  # s for which a frame is held


def contact_sheet(views: Views, entries: Sequence[Entry]) -> bytes:
    """Return a PNG picture of samples, each with its id and label."""
    pictures = [views.picture(entry) for entry in entries]
    tall = round(_CELL * pictures[0].shape[0] / pictures[0].shape[1]) + _CAPTION
    width, height = _CELL * min(len(entries), _COLUMNS), tall * math.ceil(len(entries) / _COLUMNS)
    canvas, figure = np.full((height, width, 3), 255, np.uint8), Figure((width / 100, height / 100))
    for index, (entry, picture) in enumerate(zip(entries, pictures, strict=True)):
        x, y = index % _COLUMNS * _CELL, index // _COLUMNS * tall
        place(canvas, picture, (x + 1, y + _CAPTION, _CELL - 2, tall - _CAPTION))
        caption = plain(f"{entry.id} {entry.label}"[:20])
        figure.text((x + 2) / width, 1 - (y + _CAPTION - 5) / height, caption, size=9)
    figure.figimage(canvas[..., ::-1], zorder=-1)
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=100)
    return buffer.getvalue()


def plain(text: str) -> str:
    """Keep Matplotlib from reading a label as mathematics."""
    return text.replace("$", r"\$")


def film(bag: Bag, topic: str = "", layout: str = "compact") -> Iterator[Pixels]:
    """Give frames at FILM_FPS: the back-projection where the eye was, and the cortical image."""
    cortex, due, last, picture = None, 0.0, None, None
    for vector in bag.vectors(topic):
        if cortex is None or cortex.retina.id != vector.retina_id:
            cortex = Cortex(Retina(bag.layout(vector.retina_id), Cpu()), layout)
        if last is not None:
            due += min(max(vector.header.time - last, 0), _LONGEST_GAP) * FILM_FPS
        last = vector.header.time
        while picture is not None and due >= 1.5:
            due -= 1
            yield picture
        if picture is None or due >= 0.5:
            due -= picture is not None
            yield (picture := _compose(vector, cortex))


def _compose(vector: ImageVector, cortex: Cortex) -> Pixels:
    camera, half, height = vector.camera, FILM_SIZE[0] // 2, FILM_SIZE[1]
    zoom = min(half / camera.width, height / camera.height)
    seen: Any = cortex.retina.backproject(vector.samples)
    corner = np.array(vector.fixation) - len(seen) // 2 * vector.scale
    side = min(max(round(len(seen) * vector.scale * zoom), 1), len(seen))
    step = len(seen) * vector.scale * zoom / side
    seen = cv2.resize(seen, (side, side), interpolation=cv2.INTER_AREA)
    size = [max(round(length * zoom), 1) for length in (camera.width, camera.height)]
    canvas = np.full((height, 2 * half, 3), 40, np.uint8)
    place(
        canvas,
        cv2.warpAffine(seen, np.c_[step * np.eye(2), corner * zoom], size),
        (0, 0, half, height),
    )
    place(canvas, cortex.render(vector.samples), (half + 8, 0, half - 16, height))
    return canvas
