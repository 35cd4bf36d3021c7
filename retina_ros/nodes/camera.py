"""The camera node."""

from __future__ import annotations

import math
import threading
from collections import deque

from retina_ros.devices.sources import DEFAULT_FPS, Pixels, Source, frames, open_source, repeat
from retina_ros.gaze.motion import PoseHistory
from retina_ros.nodes import messages
from retina_ros.nodes.base import BaseNode
from retina_ros.nodes.parameters import FOV, Parameter
from retina_ros.retina.records import Frame, Header, Pinhole
from retina_ros.sim.world import Truth, World, load_scene


class CameraNode(BaseNode):
    """Publishes frames from the simulator, a video, a folder of pictures or a V4L2 device."""

    NAME = "camera"
    PARAMETERS = (
        Parameter("source", "sim", "sim, or the path of a video, picture, folder or V4L2 device"),
        Parameter("scene", "", "A 360° photograph for the simulator; empty draws a room"),
        Parameter("width", 1280, "Pixels across, for the simulator or a device", (16, 8192)),
        Parameter("height", 960, "Pixels down, for the simulator or a device", (16, 8192)),
        Parameter("fps", 0.0, "Frames a second; 0 takes a video's own rate, or else 30", (0, 1000)),
        FOV,
        Parameter("loop", True, "Play a video or folder again when it ends"),
        Parameter("frame_id", "camera_optical_frame", "The frame in every header"),
    )

    def start(self) -> None:
        """Open the source, and pace it unless it paces itself."""
        settings = self.settings
        self._images = self.output("image_raw", messages.IMAGE, depth=1)
        self._calibrations = self.output("camera_info", messages.CALIBRATION)
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None
        if settings.source == "sim":
            self._start_simulator()
        elif (source := self._open()).live:
            self._newest: deque[tuple[Header, Pixels]] = deque(maxlen=1)
            self._arrival = self.create_guard_condition(self._publish_newest)
            self._thread = threading.Thread(target=self._capture, args=(source,), daemon=True)
            self._thread.start()
        else:
            self._frames = repeat(source, self._open) if settings.loop else frames(source)
            if (first := next(self._frames, None)) is None:
                raise ValueError(f"{settings.source} holds no frame that can be read")
            self._next = first
            self._timer = self.create_timer(1 / (settings.fps or source.fps), self._play)
        self.get_logger().info(f"reading {settings.source}")

    def stop(self) -> None:
        """Let go of a live source."""
        self._stopping.set()
        if self._thread:
            self._thread.join(2)

    def _open(self) -> Source:
        settings = self.settings
        return open_source(
            settings.source,
            lambda text: self.complain("source", text),
            (settings.width, settings.height),
            settings.fps or DEFAULT_FPS,
        )

    def _camera(self, width: int, height: int) -> Pinhole:
        return Pinhole.from_fov(width, height, math.radians(self.settings.fov_deg))

    def _publish(self, header: Header, pixels: Pixels) -> None:
        pixels.flags.writeable = False
        self._calibrations.publish(messages.Calibration(header, self._camera(*pixels.shape[1::-1])))
        self._images.publish(Frame(header, pixels))

    def _start_simulator(self) -> None:
        settings = self.settings
        self.world = World(
            load_scene(settings.scene), self._camera(settings.width, settings.height)
        )
        self._poses, self._began = PoseHistory(), math.inf
        self.input("pan_tilt/joint_states", messages.POSE, self._poses.add, depth=10)
        self._truths = self.output("sim/truth", messages.TRUTH)
        self.create_timer(1 / (settings.fps or DEFAULT_FPS), self._simulate)

    def _simulate(self) -> None:
        header = self.stamp(self.settings.frame_id)
        self._began = min(self._began, header.time)
        truth = Truth(header, header.time - self._began, self._poses.at(header.time))
        self._truths.publish(truth)
        if self._images.wanted or self._calibrations.wanted:
            self._publish(header, self.world.render(truth.seconds, truth.pose))

    def _play(self) -> None:
        """Publish the frame in hand, and only then decode the next."""
        self._publish(self.stamp(self.settings.frame_id), self._next)
        if (pixels := next(self._frames, None)) is None:
            self.get_logger().info(f"{self.settings.source} has ended")
            self._timer.cancel()
        else:
            self._next = pixels

    def _capture(self, source: Source | None) -> None:
        """Read a live source as fast as it gives, so that no old frame waits in it."""
        while not self._stopping.is_set():
            try:
                source = source or self._open()
                if (pixels := source.read()) is None:
                    source.close()
                    raise OSError(f"{self.settings.source} stopped giving frames")
            except (OSError, ValueError) as error:
                source = None
                self.complain("source", f"{error}; trying again")
                self._stopping.wait(0.5)
            else:
                self._newest.append((self.stamp(self.settings.frame_id), pixels))
                self._arrival.trigger()
        if source:
            source.close()

    def _publish_newest(self) -> None:
        if self._newest:
            self._publish(*self._newest.pop())
