"""How well the shipped tracker and the whole loop do on real data that training never saw.

python benchmarks/tracking.py [--seconds 60] > benchmarks/results/tracking.json
"""

import argparse
import csv
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2

from retina_ros.benchmark import inputs, timing
from retina_ros.cli import runtime
from retina_ros.devices import photos
from retina_ros.devices.poses import Pose
from retina_ros.retina.records import Header, Pinhole
from retina_ros.sim.world import World, ball_angles, load_scene
from retina_ros.training import evaluation
from retina_ros.training.examples import Examples
from retina_ros.vision.detector import Detector
from retina_ros.vision.tracker import Tracker

DATA = inputs.data_folder()
PANORAMAS = DATA / "photos" / "panoramas"


def _retina(*arguments: object) -> str:
    command = [sys.executable, "-m", "retina_ros.cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def photographs(_: float) -> dict:
    """Score single examples. The first 70 photographs chose the design and the thresholds."""
    tracker, paths = Tracker(), photos.find(DATA / "fixations" / "images")[70:]
    return evaluation.score(
        Detector(tracker.model), Examples(paths, tracker.model.cortex.retina, 2, False), 6000
    )


def videos(_: float) -> dict:
    """Count the frames, of videos with no orange ball, in which one is reported."""
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        for video in sorted((DATA / "tracking").glob("*.mp4")):
            _retina("track", video, "--out", out := Path(folder, "out.csv"))
            found = [int(row["found"]) for row in csv.DictReader(out.read_text().splitlines())]
            results[video.stem] = {"frames": len(found), "found": sum(found)}
    return results


def simulator(_: float) -> dict:
    """Time the rendering of a frame on one thread, while the head follows the ball."""
    cv2.setNumThreads(1)
    scene, jobs = load_scene(photos.find(PANORAMAS)[0]), {}
    for size in ((640, 400), (1280, 960), (1920, 1080)):
        world = World(scene, Pinhole.from_fov(*size, math.radians(70)))
        jobs["{}x{}".format(*size)] = lambda i, world=world: world.render(
            i / 30, Pose(Header(), *ball_angles(i / 30), 0.5, 0.2)
        )
    return timing.race(jobs, 2)


def loop(seconds: float) -> dict:
    """Run `retina demo` in real time in each panorama, and in one of them at other sizes."""
    scenes = photos.find(PANORAMAS)
    runs = [(scene, "1280x960") for scene in scenes]
    runs += [(scenes[1], "640x400"), (scenes[-1], "1920x1080")]
    options = ("--seconds", seconds, "--video", "", "--json")
    return {
        f"{scene.stem} {size}": json.loads(
            _retina("demo", "--scene", scene, "--size", size, *options).splitlines()[-1]
        )
        for scene, size in runs
    }


if __name__ == "__main__":
    parts = {part.__name__: part for part in (photographs, videos, simulator, loop)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="of each run of the loop")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    runtime.prepare()
    results = {name: parts[name](arguments.seconds) for name in arguments.only}
    print(json.dumps({**timing.machine(), **results}, indent=1))
