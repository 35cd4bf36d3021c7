"""`retina track`."""

from __future__ import annotations

import argparse
import contextlib
import math
import sys
from pathlib import Path

from tqdm import tqdm

from retina_ros.cli.files import check_output, write_output
from retina_ros.devices.sources import frames, open_source
from retina_ros.pipeline import Pipeline
from retina_ros.retina.kernels import BACKENDS
from retina_ros.retina.records import DEFAULT_FOV_DEG, Frame, Header, Pinhole
from retina_ros.vision.tracker import Tracker


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the verb."""
    add = parser.add_argument
    add("video", type=Path, metavar="VIDEO", help="a video, a picture or a folder of pictures")
    add("--out", type=Path, required=True, metavar="FILE.csv", help="frame,x,y,found,confidence")
    add("--model", default="", metavar="FILE.onnx", help="(default: the shipped one)")
    add("--retina", default="", metavar="FILE", help="the model's retina, if not a shipped one")
    add("--backend", choices=BACKENDS, default="auto", help="of the retina (default: %(default)s)")


def run(arguments: argparse.Namespace) -> None:
    """Write one row for each frame."""
    check_output(arguments.out, [arguments.video, Path(arguments.model), Path(arguments.retina)])
    with contextlib.closing(open_source(arguments.video, _refuse)) as source:
        if source.live:
            raise ValueError(f"{arguments.video} is a device: `retina run` takes live cameras")
        pipeline = Pipeline(Tracker(arguments.model, arguments.retina), backend=arguments.backend)
        rows, found = [], 0
        for index, pixels in enumerate(
            tqdm(frames(source), unit="frame", disable=None, leave=False)
        ):
            camera = Pinhole.from_fov(
                pixels.shape[1], pixels.shape[0], math.radians(DEFAULT_FOV_DEG)
            )
            target = pipeline.step(
                Frame(Header.at((index + 1) / source.fps), pixels), camera
            ).target
            found += target.found
            rows.append(
                f"{index},{target.x:.2f},{target.y:.2f},{target.found:d},{target.confidence:.3f}\n"
            )
    if not rows:
        raise ValueError(f"{arguments.video} holds no frame that can be read")
    write_output(arguments.out, "".join(["frame,x,y,found,confidence\n", *rows]).encode())
    print(
        f"Found the target in {found} of {len(rows)} frames "
        f"(back end {pipeline.eye.retina.backend.description}).",
        file=sys.stderr,
    )


def _refuse(problem: str) -> None:
    """Stop, because skipping a picture would give every later row the wrong number."""
    raise ValueError(problem)
