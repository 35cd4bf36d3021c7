"""Turns labelled pictures and recordings into a data set's samples."""

from __future__ import annotations

import hashlib
import itertools
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from retina_ros.data import glasses
from retina_ros.data.bag import Bag, Warn, files_of
from retina_ros.data.clusters import place_retina
from retina_ros.data.dataset import SPLITS, DataSet, Sample, Source
from retina_ros.data.footage import is_bag, shots
from retina_ros.data.listing import VIDEOS, Item, readable
from retina_ros.data.viewing import view
from retina_ros.data.views import shrunk_side
from retina_ros.devices import photos
from retina_ros.devices.sources import Pixels
from retina_ros.gaze.roaming import DWELL
from retina_ros.retina import Cortex, Retina
from retina_ros.retina.encodings import to_bgr
from retina_ros.retina.eye import Eye
from retina_ros.retina.kernels import Cpu
from retina_ros.retina.records import ImageVector
from retina_ros.vision.saliency import open_saliency
from retina_ros.vision.stills import REACH, StillExplorer

_QUALITY = (cv2.IMWRITE_JPEG_QUALITY, 95)
_HASHED = 1 << 27  # bytes of each file, with its length, that name a source: all of any picture

Seen = tuple[ImageVector, Pixels | None]  # with the frame, if there is one


class Sampler:
    """Adds items to a set: `fixations` of each picture or cluster of gaze, or 5 a second."""

    def __init__(self, data: DataSet, fixations: int, warn: Warn, topic: str = "") -> None:
        self._topic = topic
        self._data, self._fixations, self._warn = data, fixations, warn
        self._cortex = Cortex(Retina(data.layout, Cpu()))
        self._saliency = open_saliency(retina=self._cortex, backend="cpu")
        self._explorer = StillExplorer(self._saliency)
        side = self._cortex.retina.size
        offsets = np.arange(side) - side // 2
        self._lens = (np.hypot(offsets[:, None], offsets) <= data.layout.radius).astype(np.uint8)

    def add(self, item: Item) -> int:
        """Add an item, unless the set has it, and return the number of new samples."""
        path, part = item.path, ",".join(map(str, item.box or ()))
        if first := _first_part(path):  # ROS 1 splits one recording into files of their own
            path, part = first, path.stem.rpartition("_")[2]
        source = Source(_key(path), readable(str(path)), item.split or SPLITS[0])
        split, label = self._data.known(source.key, part)
        for what, kept, wanted in (("split", split, item.split), ("label", label, item.label)):
            if kept and wanted and kept != wanted:
                self._warn(
                    f"{item.path} is in the set already: its {what} stays '{kept}', not '{wanted}'"
                )
        if label:
            return 0
        samples = (
            self._sample(part, number, item.label, *seen)
            for number, seen in enumerate(self._look(item))
        )
        if not (count := self._data.add(source, samples)):
            raise ValueError(f"{item.path} gave no fixation")
        return count

    def explore(self, picture: Pixels) -> list[Seen]:
        """Resize a picture to suit the retina at its own scale, and let gaze explore it."""
        zoom = self._data.layout.radius / REACH / max(picture.shape[:2])
        size = [max(round(side * zoom), 1) for side in picture.shape[1::-1]]
        fitted: Any = cv2.resize(
            picture, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
        )
        return [(vector, fitted) for vector in self._explorer.scan(fitted, self._fixations).vectors]

    def _look(self, item: Item) -> Iterable[Seen]:
        path = item.path
        if path.is_file() and path.suffix.lower() not in VIDEOS and not is_bag(path):
            picture = photos.read(path)
            if item.box:
                x, y, width, height = item.box
                picture = picture[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]
                if not picture.size:
                    raise ValueError(f"the box {item.box} is outside {path}")
            return self.explore(picture)
        if item.box:
            raise ValueError(f"{path} is not a picture, so it cannot have a box")
        if glasses.is_recording(path):
            return self._worn(path)
        topic = self._topic * is_bag(path)
        if is_bag(path) and (bag := Bag(path, self._warn)).plays_vectors(topic):
            return ((vector, None) for vector in _spaced(bag.vectors(topic), lambda vector: vector))
        steps = view(shots(path, self._warn, topic), Eye(self._cortex.retina), self._saliency)
        return ((vector, to_bgr(shot.frame)) for shot, vector, _ in _spaced(steps, lambda s: s[1]))

    def _worn(self, path: Path) -> Iterator[Seen]:
        places, eye = (
            place_retina(glasses.watch(path, self._warn), self._fixations),
            Eye(self._cortex.retina),
        )
        footage = itertools.islice(shots(path, lambda _: None), max(places, default=-1) + 1)
        for index, shot in enumerate(footage):
            if index in places:
                point = shot.camera.clamp(*places[index])
                yield eye.see(shot.frame, shot.camera, point), to_bgr(shot.frame)

    def _sample(
        self, part: str, number: int, label: str, vector: ImageVector, frame: Pixels | None
    ) -> Sample:
        data = self._data
        if vector.retina_id != data.layout.id or len(vector.samples) != len(data.layout):
            raise ValueError(
                f"its retina has the id {vector.retina_id}, and that of {data.path} is "
                f"'{data.retina_name}' (id {data.layout.id})"
            )
        size = vector.camera.width, vector.camera.height
        x, y = ((at + 0.5) / side for at, side in zip(vector.fixation, size, strict=True))
        pictures = [] if frame is None else [_jpeg(p) for p in self.frame_views(vector, frame)]
        return Sample(part, number, label, x, y, vector.samples.tobytes(), *pictures)

    def frame_views(self, vector: ImageVector, frame: Pixels) -> list[Any]:
        """Return the crop, masked by the retina's rim, and the whole frame evenly shrunk."""
        side, zoom = len(self._lens), frame.shape[1] / vector.camera.width
        corner = (np.array(vector.fixation) - side // 2 * vector.scale) * zoom
        matrix = np.c_[vector.scale * zoom * np.eye(2), corner]
        crop = cv2.warpAffine(
            frame, matrix, (side, side), flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        )
        size = (shrunk_side(self._cortex),) * 2
        return [cv2.copyTo(crop, self._lens), cv2.resize(frame, size, interpolation=cv2.INTER_AREA)]


def _jpeg(picture: Any) -> bytes:
    return cv2.imencode(".jpg", picture, _QUALITY)[1].tobytes()


def _spaced(steps: Iterable[Any], vector_of: Any) -> Iterator[Any]:
    """Keep one step for each dwell of the eye."""
    last = -math.inf
    for step in steps:
        if not 0 <= (time := vector_of(step).header.time) - last < DWELL - 1e-3:
            last = time
            yield step


def _first_part(path: Path) -> Path | None:
    first = path.with_name(re.sub(r"_\d+\.bag$", "_0.bag", path.name)) if path.is_file() else path
    return first if first != path and first.is_file() else None


def _key(path: Path) -> str:
    """Hash a source's content, so that a copy under another name is the same source."""
    if glasses.is_recording(path):
        files = [segment.video for segment in glasses.read_segments(path, lambda _: None)]
    else:
        files = files_of(path) or [path]
    digest = hashlib.sha256()
    for each in files:
        with each.open("rb") as file:
            digest.update(b"%d " % each.stat().st_size + file.read(_HASHED))
    return digest.hexdigest()[:32]
