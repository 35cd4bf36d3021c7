"""The saliency network: a few layers on frozen features, fitted to where people looked."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from retina_ros.devices import photos
from retina_ros.retina import Retina
from retina_ros.retina.eye import Eye
from retina_ros.retina.records import Frame, Header, Pinhole
from retina_ros.training.backbone import CHANNELS, Backbone, Weights
from retina_ros.training.layers import Descent, layer, to_onnx
from retina_ros.training.pictures import read_sizes
from retina_ros.vision.overview import Overview
from retina_ros.vision.saliency import SIDE

_CELLS = SIDE // 8
_HEIGHT = 600  # px, of each picture's shorter side
_SCALES = (0.5, 0.62, 0.78, 1.0)  # of the retina
_BLUR = 18  # px about a fixation
_BATCH = 16


class Readout(nn.Module):
    """Gives the logarithm of each cell's rate of fixations, where 1 is a picture's mean."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.backbone = Backbone(weights, 4)
        self.coarse = nn.Sequential(
            nn.Dropout2d(0.1), layer(CHANNELS[2] + CHANNELS[3], 32, kernel=1), layer(32, 16)
        )
        self.fine = layer(CHANNELS[1] + 3, 16, kernel=1)
        self.head = nn.Sequential(layer(32, 16), nn.Conv2d(16, 1, 3, padding=1))

    def forward(self, window: Tensor) -> Tensor:
        """Turn B×H×W×3 bytes into B×H/8×W/8 logarithms."""
        image, _, middle, *coarse = self.backbone(window)
        colours = functional.avg_pool2d(image, 8)
        contrast = (colours - functional.avg_pool2d(colours, 5, 1, 2)).abs()
        deep = functional.interpolate(
            self.coarse(torch.cat(coarse, dim=1)), scale_factor=2, mode="bilinear"
        )
        return self.head(torch.cat([self.fine(torch.cat([middle, contrast], 1)), deep], 1))[:, 0]

    def to_onnx(self, metadata: dict[str, str]) -> bytes:
        """Export for one view at a time."""
        window = torch.zeros(1, SIDE, SIDE, 3, dtype=torch.uint8)
        return to_onnx(self, {"window": window}, ("saliency",), metadata)


class _Views:
    """Views from anywhere in the pictures, so that no place on the retina is favoured."""

    def __init__(self, fixations: Mapping[Path, NDArray[np.float64]], seed: int) -> None:
        retina = Retina.load("50k", "cpu")
        self._overview = Overview(retina, SIDE)
        self._eyes = [Eye(retina.scaled(scale), fit=False) for scale in _SCALES]
        self._rng = np.random.default_rng(seed)
        self._pictures = []
        sized = read_sizes(list(fixations), (_HEIGHT,))
        for (picture,), (path, points) in zip(sized, fixations.items(), strict=True):
            shares = (points + 0.5) / photos.read(path).shape[1::-1]
            height, width = picture.shape[:2]
            counts = np.histogramdd(shares[:, ::-1], (height, width), [(0, 1), (0, 1)])[0]
            if not counts.any():
                raise ValueError(f"no fixation lies inside {path}")
            rates = cv2.GaussianBlur(counts / counts.mean(), (0, 0), _BLUR)
            across, down = (np.linspace(-1, 1, side) ** 2 for side in (width, height))
            planes = np.broadcast_arrays(rates, across + down[:, None], 1)
            self._pictures.append((picture, np.dstack(planes).astype(np.float32)))

    def make(self) -> tuple[Any, Any]:
        """Return a view, and each cell's rate, squared distance off centre and weight."""
        rng = self._rng
        picture, planes = self._pictures[rng.integers(len(self._pictures))]
        eye = self._eyes[rng.integers(len(self._eyes))]
        camera = Pinhole.from_fov(picture.shape[1], picture.shape[0], 1)
        point = (rng.uniform(0.1, 0.9, 2) * picture.shape[1::-1]).tolist()
        vector = eye.see(Frame(Header(), picture), camera, point)
        window = self._overview.window(vector)
        corner = np.subtract(vector.fixation, (window.span - window.step) / 2)
        matrix = np.c_[window.step * np.eye(2), corner]
        labels: Any = cv2.warpAffine(planes, matrix, (SIDE, SIDE), flags=cv2.WARP_INVERSE_MAP)
        labels = cv2.copyTo(labels, window.seen(vector.fixation, window.span / 2, camera, 0))
        labels = cv2.resize(labels, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
        labels[..., :2] /= labels[..., 2:] + 1e-6
        gains = np.diag(rng.uniform(0.7, 1.2) * rng.uniform(0.88, 1.12, 3))
        pixels, side = cv2.transform(window.pixels, gains), rng.choice([1, -1])
        return pixels[:, ::side], labels[:, ::side]


def train(
    fixations: Mapping[Path, NDArray[np.float64]],
    weights: Weights,
    steps: int,
    seed: int,
    progress: Callable[[float], object],
) -> Readout:
    """Fit a network to each picture's K×2 fixations, in its pixels."""
    torch.manual_seed(seed)
    views, network = _Views(fixations, seed), Readout(weights)
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    # People look at the middle of a photograph. A term of its own keeps that out of the network.
    habit = nn.Linear(1, 1)
    habit.load_state_dict({"weight": -torch.ones(1, 1), "bias": torch.full((1,), 0.4)})
    descent = Descent(nn.ModuleList([network, habit]), 5e-3, steps, decay=0.1)
    for _ in range(steps):
        batch = zip(*(views.make() for _ in range(_BATCH)), strict=True)
        windows, labels = (torch.from_numpy(np.stack(part)) for part in batch)
        rates, off_centre, shares = labels.unbind(3)
        logs = network(windows) + habit(off_centre[..., None])[..., 0]
        loss = ((logs.exp() - rates * logs) * shares).sum() / shares.sum()  # Poisson
        descent.step(loss)
        progress(float(loss.detach()))
    return network
