"""ONNX models that read a cortical image (see docs/formats.md)."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retina_ros.retina import Cortex, Retina
from retina_ros.retina.kernels import BACKENDS

# Recent builds report to their maker over the network unless this is set when they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

FORMAT_VERSION = 1
MAX_BYTES = 1 << 30
SHIPPED = Path(__file__).with_name("models")

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


def describe(kind: str, retina_name: str, cortex: Cortex) -> dict[str, str]:
    """Return the metadata that a model file must carry."""
    return {
        "version": str(FORMAT_VERSION),
        "kind": kind,
        "retina": retina_name,
        "retina_id": cortex.retina.id,
        "cortex": cortex.layout,
    }


class Model:
    """A network, with the retina and cortex that it was trained on.

    `retina` is the file of a retina that is not shipped. With the back end "auto", the network
    runs on the GPU if onnxruntime-gpu is installed and works.
    """

    def __init__(self, path: Path, kind: str, retina: str = "", backend: str = "auto") -> None:
        if backend not in BACKENDS:
            raise ValueError(f"unknown back end '{backend}': choose {', '.join(BACKENDS)}")
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"{path} is larger than the {MAX_BYTES:,} bytes allowed for a model")
        self.path = path
        self._session = self._open(_CPU)
        metadata = self._session.get_modelmeta().custom_metadata_map
        if metadata.get("kind") != kind or {"retina", "retina_id", "cortex"} - metadata.keys():
            raise ValueError(f"{path} is not a {kind} model; `retina train {kind}` makes one")
        if metadata.get("version") != str(FORMAT_VERSION):
            raise ValueError(
                f"{path} has format version {metadata.get('version')}, "
                f"and this release reads {FORMAT_VERSION}"
            )
        self._retina_name, self._retina_id = metadata["retina"], metadata["retina_id"]
        self.cortex = Cortex(Retina.load(retina or self._retina_name, "cpu"), metadata["cortex"])
        self.check(self.cortex.retina.id)
        pattern = np.random.default_rng(0).integers(0, 256, (len(self.cortex.retina), 3), np.uint8)
        try:
            expected = self.run(pattern)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ValueError(f"{path} does not run on its own cortex: {error}") from error
        self.description = "cpu"
        if backend != "cpu" and (reason := self._move_to_gpu(pattern, expected)):
            if backend == "cuda":
                raise RuntimeError(f"the network cannot run on a GPU: {reason}")
            self.description += f" (no GPU: {reason})"

    def check(self, retina_id: str) -> None:
        """Refuse any retina but the model's own."""
        if retina_id != self._retina_id:
            raise ValueError(
                f"{self.path.name} was trained on the retina '{self._retina_name}' "
                f"(id {self._retina_id}), and cannot read the retina with id {retina_id}"
            )

    def run(self, samples: NDArray[Any]) -> list[NDArray[np.float32]]:
        """Render an imagevector's cortex, and return the network's outputs."""
        image = self.cortex.render(samples)
        if image.shape[2] == 1:
            image = image.repeat(3, axis=2)
        return [output[0] for output in self._session.run(None, {"cortex": image[None]})]

    def _open(self, provider: str) -> Any:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # more would spin between frames
        options.log_severity_level = 3
        content = self.path.read_bytes()
        try:
            return onnxruntime.InferenceSession(content, options, [provider])
        except Exception as error:
            raise ValueError(f"ONNX Runtime cannot open {self.path}: {error}") from error

    def _move_to_gpu(self, pattern: NDArray[np.uint8], expected: list[Any]) -> str:
        """Change to the GPU, or return the reason for staying on the CPU."""
        if _CUDA not in onnxruntime.get_available_providers():
            return "onnxruntime-gpu is not installed"
        cpu, reason = self._session, "its CUDA provider failed, or disagrees with the CPU"
        try:
            self._session = self._open(_CUDA)
            pairs = zip(self.run(pattern), expected, strict=True)
            agrees = all(np.allclose(found, wanted, atol=0.02) for found, wanted in pairs)
            if agrees and _CUDA in self._session.get_providers():
                self.description = "cuda"
                return ""
        except Exception as error:
            reason = " ".join(str(error).split())[:200]
        self._session = cpu
        return reason
