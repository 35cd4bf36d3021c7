"""Renders a finished run again, as a video of what the camera and the retina saw."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from retina_ros.devices.photos import place
from retina_ros.devices.sources import write_video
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
    eye, cortex = Eye(retina), Cortex(retina)
    write_video(path, (_compose(outcome, world, eye, cortex) for outcome in outcomes), fps, _SIZE)


def _compose(outcome: Outcome, world: World, eye: Eye, cortex: Cortex) -> NDArray[np.uint8]:
    truth, camera = outcome.truth, world.camera
    frame = world.render(truth.seconds, truth.pose)
    samples = eye.see(Frame(truth.header, frame), camera, outcome.fixation).samples
    for share in (0.1, 1):
        radius, colour = round(share * eye.retina.radius), _GREEN if outcome.found else _RED
        cv2.circle(frame, outcome.fixation, radius, colour, 2, cv2.LINE_AA)
    cv2.drawMarker(frame, (round(camera.cx), round(camera.cy)), _WHITE, cv2.MARKER_CROSS, 24, 2)
    canvas = np.zeros((_SIZE[1], _SIZE[0], 3), np.uint8)
    place(canvas, frame, _VIEW)
    place(canvas, cortex.render(samples), _CORTEX)
    place(canvas, eye.retina.backproject(samples), _BACKPROJECTION)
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
