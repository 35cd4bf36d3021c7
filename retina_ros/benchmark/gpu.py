"""The GPU's rows, and a check of its results against the CPU's."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retina_ros.benchmark import inputs, peers
from retina_ros.benchmark.cpu import SIZE, Job, Race, sampling
from retina_ros.benchmark.inputs import FRAMES, wander
from retina_ros.retina import Cortex, Retina

BURST = 100  # calls between waits, so that a row gives the device's time and not the wait's


def difference(retina: Retina, picture: NDArray[Any]) -> float:
    """Return the most that the GPU's samples differ from the CPU's, in grey levels."""
    cpu, (frame,) = Retina.load("50k", "cpu"), inputs.resized([picture], SIZE)
    return max(
        float(np.abs(retina.sample(frame, point) - cpu.sample(frame, point)).max())
        for point in (wander(0, SIZE), (0, 0), SIZE)
    )


def races(retina: Retina, pictures: list[NDArray[Any]]) -> Iterator[Race]:
    """Yield each comparison, ready to run."""
    import cupy
    from cupyx.scipy import sparse

    def burst(job: Job) -> Job:
        def run(count: int) -> None:
            for i in range(BURST):
                job(count + i)
            cupy.cuda.get_current_stream().synchronize()

        return run

    frames, cortex = inputs.resized(pictures, SIZE), Cortex(retina)
    resident = [cupy.asarray(frame) for frame in frames]
    matrix = sparse.csr_matrix(peers.weight_matrix(retina))
    squares = [
        cupy.asfortranarray(peers.square(frame, wander(i, SIZE), retina.size))
        for i, frame in enumerate(resident)
    ]
    on_device, from_host = sampling(retina, resident), sampling(retina, frames)
    vector = on_device(0)
    yield (
        f"GPU, {BURST} frames on the device",
        {
            "cuSPARSE": burst(lambda i: matrix @ squares[i % FRAMES]),
            "sampling": burst(on_device),
            "sampling and cortex": burst(lambda i: cortex.render(on_device(i))),
            "back-projection": burst(lambda _: retina.backproject(vector)),
        },
    )
    yield "GPU, host to host", {"sampling and cortex": lambda i: cortex.render(from_host(i))}
