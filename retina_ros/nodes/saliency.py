"""The saliency node."""

from __future__ import annotations

import math
import time

from retina_ros.data import messages
from retina_ros.devices.heads import STALE
from retina_ros.gaze.gaze import GazeState
from retina_ros.nodes.base import BaseNode
from retina_ros.nodes.parameters import PROVIDER, RETINA, Parameter
from retina_ros.retina.records import Frame, ImageVector
from retina_ros.vision.saliency import METHODS, open_saliency


class SaliencyNode(BaseNode):
    """Publishes what draws the eye in each imagevector."""

    NAME = "saliency"
    PARAMETERS = (
        Parameter("method", METHODS[0], "How saliency is measured; sift is slow", choices=METHODS),
        RETINA,
        Parameter(
            "saliency_model",
            "",
            "An ONNX file from `retina train saliency`; empty is the shipped one",
        ),
        PROVIDER,
    )

    def start(self) -> None:
        """Load the model."""
        settings = self.settings
        self._saliency = open_saliency(
            settings.method, settings.retina, settings.saliency_model, settings.provider
        )
        self._pursued = -math.inf
        self._peaks = self.output("saliency/peaks", messages.PEAKS)
        self._images = self.output("saliency/image", messages.IMAGE, depth=1)
        self.input("gaze/state", messages.GAZE_STATE, self._on_state)
        self.input("imagevector", messages.IMAGE_VECTOR, self._on_vector)

    def _on_state(self, state: GazeState) -> None:
        self._pursued = time.monotonic() if state.state == "pursue" else -math.inf

    def _on_vector(self, vector: ImageVector) -> None:
        idle = time.monotonic() - self._pursued < STALE  # gaze needs no peaks while it pursues
        if self._peaks.listeners > idle or self._images.wanted:
            saliency = self._saliency.read(vector)
            self._peaks.publish(saliency.peaks())
            if self._images.wanted:
                grey = (255 * saliency.window.pixels).astype("u1") & saliency.seen
                self._images.publish(Frame(vector.header, grey[..., None], "mono8"))
