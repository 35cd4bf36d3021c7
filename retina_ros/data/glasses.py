"""Recordings of eye-tracking glasses: Tobii Pro Glasses 2 and 3, and Pupil Labs Neon."""

from __future__ import annotations

import contextlib
import functools
import gzip
import json
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retina_ros.devices.photos import natural
from retina_ros.devices.sources import Pixels, Video, frames

_NEAR = 0.05  # s from a frame, within which a sample of gaze counts for it
_LONGEST_LINE, _MOST_LINES = 100_000, 50_000_000
_NEON_VIDEO = "Neon Scene Camera v1 ps*"

Warn = Callable[[str], object]
Point = tuple[float, float]


@dataclass(frozen=True)
class Segment:
    """One scene video, with K times in its seconds and K×2 points of gaze, NaN where it was lost.

    Points are shares of the frame if `relative`, and else pixels. Without `frame_times`, the video
    gives its own.
    """

    video: Path
    times: NDArray[np.float64]
    points: NDArray[np.float64]
    relative: bool = True
    frame_times: NDArray[np.float64] | None = None

    def gaze(self, time: float, width: int, height: int) -> Point | None:
        """Return the median of the samples near a time, if that is a pixel of the frame."""
        start, stop = np.searchsorted(self.times, (time - _NEAR / 2, time + _NEAR / 2))
        points = self.points[start:stop]
        if not len(points := points[np.isfinite(points).all(axis=1)]):
            return None
        x, y = np.median(points, axis=0).tolist()
        x, y = (x * width - 0.5, y * height - 0.5) if self.relative else (x, y)
        return (x, y) if -0.5 <= x < width - 0.5 and -0.5 <= y < height - 0.5 else None


def is_recording(path: Path) -> bool:
    """Say whether a folder is one recording."""
    return path.is_dir() and _reader(path) is not None


def read_segments(path: Path, warn: Warn) -> list[Segment]:
    """Read a recording's gaze. Its videos are not opened."""
    if not (reader := _reader(path)):
        raise ValueError(f"{path} is not a recording of Tobii Pro Glasses 2 or 3, or of Neon")
    return reader(path, warn)


def watch(path: Path, warn: Warn) -> Iterator[tuple[float, Pixels, Point | None]]:
    """Give each frame's time, its pixels and where the wearer looked. Segments follow on."""
    segments, start = read_segments(path, warn), 0.0
    for segment in segments:
        if not segment.video.is_file():
            raise FileNotFoundError(f"{path} lacks its scene video, {segment.video.name}")
    for segment in segments:
        video, stamps, time = Video(segment.video), segment.frame_times, 0.0
        for index, pixels in enumerate(frames(video)):
            if stamps is not None and index >= len(stamps):
                break
            time = video.time if stamps is None else float(stamps[index])
            yield start + time, pixels, segment.gaze(time, pixels.shape[1], pixels.shape[0])
        start += time + 1 / video.fps


class GlassesSource:
    """A recording as a `Source`. `gaze` is that of the frame that was read last."""

    live = False

    def __init__(self, path: Path, warn: Warn) -> None:
        self._frames: Any = watch(path, warn)
        self.gaze: Point | None = None
        segments = read_segments(path, warn)
        with contextlib.closing(Video(segments[0].video)) as video:
            self.fps = video.fps

    def read(self) -> Pixels | None:
        """Return the next frame, or None at the end."""
        _, pixels, self.gaze = next(self._frames, (0, None, None))
        return pixels  # type: ignore[no-any-return]

    def close(self) -> None:
        """Let go of the video."""
        self._frames.close()


def _reader(path: Path) -> Callable[[Path, Warn], list[Segment]] | None:
    if any(path.glob("segments/*/livedata.json.gz")):
        return _glasses_2
    if (path / "gazedata.gz").is_file():
        return _glasses_3
    return _neon if any(path.glob(f"{_NEON_VIDEO}.time")) else None


