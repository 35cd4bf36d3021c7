"""What our networks share: their plain layers, their optimiser and their export to ONNX."""

from __future__ import annotations

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional


def layer(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
    """Return a convolution with its normalisation and rectifier."""
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel % 2 * (kernel // 2), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def enlarge(small: Tensor, like: Tensor) -> Tensor:
    """Double a map's size, to match a finer one."""
    rows, columns = like.shape[2:]
    return functional.interpolate(small, scale_factor=2)[:, :, :rows, :columns]


class Descent:
    """AdamW, with a rate that warms up, holds, and falls to zero at the last step."""

    def __init__(self, network: nn.Module, rate: float, steps: int, decay: float = 0.03) -> None:
        self._weights = [weights for weights in network.parameters() if weights.requires_grad]
        self._optimiser = torch.optim.AdamW(self._weights, rate, weight_decay=decay, fused=True)
        self._rates = (rate * min((i + 1) / 100, 1, 1.5 * (1 - i / steps)) for i in range(steps))

    def step(self, loss: Tensor) -> None:
        """Move the weights down a loss's gradient."""
        self._optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._weights, 3.0)
        self._optimiser.param_groups[0]["lr"] = next(self._rates)
        self._optimiser.step()


def to_onnx(
    network: nn.Module, inputs: Mapping[str, Tensor], outputs: Sequence[str], about: dict[str, str]
) -> bytes:
    """Export a network for inputs of exactly these shapes, with `about` as its metadata."""
    buffer: Any = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            buffer,
            input_names=list(inputs),
            output_names=list(outputs),
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    onnx.helper.set_model_props(model, about)
    return bytes(model.SerializeToString())
