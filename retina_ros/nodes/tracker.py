"""The tracker node."""

from __future__ import annotations

from typing import Any

from std_srvs.srv import Trigger

from retina_ros.data import messages
from retina_ros.nodes.base import BaseNode
from retina_ros.nodes.parameters import MODEL_RETINA, PROVIDER, Parameter
from retina_ros.retina.records import ImageVector, Pinhole
from retina_ros.srv import SelectTarget
from retina_ros.vision import selection
from retina_ros.vision.colour import Colour
from retina_ros.vision.tracker import Tracker


class TrackerNode(BaseNode):
    """Publishes where the target is in each imagevector, or that there is none."""

    NAME = "tracker"
    PARAMETERS = (
        Parameter(
            "follow",
            "",
            "What to follow: X,Y,W,H or X,Y in pixels, or a colour; empty is `model`'s",
        ),
        Parameter(
            "model", "", "An ONNX file from `retina train tracker`; empty finds an orange ball"
        ),
        Parameter(
            "follower", "", "An ONNX file from `retina train follower`; empty is the shipped one"
        ),
        MODEL_RETINA,
        PROVIDER,
    )

    def start(self) -> None:
        """Load the models."""
        settings = self.settings
        self.tracker = Tracker(
            settings.model, settings.retina, settings.provider, settings.follower
        )
        if settings.follow:
            self.tracker.select(selection.parse(settings.follow))
        model = self.tracker.model
        self.get_logger().info(f"model {model.path.name}, back end {model.description}")
        self._camera: Pinhole | None = None
        self._targets = self.output("target", messages.TARGET)
        self.input("imagevector", messages.IMAGE_VECTOR, self._on_vector)
        self.create_service(SelectTarget, "~/select", self._on_select)
        self.create_service(Trigger, "~/release", self._on_release)

    def _on_vector(self, vector: ImageVector) -> None:
        self._camera = vector.camera
        if self._targets.wanted:
            self._targets.publish(self.tracker.track(vector))
            if vector.encoding == "mono8" and not self.tracker.follower:
                self.complain("grey", "the frames are grey, so an orange target cannot be found")

    def _on_select(self, request: Any, response: Any) -> Any:
        numbers = request.x, request.y, request.width, request.height
        try:
            if bool(request.colour) == any(numbers):
                raise ValueError("give either a colour or pixels")
            if request.colour:
                self.tracker.select(Colour.parse(request.colour))
            else:
                box = selection.from_numbers(*numbers)
                box = selection.in_frame(box, self._camera) if self._camera else box
                self.tracker.select(box, request.stamp.sec + request.stamp.nanosec * 1e-9)
            response.success, response.message = True, "following"
        except ValueError as error:
            response.message = str(error)
        return response

    def _on_release(self, _: Any, response: Any) -> Any:
        self.tracker.select(None)
        response.success, response.message = True, "looking for the model's own target"
        return response
