"""The pan-tilt node."""

from __future__ import annotations

import math
import threading
import time
from typing import Any

from std_srvs.srv import SetBool, Trigger

from retina_ros.data import messages
from retina_ros.devices.calibration import Calibration
from retina_ros.devices.driver import Driver, Limits
from retina_ros.devices.guardian import Guardian
from retina_ros.devices.heads import Command, Head
from retina_ros.devices.link import Login
from retina_ros.devices.motors import Motors, SimulatedHead
from retina_ros.devices.network_head import USUAL_VIDEO_DELAY, NetworkHead
from retina_ros.devices.protocols import PROTOCOLS, open_link, stand_by
from retina_ros.devices.remote import COMMAND_RATE, Remote
from retina_ros.nodes.base import BaseNode
from retina_ros.nodes.parameters import NETWORK_CAMERA, Parameter

_LIMITS = Limits()
_ANGLE = (-1000, 1000)
_WATCH = 0.05  # s between the watchdog's looks
_TELL = 0.1  # s between states
_STOPPING = 1.0  # s for which a stop may still be on its way
_GRACE = 1.0  # s that a problem must last to be logged; most vanish as things start up


class PanTiltNode(BaseNode):
    """Drives a head within limits, stops it when anything is amiss, and publishes its angles."""

    NAME = "pan_tilt"
    PARAMETERS = (
        Parameter(
            "head", "sim", "The kind of head", choices=("sim", *PROTOCOLS, "baxter", "ros2_control")
        ),
        Parameter("enabled", True, "Whether the head may move before ~/enable is called"),
        Parameter("timeout", _LIMITS.timeout, "Seconds after which a command is stale", (0.05, 5)),
        Parameter("rate", 50.0, "Joint states a second", (10, 1000)),
        Parameter("max_speed", _LIMITS.max_speed, "Speed limit of each axis, in rad/s", (0, 20)),
        Parameter("pan_min", _LIMITS.pan_min, "Furthest right, in radians", _ANGLE),
        Parameter("pan_max", _LIMITS.pan_max, "Furthest left, in radians", _ANGLE),
        Parameter("tilt_min", _LIMITS.tilt_min, "Furthest up, in radians", _ANGLE),
        Parameter("tilt_max", _LIMITS.tilt_max, "Furthest down, in radians", _ANGLE),
        Parameter("home_pan", _LIMITS.home_pan, "Where ~/home goes, in radians", _ANGLE),
        Parameter("home_tilt", _LIMITS.home_tilt, "Where ~/home goes, in radians", _ANGLE),
        Parameter("delay", Motors.delay, "sim: seconds before it obeys", (0, 2)),
        Parameter(
            "interval", Motors.interval, "sim: seconds between commands that it takes", (0, 1)
        ),
        Parameter("speed_step", Motors.speed_step, "sim: the step of its speeds, in rad/s", (0, 1)),
        *NETWORK_CAMERA,
        Parameter(
            "command_rate", COMMAND_RATE, "Network camera: most moves to send a second", (2, 100)
        ),
        Parameter(
            "max_zoom", 4.0, "Network camera: its longest zoom, if nothing else tells", (1, 100)
        ),
        Parameter("limb", "left", "baxter: which wrist", choices=("left", "right")),
        Parameter("controller", "", "ros2_control: the controller's name"),
        Parameter(
            "interface", "trajectory", "ros2_control: its kind", choices=("trajectory", "velocity")
        ),
        Parameter("pan_joint", "pan", "ros2_control: the joint that pans"),
        Parameter("tilt_joint", "tilt", "ros2_control: the joint that tilts"),
        Parameter("pan_sign", 1, "ros2_control: 1 if its positive looks left, else -1", (-1, 1)),
        Parameter("tilt_sign", 1, "ros2_control: 1 if its positive looks down, else -1", (-1, 1)),
        Parameter(
            "tilt_first", False, "ros2_control: whether a velocity controller lists tilt first"
        ),
    )

    def start(self) -> None:
        """Open the head, which begins by stopping it."""
        settings = self.settings
        limits = Limits(**{name: getattr(settings, name) for name in vars(_LIMITS)})
        self.guardian: Guardian | None = None  # for a head with no timeout that can be trusted
        self._driver = Driver(*self._open_head(limits))
        self._driver.enabled = settings.enabled
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._told, self._problem, self._since, self._logged = 0.0, "", 0.0, "starting"
        self._turned = -math.inf
        self._poses = self.output("pan_tilt/joint_states", messages.POSE)
        self._states = self.output("pan_tilt/state", messages.CONDITION)
        self.input("pan_tilt/command", messages.COMMAND, self._on_command)
        self.input(
            "pan_tilt/jog", messages.COMMAND, lambda command: self._on_command(command, True)
        )
        self.create_service(SetBool, "~/enable", self._on_enable)
        self.create_service(Trigger, "~/home", self._on_home)
        self.every(1 / settings.rate, self._tick)
        self.diagnose(lambda: (self._driver.head.description, self._problem))
        # The nodes of a process share one thread. The head must stop even if that thread hangs.
        threading.Thread(target=self._keep_watch, daemon=True).start()

    def stop(self) -> None:
        """Stop the head, and make sure that it has heard."""
        with self._lock:
            self._stopping.set()
            self._driver.stop(self.stamp().time)
            self._driver.head.close()
        if self.guardian:
            self.guardian.dismiss()

    def _open_head(self, limits: Limits) -> tuple[Head, Limits, float]:
        settings = self.settings
        if settings.head == "sim":
            flaws = {name: getattr(settings, name) for name in ("delay", "interval", "speed_step")}
            return SimulatedHead(Motors(**flaws)), limits, 0.0
        if settings.head not in PROTOCOLS:
            from retina_ros.nodes.robot_heads import Baxter, Ros2Control

            return Baxter(self) if settings.head == "baxter" else Ros2Control(self), limits, 0.0
        known = Calibration.load(settings.calibration) if settings.calibration else None
        if not known:
            self.get_logger().info(
                "guessing the head's speeds and delays: `retina calibrate` measures them"
            )
        login = Login.find(settings.user, settings.password_file, settings.ca_file)
        camera = settings.head, settings.host, settings.port, login
        remote = Remote(open_link(*camera), settings.command_rate)
        self.guardian = Guardian(stand_by, *camera)
        head = NetworkHead(remote, known, settings.max_zoom)
        return head, limits, known.video_delay if known else USUAL_VIDEO_DELAY

    def _on_command(self, command: Command, jog: bool = False) -> None:
        with self._lock:
            self._driver.command(command, self.stamp().time, time.monotonic(), jog)
            self._reassure()

    def _on_enable(self, request: Any, response: Any) -> Any:
        self._driver.enabled = request.data
        self._watch()
        response.success, response.message = True, "enabled" if request.data else "disabled"
        return response

    def _on_home(self, _: Any, response: Any) -> Any:
        try:
            with self._lock:
                self._driver.go_home(self.stamp().time, time.monotonic())
            response.success, response.message = True, "going home"
        except ValueError as error:
            response.message = str(error)
        return response

    def _watch(self) -> None:
        with self._lock:
            if self._stopping.is_set():
                return
            self._reassure()
            if self._driver.watch(self.stamp().time, time.monotonic()):
                self.complain(
                    "stale", f"no command for {self.settings.timeout} s: stopped the head"
                )

    def _reassure(self) -> None:
        self._turned = time.monotonic() if self._driver.turning else self._turned
        if self.guardian:
            self.guardian.reassure(time.monotonic() - self._turned < _STOPPING)

    def _keep_watch(self) -> None:
        while not self._stopping.wait(_WATCH):
            self._watch()

    def _tick(self) -> None:
        if self.guardian and not self.guardian.alive:
            raise RuntimeError("the head's guardian process has died, so the head is stopped")
        self._watch()
        with self._lock:
            now = self.stamp().time
            pose, condition = self._driver.head.pose(now), self._driver.condition(now)
        if pose:
            self._poses.publish(pose)
        if (steady := time.monotonic()) - self._told >= _TELL:
            self._told = steady
            self._states.publish(condition)
        if condition.problem != self._problem:
            self._problem, self._since = condition.problem, steady
        if self._problem != self._logged:
            if not self._problem:
                self._logged = ""
                self.get_logger().info(f"head ready: {self._driver.head.description}")
            elif steady - self._since > _GRACE and not self._problem.startswith("connecting"):
                self._logged = self._problem
                self.get_logger().error(self._problem)
