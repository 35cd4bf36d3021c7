"""`retina train`."""

from __future__ import annotations

import argparse
import importlib.util
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tqdm import tqdm

from retina_ros.cli import train_classifier
from retina_ros.cli.files import check_output, warn, write_output
from retina_ros.data.bag import Bag, files_of
from retina_ros.data.fixations import read_fixations
from retina_ros.data.footage import is_bag
from retina_ros.devices import photos
from retina_ros.extras import remedy
from retina_ros.retina import Cortex, Retina
from retina_ros.vision.colour import Colour
from retina_ros.vision.model import describe

Progress = Callable[[float], None]
Trained = tuple[Any, dict[str, str]]  # a network and its metadata


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the verb."""
    networks = parser.add_subparsers(dest="network", required=True, metavar="NETWORK")
    for name, train, summary, inputs, steps in (
        ("tracker", _tracker, "finds a ball", "photographs with no orange ball; or bags", 10_000),
        ("follower", _follower, "follows what it is shown", "any photographs", 16_000),
        ("saliency", _saliency, "says where people look", "the pictures that they saw", 1200),
        ("classifier", None, "names what it sees", "", 0),
    ):
        network = networks.add_parser(name, help=summary)
        network.set_defaults(train=train)
        add = network.add_argument
        if train:
            add("inputs", nargs="+", type=Path, metavar="FOLDER", help=inputs)
            add("--steps", type=int, default=steps, help="(default: %(default)s)")
        else:
            train_classifier.add_arguments(network)
        add("--out", type=Path, required=True, metavar="FILE.onnx", help="the model to write")
        add("--seed", type=int, default=0, help="(default: %(default)s)")
        if name == "tracker":
            add("--retina", default="", help="4k, 50k or a retina file (default: 50k, or a bag's)")
            add("--colour", "--color", default="", help="of the target in bags (default: orange)")
        else:
            add(
                "--backbone",
                type=Path,
                metavar="FILE.safetensors",
                help="MobileNetV3-Small's weights (default: from Hugging Face)",
            )
        if name == "saliency":
            add("--fixations", type=Path, required=True, metavar="FILE.csv", help="image,x,y")


def run(arguments: argparse.Namespace) -> None:
    """Train a network and export it."""
    needs = ["torch", "onnx"] + ["huggingface_hub", "safetensors"] * ("backbone" in arguments)
    if missing := [name for name in needs if not importlib.util.find_spec(name)]:
        raise RuntimeError(f"training needs {', '.join(missing)}: {remedy(missing[0])}")
    if not arguments.train:
        train_classifier.run(arguments)
        return
    if arguments.steps < 1:
        raise ValueError(f"--steps must be at least 1, not {arguments.steps}")
    paths = arguments.inputs
    if arguments.train is _tracker and all(map(is_bag, paths)):
        arguments.train, used = _taught, [file for path in paths for file in files_of(path)]
    else:
        used = paths = [path for folder in paths for path in photos.find(folder)]
    others = (getattr(arguments, name, None) for name in ("retina", "backbone", "fixations"))
    check_output(arguments.out, [*used, *(Path(other) for other in others if other)])
    started = time.monotonic()
    with tqdm(total=arguments.steps, desc="training", unit="step", mininterval=1) as bar:

        def progress(loss: float) -> None:
            bar.set_postfix(loss=f"{loss:.2f}", refresh=False)
            bar.update()

        network, metadata = arguments.train(arguments, paths, progress)
    kind = "bags" if arguments.train is _taught else "photographs"
    recipe = {kind: len(paths), "steps": arguments.steps, "seed": arguments.seed}
    write_output(arguments.out, network.to_onnx({**metadata, "training": json.dumps(recipe)}))
    print(f"Wrote {arguments.out} after {(time.monotonic() - started) / 60:.1f} minutes.")


def _tracker(arguments: argparse.Namespace, paths: list[Path], progress: Progress) -> Trained:
    from retina_ros.training.examples import Examples
    from retina_ros.training.tracker import train

    if arguments.colour:
        raise ValueError("--colour is for bags: on photographs the ball is always orange")
    cortex = Cortex(Retina.load(retina := arguments.retina or "50k", "cpu"))
    examples = Examples(paths, cortex.retina, arguments.seed, recolour=True)
    network = train(examples.make, cortex, arguments.steps, arguments.seed, progress)
    return network, describe("tracker", Path(retina).name, cortex)


def _taught(arguments: argparse.Namespace, paths: list[Path], progress: Progress) -> Trained:
    from retina_ros.training.teacher import BagExamples
    from retina_ros.training.tracker import train

    if arguments.retina:
        raise ValueError("--retina is for photographs: a bag has its own")
    colour = Colour.parse(arguments.colour or "orange")
    examples = BagExamples([Bag(path, warn) for path in paths], colour, arguments.seed)
    cortex = Cortex(examples.retina)
    network = train(examples.make, cortex, arguments.steps, arguments.seed, progress)
    return network, describe("tracker", examples.retina.layout.name, cortex)


def _follower(arguments: argparse.Namespace, paths: list[Path], progress: Progress) -> Trained:
    from retina_ros.training.backbone import load_weights
    from retina_ros.training.clips import Clips
    from retina_ros.training.follower import train

    clips, weights = Clips(paths, arguments.seed), load_weights(arguments.backbone)
    return train(clips, weights, arguments.steps, arguments.seed, progress), describe("follower")


def _saliency(arguments: argparse.Namespace, paths: list[Path], progress: Progress) -> Trained:
    from retina_ros.training.backbone import load_weights
    from retina_ros.training.saliency import train

    seen, weights = read_fixations(arguments.fixations, paths), load_weights(arguments.backbone)
    return train(seen, weights, arguments.steps, arguments.seed, progress), describe("saliency")
