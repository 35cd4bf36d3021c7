"""Pictures for tests, in every encoding."""

import subprocess
import sys

import cv2
import numpy as np

from retina_ros.sim.ball import Finish, draw_ball

RETINA = [sys.executable, "-m", "retina_ros.cli"]
COLOUR_ENCODINGS = [
    *(f"{order}{bits}" for order in ("bgr", "rgb", "bgra", "rgba") for bits in (8, 16)),
    *("yuyv", "yuv422_yuy2", "uyvy", "yuv422"),
    *(f"bayer_{p}{bits}" for p in ("rggb", "bggr", "gbrg", "grbg") for bits in (8, 16)),
]


def retina_command(*arguments, **options):
    command = [*RETINA, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=200, **options)


def view(room, size=(640, 480), ball=None, radius=16):
    frame = cv2.resize(room[600:1400, 1500:2600], size)
    if ball:
        draw_ball(frame, ball, radius, Finish())
    return frame


def write_video(path, frames):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 30, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(frame)
    writer.release()
    return path


def encode(bgr, encoding):
    """Make the pixels from each encoding's definition, with no help from OpenCV."""
    planes = dict(zip("bgr", np.moveaxis(bgr, 2, 0), strict=True), a=np.full(bgr.shape[:2], 9))
    b, g, r = (planes[name] / 255 for name in "bgr")
    luma = 0.299 * r + 0.587 * g + 0.114 * b
    name = encoding.removesuffix("8").removesuffix("16")
    if name == "mono":
        pixels = 255 * luma[..., None]
    elif name.startswith("bayer"):
        pixels = np.empty((*luma.shape, 1))
        for place, colour in enumerate(name[-4:]):
            cells = np.s_[place // 2 :: 2, place % 2 :: 2]
            pixels[cells][..., 0] = planes[colour][cells]
    elif "y" in name:
        chroma = np.empty_like(luma)
        chroma[:, ::2], chroma[:, 1::2] = ((b - luma) / 1.772)[:, ::2], ((r - luma) / 1.402)[:, ::2]
        pair = [16 + 219 * luma, 128 + 224 * chroma]
        pixels = np.dstack(pair if name in ("yuyv", "yuv422_yuy2") else pair[::-1])
    else:
        pixels = np.dstack([planes[channel] for channel in name]).astype(float)
    if encoding.endswith("16"):
        return np.rint(pixels * 256.5).astype(np.uint16)
    return np.rint(pixels).astype(np.uint8)


def pack(pixels, padding=0, big_endian=False):
    """Return an image message's data and step."""
    rows = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<"), order="C")
    rows = np.pad(rows.reshape(len(rows), -1).view(np.uint8), ((0, 0), (0, padding)))
    return rows.tobytes(), rows.shape[1]
