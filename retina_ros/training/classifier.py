"""Trains a classifier on a data set, until validation stops improving."""

from __future__ import annotations

import copy
import hashlib
import io
import json
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader

from retina_ros.data.dataset import SPLITS
from retina_ros.data.views import Views
from retina_ros.training.architectures import PaperNetwork, Pretrained
from retina_ros.training.backbone import load_weights
from retina_ros.training.layers import to_onnx
from retina_ros.vision.model import describe

_BATCH = 32
_FEWEST_STEPS = 40  # in an epoch, so that a small set is not judged too soon
_SLOWING = 0.3  # of the learning rate, after an epoch that brings no gain
_PATIENCE = 2  # such epochs that end the training
_GAIN = 0.005  # in the validation loss
_AVERAGED = 0.3  # of an epoch, over which the weights that are judged and kept are averaged


@dataclass(frozen=True)
class Recipe:
    """What to train. `architecture` is "pretrained", "table1" or "table2"."""

    data: Path
    view: str = "cortical"
    architecture: str = "pretrained"
    seed: int = 0
    backbone: Path | None = None


class Trainer:
    """Runs epoch after epoch. Its `state` after any of them can be `restore`d, to go on alike."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.splits = {split: Views(recipe.data, recipe.view, split) for split in SPLITS}
        train, validation, _ = self.splits.values()
        self.labels = train.labels
        if len(self.labels) < 2 or not len(validation):
            raise ValueError(
                f"{recipe.data} needs two labels or more, and a validation split: "
                "`retina dataset split` makes one"
            )
        if unseen := set(self.labels) - {entry.label for entry in train.entries}:
            raise ValueError(f"{recipe.data} has no training sample of '{min(unseen)}'")
        torch.manual_seed(recipe.seed)
        self.shape = train[0][0].shape
        self._network = self._build(train).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._average, self._best = copy.deepcopy(self._network), copy.deepcopy(self._network)
        learning = [(name, w) for name, w in self._network.named_parameters() if w.requires_grad]
        rate = 1.5e-3 if recipe.architecture == "pretrained" else 5e-4
        groups = [
            {
                "params": [w for name, w in learning if ("backbone" in name) == old],
                "lr": rate * share,
            }
            for old, share in ((False, 1), (True, 0.3))
        ]
        self._optimiser = torch.optim.AdamW([g for g in groups if g["params"]], weight_decay=0.05)
        self.history: list[dict[str, float]] = []
        content = [
            (e.source, e.item, e.id, e.label, e.split) for e in train.entries + validation.entries
        ]
        about = repr((recipe.view, recipe.architecture, recipe.seed, content))
        self._key = hashlib.sha256(about.encode()).hexdigest()

    @property
    def finished(self) -> bool:
        """Whether validation has stopped improving."""
        return sum(not epoch["improved"] for epoch in self.history) >= _PATIENCE

    def epoch(self, progress: Callable[[Any], Iterable[Any]] = iter) -> dict[str, float]:
        """Pass over the training split once, then validate."""
        started, train = time.monotonic(), self.splits[SPLITS[0]]
        torch.manual_seed(1000 * self.recipe.seed + len(self.history))
        passes = math.ceil(_FEWEST_STEPS * _BATCH / len(train))
        order = torch.cat([torch.randperm(len(train)) for _ in range(passes)]).tolist()
        self._network.train()
        losses, hits = [], []
        for images, labels in progress(DataLoader(train, _BATCH, sampler=order, drop_last=True)):  # type: ignore[arg-type]
            scores = self._network(_vary(images))
            loss = functional.cross_entropy(scores, labels, label_smoothing=0.05)
            self._optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(self._network.parameters(), 2.0)
            self._optimiser.step()
            self._blend(_BATCH / (_AVERAGED * len(order)))
            losses.append(float(functional.cross_entropy(scores.detach(), labels)))
            hits.append(float((scores.argmax(1) == labels).float().mean()))
        logs, truth = _predict(self._average, self.splits[SPLITS[1]])
        loss = float(-logs[np.arange(len(truth)), truth].mean())
        best = min((each["validation_loss"] for each in self.history), default=math.inf)
        if loss < best:
            self._best.load_state_dict(self._average.state_dict())
        if not (improved := loss < best - _GAIN):
            for group in self._optimiser.param_groups:
                group["lr"] *= _SLOWING
        self.history.append(
            {
                "train_loss": float(np.mean(losses)),
                "train_accuracy": float(np.mean(hits)),
                "validation_loss": loss,
                "validation_accuracy": float(np.mean(logs.argmax(1) == truth)),
                "improved": improved,
                "seconds": time.monotonic() - started,
            }
        )
        return self.history[-1]

    def predict(self, split: str) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """Return the best epoch's log probabilities for a split, and the true labels."""
        return _predict(self._best, self.splits[split])

    def state(self) -> bytes:
        """Return all that is needed to go on."""
        parts = {
            name: getattr(self, name).state_dict()
            for name in ("_network", "_average", "_best", "_optimiser")
        }
        torch.save(
            {"key": self._key, "history": self.history, "parts": parts}, buffer := io.BytesIO()
        )
        return buffer.getvalue()

    def restore(self, path: Path) -> None:
        """Go on from a file of `state`, which must be of the same recipe and samples."""
        try:
            state = torch.load(path, weights_only=True)
            same = state["key"] == self._key
        except Exception as error:  # PyTorch passes on those of zipfile and pickle
            raise ValueError(f"{path} is not a checkpoint: delete it to start again") from error
        if not same:
            raise ValueError(f"{path} is of other samples or settings: delete it to start again")
        self.history = state["history"]
        for name, part in state["parts"].items():
            getattr(self, name).load_state_dict(part)

    def to_onnx(self) -> bytes:
        """Export the best epoch."""
        train, view = self.splits[SPLITS[0]], self.recipe.view
        about = {**describe("classifier", train.retina_name, train.cortex), "view": view}
        image = {
            "cortex" if view == "cortical" else "image": torch.zeros(
                1, *self.shape, dtype=torch.uint8
            )
        }
        network = nn.Sequential(self._best, nn.LogSoftmax(1))
        return to_onnx(
            network, image, ("log_probabilities",), {**about, "labels": json.dumps(self.labels)}
        )

    def _blend(self, share: float) -> None:
        states = (network.state_dict().values() for network in (self._average, self._network))
        for average, newest in zip(*states, strict=True):
            if average.is_floating_point():
                average.lerp_(newest, min(share, 1))

    def _build(self, train: Views) -> nn.Module:
        recipe, classes = self.recipe, len(self.labels)
        if recipe.architecture == "pretrained":
            cortex = train.cortex if recipe.view == "cortical" else None
            return Pretrained(load_weights(recipe.backbone), cortex, classes)
        return PaperNetwork(int(recipe.architecture[-1]), self.shape[:2], classes)  # type: ignore[arg-type]


def _vary(images: Tensor) -> Tensor:
    """Mirror half the pictures, which suits every view, and change their light."""
    count = len(images)
    images = torch.where(torch.rand(count, 1, 1, 1) < 0.5, images.flip(2), images)
    gains = (0.2 * torch.randn(count, 1, 1, 1) + 0.05 * torch.randn(count, 1, 1, 3)).exp()
    return (images * gains).clamp_(max=255)


def _predict(network: nn.Module, views: Views) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    network.eval()
    with torch.no_grad():
        pairs = [
            (network(images).log_softmax(1), labels) for images, labels in DataLoader(views, _BATCH)
        ]  # type: ignore[arg-type]
    logs, labels = (torch.cat(part).numpy() for part in zip(*pairs, strict=True))
    return logs, labels
