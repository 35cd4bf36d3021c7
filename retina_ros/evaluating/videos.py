"""Scores trackers on real videos, each with a CSV file of frame,x,y,w,h beside it."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from retina_ros.devices.sources import Video, frames
from retina_ros.evaluating.contestants import Contestant
from retina_ros.evaluating.scores import Score
from retina_ros.gaze.gaze import Gaze
from retina_ros.retina.records import DEFAULT_FOV_DEG, Frame, Header, Pinhole
from retina_ros.vision.box import Box
from retina_ros.vision.colour import Colour
from retina_ros.vision.target import Target


def score_video(path: Path, contestants: Mapping[str, Contestant]) -> dict[str, Score]:
    """Start each contestant from the first box. They take turns at each frame, for fair timing.

    A centre is scored wherever the target is visible, whether it is reported as found or not.
    """
    rows = np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1, ndmin=2)
    boxes = [Box.from_corner(*row[1:5]) for row in rows.tolist()]
    answers: dict[str, list[tuple[Target, float]]] = {name: [] for name in contestants}
    with contextlib.closing(Video(path)) as video:
        for index, pixels in zip(range(len(boxes)), frames(video), strict=False):
            frame = Frame(Header.at((index + 1) / video.fps), pixels)
            camera = Pinhole.from_fov(
                pixels.shape[1], pixels.shape[0], math.radians(DEFAULT_FOV_DEG)
            )
            for name, contestant in contestants.items():
                if index == 0:
                    contestant.begin(Gaze(), frame, boxes[0], _main_colour(pixels, boxes[0]))
                started = time.perf_counter()
                target = contestant.step(frame, camera)[0]
                answers[name].append((target, time.perf_counter() - started))
    return {name: _score(boxes, *zip(*pairs, strict=True)) for name, pairs in answers.items()}


def _score(boxes: list[Box], targets: Any, seconds: Any) -> Score:
    pairs = list(zip(boxes, targets, strict=True))
    shown = [(box, target) for box, target in pairs if box.width]
    score = {
        "centre_in_box": np.mean([box.holds(target.x, target.y) for box, target in shown]),
        "overlap": np.mean([box.overlap(target.box) for box, target in shown]),
        "found": np.mean([target.found for _, target in shown]),
        "ms_a_frame": 1000 * np.mean(seconds[1:]),
    }
    if absent := [target.found for box, target in pairs if not box.width]:
        score["false_reports"] = np.mean(absent)
    return {name: float(value) for name, value in score.items()}


def _main_colour(pixels: Any, box: Box) -> Colour:
    """Return the median colour of the middle of a box."""
    x, y, across, down = round(box.x), round(box.y), int(box.width / 4), int(box.height / 4)
    middle = pixels[y - down : y + down + 1, x - across : x + across + 1]
    return Colour(*np.median(middle, axis=(0, 1)))
