"""The CPU's rows: the 50k retina on 1080p colour frames, unless a row says otherwise."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retina_ros.benchmark import inputs, peers
from retina_ros.benchmark.inputs import FRAMES, wander
from retina_ros.pipeline import Pipeline
from retina_ros.retina import Cortex, Retina
from retina_ros.retina.eye import Eye
from retina_ros.retina.records import DEFAULT_FOV_DEG, Frame, Header, Pinhole
from retina_ros.vision.box import Box
from retina_ros.vision.saliency import METHODS, Saliency, open_saliency
from retina_ros.vision.tracker import Tracker

SIZE = (1920, 1080)

_CAMERA = Pinhole.from_fov(*SIZE, math.radians(DEFAULT_FOV_DEG))

Job = Callable[[int], object]
Race = tuple[str, dict[str, Job]]  # a title, and jobs of which the first is the one to beat


def sampling(retina: Retina, frames: list[Any], at: tuple[int, int] | None = None) -> Job:
    """Return the job of sampling frames in turn, at a wandering fixation or beside `at`."""
    size = frames[0].shape[1::-1]
    if at:
        return lambda i: retina.sample(frames[i % len(frames)], (at[0] + i % 9, at[1] + i % 7))
    return lambda i: retina.sample(frames[i % len(frames)], wander(i, size))


def races(pictures: list[NDArray[Any]]) -> Iterator[Race]:
    """Yield each comparison, ready to run."""
    frames, retina = inputs.resized(pictures, SIZE), Retina.load("50k", "cpu")
    cortex, matrix, sample = Cortex(retina), peers.weight_matrix(retina), sampling(retina, frames)
    vectors = [retina.sample(frame, wander(0, SIZE)) for frame in frames]
    # The peer's frames are cropped and converted before the clock starts.
    squares = [peers.square(frame, wander(i, SIZE), retina.size) for i, frame in enumerate(frames)]
    yield "Sampling", {"SciPy CSR": lambda i: matrix @ squares[i % FRAMES], "one thread": sample}
    pair = Retina.load("50k", "cpu", threads=2)
    yield "Threads", {"one thread": sample, "two threads": sampling(pair, frames)}
    yield (
        "Sampling and cortex",
        {
            "cv2.warpPolar": lambda i: cv2.warpPolar(
                frames[i % FRAMES], (246, 468), wander(i, SIZE), retina.radius, cv2.INTER_LINEAR
            ),
            "compact cortex": lambda i: cortex.render(sample(i)),
        },
    )
    transposed = matrix.T.tocsr()
    yield (
        "Back-projection",
        {
            "SciPy transposed": lambda i: matrix.T @ vectors[i % FRAMES],
            "the same, stored as CSR": lambda i: transposed @ vectors[i % FRAMES],
            "one thread": lambda i: retina.backproject(vectors[i % FRAMES]),
        },
    )
    yield "Frame to command", _tracking(inputs.with_ball(frames))
    yield "Following a box", _tracking(inputs.with_ball(frames[:1] * FRAMES), Box(960, 540, 72, 72))
    yield "Saliency", _saliency(retina, frames[0])
    padded = [np.pad(frame, ((0, 0), (0, 22), (0, 0)))[:, : SIZE[0]] for frame in frames]
    yield (
        "Other inputs",
        {
            "BGR, centre": sample,
            "edge": sampling(retina, frames, (SIZE[0] // 2, 0)),
            "corner": sampling(retina, frames, (0, 0)),
            "grey": sampling(retina, [cv2.cvtColor(f, cv2.COLOR_BGR2GRAY) for f in frames]),
            "RGB": sampling(retina, [cv2.cvtColor(f, cv2.COLOR_BGR2RGB) for f in frames]),
            "BGRA": sampling(retina, [cv2.cvtColor(f, cv2.COLOR_BGR2BGRA) for f in frames]),
            "padded rows": sampling(retina, padded),
            "4K frame": sampling(retina, inputs.resized(pictures, (3840, 2160))),
        },
    )


def _saliency(retina: Retina, frame: NDArray[Any]) -> dict[str, Job]:
    """Time imagevectors from a camera that pans to and fro, so that movement is measured too."""
    eye, vectors = Eye(retina), []
    for index in range(FRAMES):
        turned = np.roll(frame, round(40 * math.sin(math.tau * index / FRAMES)), axis=1)
        vectors.append(eye.see(Frame(Header(), turned), _CAMERA))

    def job(saliency: Saliency) -> Job:
        return lambda i: saliency.read(
            replace(vectors[i % FRAMES], header=Header.at(9 + i / 30))
        ).peaks()

    return {method: job(open_saliency(method, backend="cpu")) for method in METHODS[::-1]}


def _tracking(frames: list[NDArray[Any]], box: Box | None = None) -> dict[str, Job]:
    pipeline = Pipeline(Tracker(backend="cpu"), backend="cpu")
    if box:
        pipeline.select(box)
        pipeline.step(Frame(Header.at(8), frames[0]), _CAMERA)
    jobs: dict[str, Job] = {}
    if nano := peers.nanotrack(inputs.data_folder() / "trackers"):
        nano.init(frames[0], (924, 504, 72, 72))
        jobs["NanoTrack"] = lambda i: nano.update(frames[i % FRAMES])
    jobs["one thread"] = lambda i: pipeline.step(
        Frame(Header.at(9 + i / 30), frames[i % FRAMES]), _CAMERA
    )
    return jobs
