"""The tracker's training loop."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import torch
from torch import Tensor

from retina_ros.retina import Cortex
from retina_ros.training.examples import Example
from retina_ros.training.layers import Descent
from retina_ros.training.network import Regressor

_FRESH, _REPLAYED, _KEPT = 16, 16, 4  # examples a step: new, from memory, and kept as hard
_MEMORY = 1024  # examples in each of the two memories
_RATE = 4e-3


class _Memory:
    """The latest examples that were put in."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self._images = torch.zeros(_MEMORY, *shape, 3, dtype=torch.uint8)
        self._labels = torch.zeros(_MEMORY, 3)
        self._count = 0

    def put(self, images: Tensor, labels: Tensor) -> None:
        slots = (self._count + torch.arange(len(labels))) % _MEMORY
        self._images[slots], self._labels[slots] = images, labels
        self._count += len(labels)

    def draw(self, count: int) -> tuple[Tensor, Tensor]:
        """Return examples in a mirror, which the cortex's symmetry makes a new view."""
        slots = torch.randint(min(self._count, _MEMORY), (count,))
        images, labels = self._images[slots], self._labels[slots]
        for image, label in zip(images.numpy(), labels.numpy(), strict=True):
            code = int(torch.randint(-1, 2, ()))
            cv2.flip(image, code, image)
            label[:2] *= ((1, -1), (-1, 1), (-1, -1))[code]
        return images, labels


def train(
    make: Callable[[], Example],
    cortex: Cortex,
    steps: int,
    seed: int,
    progress: Callable[[float], object],
) -> Regressor:
    """Train a new network. `progress` is given each step's loss on the new examples."""
    torch.manual_seed(seed)
    torch.set_num_threads(max(1, torch.get_num_threads() - 1))  # one core makes the examples
    network = Regressor(cortex).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    descent = Descent(network, _RATE, steps)
    recent, hard = _Memory(cortex.shape), _Memory(cortex.shape)

    def make_batch() -> tuple[Tensor, Tensor]:
        batch = [make() for _ in range(_FRESH)]
        images = np.stack([cortex.render(example.samples) for example in batch])
        labels = [(example.x, example.y, example.radius) for example in batch]
        return torch.from_numpy(images), torch.tensor(labels, dtype=torch.float32)

    with ThreadPoolExecutor(1) as maker:
        coming = maker.submit(make_batch)
        for step in range(steps):
            fresh, coming = coming.result(), maker.submit(make_batch)
            recent.put(*fresh)
            parts = (
                fresh,
                recent.draw(_REPLAYED // 2),
                (hard if step else recent).draw(_REPLAYED // 2),
            )
            images, labels = (torch.cat(part) for part in zip(*parts, strict=True))
            losses = network.loss(images, labels)
            descent.step(losses.mean())
            worst = losses[:_FRESH].topk(_KEPT).indices
            hard.put(images[worst], labels[worst])
            progress(float(losses[:_FRESH].detach().mean()))
    return network  # type: ignore[no-any-return]
