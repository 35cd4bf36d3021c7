"""The tracker node."""

from __future__ import annotations

from retina_ros.nodes import messages
from retina_ros.nodes.base import BaseNode
from retina_ros.nodes.parameters import Parameter
from retina_ros.retina.kernels import BACKENDS
from retina_ros.retina.records import ImageVector
from retina_ros.vision.tracker import Tracker


class TrackerNode(BaseNode):
    """Publishes where the target is in each imagevector, or that there is none."""

    NAME = "tracker"
    PARAMETERS = (
        Parameter(
            "model", "", "An ONNX file from `retina train tracker`; empty is the shipped one"
        ),
        Parameter("retina", "", "The file of the model's retina, if that is not a shipped one"),
        Parameter("provider", "auto", "Where the network runs", choices=BACKENDS),
    )

    def start(self) -> None:
        """Load the model."""
        self.tracker = Tracker(self.settings.model, self.settings.retina, self.settings.provider)
        model = self.tracker.model
        self.get_logger().info(f"model {model.path.name}, back end {model.description}")
        self._targets = self.output("target", messages.TARGET)
        self.input("imagevector", messages.IMAGE_VECTOR, self._on_vector)

    def _on_vector(self, vector: ImageVector) -> None:
        if self._targets.wanted:
            self._targets.publish(self.tracker.track(vector))
            if vector.encoding == "mono8":
                self.complain("grey", "the frames are grey, so an orange target cannot be found")
