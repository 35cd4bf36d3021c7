"""ONNX models that read a cortical image (see docs/formats.md)."""

from __future__ import annotations

import os
from collections.abc import Mapping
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


def describe(kind: str, retina_name: str = "50k", cortex: Cortex | None = None) -> dict[str, str]:
    """Return the metadata that a model file must carry. With no cortex, any retina will do."""
    return {
        "version": str(FORMAT_VERSION),
        "kind": kind,
        "retina": retina_name,
        "retina_id": cortex.retina.id if cortex else "",
        "cortex": cortex.layout if cortex else "compact",
    }


class Model:
    """A network, with the retina and cortex that it reads. An empty `path` is the shipped one.

    `retina` is a name, a file or a ready cortex, in place of the retina that the model names. With
    the back end "auto", the network runs on the GPU if onnxruntime-gpu is installed and works.
    """

    def __init__(
        self, path: str | Path, kind: str, retina: str | Cortex = "", backend: str = "auto"
    ) -> None:
        if backend not in BACKENDS:
            raise ValueError(f"unknown back end '{backend}': choose {', '.join(BACKENDS)}")
        self.path = path = Path(path).expanduser() if path else SHIPPED / f"{kind}.onnx"
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"{path} is larger than the {MAX_BYTES:,} bytes allowed for a model")
        self._session = self._open(_CPU)
        metadata = self.metadata
        if metadata.get("kind") != kind or {"retina", "retina_id", "cortex"} - metadata.keys():
            raise ValueError(f"{path} is not a {kind} model; `retina train {kind}` makes one")
        if metadata.get("version") != str(FORMAT_VERSION):
            raise ValueError(
                f"{path} has format version {metadata.get('version')}, "
                f"and this release reads {FORMAT_VERSION}"
            )
        if isinstance(retina, str):
            retina = Cortex(Retina.load(retina or metadata["retina"], "cpu"), metadata["cortex"])
        elif retina.layout != metadata["cortex"]:
            retina = Cortex(retina.retina, metadata["cortex"])
        self.cortex = retina
        self.check(retina.retina.id)
        try:
            pattern = self._pattern()
            expected = self.infer(pattern)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ValueError(f"{path} does not run on its own cortex: {error}") from error
        self.description = "cpu"
        if backend != "cpu" and (reason := self._move_to_gpu(pattern, expected)):
            if backend == "cuda":
                raise RuntimeError(f"the network cannot run on a GPU: {reason}")
            self.description += f" (no GPU: {reason})"

    def check(self, retina_id: str) -> None:
        """Refuse any retina but the model's own."""
        if (own := self.metadata["retina_id"]) and retina_id != own:
            raise ValueError(
                f"{self.path.name} was trained on the retina '{self.metadata['retina']}' "
                f"(id {own}), and cannot read the retina with id {retina_id}"
            )
        if retina_id != self.cortex.retina.id:
            raise ValueError(
                f"{self.path.name} was opened for the retina with id {self.cortex.retina.id}, not "
                f"{retina_id}: name the same `retina` here as where the frames are sampled"
            )

    def blank(self, name: str) -> NDArray[Any]:
        """Return zeros of the shape and type of one of the network's inputs."""
        (entry,) = (entry for entry in self._session.get_inputs() if entry.name == name)
        return np.zeros(entry.shape, np.uint8 if entry.type == "tensor(uint8)" else np.float32)

    def infer(self, inputs: Mapping[str, NDArray[Any]]) -> list[NDArray[np.float32]]:
        """Return the network's outputs for a batch of one."""
        return [output[0] for output in self._session.run(None, inputs)]

    def run(self, samples: NDArray[Any]) -> list[NDArray[np.float32]]:
        """Render an imagevector's cortex, and return the outputs of a network that reads it all."""
        return self.infer({"cortex": self._render(samples)})

    def _render(self, samples: NDArray[Any]) -> NDArray[np.uint8]:
        image = self.cortex.render(samples)[None]
        return image.repeat(3, axis=3) if image.shape[3] == 1 else image  # type: ignore[no-any-return]

    def _pattern(self) -> dict[str, NDArray[Any]]:
        """Return inputs to try the network on."""
        rng, inputs = np.random.default_rng(0), {}
        for name in (entry.name for entry in self._session.get_inputs()):
            if name == "cortex":
                inputs[name] = self._render(
                    rng.integers(0, 256, (len(self.cortex.retina), 3), "u1")
                )
            else:
                inputs[name] = values = self.blank(name)
                values[:] = rng.uniform(0.1, 255 if values.dtype == np.uint8 else 0.2, values.shape)
        return inputs

    def _open(self, provider: str) -> Any:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # more would spin between frames
        options.log_severity_level = 3
        content = self.path.read_bytes()
        try:
            session = onnxruntime.InferenceSession(content, options, [provider], enable_fallback=0)
            self.metadata: dict[str, str] = session.get_modelmeta().custom_metadata_map
            return session
        except Exception as error:
            raise ValueError(f"ONNX Runtime cannot open {self.path}: {error}") from error

    def _move_to_gpu(self, pattern: dict[str, NDArray[Any]], expected: list[Any]) -> str:
        """Change to the GPU, or return the reason for staying on the CPU."""
        if _CUDA not in onnxruntime.get_available_providers():
            return "onnxruntime-gpu is not installed"
        cpu, reason = self._session, "its CUDA provider failed, or disagrees with the CPU"
        try:
            self._session = self._open(_CUDA)
            pairs = zip(self.infer(pattern), expected, strict=True)
            agrees = all(np.allclose(found, wanted, 0.02, 0.02) for found, wanted in pairs)
            if agrees and _CUDA in self._session.get_providers():
                self.description = "cuda"
                return ""
        except Exception as error:
            reason = " ".join(str(error).split())[:200]
        self._session = cpu
        return reason
