"""The transform's rows of `retina bench`, which need PyTorch."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from retina_ros.retina import Cortex, Retina
from retina_ros.training.transform import RetinaTransform


def transforms(retina: Retina, frames: Any) -> dict[str, Callable[[int], object]]:
    """Return ways to turn B×H×W×C frames, held as uint8 B×C×H×W, into cortical images."""
    torch.set_num_threads(1)
    images = torch.from_numpy(frames).permute(0, 3, 1, 2).contiguous()
    squares = images[..., : retina.size, : retina.size]
    grid = torch.from_numpy(Cortex(retina).positions()).float().expand(len(images), -1, -1, -1)
    transform = RetinaTransform()
    return {
        "grid_sample": lambda _: torch.grid_sampler(squares.float(), grid, 0, 0, False),
        "RetinaTransform": lambda _: transform(images),
    }
