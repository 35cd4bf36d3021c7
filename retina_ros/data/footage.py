"""Stamped frames from anything recorded: a video, pictures, a camera's bag or a pair of glasses."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from retina_ros.data import glasses
from retina_ros.data.bag import Bag, Warn, files_of
from retina_ros.devices.lens import CameraInfo
from retina_ros.devices.sources import Video, ahead, frames, open_source
from retina_ros.retina.records import DEFAULT_FOV_DEG, Frame, Header, Pinhole

_START = 1.0  # s, of footage with no clock. A stamp of zero would mean "now"
_FRAME_ID = "camera_optical_frame"


@dataclass(frozen=True)
class Shot:
    """A frame, and where a wearer looked in it."""

    frame: Frame
    camera: Pinhole
    gaze: glasses.Point | None = None


def is_bag(path: Path) -> bool:
    """Say whether a path is a bag, or its metadata."""
    return path.name == "metadata.yaml" or bool(files_of(path))


def shots(
    path: Path, warn: Warn, topic: str = "", fov_deg: float = DEFAULT_FOV_DEG
) -> Iterator[Shot]:
    """Give the frames. `fov_deg` describes a camera that does not describe itself."""
    for frame, known, gaze in ahead(_frames(path, warn, topic)):
        height, width = frame.pixels.shape[:2]
        if known and known.fits(width, height):
            yield Shot(frame, known.resized(width, height), gaze)
        else:
            yield Shot(frame, Pinhole.from_fov(width, height, math.radians(fov_deg)), gaze)


def _frames(
    path: Path, warn: Warn, topic: str
) -> Generator[tuple[Frame, Pinhole | None, glasses.Point | None], None, None]:
    if is_bag(path):
        bag, known = Bag(path, warn), None
        for _, time, value in bag.values(bag.camera_topics(topic)):
            if isinstance(value, CameraInfo):
                known = value.camera
            else:
                stamp = Header(value.header.nanoseconds or time, value.header.frame_id)
                yield replace(value, header=stamp), known, None
    elif topic:
        raise ValueError(f"{path} is not a bag, so it has no topics to choose from")
    elif glasses.is_recording(path):
        for seconds, pixels, gaze in glasses.watch(path, warn):
            yield Frame(Header.at(_START + seconds, _FRAME_ID), pixels), None, gaze
    else:
        if (source := open_source(path, warn)).live:
            source.close()
            raise ValueError(f"{path} is a device: `retina run` takes live cameras")
        index = -1
        for index, pixels in enumerate(frames(source)):
            seconds = source.time if isinstance(source, Video) else index / source.fps
            yield Frame(Header.at(_START + seconds, _FRAME_ID), pixels), None, None
        if isinstance(source, Video) and source.time < 0.95 * source.seconds - 2 / source.fps:
            warn(f"{path} should last {source.seconds:.1f} s, and ends after {index + 1} frames")
