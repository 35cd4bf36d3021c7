"""The pan-tilt node."""

from __future__ import annotations

import time

from retina_ros.devices.heads import STALE, Command, Driver
from retina_ros.nodes import messages
from retina_ros.nodes.base import BaseNode
from retina_ros.nodes.parameters import Parameter
from retina_ros.sim.motors import Motors, SimulatedHead

_MOTORS = Motors()


class PanTiltNode(BaseNode):
    """Drives a head, stops it when commands cease, and publishes its angles."""

    NAME = "pan_tilt"
    PARAMETERS = (
        Parameter("head", "sim", "The kind of head", choices=("sim",)),
        Parameter("timeout", STALE, "Seconds after which a command is stale", (0.02, 5)),
        Parameter("rate", 50.0, "Joint states a second", (10, 1000)),
        Parameter("max_speed", _MOTORS.max_speed, "Speed limit of each axis, in rad/s", (0, 20)),
        Parameter(
            "max_acceleration",
            _MOTORS.max_acceleration,
            "Of the simulated head, in rad/s²",
            (0.01, 1000),
        ),
        Parameter("pan_travel", _MOTORS.pan_travel, "Radians that it pans either way", (0, 100)),
        Parameter(
            "tilt_travel", _MOTORS.tilt_travel, "Radians that it tilts either way", (0, 1.57)
        ),
        Parameter("delay", _MOTORS.delay, "Seconds before the simulated head obeys", (0, 2)),
    )

    def start(self) -> None:
        """Open the head."""
        settings = self.settings
        head = SimulatedHead(Motors(**{name: getattr(settings, name) for name in vars(_MOTORS)}))
        self._driver = Driver(head, settings.max_speed, settings.timeout)
        self._poses = self.output("pan_tilt/joint_states", messages.POSE)
        self.input("pan_tilt/command", messages.COMMAND, self._on_command)
        self.every(1 / settings.rate, self._tick)

    def stop(self) -> None:
        """Stop the head."""
        self._driver.stop(self.stamp().time)

    def _on_command(self, command: Command) -> None:
        self._driver.command(command, self.stamp().time, time.monotonic())

    def _tick(self) -> None:
        now = self.stamp().time
        if self._driver.watch(now, time.monotonic()):
            self.complain("stale", f"no command for {self.settings.timeout} s: stopped the head")
        self._poses.publish(self._driver.head.pose(now))
