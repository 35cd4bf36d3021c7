"""`retina train`."""

from __future__ import annotations

import argparse
import importlib.util
import json
import time
from pathlib import Path

from tqdm import tqdm

from retina_ros.cli.files import check_output, write_output
from retina_ros.devices import photos
from retina_ros.retina import Cortex, Retina
from retina_ros.training.examples import Examples
from retina_ros.vision.model import describe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the verb."""
    networks = parser.add_subparsers(dest="network", required=True, metavar="NETWORK")
    add = networks.add_parser("tracker", help="the orange-ball tracker").add_argument
    add("photos", nargs="+", type=Path, metavar="FOLDER", help="photographs with no orange ball")
    add("--out", type=Path, required=True, metavar="FILE.onnx", help="the model to write")
    add("--retina", default="50k", help="4k, 50k or a retina file (default: %(default)s)")
    add("--steps", type=int, default=10_000, help="batches of 32 (default: %(default)s)")
    add("--seed", type=int, default=0, help="(default: %(default)s)")


def run(arguments: argparse.Namespace) -> None:
    """Train the tracker and export it."""
    if not all(map(importlib.util.find_spec, ("torch", "onnx"))):
        raise RuntimeError("training needs PyTorch and ONNX: pip install '.[train]'")
    from retina_ros.training.tracker import train

    if arguments.steps < 1:
        raise ValueError(f"--steps must be at least 1, not {arguments.steps}")
    paths = [path for folder in arguments.photos for path in photos.find(folder)]
    check_output(arguments.out, [*paths, Path(arguments.retina)])
    started = time.monotonic()
    cortex = Cortex(Retina.load(arguments.retina, "cpu"))
    examples = Examples(paths, cortex.retina, arguments.seed, recolour=True)
    with tqdm(total=arguments.steps, desc="training", unit="step", mininterval=1) as bar:

        def progress(loss: float) -> None:
            bar.set_postfix(loss=f"{loss:.2f}", refresh=False)
            bar.update()

        network = train(examples, cortex, arguments.steps, arguments.seed, progress)
    metadata = describe("tracker", Path(arguments.retina).name, cortex)
    recipe = {"photographs": len(paths), "steps": arguments.steps, "seed": arguments.seed}
    write_output(arguments.out, network.to_onnx({**metadata, "training": json.dumps(recipe)}))
    print(f"Wrote {arguments.out} after {(time.monotonic() - started) / 60:.1f} minutes.")
