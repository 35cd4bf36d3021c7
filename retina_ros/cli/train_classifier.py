"""`retina train classifier`."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from retina_ros.cli.files import check_output, replacing, write_output
from retina_ros.data.views import VIEWS, Views

ARCHITECTURES = ("pretrained", "table1", "table2")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the verb."""
    parser.epilog = (
        "Run the same command again to resume. FILE.report.png and .json tell how it went."
    )
    add = parser.add_argument
    add("set", type=Path, metavar="SET", help="a file from `retina dataset`")
    add("--view", choices=VIEWS, default=VIEWS[0], help="(default: %(default)s)")
    add(
        "--architecture",
        choices=ARCHITECTURES,
        default=ARCHITECTURES[0],
        help="ours, or one of the 2019 paper's (default: %(default)s)",
    )
    add("--epochs", type=int, default=50, metavar="N", help="at most (default: %(default)s)")


def run(arguments: argparse.Namespace) -> None:
    """Train until validation stops improving, then export and report."""
    from retina_ros.training import scoring
    from retina_ros.training.classifier import Recipe, Trainer

    if arguments.epochs < 1 or arguments.out.suffix.lower() != ".onnx":
        raise ValueError("--epochs must be at least 1, and --out must end in .onnx")
    model = arguments.out
    checkpoint, picture, report = (
        model.with_suffix(s) for s in (".checkpoint", ".report.png", ".report.json")
    )
    for path in (model, checkpoint, picture, report):
        check_output(path, [arguments.set])
    trainer = Trainer(
        Recipe(
            arguments.set,
            arguments.view,
            arguments.architecture,
            arguments.seed,
            arguments.backbone,
        )
    )
    if checkpoint.exists():
        trainer.restore(checkpoint)
        print(f"Resuming after epoch {len(trainer.history)}.", flush=True)
    while not trainer.finished and len(trainer.history) < arguments.epochs:
        epoch = trainer.epoch(lambda batches: tqdm(batches, unit="step", disable=None, leave=False))
        write_output(checkpoint, trainer.state())
        print(
            "Epoch {0}: loss {train_loss:.3f}, validation loss {validation_loss:.3f} and accuracy "
            "{validation_accuracy:.3f}, in {seconds:.0f} s".format(len(trainer.history), **epoch),
            flush=True,
        )
    split = "test" if len(trainer.splits["test"]) else "validation"
    logs, truth = trainer.predict(split)
    with replacing(model) as temporary:
        temporary.write_bytes(trainer.to_onnx())
        difference = _difference(temporary, trainer.splits[split], logs)
    items = [(entry.source, entry.item) for entry in trainer.splits[split].entries]
    single, pooled = scoring.confusion(logs, truth), scoring.confusion(logs, truth, items)
    figures: dict[str, Any] = {
        "split": split,
        "f1": scoring.f1(single),
        "pooled_f1": scoring.f1(pooled),
        "input": trainer.shape,
        "training_seconds": sum(epoch["seconds"] for epoch in trainer.history),
        "onnx_difference": difference,
        "labels": trainer.labels,
        "confusion": single.tolist(),
        "epochs": trainer.history,
    }
    write_output(report, json.dumps(figures).encode() + b"\n")
    write_output(
        picture, scoring.plot(trainer.history, single, trainer.labels, f"{split} fixations")
    )
    if trainer.finished:
        checkpoint.unlink()
    print(
        f"F1 on the {split} split: {figures['f1']:.3f} for single fixations, and "
        f"{figures['pooled_f1']:.3f} pooled. Wrote {model}, {picture} and {report}."
    )


def _difference(path: Path, views: Views, logs: Any) -> float:
    """Return how far ONNX Runtime's probabilities are from PyTorch's, and refuse a wide gap."""
    from retina_ros.vision.model import Model

    name = "cortex" if views.view == "cortical" else "image"
    model = Model(path, "classifier", views.cortex, "cpu")
    chosen = range(0, len(views), len(views) // 20 + 1)
    found = np.array([model.infer({name: views[index][0][None]})[0] for index in chosen])
    if not (difference := float(np.abs(np.exp(found) - np.exp(logs[chosen])).max())) < 0.01:
        raise RuntimeError(f"the exported network disagrees with PyTorch by {difference:.3f}")
    return difference
