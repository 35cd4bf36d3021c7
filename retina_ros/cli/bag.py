"""`retina bag`."""

from __future__ import annotations

import argparse
import math
from collections import Counter
from pathlib import Path

from tqdm import tqdm

from retina_ros.cli.files import check_output, replacing, warn, write_output
from retina_ros.data import sheets
from retina_ros.data.bag import Bag
from retina_ros.devices.sources import write_video
from retina_ros.retina.cortex import LAYOUTS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the verb."""
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    for function in (_info, _video, _retina):
        action = actions.add_parser(function.__name__[1:], help=function.__doc__)
        action.set_defaults(action=function)
        add = action.add_argument
        add("bag", type=Path, metavar="BAG", help="a bag's folder, or one file")
        if function is not _info:
            add("--out", type=Path, required=True, metavar="FILE")
            add("--topic", default="", help="of the imagevectors, if there are several")
        if function is _video:
            add("--cortex", choices=LAYOUTS, default=LAYOUTS[0], help="(default: %(default)s)")


def run(arguments: argparse.Namespace) -> None:
    """Do one thing with a bag."""
    bag = Bag(arguments.bag, warn)
    if "out" in arguments:
        check_output(arguments.out, [*bag.files, bag.path / "metadata.yaml"])
    arguments.action(bag, arguments)


def _info(bag: Bag, _: argparse.Namespace) -> None:
    """Summarise what can be read of a bag."""
    counts: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    first, last = math.inf, -math.inf
    for channel, time, data in bag.raw(lambda _: True):
        counts[channel.topic] += 1
        sizes[channel.topic] += len(data)
        first, last = min(first, time), max(last, time)
    seconds, size = max(last - first, 0) * 1e-9, sum(file.stat().st_size for file in bag.files)
    print(f"{bag.path}: {seconds:.2f} s, {size / 1e6:.1f} MB")
    width = max(map(len, bag.types))
    for topic, count in sorted(counts.items()):
        rate = f"{(count - 1) / seconds:6.1f} Hz" if seconds and count > 1 else ""
        print(
            f"  {topic:{width}} {count:8} {rate:9} {sizes[topic] / 1e6:9.1f} MB  {bag.types[topic]}"
        )
    for topic in bag.vector_topics():
        if vector := next(bag.vectors(topic), None):
            width, height = vector.camera.width, vector.camera.height
            frames = counts[topic] * width * height * vector.samples.shape[1]
            print(
                f"{topic}: retina {vector.retina_id} of {len(vector.samples):,} nodes, at scale "
                f"{vector.scale:.2f} on {width}×{height} frames, which would take "
                f"{frames / size:.1f} times this bag"
            )


def _video(bag: Bag, arguments: argparse.Namespace) -> None:
    """Write an MP4 video of the back-projection and the cortical image."""
    if arguments.out.suffix.lower() != ".mp4":
        raise ValueError(f"--out must end in .mp4, and is {arguments.out}")
    bag.vector_topic(arguments.topic)
    frames = sheets.film(bag, arguments.topic, arguments.cortex)
    with replacing(arguments.out) as temporary:
        shown = tqdm(frames, unit="frame", disable=None, leave=False)
        write_video(temporary, shown, sheets.FILM_FPS, sheets.FILM_SIZE)


def _retina(bag: Bag, arguments: argparse.Namespace) -> None:
    """Write the retina file that the bag was recorded with."""
    if not (vector := next(bag.vectors(arguments.topic), None)):
        raise ValueError(f"{bag.path} holds no imagevector that can be read")
    write_output(arguments.out, bag.layout(vector.retina_id).to_bytes())
