"""The recorder node."""

from __future__ import annotations

import contextlib
import functools
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from rclpy.qos import QoSProfile, qos_profile_sensor_data
from std_msgs.msg import String
from std_srvs.srv import SetBool

from retina_ros.data import messages
from retina_ros.extras import explain
from retina_ros.nodes.base import LATCHED, BaseNode
from retina_ros.nodes.bus import Input
from retina_ros.nodes.frame_input import FrameInput
from retina_ros.nodes.parameters import Parameter

CONTENTS = ("cortical", "vectors", "frames")

_DEPTH = 200
_BACKLOG = {"cortical": 4000, "vectors": 4000, "frames": 600}  # messages: 10 s at 60 Hz, or 1 s


class RecorderNode(BaseNode):
    """Writes bags, from a thread of its own. Between them it subscribes to nothing."""

    NAME = "recorder"
    PARAMETERS = (
        Parameter("record", "", "A new folder for a bag; empty waits for ~/record"),
        Parameter(
            "content",
            CONTENTS[0],
            "What to record: vectors is imagevectors alone; frames adds the camera's",
            choices=CONTENTS,
        ),
    )

    def start(self) -> None:
        """Begin a bag, if one is named."""
        # Or the first bag would hold up the loop. An idle recorder can do without these libraries.
        with contextlib.suppress(ModuleNotFoundError):
            from retina_ros.data import bag_writer

            bag_writer.definition_of(messages.IMAGE.type_name)  # type: ignore[attr-defined]
        self._recording: Any = None
        self._inputs: list[Input | FrameInput] = []
        self._closer = ThreadPoolExecutor(1)
        self._bags = self.create_publisher(String, "~/bag", QoSProfile(**LATCHED))
        self._problems = self.create_publisher(String, "~/problem", QoSProfile(**LATCHED))
        self._failures: list[str] = []
        self.create_service(SetBool, "~/record", self._on_record)
        self.every(1.0, self._check)
        if self.settings.record:
            self._begin(Path(self.settings.record).expanduser())

    def stop(self) -> None:
        """Finish the bag, and raise if it lacks anything."""
        self._finish()
        self._closer.shutdown()
        if self._failures:
            raise OSError("; ".join(self._failures))

    def _on_record(self, request: Any, response: Any) -> Any:
        try:
            if not request.data:
                path = self._finish()
                response.message = f"finishing {path}" if path else "nothing was being recorded"
            else:
                folder = Path(self.settings.record).expanduser().parent
                path = folder / time.strftime("retina_%Y%m%d_%H%M%S")
                response.message = f"recording to {self._begin(path)}"
            response.success = True
        except OSError as error:
            response.message = str(error)
        except ModuleNotFoundError as error:
            response.message = explain(error)
        return response

    def _begin(self, path: Path) -> Path:
        from retina_ros.data.bag_writer import Recording

        if self._recording:
            return self._recording.bag.path
        content = self.settings.content
        self._recording = Recording(path, _BACKLOG[content])
        for name, codec in messages.TOPICS.items():
            keep = functools.partial(
                self._keep, f"{self.get_namespace().rstrip('/')}/{name}", codec
            )
            if name in ("image_raw", "camera_info"):
                wanted, qos = content == "frames", qos_profile_sensor_data
            elif name == "retina/geometry":
                wanted, qos = True, QoSProfile(**LATCHED)
            else:
                wanted = content != "vectors" or name == "imagevector"
                qos = QoSProfile(depth=_DEPTH)
            if wanted and name == "image_raw":
                self._inputs.append(FrameInput(self, keep))
            elif wanted:
                self._inputs.append(Input(self, name, codec, keep).open(qos))
        self._bags.publish(String(data=str(path)))
        self._problems.publish(String())
        self.get_logger().info(f"recording to {path}")
        return path

    def _finish(self) -> Path | None:
        """Leave the bag to be closed aside, since that waits for the disk."""
        while self._inputs:
            self._inputs.pop().close()
        recording, self._recording = self._recording, None
        if not recording:
            return None

        def close() -> None:
            try:
                recording.close()
            except OSError as error:
                self._failures.append(str(error))
                self._tell(str(error))
            if not (path := recording.bag.path).exists():
                self._tell(f"nothing came to record, so there is no {path}")

        self._closer.submit(close)
        self._bags.publish(String())
        return recording.bag.path

    def _keep(self, topic: str, codec: messages.Codec, value: Any) -> None:
        # Simulated time may not have come yet.
        now = self.get_clock().now().nanoseconds or max(value.header.nanoseconds, 0)
        self._recording.put(topic, codec, value, now, wait=False)

    def _check(self) -> None:
        if self._recording and self._recording.error:
            self._finish()
        elif self._recording and (dropped := self._recording.dropped):
            self._tell(f"the disk is too slow: {dropped} messages were not recorded")

    def _tell(self, problem: str) -> None:
        self.complain(problem[:20], problem)
        self._problems.publish(String(data=problem))
