"""`retina demo`."""

from __future__ import annotations

import argparse
import itertools
import json
import math
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tqdm import tqdm

from retina_ros.cli.files import check_output, replacing
from retina_ros.cli.runtime import interruptible
from retina_ros.devices.motors import SimulatedHead
from retina_ros.nodes import GAZE_NODES, environment
from retina_ros.pipeline import Pipeline
from retina_ros.retina import Retina
from retina_ros.retina.records import DEFAULT_FOV_DEG, Pinhole
from retina_ros.share import share_directory
from retina_ros.sim import trial
from retina_ros.sim.film import write_film
from retina_ros.sim.world import World, load_scene
from retina_ros.vision.tracker import Tracker

_FPS = 30.0
_LONGEST_FILM = 20  # s
_UNWATCHED = 15  # s after which a page that is out of view counts as left
_LONGEST_RUN = 86_400  # s

Run = tuple[World, list[trial.Outcome], int]  # the last is the number of frames that were due


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the verb."""
    add = parser.add_argument
    add("--scene", default="", metavar="PHOTO", help="a 360° photograph (default: a drawn room)")
    add(
        "--seconds",
        type=float,
        metavar="N",
        help=f"(default: {_LONGEST_FILM}, and on for as long as the page is watched)",
    )
    add("--size", type=_size, default=(1280, 960), metavar="WxH", help="(default: 1280x960)")
    add(
        "--video",
        default="retina_demo.mp4",
        metavar="FILE.mp4",
        help=f"shows the first {_LONGEST_FILM} s; '' makes none (default: %(default)s)",
    )
    add("--record", type=Path, metavar="PATH", help="also write a bag; record:=PATH does the same")
    add("--json", action="store_true", help="end with the summary as one line of JSON")


def run(arguments: argparse.Namespace) -> None:
    """Run the loop, then score and film it."""
    seconds = _LONGEST_FILM if arguments.seconds is None else arguments.seconds
    if not 1 / _FPS <= seconds <= _LONGEST_RUN:
        raise ValueError(f"--seconds must be one frame to {_LONGEST_RUN}, not {seconds}")
    video = Path(arguments.video) if arguments.video else None
    if video:
        if video.suffix.lower() != ".mp4":
            raise ValueError(f"--video must end in .mp4, and is {video}")
        check_output(video)
    frames = round(seconds * _FPS)
    with interruptible() as interrupted:
        if no_ros := environment.missing_ros():
            print(f"Stepping the loop without ROS, because {no_ros}.", file=sys.stderr)
        world, outcomes, due = (_step if no_ros else _spin)(arguments, frames, interrupted)
        if interrupted() and not outcomes:
            return
        summary = trial.summarise(outcomes, due)
        _report(summary)
        if video and not interrupted():
            shown = tqdm(
                outcomes[: round(_LONGEST_FILM * _FPS)],
                "video",
                unit="frame",
                disable=None,
                leave=False,
            )
            with replacing(video) as temporary:
                until_stopped = itertools.takewhile(lambda _: not interrupted(), shown)
                write_film(temporary, until_stopped, world, Retina.load("50k", "cpu"), _FPS)
            print(f"Video:    {video}")
    if arguments.json:
        print(json.dumps({**summary, "ros": not no_ros}))


def _spin(arguments: argparse.Namespace, frames: int, interrupted: Callable[[], bool]) -> Run:
    """Run the nodes in real time."""
    os.environ.update(environment.private_network())
    from retina_ros.nodes.process import running

    config = share_directory() / "config" / "tracking.yaml"
    width, height = arguments.size
    camera = {
        "source": "sim",
        "scene": arguments.scene,
        "width": width,
        "height": height,
        "fps": _FPS,
    }
    ros_args = ["--ros-args", "--params-file", str(config)]
    overrides: dict[str, Any] = {"camera": camera, "pan_tilt": {"head": "sim"}}
    overrides["recorder"] = {"record": str(arguments.record or "")}
    names = [*GAZE_NODES, "scorer", "recorder", "viewer"]
    with running(names, ros_args, overrides) as process:
        viewer = process.nodes["viewer"]
        print(
            f"Following the ball for {frames / _FPS:g} s. Watch at {viewer.server.url}", flush=True
        )
        scorer, give_up = process.nodes["scorer"], time.monotonic() + frames / _FPS + 10
        last = (frames - 0.5) / _FPS
        process.spin(lambda: interrupted() or scorer.seconds > last or time.monotonic() > give_up)
        outcomes = [outcome for outcome in scorer.outcomes if outcome.truth.seconds < last][:frames]
        if interrupted():
            frames = max(len(outcomes), min(frames, round(scorer.seconds * _FPS) + 1))
        elif arguments.seconds is None and viewer.unwatched < _UNWATCHED:
            print("Going on until you leave the page, or press Ctrl-C.", flush=True)
            scorer.stop()
            process.spin(lambda: interrupted() or viewer.unwatched > _UNWATCHED)
        return process.nodes["camera"].world, outcomes, frames


def _step(arguments: argparse.Namespace, frames: int, interrupted: Callable[[], bool]) -> Run:
    """Run the objects that the nodes wrap, in simulated time."""
    if arguments.record:
        raise RuntimeError("recording the demo needs ROS; `retina convert` makes bags without it")
    width, height = arguments.size
    camera = Pinhole.from_fov(width, height, math.radians(DEFAULT_FOV_DEG))
    world = World(load_scene(arguments.scene), camera)
    steps = itertools.islice(trial.run(world, Pipeline(Tracker()), SimulatedHead(), _FPS), frames)
    outcomes = list(itertools.takewhile(lambda _: not interrupted(), steps))
    return world, outcomes, len(outcomes)


def _report(summary: dict[str, float]) -> None:
    print(
        "Frames:   {frames} led to a command, {dropped} dropped, ball lost in {lost}\n"
        "Pointing: {median_error_deg:.2f}° from the ball (median), {max_error_deg:.2f}° at worst\n"
        "Latency:  {median_latency_ms:.1f} ms from capture to command, rendering included "
        "(median), {p99_latency_ms:.1f} ms at the 99th percentile".format(**summary)
    )


def _size(text: str) -> tuple[int, int]:
    sides = text.lower().replace("×", "x").split("x")
    if len(sides) != 2 or not all(side.isdecimal() and 16 <= int(side) <= 8192 for side in sides):
        raise argparse.ArgumentTypeError(f"'{text}' is not like 640x400, with sides of 16 to 8192")
    return int(sides[0]), int(sides[1])
