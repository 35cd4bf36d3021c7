"""A node that steers a running pan-tilt node by hand."""

from __future__ import annotations

import time

from std_srvs.srv import SetBool, Trigger

from retina_ros.data import messages
from retina_ros.devices.heads import Command, Condition, Rates
from retina_ros.devices.poses import Pose
from retina_ros.nodes.base import BaseNode
from retina_ros.retina.records import Header

_PRESS = 0.15  # s of motion for a key press; a held key repeats sooner than this


class JogNode(BaseNode):
    """Turns key presses into jogs, which go before gaze's commands."""

    NAME = "jog"

    def start(self) -> None:
        """Open the topics and services."""
        self.pose: Pose | None = None
        self.condition = Condition(Header(), "waiting for the pan_tilt node")
        self._until = 0.0
        self._jogs = self.output("pan_tilt/jog", messages.COMMAND)
        self._enable = self.create_client(SetBool, "pan_tilt/enable")
        self._home = self.create_client(Trigger, "pan_tilt/home")
        self.input("pan_tilt/joint_states", messages.POSE, lambda pose: setattr(self, "pose", pose))
        self.input(
            "pan_tilt/state", messages.CONDITION, lambda state: setattr(self, "condition", state)
        )
        self.every(0.02, self._end_press)

    def stop(self) -> None:
        """End any jog."""
        if self._until:
            self._until = 0.0
            self._jogs.publish(Command(Header()))

    def nudge(self, rates: Rates) -> None:
        """Turn for a moment, more slowly when zoomed in."""
        self._until = time.monotonic() + _PRESS
        self._jogs.publish(Command(Header(), *(rate / self.condition.zoom for rate in rates)))

    def enable(self, on: bool) -> None:
        """Allow or forbid all motion."""
        self._enable.call_async(SetBool.Request(data=on))

    def go_home(self) -> None:
        """Send the head to its home position."""
        self._until = 0.0
        self._home.call_async(Trigger.Request())

    def _end_press(self) -> None:
        if time.monotonic() > self._until:
            self.stop()
