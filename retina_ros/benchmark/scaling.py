"""How the cost of sampling and the cortex follows the node count and the frame's size."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retina_ros.benchmark import inputs
from retina_ros.benchmark.cpu import Job, Race, sampling
from retina_ros.retina import Cortex, Layout, Retina
from retina_ros.retina.kernels import Cpu
from retina_ros.retina.layout import spiral

SIZES = ((320, 240), (1280, 720), (1920, 1080), (3840, 2160), (7680, 4320))


def _enlarged(count: int) -> Layout:
    """Return a spiral as dense as the 50k retina, since growing so many nodes takes minutes."""
    model = Layout.load("50k")
    centres = spiral(model, count) * math.sqrt(count / len(model))
    ranks = np.linspace(0, len(model) - 1, count)
    return Layout(centres, np.interp(ranks, np.arange(len(model)), model.spacings))


def races(pictures: list[NDArray[Any]]) -> Iterator[Race]:
    """Yield one comparison for each retina, at scale 1 on one thread."""
    frames = {
        size: inputs.resized(pictures[: 3 if size[0] > 4000 else None], size) for size in SIZES
    }
    for layout in (Layout.load("4k"), Layout.load("50k"), _enlarged(200_000), _enlarged(500_000)):
        cortex = Cortex(Retina(layout, Cpu()))
        jobs = {"{}x{}".format(*size): _job(cortex, frames[size]) for size in reversed(SIZES)}
        yield f"{len(layout):,} nodes", jobs


def _job(cortex: Cortex, frames: list[NDArray[Any]]) -> Job:
    sample = sampling(cortex.retina, frames)
    return lambda i: cortex.render(sample(i))
