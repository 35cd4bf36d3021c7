"""Classifiers: the 2019 paper's two, and ours. Each turns B×H×W×3 bytes into B×K scores."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from retina_ros.retina import Cortex
from retina_ros.training.backbone import CHANNELS, Backbone, Weights
from retina_ros.training.layers import layer
from retina_ros.vision.view import cortex_places

_SIDE = 128  # px across what our network's backbone reads
_FROZEN = 3  # of the backbone's stages


class PaperNetwork(nn.Module):
    """Table 1's network, for the 4k retina, or Table 2's, for the 50k.

    Pooling rounds up, so that the deeper one also takes small pictures.
    """

    def __init__(self, table: int, shape: tuple[int, int], classes: int) -> None:
        super().__init__()
        filters = ((32, 64, 64, 64), (32, 32, 64, 64, 128, 256, 256))[table - 1]
        dense = (((512, 0.3), (512, 0.3)), ((132, 0.5), (132, 0), (132, 0)))[table - 1]
        layers: list[nn.Module] = []
        width = 3
        for count in filters:
            kernel = 5 if table == 1 and not layers else 3
            convolution = nn.Conv2d(width, count, kernel, padding=kernel // 2)
            layers += [convolution, nn.ReLU(), nn.MaxPool2d(2, ceil_mode=True)]
            width = count
        layers.append(nn.Flatten())
        width *= int(np.ceil(np.divide(shape, 2 ** len(filters))).prod())
        for count, dropout in dense:
            layers += [nn.Linear(width, count), nn.ReLU(), nn.Dropout(dropout)]
            width = count
        self.layers = nn.Sequential(*layers, nn.Linear(width, classes))
        for each in layers:
            if isinstance(each, nn.Conv2d | nn.Linear):
                nn.init.kaiming_normal_(each.weight)

    def forward(self, images: Tensor) -> Tensor:
        """Return the scores."""
        return self.layers((images.permute(0, 3, 1, 2).float() - 128) / 128)


class Pretrained(nn.Module):
    """MobileNetV3-Small with its last stages fine-tuned.

    Its filters were learned on flat pictures, so a `cortex` is first unwarped. Every other view is
    resized to the same side.
    """

    grid: Tensor | None

    def __init__(self, weights: Weights, cortex: Cortex | None, classes: int) -> None:
        super().__init__()
        grid = None
        if cortex:
            steps = np.linspace(-1, 1, 2 * _SIDE + 1, dtype=np.float32)[1::2]
            places = np.stack(cortex_places(cortex, steps, steps), axis=-1)
            grid = torch.tensor(
                (2 * places[None] + 1) / cortex.shape[::-1] - 1, dtype=torch.float32
            )
        self.register_buffer("grid", grid)
        self.backbone = Backbone(weights, len(CHANNELS))
        self.backbone.stages[_FROZEN:].requires_grad_(True)
        self.head = nn.Sequential(
            layer(CHANNELS[-1], 384, kernel=1),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
            nn.Dropout(0.2),
            nn.Linear(384, classes),
        )

    def forward(self, images: Tensor) -> Tensor:
        """Return the scores."""
        planes = images.permute(0, 3, 1, 2).float()
        if self.grid is not None:
            grid = self.grid.expand(planes.shape[0], -1, -1, -1)
            planes = functional.grid_sample(planes, grid, align_corners=False)
        else:
            if (factor := int(planes.shape[2]) // _SIDE) > 1:
                planes = functional.avg_pool2d(planes, factor)
            planes = functional.interpolate(planes, (_SIDE, _SIDE), mode="bilinear")
        planes = planes.contiguous(memory_format=torch.channels_last)
        return self.head(self.backbone(planes.permute(0, 2, 3, 1))[-1])
