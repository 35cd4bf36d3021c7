"""Renders a finished run again, as a video of what the camera and the retina saw."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retina_ros.retina import Cortex, Retina
from retina_ros.retina.eye import Eye
from retina_ros.retina.records import Frame
from retina_ros.sim.trial import Outcome
from retina_ros.sim.world import World

_SIZE = (1280, 660)
_VIEW, _CORTEX, _BACKPROJECTION = (0, 0, 880, 660), (896, 30, 368, 192), (890, 270, 380, 380)
_WHITE, _GREEN, _RED = (255, 255, 255), (90, 255, 90), (80, 80, 255)


def write_film(
    path: Path, outcomes: Iterable[Outcome], world: World, retina: Retina, fps: float
) -> None:
    """Write an MP4 file, from the poses and fixations that the run recorded."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), fps, _SIZE)
    if not writer.isOpened():
        raise OSError(f"cannot write a video to {path}")
    eye, cortex = Eye(retina), Cortex(retina)
    try:
        for outcome in outcomes:
            writer.write(_compose(outcome, world, eye, cortex))
    finally:
        writer.release()


def _compose(outcome: Outcome, world: World, eye: Eye, cortex: Cortex) -> NDArray[np.uint8]:
    truth, camera = outcome.truth, world.camera
    frame = world.render(truth.seconds, truth.pose)
    samples = eye.see(Frame(truth.header, frame), camera, outcome.fixation).samples
    for share in (0.1, 1):
        radius, colour = round(share * eye.retina.radius), _GREEN if outcome.found else _RED
        cv2.circle(frame, outcome.fixation, radius, colour, 2, cv2.LINE_AA)
    cv2.drawMarker(frame, (round(camera.cx), round(camera.cy)), _WHITE, cv2.MARKER_CROSS, 24, 2)
    canvas = np.zeros((_SIZE[1], _SIZE[0], 3), np.uint8)
    _place(canvas, frame, _VIEW)
    _place(canvas, cortex.render(samples), _CORTEX)
    _place(canvas, eye.retina.backproject(samples), _BACKPROJECTION)
    canvas[:30, : _VIEW[2]] //= 4
    status = f"{truth.seconds:5.1f} s, {np.degrees(truth.error):.2f} deg off" + ", lost" * (
        not outcome.found
    )
    for text, corner in (
        (f"Camera, with the fovea and the retina's rim: {status}", (10, 21)),
        ("Cortical image: all the network sees", (896, 21)),
        ("Back-projection", (896, 260)),
    ):
        cv2.putText(canvas, text, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.55, _WHITE, 1, cv2.LINE_AA)
    return canvas


def _place(canvas: NDArray[np.uint8], image: Any, box: tuple[int, int, int, int]) -> None:
    x, y, width, height = box
    zoom = min(width / image.shape[1], height / image.shape[0])
    image = cv2.resize(image, (round(image.shape[1] * zoom), round(image.shape[0] * zoom)))
    top, left = y + (height - image.shape[0]) // 2, x + (width - image.shape[1]) // 2
    canvas[top : top + image.shape[0], left : left + image.shape[1]] = image
