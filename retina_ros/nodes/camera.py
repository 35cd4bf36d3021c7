"""The camera node."""

from __future__ import annotations

import functools
import math
import time
from collections import deque
from pathlib import Path

from retina_ros.data import glasses, messages
from retina_ros.devices import sources
from retina_ros.devices.calibration import Calibration
from retina_ros.devices.heads import Condition
from retina_ros.devices.lens import Lens
from retina_ros.devices.link import Login
from retina_ros.devices.live import LiveReader
from retina_ros.devices.masks import Mask
from retina_ros.devices.network_head import USUAL_VIDEO_DELAY
from retina_ros.devices.poses import PoseHistory
from retina_ros.devices.protocols import network_video
from retina_ros.devices.sources import DEFAULT_FPS, Pixels
from retina_ros.nodes.base import BaseNode
from retina_ros.nodes.bus import Output
from retina_ros.nodes.parameters import FOV, NETWORK_CAMERA, Parameter
from retina_ros.retina.records import Fixation, Frame, Header
from retina_ros.sim.world import Truth, World, load_scene

_SILENCE = 2.0  # s without a frame that counts as a fault


class CameraNode(BaseNode):
    """Publishes frames from the simulator, a file, a V4L2 device or a network camera."""

    NAME = "camera"
    PARAMETERS = (
        Parameter(
            "source",
            "sim",
            "sim; a video, picture, folder, eye-tracker recording or V4L2 device; a stream's URL; "
            "onvif or vapix",
        ),
        Parameter("scene", "", "A 360° photograph for the simulator; empty draws a room"),
        Parameter("width", 1280, "Pixels across, for the simulator or a device", (16, 8192)),
        Parameter("height", 960, "Pixels down, for the simulator or a device", (16, 8192)),
        Parameter("fps", 0.0, "Frames a second; 0 takes a video's own rate, or else 30", (0, 1000)),
        FOV,
        Parameter(
            "camera_info_file", "", "A standard camera calibration YAML, in place of fov_deg"
        ),
        Parameter("mask", "", "Boxes to paint grey, in pixels: x,y,width,height;..."),
        Parameter("loop", True, "Play a video or folder again when it ends"),
        Parameter("frame_id", "camera_optical_frame", "The frame in every header"),
        *NETWORK_CAMERA,
    )

    def start(self) -> None:
        """Open the source, and pace it unless it paces itself."""
        settings = self.settings
        known = Calibration.load(settings.calibration) if settings.calibration else None
        self._lens = Lens(known.fov_deg if known else settings.fov_deg, settings.camera_info_file)
        self._mask, self._zoom = Mask(settings.mask), 1.0
        self._images = self.output("image_raw", messages.IMAGE, depth=1)
        self._infos = self.output("camera_info", messages.CAMERA_INFO)
        self._reader: LiveReader | None = None
        self._published, self._problem, self._name = time.monotonic(), "", settings.source
        login = Login.find(settings.user, settings.password_file, settings.ca_file)
        if settings.source == "sim":
            self._start_simulator()
        elif network := network_video(settings.source, settings.host, settings.port, login):
            self._name, reopen = network
            self._start_live(reopen, known.video_delay if known else USUAL_VIDEO_DELAY)
        else:
            self._start_local(known.video_delay if known else 0.0)
        self.get_logger().info(f"reading {self._name}")
        self.diagnose(self._health)

    def stop(self) -> None:
        """Let go of a live source."""
        if self._reader:
            self._reader.close()

    def _health(self) -> tuple[str, str]:
        problem = str(self._reader.problem or "") if self._reader else ""
        if problem and problem != self._problem:
            self.get_logger().error(problem)
        self._problem = problem
        silent = time.monotonic() - self._published > _SILENCE
        return self._name, problem or "no frames" * silent

    def _publish(self, header: Header, pixels: Pixels) -> None:
        pixels = self._mask.apply(pixels)
        pixels.flags.writeable, self._published = False, time.monotonic()
        self._infos.publish(
            self._lens.describe(header, pixels.shape[1], pixels.shape[0], self._zoom)
        )
        self._images.publish(Frame(header, pixels))

    def _start_simulator(self) -> None:
        settings = self.settings
        camera = self._lens.pinhole(settings.width, settings.height)
        self.world = World(load_scene(settings.scene), camera)
        self._poses, self._began = PoseHistory(), math.inf
        self.input("pan_tilt/joint_states", messages.POSE, self._poses.add, depth=10)
        self._truths = self.output("sim/truth", messages.TRUTH)
        self.create_timer(1 / (settings.fps or DEFAULT_FPS), self._simulate)

    def _simulate(self) -> None:
        header, self._published = self.stamp(self.settings.frame_id), time.monotonic()
        self._began = min(self._began, header.time)
        truth = Truth(header, header.time - self._began, self._poses.at(header.time))
        self._truths.publish(truth)
        if self._images.wanted or self._infos.wanted:
            self._publish(header, self.world.render(truth.seconds, truth.pose))

    def _start_local(self, video_delay: float) -> None:
        settings = self.settings
        reopen: sources.Opener = functools.partial(
            sources.open_source,
            settings.source,
            lambda text: self.complain("source", text),
            (settings.width, settings.height),
            settings.fps or DEFAULT_FPS,
        )
        self._fixations: Output | None = None
        self._glasses: glasses.GlassesSource | None = None
        if glasses.is_recording(path := Path(settings.source).expanduser()):
            self._fixations = self.output("fixation", messages.FIXATION)
            reopen = functools.partial(self._open_glasses, path)
        if (source := reopen()).live:
            source.close()
            self._start_live(reopen, video_delay)
            return
        self._frames = (
            sources.repeat(source, reopen, not self._glasses)
            if settings.loop
            else sources.frames(source)
        )
        if (first := next(self._frames, None)) is None:
            raise ValueError(f"{settings.source} holds no frame that can be read")
        self._next = first
        self._timer = self.create_timer(1 / (settings.fps or source.fps), self._play)

    def _open_glasses(self, path: Path) -> sources.Source:
        self._glasses = glasses.GlassesSource(path, lambda text: self.complain("source", text))
        return self._glasses

    def _play(self) -> None:
        """Publish the frame in hand, and only then decode the next."""
        header = self.stamp(self.settings.frame_id)
        if self._fixations and self._glasses and self._glasses.gaze:
            self._fixations.publish(Fixation(header, *self._glasses.gaze))
        self._publish(header, self._next)
        if (pixels := next(self._frames, None)) is None:
            self.get_logger().info(f"{self.settings.source} has ended")
            self._timer.cancel()
        else:
            self._next = pixels

    def _start_live(self, reopen: sources.Opener, video_delay: float) -> None:
        """Stamp each frame with when it was captured. A new one evicts any that is waiting."""
        newest: deque[tuple[Header, Pixels]] = deque(maxlen=1)

        def on_frame(pixels: Pixels) -> None:
            captured = max(self.stamp().nanoseconds - round(video_delay * 1e9), 0)
            newest.append((Header(captured, self.settings.frame_id), pixels))
            arrival.trigger()

        def publish() -> None:
            if newest:
                self._publish(*newest.pop())

        arrival = self.create_guard_condition(publish)
        self.input("pan_tilt/state", messages.CONDITION, self._on_head)
        self._reader = LiveReader(reopen, on_frame)

    def _on_head(self, condition: Condition) -> None:
        self._zoom = condition.zoom
