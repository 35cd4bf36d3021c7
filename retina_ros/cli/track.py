"""`retina track`."""

from __future__ import annotations

import argparse
import contextlib
import math
import sys
from pathlib import Path

from tqdm import tqdm

from retina_ros.cli.files import check_output, write_output
from retina_ros.devices import photos
from retina_ros.devices.sources import ahead, frames, open_source
from retina_ros.pipeline import Pipeline
from retina_ros.retina.kernels import BACKENDS
from retina_ros.retina.records import DEFAULT_FOV_DEG, Frame, Header, Pinhole
from retina_ros.vision import selection
from retina_ros.vision.box import Box
from retina_ros.vision.colour import NAMES, Colour
from retina_ros.vision.tracker import Tracker

_COLUMNS = "frame,x,y,found,confidence,width,height"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the verb."""
    add = parser.add_argument
    add("video", type=Path, metavar="VIDEO", help="a video, a picture or a folder of pictures")
    add("--out", type=Path, required=True, metavar="FILE.csv", help=_COLUMNS)
    choose = parser.add_mutually_exclusive_group().add_argument
    choose("--box", metavar="X,Y,W,H", help="follow what is in this box, by its top-left pixel")
    choose("--point", metavar="X,Y", help="follow what is at this pixel")
    choose("--colour", "--color", metavar="COLOUR", help=f"#RRGGBB or {', '.join(NAMES)}")
    add("--follower", default="", metavar="FILE.onnx", help="for these (default: the shipped one)")
    add(
        "--model",
        default="",
        metavar="FILE.onnx",
        help="with no choice (default: an orange ball's)",
    )
    add("--retina", default="", metavar="FILE", help="the model's retina, if not a shipped one")
    add("--backend", choices=BACKENDS, default="auto", help="of the retina (default: %(default)s)")


def run(arguments: argparse.Namespace) -> None:
    """Write one row for each frame."""
    inputs = arguments.video, arguments.model, arguments.follower, arguments.retina
    pictures = photos.find(arguments.video) if arguments.video.is_dir() else []
    check_output(arguments.out, [*map(Path, inputs), *pictures])
    chosen = _selection(arguments)
    with contextlib.ExitStack() as stack:
        source = stack.enter_context(contextlib.closing(open_source(arguments.video, _refuse)))
        if source.live:
            raise ValueError(f"{arguments.video} is a device: `retina run` takes live cameras")
        tracker = Tracker(arguments.model, arguments.retina, follower=arguments.follower)
        pipeline = Pipeline(tracker, backend=arguments.backend)
        if chosen:
            pipeline.select(chosen)
        rows, found = [], 0
        decoded = stack.enter_context(contextlib.closing(ahead(frames(source))))
        for index, pixels in enumerate(tqdm(decoded, unit="frame", disable=None, leave=False)):
            camera = Pinhole.from_fov(
                pixels.shape[1], pixels.shape[0], math.radians(DEFAULT_FOV_DEG)
            )
            target = pipeline.step(
                Frame(Header.at((index + 1) / source.fps), pixels), camera
            ).target
            found += target.found
            rows.append(
                f"{index},{target.x:.2f},{target.y:.2f},{target.found:d},{target.confidence:.3f},"
                f"{target.width:.1f},{target.height:.1f}\n"
            )
    if not rows:
        raise ValueError(f"{arguments.video} holds no frame that can be read")
    write_output(arguments.out, "".join([f"{_COLUMNS}\n", *rows]).encode())
    print(
        f"Found the target in {found} of {len(rows)} frames "
        f"(back end {pipeline.eye.retina.backend.description}).",
        file=sys.stderr,
    )


def _selection(arguments: argparse.Namespace) -> selection.Selection | None:
    for name, form in (("box", "X,Y,W,H"), ("point", "X,Y")):
        if (text := getattr(arguments, name)) is not None:
            chosen = selection.parse(text) if text.count(",") == form.count(",") else None
            if not isinstance(chosen, Box) or bool(chosen.width) != (name == "box"):
                raise ValueError(f"--{name} must be {form}, in pixels, not '{text}'")
            return chosen
    return None if arguments.colour is None else Colour.parse(arguments.colour)


def _refuse(problem: str) -> None:
    """Stop, because skipping a picture would give every later row the wrong number."""
    raise ValueError(problem)
