"""The retina and cortex as a transform for PyTorch."""

from __future__ import annotations

import functools
import io
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from retina_ros.retina import Cortex, Layout, Retina
from retina_ros.retina.kernels import open_backend

VIEWS = ("cortex", "backprojection", "vector")


class RetinaTransform(torch.nn.Module):  # type: ignore[misc]
    """Turns images, B×C×H×W or C×H×W, into one of `VIEWS`. No gradient passes through it.

    Images are uint8, or floats from 0 to 1, and results are of the same kind, on the same device.
    A vector is C×N. It can be pickled and forked, and uses a GPU only for images on one.
    """

    def __init__(
        self,
        retina: str | Path = "50k",
        view: str = "cortex",
        scale: float = 1.0,
        cortex: str = "compact",
        overlap: float = 0.0,
    ) -> None:
        super().__init__()
        if view not in VIEWS:
            raise ValueError(f"unknown view '{view}': choose {', '.join(VIEWS)}")
        self.view, self._recipe = view, (Layout.load(retina).to_bytes(), scale, cortex, overlap)
        self(torch.zeros(3, 1, 1, dtype=torch.uint8))  # so that forked workers inherit the tables

    def forward(self, images: Any, fixations: Any = None) -> Any:
        """Sample at B×2 fixations (x, y), or at one for all. The default is the centre."""
        if images.ndim == 3:
            return self.forward(images[None], fixations)[0]
        if images.ndim != 4 or not images.numel() or images.shape[1] > 4:
            raise ValueError(f"images are B×C×H×W with 1 to 4 channels, not {tuple(images.shape)}")
        if fixations is None:
            fixations = images.shape[3] // 2, images.shape[2] // 2
        points = torch.as_tensor(fixations)
        if points.shape[-1:] != (2,) or points.ndim > 2:
            raise ValueError(f"fixations are B×2, or one (x, y), not {tuple(points.shape)}")
        if not images.is_cuda:
            return self._transform(images, points, None)
        import cupy

        stream = torch.cuda.current_stream(images.device).cuda_stream
        with cupy.cuda.Device(images.device.index), cupy.cuda.ExternalStream(stream):
            return self._transform(images, points, images.device.index)

    def _transform(self, images: Any, points: Any, gpu: int | None) -> Any:
        cortex = _open(*self._recipe, gpu)
        retina, frames = cortex.retina, _bytes(images.detach()).permute(0, 2, 3, 1)
        frames = frames if images.is_cuda else _interleaved(frames.cpu().numpy())
        results = retina.sample_batch(list(frames), points.reshape(-1, 2).tolist())
        if self.view == "vector":
            stack = torch.from_dlpack(results)
        else:
            render = cortex.render if self.view == "cortex" else retina.backproject
            stack = torch.stack([torch.from_dlpack(render(vector)) for vector in results])
        stack = stack.movedim(-1, 1).to(images.device)
        if images.is_floating_point():
            return (stack / 255).to(images.dtype)
        return stack.round().to(torch.uint8) if stack.is_floating_point() else stack


@functools.lru_cache(maxsize=8)
def _open(layout: bytes, scale: float, cortex: str, overlap: float, gpu: int | None) -> Cortex:
    """Return this process's own tables, which a transform need not then carry."""
    backend = open_backend("cpu" if gpu is None else "cuda", 1)
    retina = Retina(Layout.read(io.BytesIO(layout), "the transform"), backend, scale)
    return Cortex(retina, cortex, overlap)


def _bytes(images: Any) -> Any:
    if images.dtype == torch.uint8:
        return images
    if not images.is_floating_point():
        raise TypeError(f"images must be uint8 or floats, not {images.dtype}")
    low, high = torch.aminmax(images)
    if not -0.002 <= low <= high <= 1.002:
        raise ValueError("float images must lie from 0 to 1: normalise them after the retina")
    return images.float().mul(255).add_(0.5).clamp_(0, 255).to(torch.uint8)


def _interleaved(frames: Any) -> Any:
    """Put each pixel's channels together. OpenCV does that many times faster than NumPy."""
    if frames.strides[3] == 1 or frames.shape[3] == 1:
        return frames
    return [cv2.merge(list(np.moveaxis(frame, 2, 0))) for frame in frames]
