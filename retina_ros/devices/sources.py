"""Where frames come from: video files, folders of pictures and V4L2 cameras."""

from __future__ import annotations

import contextlib
import itertools
import math
import stat
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from retina_ros.devices import photos

DEFAULT_FPS = 30.0

_KEPT_FRAMES, _KEPT_BYTES = 16, 100_000_000
_AHEAD = 2

Pixels = NDArray[np.uint8]
_Item = TypeVar("_Item")


class Source(Protocol):
    """A supply of BGR frames. A `live` one sets its own pace, and `read` waits for it."""

    fps: float
    live: bool

    def read(self) -> Pixels | None:
        """Return the next frame in a new array, or None at the end."""

    def close(self) -> None:
        """Let go of the file or device."""


Opener = Callable[[], Source]


class _Capture:
    _capture: cv2.VideoCapture

    def read(self) -> Pixels | None:
        """Return the next frame, or None at the end."""
        frame: Any = self._capture.read()[1]
        return frame  # type: ignore[no-any-return]

    def close(self) -> None:
        """Let go of the file or device."""
        self._capture.release()


class Video(_Capture):
    """A video file."""

    live = False

    def __init__(self, path: Path) -> None:
        # An absolute path keeps FFmpeg from reading a colon in the name as a protocol.
        self._capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
        if not self._capture.isOpened():
            raise ValueError(f"{path} is not a video that OpenCV can decode")
        fps = self._capture.get(cv2.CAP_PROP_FPS)
        self.fps = fps if math.isfinite(fps) and 0 < fps <= 1000 else DEFAULT_FPS
        self.seconds = self._capture.get(cv2.CAP_PROP_FRAME_COUNT) / self.fps  # as it claims
        self.time = -1 / self.fps  # s, of the frame that was read last

    def read(self) -> Pixels | None:
        """Return the next frame, or None at the end."""
        pixels = super().read()
        shown = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        self.time = shown if shown > self.time else self.time + 1 / self.fps
        return pixels


class Folder:
    """Pictures, one after another. One that cannot be read is reported and skipped."""

    live = False
    fps = DEFAULT_FPS

    def __init__(self, paths: list[Path], warn: Callable[[str], object]) -> None:
        self._paths, self._warn = iter(paths), warn

    def read(self) -> Pixels | None:
        """Return the next picture, or None at the end."""
        for path in self._paths:
            try:
                return photos.read(path)
            except (OSError, ValueError) as error:
                self._warn(str(error))
        return None

    def close(self) -> None:
        """Do nothing: no file stays open."""


class V4l2(_Capture):
    """A Video4Linux camera, asked for the nearest mode to a size and rate."""

    live = True

    def __init__(self, path: Path, size: tuple[int, int], fps: float) -> None:
        self._capture = cv2.VideoCapture(str(path), cv2.CAP_V4L2)
        if not self._capture.isOpened():
            raise ValueError(
                f"cannot capture from {path}: it is no V4L2 camera, another program has it, "
                "or you are not in the 'video' group"
            )
        # Most USB cameras reach their full rate at large sizes only as MJPEG. Others ignore this.
        self._capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
        self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
        self._capture.set(cv2.CAP_PROP_FPS, fps)
        self.fps = fps


def ahead(items: Generator[_Item, None, None]) -> Generator[_Item, None, None]:
    """Give a generator's items, while another thread decodes the next few."""
    with ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(next, items, None) for _ in range(_AHEAD))
        try:
            while (item := coming.popleft().result()) is not None:
                coming.append(thread.submit(next, items, None))
                yield item
        finally:
            thread.submit(items.close)


def frames(source: Source) -> Generator[Pixels, None, None]:
    """Read a source to its end, and close it."""
    with contextlib.closing(source):
        while (pixels := source.read()) is not None:
            yield pixels


def repeat(source: Source, reopen: Opener, keep: bool = True) -> Generator[Pixels, None, None]:
    """Read a source over and over, and close it. With `keep`, a short one is decoded once."""
    while True:
        kept: list[Pixels] = []
        count = size = 0
        for pixels in frames(source):
            count, size = count + 1, size + pixels.nbytes
            kept = [*kept, pixels] if keep and count <= _KEPT_FRAMES and size <= _KEPT_BYTES else []
            yield pixels
        if len(kept) == count:
            yield from itertools.cycle(kept)
            return
        source = reopen()


def write_video(path: Path, pictures: Iterable[Pixels], fps: float, size: tuple[int, int]) -> None:
    """Write an MP4 file of pictures of one size."""
    writer = cv2.VideoWriter(str(path.absolute()), cv2.VideoWriter.fourcc(*"mp4v"), fps, size)
    if not writer.isOpened():
        raise OSError(f"cannot write a video to {path}")
    try:
        for picture in pictures:
            writer.write(picture)
    finally:
        writer.release()


def open_source(
    name: str | Path,
    warn: Callable[[str], object],
    size: tuple[int, int] = (1280, 960),
    fps: float = DEFAULT_FPS,
) -> Source:
    """Open a video, picture, folder or device by its path. `size` and `fps` are for a device."""
    path = Path(name).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"no such video, folder or device: {path}")
    if path.is_dir():
        return Folder(photos.find(path), warn)
    if stat.S_ISCHR(path.stat().st_mode):
        return V4l2(path, size, fps)
    return Folder([path], warn) if path.suffix.lower() in photos.SUFFIXES else Video(path)
