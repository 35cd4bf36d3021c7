"""The recorder node."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any

from rclpy.qos import DurabilityPolicy, qos_profile_sensor_data

from retina_ros.data import messages
from retina_ros.nodes.base import BaseNode
from retina_ros.nodes.bus import Input
from retina_ros.nodes.frame_input import FrameInput
from retina_ros.nodes.parameters import Parameter

CONTENTS = ("cortical", "vectors", "frames")

_DEPTH = 200
_BACKLOG = {"cortical": 4000, "vectors": 4000, "frames": 600}  # messages: 10 s at 60 Hz, or 1 s


class RecorderNode(BaseNode):
    """Writes a bag, from a thread of its own."""

    NAME = "recorder"
    PARAMETERS = (
        Parameter("record", "", "The bag's folder, which must not exist"),
        Parameter(
            "content",
            CONTENTS[0],
            "What to record: vectors is imagevectors alone; frames adds the camera's",
            choices=CONTENTS,
        ),
    )

    def start(self) -> None:
        """Make the bag, and subscribe."""
        from retina_ros.data.bag_writer import Recording  # as in the player

        content = self.settings.content
        if not self.settings.record:
            raise ValueError("the recorder node needs the parameter 'record', a new folder's path")
        self._recording = Recording(Path(self.settings.record).expanduser(), _BACKLOG[content])
        for name, codec in messages.TOPICS.items():
            keep = functools.partial(
                self._keep, f"{self.get_namespace().rstrip('/')}/{name}", codec
            )
            if name == "retina/geometry":
                self.input(name, codec, keep, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            elif name not in ("image_raw", "camera_info"):
                if content != "vectors" or name == "imagevector":
                    self.input(name, codec, keep, _DEPTH)
            elif content == "frames" and name == "image_raw":
                FrameInput(self, keep)
            elif content == "frames":
                Input(self, name, codec, keep).open(qos_profile_sensor_data)
        self.get_logger().info(f"recording to {self._recording.bag.path}")
        self.every(1.0, self._check)

    def stop(self) -> None:
        """Finish the bag."""
        self._recording.close()
        if not (path := self._recording.bag.path).exists():
            self.get_logger().warning(f"nothing came to record, so there is no {path}")

    def _keep(self, topic: str, codec: messages.Codec, value: Any) -> None:
        now = self.get_clock().now().nanoseconds
        # Simulated time may not have come yet.
        self._recording.put(
            topic, codec, value, now or max(value.header.nanoseconds, 0), wait=False
        )

    def _check(self) -> None:
        if error := self._recording.error:
            self.complain("error", f"recording has stopped, and the bag ends there: {error}")
        elif dropped := self._recording.dropped:
            self.complain("slow", f"the disk is too slow: {dropped} messages were not recorded")
