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

from retina_ros.cli.files import check_output, write_output
from retina_ros.data.fixations import read_fixations
from retina_ros.devices import photos
from retina_ros.retina import Cortex, Retina
from retina_ros.vision.model import describe

Progress = Callable[[float], None]
Trained = tuple[Any, dict[str, str]]  # a network and its metadata


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the verb."""
    networks = parser.add_subparsers(dest="network", required=True, metavar="NETWORK")
    for name, train, summary, pictures, steps in (
        ("tracker", _tracker, "finds an orange ball", "photographs with no orange ball", 10_000),
        ("follower", _follower, "follows what it is shown", "any photographs", 16_000),
        ("saliency", _saliency, "says where people look", "the pictures that they saw", 1200),
    ):
        network = networks.add_parser(name, help=summary)
        network.set_defaults(train=train)
        add = network.add_argument
        add("photos", nargs="+", type=Path, metavar="FOLDER", help=pictures)
        add("--out", type=Path, required=True, metavar="FILE.onnx", help="the model to write")
        add("--steps", type=int, default=steps, help="(default: %(default)s)")
        add("--seed", type=int, default=0, help="(default: %(default)s)")
        if name == "tracker":
            add("--retina", default="50k", help="4k, 50k or a retina file (default: %(default)s)")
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
        raise RuntimeError(f"training needs {', '.join(missing)}: pip install '.[train]'")
    if arguments.steps < 1:
        raise ValueError(f"--steps must be at least 1, not {arguments.steps}")
    paths = [path for folder in arguments.photos for path in photos.find(folder)]
    others = (getattr(arguments, name, None) for name in ("retina", "backbone", "fixations"))
    check_output(arguments.out, [*paths, *(Path(other) for other in others if other)])
    started = time.monotonic()
    with tqdm(total=arguments.steps, desc="training", unit="step", mininterval=1) as bar:

        def progress(loss: float) -> None:
            bar.set_postfix(loss=f"{loss:.2f}", refresh=False)
            bar.update()

        network, metadata = arguments.train(arguments, paths, progress)
    recipe = {"photographs": len(paths), "steps": arguments.steps, "seed": arguments.seed}
    write_output(arguments.out, network.to_onnx({**metadata, "training": json.dumps(recipe)}))
    print(f"Wrote {arguments.out} after {(time.monotonic() - started) / 60:.1f} minutes.")


def _tracker(arguments: argparse.Namespace, paths: list[Path], progress: Progress) -> Trained:
    from retina_ros.training.examples import Examples
    from retina_ros.training.tracker import train

    cortex = Cortex(Retina.load(arguments.retina, "cpu"))
    examples = Examples(paths, cortex.retina, arguments.seed, recolour=True)
    network = train(examples, cortex, arguments.steps, arguments.seed, progress)
    return network, describe("tracker", Path(arguments.retina).name, cortex)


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