def _rows(path: Path, warn: Warn, pick: Callable[[Any], Any]) -> NDArray[np.float64]:
    """Return the three numbers that `pick` takes from lines of JSON, ordered by the first."""
    rows, bad = [], 0
    try:
        with gzip.open(path) as file:
            for number, line in enumerate(
                iter(functools.partial(file.readline, _LONGEST_LINE), b"")
            ):
                if number >= _MOST_LINES or len(line) >= _LONGEST_LINE:
                    raise ValueError(f"{path} has more or longer lines than any recording")
                try:
                    if line.strip() and (row := pick(json.loads(line))):
                        time, x, y = map(float, row)
                        rows.append((time, x, y))
                except (
                    ValueError,
                    TypeError,
                    KeyError,
                    AttributeError,
                    RecursionError,
                    OverflowError,
                ):
                    bad += 1
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        warn(f"{path} is cut short or damaged, and is read up to there: {error}")
    if bad:
        warn(f"skipping {bad} lines of {path} that make no sense")
    table = np.reshape(rows, (-1, 3))
    return table[np.argsort(table[:, 0], kind="stable")]


def _glasses_2(path: Path, warn: Warn) -> list[Segment]:
    def pick(line: Any) -> Any:
        if "gp" in line:  # a lost sample says (0, 0)
            return line["ts"], *((np.nan, np.nan) if line["s"] else line["gp"])
        if "vts" in line and not line["s"]:  # an infinite x marks the video's clock
            return line["ts"], np.inf, line["ts"] - line["vts"]
        return None

    segments = []
    for folder in sorted((p.parent for p in path.glob("segments/*/livedata.json.gz")), key=natural):
        rows = _rows(folder / "livedata.json.gz", warn, pick)
        if not (clock := np.isinf(rows[:, 1])).any():
            raise ValueError(f"{folder} has no `vts` line, to tie its gaze to its video")
        times = (rows[~clock, 0] - np.interp(rows[~clock, 0], *rows[clock, ::2].T)) * 1e-6
        segments.append(Segment(folder / "fullstream.mp4", times, rows[~clock, 1:]))
    return segments


def _glasses_3(path: Path, warn: Warn) -> list[Segment]:
    def pick(line: Any) -> Any:
        if line["type"] == "gaze":
            return line["timestamp"], *line["data"].get("gaze2d", (np.nan, np.nan))
        return None

    rows = _rows(path / "gazedata.gz", warn, pick)
    return [Segment(path / "scenevideo.mp4", rows[:, 0], rows[:, 1:])]


def _neon(path: Path, warn: Warn) -> list[Segment]:
    files = [*path.glob("gaze_200hz.raw")] or sorted(path.glob("gaze ps*.raw"), key=natural)
    stamps, points = [np.empty(0, np.int64)], [np.empty((0, 2))]
    for file in files:
        times, values = np.fromfile(file.with_suffix(".time"), "<i8"), np.fromfile(file, "<f4")
        if 2 * len(times) != len(values):
            warn(f"{file} and its times differ in length, and are read as far as both go")
        count = min(len(times), len(values) // 2)
        stamps.append(times[:count])
        points.append(values[: 2 * count].reshape(-1, 2))
    if not len(clock := np.concatenate(stamps)):
        raise ValueError(f"{path} holds no gaze")
    order, segments = np.argsort(clock, kind="stable"), []
    clock, gaze = clock[order], np.concatenate(points)[order]
    for file in sorted(path.glob(f"{_NEON_VIDEO}.time"), key=natural):
        if len(shown := np.fromfile(file, "<i8")):
            times, shown = ((each - shown[0]) * 1e-9 for each in (clock, shown))
            segments.append(Segment(file.with_suffix(".mp4"), times, gaze, False, shown))
    if not segments:
        raise ValueError(f"{path} holds no time of a frame")
    return segments
