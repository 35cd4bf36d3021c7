"""The frames and fixations that every contestant is given."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import Any

import cv2
from numpy.typing import NDArray

from retina_ros.devices import photos
from retina_ros.sim.ball import Finish, draw_ball
from retina_ros.sim.room import draw_room

FRAMES = 12  # enough 1080p frames not to fit in a processor's cache


def data_folder() -> Path:
    """Return the folder of real data for tests and benchmarks, which may not exist."""
    return Path(os.environ.get("RETINA_ROS_DATA", "../shared/data"))


def pictures() -> tuple[list[NDArray[Any]], str]:
    """Return real photographs, or without them views of the drawn room, and say which."""
    if (folder := data_folder() / "photos" / "clic2025").is_dir():
        return [photos.read(path) for path in photos.find(folder)[:FRAMES]], "photographs"
    room = draw_room()
    return [room[500:1580, 180 * i : 180 * i + 1920] for i in range(FRAMES)], "the drawn room"


def resized(images: list[NDArray[Any]], size: tuple[int, int]) -> list[NDArray[Any]]:
    """Return a frame of this size for each picture."""
    return [cv2.resize(image, size) for image in images]


def with_ball(backgrounds: list[NDArray[Any]]) -> list[NDArray[Any]]:
    """Return copies of 1080p frames, through which a ball goes once round the centre."""
    frames = [frame.copy() for frame in backgrounds]
    for i, frame in enumerate(frames):
        angle = math.tau * i / len(frames)
        draw_ball(frame, (930 + 30 * math.cos(angle), 540 + 30 * math.sin(angle)), 36, Finish())
    return frames


def wander(count: int, size: tuple[int, int]) -> tuple[int, int]:
    """Return a fixation near the frame's centre that moves from call to call."""
    width, height = size
    return (
        round(width * (0.5 + 0.1 * math.sin(0.7 * count))),
        round(height * (0.5 + 0.05 * math.cos(0.9 * count))),
    )
