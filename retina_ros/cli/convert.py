"""`retina convert`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from tqdm import tqdm

from retina_ros.cli.files import warn
from retina_ros.cli.runtime import interruptible
from retina_ros.data import messages
from retina_ros.data.bag_writer import Recording, refuse_existing
from retina_ros.data.footage import shots
from retina_ros.data.viewing import view
from retina_ros.retina import Cortex, Retina
from retina_ros.retina.eye import Eye
from retina_ros.retina.records import DEFAULT_FOV_DEG, Frame
from retina_ros.vision.saliency import open_saliency

_BACKLOG = 32  # messages


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the verb."""
    add = parser.add_argument
    add(
        "input",
        type=Path,
        metavar="INPUT",
        help="a video, a folder of pictures, a camera's bag or an eye-tracker recording",
    )
    add("out", type=Path, metavar="OUT", help="the bag's folder, which must not exist")
    add("--topic", default="", help="of the frames, if a bag has several cameras")
    add(
        "--explore",
        action="store_true",
        help="move the eye by saliency (default: keep to the centre)",
    )
    add("--vectors-only", action="store_true", help="leave out the cortical images")
    add("--retina", default="50k", help="4k, 50k or a retina file (default: %(default)s)")
    add("--scale", type=float, default=0, help="of the retina (default: 1, or less to fit)")
    add(
        "--fov",
        type=float,
        default=DEFAULT_FOV_DEG,
        metavar="DEGREES",
        help="across, if the input does not say (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> None:
    """Write an imagevector, and its cortical image, for each frame."""
    if not 1 <= arguments.fov <= 170:
        raise ValueError(f"--fov must be 1 to 170, not {arguments.fov}")
    refuse_existing(arguments.out)
    arguments.input.stat()
    cortex = Cortex(Retina.load(arguments.retina, scale=arguments.scale or 1))
    saliency = open_saliency(retina=arguments.retina) if arguments.explore else None
    footage = shots(arguments.input, warn, arguments.topic, arguments.fov)
    steps = view(footage, Eye(cortex.retina, fit=not arguments.scale), saliency)
    count = 0
    with interruptible() as interrupted:
        recording = Recording(arguments.out, _BACKLOG)
        try:
            for count, (_, vector, decision) in enumerate(
                tqdm(steps, unit="frame", disable=None, leave=False), 1
            ):
                values = {"imagevector": vector, "gaze/state": decision and decision.state}
                if count == 1:
                    geometry = messages.Geometry(vector.header, cortex.retina.layout)
                    values = {"retina/geometry": geometry, **values}
                if not arguments.vectors_only:
                    image = cortex.render(vector.samples)
                    values["cortex/image"] = Frame(vector.header, image, vector.encoding)
                for topic, value in values.items():
                    if value:
                        time = max(vector.header.nanoseconds, 0)
                        recording.put(f"/{topic}", messages.TOPICS[topic], value, time, wait=True)
                if recording.error or interrupted():
                    break
        finally:
            recording.close()
        if interrupted():
            raise RuntimeError(f"interrupted: {arguments.out} holds the first {count} frames")
    if not count:
        raise ValueError(f"{arguments.input} holds no frame that can be read")
    print(f"Wrote {count} frames to {arguments.out}.", file=sys.stderr)
