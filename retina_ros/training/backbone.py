"""The first layers of MobileNetV3-Small, as trained on ImageNet, and frozen."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor, nn

NAME = "timm/mobilenetv3_small_100.lamb_in1k"  # by Ross Wightman, under Apache-2.0
CHANNELS = (16, 24, 40, 48, 96)  # of each stage, at strides 4, 8, 16, 16 and 32

_BLOCKS = (1, 2, 3, 2, 3)
_MEAN, _SPREAD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)  # of red, green and blue

Weights = Mapping[str, Tensor]


def load_weights(path: Path | None) -> Weights:
    """Read the model's safetensors file, or with no path get it from Hugging Face."""
    from huggingface_hub import hf_hub_download
    from safetensors import SafetensorError
    from safetensors.torch import load

    path = path or Path(hf_hub_download(NAME, "model.safetensors"))
    try:
        weights: Weights = load(path.read_bytes())
        Backbone(weights, len(CHANNELS))(torch.zeros(1, 32, 32, 3))
    except (SafetensorError, KeyError, RuntimeError) as error:
        raise ValueError(f"{path} does not hold the weights of {NAME}: {error}") from error
    return weights


class Backbone(nn.Module):
    """Turns B×H×W×3 BGR bytes into the normalised image, and each stage's features."""

    gain: Tensor
    offset: Tensor

    def __init__(self, weights: Weights, stages: int) -> None:
        super().__init__()
        spread, mean = (torch.tensor(rgb[::-1]).view(3, 1, 1) for rgb in (_SPREAD, _MEAN))
        self.register_buffer("gain", 1 / spread)
        self.register_buffer("offset", -mean / spread)
        stem = _convolution(weights, "conv_stem", "bn1", stride=2)
        stem.weight.data = stem.weight.data.flip(1)
        self.stem = nn.Sequential(stem, nn.Hardswish(inplace=True))
        self.stages = nn.ModuleList(
            nn.Sequential(*(_Block(weights, stage, index) for index in range(_BLOCKS[stage])))
            for stage in range(stages)
        )
        self.requires_grad_(False)

    def forward(self, images: Tensor) -> list[Tensor]:
        """Return the image, then the features from fine to coarse."""
        outputs = [images.permute(0, 3, 1, 2).float() * self.gain + self.offset]
        features = self.stem(outputs[0])
        for stage in self.stages:
            outputs.append(features := stage(features))
        return outputs


class _Block(nn.Module):
    """Widens, filters each channel, weighs the channels, and narrows."""

    def __init__(self, weights: Weights, stage: int, index: int) -> None:
        super().__init__()
        name = f"blocks.{stage}.{index}"
        activation = (nn.ReLU if stage < 2 else nn.Hardswish)(inplace=True)
        stride = 2 if index == 0 and stage != 3 else 1
        parts = ("conv_pw", "conv_dw", "conv_pwl") if stage else ("conv_dw", "conv_pw")
        *widening, self.narrow = (
            _convolution(weights, f"{name}.{part}", f"{name}.bn{i}", stride, part == "conv_dw")
            if part == "conv_dw"
            else _convolution(weights, f"{name}.{part}", f"{name}.bn{i}")
            for i, part in enumerate(parts, 1)
        )
        self.widen = nn.Sequential(*(layer for each in widening for layer in (each, activation)))
        self.weigh = None
        if stage != 1:
            reduce, expand = (
                _convolution(weights, f"{name}.se.conv_{part}") for part in ("reduce", "expand")
            )
            self.weigh = nn.Sequential(
                nn.AdaptiveAvgPool2d(1), reduce, nn.ReLU(), expand, nn.Hardsigmoid()
            )
        self._skips = index > 0

    def forward(self, features: Tensor) -> Tensor:
        wide = self.widen(features)
        narrow = self.narrow(wide if self.weigh is None else wide * self.weigh(wide))
        return narrow + features if self._skips else narrow


def _convolution(
    weights: Weights, name: str, norm: str = "", stride: int = 1, by_channel: bool = False
) -> nn.Conv2d:
    """Return a stored convolution, with its batch normalisation folded in."""
    kernel = weights[f"{name}.weight"]
    outputs, inputs, side, _ = kernel.shape
    groups = outputs if by_channel else 1
    layer = nn.Conv2d(inputs * groups, outputs, side, stride, side // 2, groups=groups)
    if norm:
        gain = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
        bias = weights[f"{norm}.bias"] - gain * weights[f"{norm}.running_mean"]
        kernel = kernel * gain.view(-1, 1, 1, 1)
    else:
        bias = weights[f"{name}.bias"]
    layer.load_state_dict({"weight": kernel, "bias": bias})
    return layer
