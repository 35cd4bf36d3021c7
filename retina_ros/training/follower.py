"""The follower's network and its training.

It learns no kind of object. Each cell of a window gets a key, from frozen pretrained features. A
cell's key is matched with those of remembered windows, whose boxes are known, and a few layers
turn the matches into a score and a box.
"""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from retina_ros.training.backbone import CHANNELS, Backbone, Weights
from retina_ros.training.clips import VIEWS, Clips
from retina_ros.training.layers import Descent, enlarge, layer, to_onnx
from retina_ros.vision.follower import CELLS, MEMORIES, SIDE

_KEY = 48  # numbers in a cell's key
_OWN = 12  # features of a cell that reach the last layers with no matching
_FACTS = 10  # that one memory gives about a cell
_DOUBTFUL = 0.4  # share of recent memories that may be wrong
_CLIPS = 6  # in a step


class Matcher(nn.Module):
    """Finds in a window what was in the boxes of remembered ones."""

    places: Tensor

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        steps = (torch.arange(CELLS) + 0.5) / CELLS - 0.5
        self.register_buffer("places", torch.cartesian_prod(steps, steps).flip(1).T.contiguous())
        self.backbone = Backbone(weights, 4)
        self.fine = layer(3 + CHANNELS[0], 32, 2, 2)
        self.coarse = layer(CHANNELS[2] + CHANNELS[3], 64, kernel=1)
        self.mix = layer(32 + CHANNELS[1] + 64, 80, kernel=1)
        self.keys = nn.Conv2d(80, _KEY + _OWN, 1)
        self.sharpness = nn.Parameter(torch.tensor(2.3))
        self.near = nn.Sequential(layer(_OWN + MEMORIES * _FACTS + 2, 32, kernel=1), layer(32, 32))
        self.middle = nn.Sequential(layer(32, 48, 2), layer(48, 48))
        self.far = nn.Sequential(layer(48, 64, 2), layer(64, 48))
        self.merge = nn.Sequential(layer(48, 48), layer(48, 32, kernel=1))
        self.head = nn.Sequential(layer(32, 32), nn.Conv2d(32, 5, 1))

    def describe(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        """Return the B×key×cells unit keys of B×H×W×3 bytes, and the cells' own features."""
        image, fine, middle, *coarse = self.backbone(windows)
        fine = self.fine(torch.cat([functional.avg_pool2d(image, 4), fine], dim=1))
        coarse = functional.interpolate(
            self.coarse(torch.cat(coarse, dim=1)), scale_factor=2, mode="bilinear"
        )
        keys, own = self.keys(self.mix(torch.cat([fine, middle, coarse], dim=1))).split(_KEY, dim=1)
        keys = keys.flatten(2)
        return keys * ((keys * keys).sum(1, keepdim=True) + 1e-6).rsqrt(), own

    def match(self, keys: Tensor, memories: Tensor, boxes: Tensor) -> Tensor:
        """Return B×M×facts×cells: how well, and where in each memory's box, a cell's key fits."""
        sizes = boxes[..., 2:, None]
        offsets = self.places - boxes[..., :2, None]
        across, down = ((sizes / 2 - offsets.abs()) * CELLS + 0.5).clamp(0, 1).split(1, dim=2)
        inside, offsets = across * down, 2 * offsets / sizes
        core = inside * (-1.5 * (offsets * offsets).sum(2, keepdim=True)).exp()
        labels = torch.cat([torch.ones_like(core), inside, core, inside * offsets], dim=2)
        sharpness = self.sharpness.clamp(max=3.4).exp()
        likeness = (memories.transpose(2, 3) @ (sharpness * keys)[:, None]).exp()
        votes = labels @ likeness
        shares, fits = votes[:, :, 1:] / votes[:, :, :1], (votes[:, :, :3] + 1e-6).log() / sharpness
        # The other way round: how much of what was in the box is anywhere in this window.
        found = core @ (likeness.sum(3, keepdim=True) + 1e-6).log() / sharpness
        overall = torch.cat([(3 * sizes).log(), found / (core.sum(3, keepdim=True) + 1e-3)], dim=2)
        return torch.cat([shares, fits, overall.expand(-1, -1, -1, CELLS**2)], dim=2)

    def decide(self, own: Tensor, facts: Tensor) -> tuple[Tensor, Tensor]:
        """Return B×cells scores, and B×4×cells centres and log sizes, in window sides."""
        places = self.places.abs().expand(own.shape[0], -1, -1)
        maps = torch.cat([facts.flatten(1, 2), 4 * places], dim=1).unflatten(2, (CELLS, CELLS))
        near = self.near(torch.cat([own, maps], dim=1))
        middle = self.middle(near)
        middle = self.merge(middle + enlarge(self.far(middle), middle))
        outputs = self.head(near + enlarge(middle, near)).flatten(2)
        score, shift, size = outputs.split([1, 2, 2], dim=1)
        return 2 * score[:, 0] - 5, torch.cat([self.places + 0.1 * shift, 0.4 * size - 1.1], dim=1)

    def forward(self, window: Tensor, memories: Tensor, boxes: Tensor) -> tuple[Tensor, ...]:
        """Return the window's scores, votes and keys."""
        keys, own = self.describe(window)
        return (*self.decide(own, self.match(keys, memories, boxes)), keys)

    def loss(self, windows: Tensor, boxes: Tensor, masks: Tensor, present: Tensor) -> Tensor:
        """Score clips that are laid end to end."""
        keys, own = self.describe(windows)
        chosen, known, sound = _recall(boxes, present)
        facts = self.match(keys, keys[chosen], known)
        scores, votes = self.decide(own, facts)

        sizes = boxes[:, 2:, None].clamp(min=0.03)
        offsets = (self.places - boxes[:, :2, None]) / sizes.clamp(min=0.15)
        wanted = (-20 * (offsets * offsets).sum(1)).softmax(1) * present[:, None]
        # The cells, and "no target" with a score of 0, compete in one softmax.
        total = scores.logsumexp(1)
        choice = functional.softplus(total) - (wanted * scores).sum(1)
        presence = functional.binary_cross_entropy_with_logits(total, present.float())
        misses = 2 * (votes[:, :2] - boxes[:, :2, None]) / sizes, votes[:, 2:] - sizes.log()
        placing = (torch.cat(misses, dim=1).abs().sum(1) * wanted).sum(1)
        shares, masks = facts[:, :, 0].clamp(1e-4, 1 - 1e-4), masks.flatten(1)[:, None]
        sorting = -(3 * masks * shares.log() + (1 - masks) * (1 - shares).log()).mean(2)
        return (choice + 2 * placing).mean() + 3 * presence + 4 * (sorting * sound).mean()

    def to_onnx(self, metadata: dict[str, str]) -> bytes:
        """Export for one window at a time."""
        inputs = {
            "window": torch.zeros(1, SIDE, SIDE, 3, dtype=torch.uint8),
            "memories": torch.zeros(1, MEMORIES, _KEY, CELLS**2),
            "boxes": torch.ones(1, MEMORIES, 4),
        }
        return to_onnx(self, inputs, ("scores", "votes", "keys"), metadata)


def _recall(boxes: Tensor, present: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Choose each view's memories from its clip: their indices, their boxes, and if they are sound.

    A follower that trusted its recent memory would cling to any mistake. So that one is often of
    a view with no target, or has a box that has slid off it.
    """
    count = len(boxes)
    own, chance = torch.arange(count) % VIEWS, torch.rand(count)
    first = torch.where(own < MEMORIES, 1 - own, (torch.rand(count) < 0.3).long())
    recent = torch.where((own < MEMORIES) | (chance > 0.85), first, 1 - first)
    later = VIEWS - MEMORIES
    other = MEMORIES + (own - MEMORIES + torch.randint(1, later, (count,))) % later
    recent = torch.where(chance < _DOUBTFUL, other, recent)
    chosen = torch.stack([first, recent], dim=1) + (torch.arange(count) - own)[:, None]
    known, sound = boxes[chosen], present[chosen]
    errors = (torch.randn_like(known) * 0.2 * torch.rand(count, MEMORIES, 1) ** 2).clamp(-0.4, 0.4)
    slid = chance < _DOUBTFUL / 2
    errors[slid, 1] += (torch.randn(count, 4) * torch.tensor([0.5, 0.3, 0.2, 0.2]))[slid].clamp(
        -0.55, 1
    )
    sound[slid, 1] = False
    return chosen, known + errors * known[..., [2, 3, 2, 3]], sound


def train(
    clips: Clips, weights: Weights, steps: int, seed: int, progress: Callable[[float], object]
) -> Matcher:
    """Train a new network. `progress` is given each step's loss."""
    torch.manual_seed(seed)
    torch.set_num_threads(max(1, torch.get_num_threads() - 1))  # one core makes the clips
    network = Matcher(weights).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    descent = Descent(network, 4e-3, steps)

    def make_batch() -> list[Tensor]:
        views = [view for _ in range(_CLIPS) for view in clips.make()]
        kinds = {"pixels": np.uint8, "box": np.float32, "mask": np.float32, "present": bool}
        return [
            torch.from_numpy(np.array([getattr(view, name) for view in views], kind))
            for name, kind in kinds.items()
        ]

    with ThreadPoolExecutor(1) as maker:
        coming = maker.submit(make_batch)
        for _ in range(steps):
            batch, coming = coming.result(), maker.submit(make_batch)
            descent.step(loss := network.loss(*batch))
            progress(float(loss.detach()))
    return network  # type: ignore[no-any-return]
