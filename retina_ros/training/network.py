"""The tracker's network, its loss and its export to ONNX."""

from __future__ import annotations

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from retina_ros.retina import Cortex
from retina_ros.training.layers import enlarge, layer, to_onnx

_CELL = 8  # cortical pixels, each way, that share one vote
_STEP = 0.05  # retina radii that an output of 1 moves a vote; also the typical target's radius
_CANDIDATES = 3
_PATCH = 24  # pixels across a candidate's patch
_CONTEXT = 2.2  # candidate radii that the patch reaches


def _first_layer(outputs: int, stride: int = 1, kernel: int = 3) -> nn.Module:
    """Start with colour contrasts that are blind to brightness, which learn sooner."""
    first = layer(3, outputs, stride, kernel)
    weights = first[0].weight.data
    weights += 0.1 * torch.randn(outputs, 3, 1, 1)
    weights[2:] -= weights[2:].mean(dim=(1, 2, 3), keepdim=True)
    return first


class _Voter(nn.Module):
    """Each cell of the cortex gives a score, and a vote for the target's centre and radius.

    A vote is an offset along the cell's own axes, so that the same filters serve at every angle.
    """

    places: Tensor
    axes: Tensor
    geometry: Tensor

    def __init__(self, cortex: Cortex) -> None:
        super().__init__()
        rows, columns = (side // _CELL for side in cortex.shape)
        cells = cortex.positions().reshape(rows, _CELL, columns, _CELL, 2)
        places = cells[:, _CELL // 2 - 1 :, :, _CELL // 2 - 1 :][:, :2, :, :2].mean(axis=(1, 3))
        down = (cells[:, -1] - cells[:, 0]).mean(axis=2)
        down /= np.linalg.norm(down, axis=-1, keepdims=True)
        across = down[..., ::-1] * (1, -1)
        far, side = np.linalg.norm(places, axis=-1), np.sign(np.arange(columns) - columns / 2 + 0.5)
        fovea, theta = np.exp(-far / 0.08), np.linspace(-1, 1, rows)[:, None]
        geometry = np.broadcast_arrays(
            far, side * far, side, fovea, side * fovea, theta, theta * fovea, theta**2
        )
        for name, value in {
            "places": places.reshape(-1, 2).T,
            "axes": _STEP * np.stack([across, down]).reshape(2, -1, 2).transpose(0, 2, 1),
            "geometry": np.stack(geometry)[None],
        }.items():
            self.register_buffer(name, torch.tensor(value, dtype=torch.float32).contiguous())

        self.fine = nn.Sequential(_first_layer(16, 4, 4), layer(16, 32, 2))
        self.where = nn.Conv2d(len(geometry), 32, 1)
        self.middle = nn.Sequential(layer(32, 32, 2), layer(32, 32))
        self.coarse = nn.Sequential(layer(32, 48, 2), layer(48, 48), layer(48, 32, kernel=1))
        self.merge = layer(32, 32)
        self.head = nn.Sequential(layer(32, 32, kernel=1), nn.Conv2d(32, 4, 1))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Return B×K scores, and B×3×K votes of x, y and the logarithm of the radius."""
        fine = self.fine(images) + self.where(self.geometry)
        middle = self.middle(fine)
        middle = middle + enlarge(self.coarse(middle), middle)
        outputs = self.head(fine + enlarge(self.merge(middle), fine)).flatten(2)
        score, across, down, size = outputs.split(1, dim=1)
        centres = self.places + across * self.axes[0] + down * self.axes[1]
        # The offset starts a new network undecided.
        return 2 * score[:, 0] - 7, torch.cat([centres, size + math.log(_STEP)], dim=1)

    def loss(self, scores: Tensor, votes: Tensor, labels: Tensor) -> Tensor:
        centres, radii = labels[:, :2, None], labels[:, 2:]
        distances = _length(self.places - centres)
        on_target = distances <= torch.maximum(radii, distances.amin(1, keepdim=True) + 0.015)
        present, radii = radii[:, 0] > 0, radii.clamp(min=0.01)
        # The cells, and "no target" with a score of 0, compete in one softmax.
        chosen = scores.masked_fill(~on_target, -1e4)
        choice = functional.softplus(scores.logsumexp(1)) - chosen.logsumexp(1) * present
        misses = (
            _length(votes[:, :2] - centres) / (radii + 0.02) + (votes[:, 2] - radii.log()).abs()
        )
        weights = chosen.detach().softmax(1) + on_target / on_target.sum(1, keepdim=True)
        return choice + present * (misses * weights).sum(1)


class _Judge(nn.Module):
    """Unwarps the cortex round each candidate, then scores it and corrects its centre.

    In these patches a ball has one shape and size wherever it is, so a few filters can tell it
    from other orange things.
    """

    grid: Tensor

    def __init__(self, cortex: Cortex) -> None:
        super().__init__()
        self._alpha = cortex.alpha / cortex.retina.layout.radius
        steps = torch.linspace(-_CONTEXT, _CONTEXT, _PATCH)
        self.register_buffer("grid", torch.cartesian_prod(steps, steps).flip(1).T[:, None].clone())
        self.features = nn.Sequential(
            _first_layer(16), layer(16, 32, 2), layer(32, 32, 2), layer(32, 64, 2), nn.Flatten()
        )
        self.head = nn.Sequential(
            nn.Linear(64 * (_PATCH // 8) ** 2 + 2, 96), nn.ReLU(), nn.Linear(96, 3)
        )

    def forward(self, images: Tensor, candidates: Tensor) -> tuple[Tensor, Tensor]:
        """Given B×3×K candidates, return B×K scores and B×2×K centres."""
        count = candidates.shape[2]
        centres, sizes = candidates[:, :2], candidates[:, 2:].clamp(-5, 0)
        x, y = (centres[..., None] + sizes.exp()[..., None] * self.grid).unbind(1)
        # The compact cortex spans one radius either way, and a right angle up and down.
        shifted = x.abs() + self._alpha
        column = ((shifted * shifted + y * y).sqrt() - self._alpha) * x.sign()
        places = torch.stack([column, torch.atan(y / shifted) * (2 / math.pi)], dim=3)
        patches = functional.grid_sample(images, places, padding_mode="border", align_corners=False)
        features = self.features(patches.transpose(1, 2).reshape(-1, 3, _PATCH, _PATCH))
        facts = torch.stack([sizes[:, 0] - math.log(_STEP), _length(centres)], dim=2).reshape(-1, 2)
        outputs = (
            self.head(torch.cat([features, facts], dim=1)).reshape(-1, count, 3).transpose(1, 2)
        )
        return 3 * outputs[:, 0], centres + 0.3 * sizes.exp() * outputs[:, 1:]


class Regressor(nn.Module):
    """Regresses the target's position, and whether there is one, from a compact cortical image."""

    def __init__(self, cortex: Cortex) -> None:
        super().__init__()
        self.image_shape = cortex.shape
        self.voter, self.judge = _Voter(cortex), _Judge(cortex)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Turn B×H×W×3 bytes into B×2 positions, in retina radii, and B confidences."""
        images = images.permute(0, 3, 1, 2).float()
        scores, votes = self.voter(images)
        scores, centres = self.judge(images, _elect(scores, votes, _CANDIDATES))
        score, best = scores.max(dim=1)
        return _pick(centres, best)[..., 0], torch.sigmoid(score)

    def loss(self, images: Tensor, labels: Tensor) -> Tensor:
        """Return each example's loss, given B×3 labels of x, y and radius (0 for no target)."""
        images = images.permute(0, 3, 1, 2).float()
        scores, votes = self.voter(images)
        truth, radii = labels[:, :2, None], labels[:, 2:].clamp(min=0.01)
        present = labels[:, 2:] > 0
        # Where there is a target, one more candidate is always near it.
        candidates = _elect(scores.detach(), votes.detach(), _CANDIDATES + 1)
        jitter = 0.2 * torch.randn_like(labels)
        near = torch.cat(
            [labels[:, :2] + radii * jitter[:, :2], radii.log() + jitter[:, 2:]], dim=1
        )
        candidates[..., -1] = torch.where(present, near, candidates[..., -1])
        verdicts, centres = self.judge(images, candidates)
        off = _length(candidates[:, :2] - truth) / radii
        right = present & (off < 0.6) & ((candidates[:, 2] - radii.log()).abs() < 0.6)
        wrong = ~present | (off > 1)
        judged = functional.softplus(-verdicts) * right + functional.softplus(verdicts) * wrong
        placed = 4 * _length(centres - truth) / (radii + 0.01) * right
        return self.voter.loss(scores, votes, labels) / 2 + (judged + placed).sum(1)

    def to_onnx(self, metadata: dict[str, str]) -> bytes:
        """Export for one image at a time."""
        image = torch.zeros(1, *self.image_shape, 3, dtype=torch.uint8)
        return to_onnx(self, {"cortex": image}, ("position", "confidence"), metadata)


def _elect(scores: Tensor, votes: Tensor, count: int) -> Tensor:
    """Return the B×3×count best votes, none from a cell that agrees with a better one."""
    winners = []
    for _ in range(count):
        winners.append(winner := _pick(votes, scores.argmax(1)))
        apart = votes[:, :2] - winner[:, :2]
        scores = scores - 100 * ((apart * apart).sum(1) < (2 * winner[:, 2]).exp() + 4e-4)
    return torch.cat(winners, dim=2)


def _pick(values: Tensor, indices: Tensor) -> Tensor:
    return values.gather(2, indices[:, None, None].expand(-1, int(values.shape[1]), 1))


def _length(vectors: Tensor) -> Tensor:
    return (vectors[:, 0] ** 2 + vectors[:, 1] ** 2 + 1e-8).sqrt()
