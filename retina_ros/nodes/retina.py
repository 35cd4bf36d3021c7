"""The retina node."""

from __future__ import annotations

import dataclasses
import math

import numpy as np
from rclpy.qos import qos_profile_sensor_data

from retina_ros.data import messages
from retina_ros.devices.lens import CameraInfo
from retina_ros.nodes.base import LATCHED, BaseNode
from retina_ros.nodes.bus import Input
from retina_ros.nodes.frame_input import FrameInput
from retina_ros.nodes.parameters import FOV, RETINA, Parameter
from retina_ros.nodes.responses import Responses
from retina_ros.retina import Cortex, Retina
from retina_ros.retina.cortex import LAYOUTS, MAX_OVERLAP
from retina_ros.retina.eye import Eye
from retina_ros.retina.kernels import BACKENDS, MAX_THREADS
from retina_ros.retina.records import Frame, Pinhole
from retina_ros.retina.retina import MAX_SCALE


class RetinaNode(BaseNode):
    """Samples each frame at the fixation, and publishes the imagevector and pictures of it."""

    NAME = "retina"
    PARAMETERS = (
        RETINA,
        Parameter(
            "scale", 0.0, "Size of the retina; 0 is 1, shrunk to fit a small frame", (0, MAX_SCALE)
        ),
        Parameter("backend", "auto", "Where the kernels run", choices=BACKENDS),
        Parameter("threads", 2, "CPU threads that sample a frame", (1, MAX_THREADS)),
        Parameter("cortex", "compact", "The map of every cortical picture", choices=LAYOUTS),
        Parameter(
            "overlap", 0.0, "How far each hemifield passes the meridian, in radii", (0, MAX_OVERLAP)
        ),
        dataclasses.replace(FOV, description=f"{FOV.description}, while there is no camera_info"),
    )

    def start(self) -> None:
        """Load the retina and its kernels before subscribing, so that no frame waits for them."""
        settings = self.settings
        retina = Retina.load(
            settings.retina, settings.backend, settings.threads, settings.scale or 1
        )
        self._eye = Eye(retina, fit=not settings.scale)
        self._cortex = Cortex(retina, settings.cortex, settings.overlap)
        for channels in (1, 3, 4):
            samples = retina.sample(np.zeros((1, 1, channels), np.uint8), (0, 0))
            self._cortex.render(samples[:, :3])
        self.get_logger().info(
            f"retina {settings.retina} (id {retina.id}), back end {retina.backend.description}"
        )
        self._calibrated: Pinhole | None = None
        self._vectors = self.output("imagevector", messages.IMAGE_VECTOR)
        self._cortices = self.output("cortex/image", messages.IMAGE, depth=2)
        self._responses = Responses(self, self._cortex)
        self.output("retina/geometry", messages.GEOMETRY, **LATCHED).publish(
            messages.Geometry(self.stamp(), retina.layout), always=True
        )
        self.input("fixation", messages.FIXATION, self._eye.look)
        Input(self, "camera_info", messages.CAMERA_INFO, self._on_info).open(
            qos_profile_sensor_data
        )
        FrameInput(self, self._on_frame)

    def stop(self) -> None:
        """Drop any tables that are yet to be built."""
        self._responses.close()

    def _on_info(self, info: CameraInfo) -> None:
        self._calibrated = info.camera

    def _on_frame(self, frame: Frame) -> None:
        if not (self._vectors.wanted or self._cortices.wanted or self._responses.wanted):
            return
        vector = self._eye.see(frame, self._camera(*frame.pixels.shape[1::-1]))
        self._vectors.publish(vector)
        if self._cortices.wanted:
            image = self._cortex.render(vector.samples)
            self._cortices.publish(Frame(frame.header, image, vector.encoding))
        self._responses.publish(self._eye.retina, frame, vector)

    def _camera(self, width: int, height: int) -> Pinhole:
        if known := self._calibrated:
            if (known.width, known.height) == (width, height):
                return known
            if known.fits(width, height):
                return known.resized(width, height)
            self.complain(
                "camera_info",
                f"camera_info is for {known.width}×{known.height}, and the frame is "
                f"{width}×{height}: using fov_deg",
            )
        return Pinhole.from_fov(width, height, math.radians(self.settings.fov_deg))
