"""The heads that speak ROS: ros2_control's controllers and Baxter's wrists."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import rclpy
from rclpy.duration import Duration
from rclpy.qos import qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from retina_ros.data.messages import header_of
from retina_ros.devices import wrist
from retina_ros.devices.guardian import Guardian
from retina_ros.devices.heads import STALE, Condition, Rates
from retina_ros.devices.poses import Pose
from retina_ros.nodes.base import BaseNode
from retina_ros.retina.records import Header

_STOPPING = 0.3  # s for which a stop is repeated. After that the joints are left to others
_UNCERTAINTY = 0.1  # s; neither the robot's delay nor its camera's has been measured
_HORIZON = 0.15  # s in which a trajectory ends, so that the joints stop if we die
_LEASH = 0.1  # rad by which a set point may lead its joint


class _Joints:
    """A head that reads `joint_states`, merged by name, and publishes commands."""

    def __init__(self, node: BaseNode, names: Sequence[str], states: str, publisher: Any) -> None:
        self.description = f"{' and '.join(names[:2])} through {publisher.topic_name}"
        self._names, self._publisher = names, publisher
        self._joints: dict[str, tuple[float, float, float]] = {}  # angle, rate, when heard
        self._header, self._moved, self._listeners = Header(), -math.inf, 0
        self._moving = False
        self._states = node.create_subscription(
            JointState, states, self._on_state, qos_profile_sensor_data
        )

    def drive(self, pan_velocity: float, tilt_velocity: float, now: float) -> None:
        """Publish while moving, and a stop after that and to each new subscriber."""
        listeners, steady = self._publisher.get_subscription_count(), time.monotonic()
        moving = bool(pan_velocity or tilt_velocity)
        if moving or self._moving or listeners > self._listeners:
            self._moved = steady
        self._moving, self._listeners = moving, listeners
        if steady - self._moved < _STOPPING:
            self._send((pan_velocity, tilt_velocity))

    def pose(self, now: float) -> Pose | None:
        """Return the angles last heard, with their own stamp."""
        if len(self._joints) < len(self._names):
            return None
        return self._pose(self._header if self._header.nanoseconds else Header.at(now))

    def condition(self, now: float) -> Condition:
        """Say how the head is."""
        return Condition(Header.at(now), self._problem(), uncertainty=_UNCERTAINTY)

    def close(self) -> None:
        """Send a last stop, and wait for its receipt."""
        self._send((0.0, 0.0))
        self._publisher.wait_for_all_acked(Duration(seconds=0.3))

    def _problem(self) -> str:
        oldest = time.monotonic() - STALE
        if silent := [
            name for name in self._names if self._joints.get(name, (0, 0, 0))[2] < oldest
        ]:
            return f"no recent state of {', '.join(silent)} on {self._states.topic_name}"
        return "" if self._listeners else f"nothing listens on {self._publisher.topic_name}"

    def _column(self, index: int) -> tuple[float, ...]:
        return tuple(self._joints[name][index] for name in self._names)

    def _on_state(self, message: Any) -> None:
        rates = dict(zip(message.name, message.velocity, strict=False))
        for name, angle in zip(message.name, message.position, strict=False):
            if name in self._names and math.isfinite(angle):
                rate = rates.get(name, 0.0)
                self._joints[name] = angle, rate if math.isfinite(rate) else 0.0, time.monotonic()
                self._header = header_of(message)

    def _pose(self, header: Header) -> Pose:
        raise NotImplementedError

    def _send(self, rates: Rates) -> None:
        raise NotImplementedError


@contextlib.contextmanager
def _stand_by(namespace: str, topic: str) -> Iterator[Callable[[], None]]:
    """Give a guardian the way to stop a velocity controller."""
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("pan_tilt_guardian", namespace=namespace)
    publisher = node.create_publisher(Float64MultiArray, topic, 1)

    def stop() -> None:
        for _ in range(round(_STOPPING / 0.02)):
            publisher.publish(Float64MultiArray(data=[0.0, 0.0]))
            time.sleep(0.02)

    yield stop
    rclpy.try_shutdown()


class Ros2Control(_Joints):
    """A forward velocity controller, or a joint trajectory controller, of two joints."""

    def __init__(self, node: BaseNode) -> None:
        settings = node.settings
        if not settings.controller:
            raise ValueError("head ros2_control needs `controller`: the name of a running one")
        if {abs(settings.pan_sign), abs(settings.tilt_sign)} != {1}:
            raise ValueError("pan_sign and tilt_sign must each be 1 or -1")
        self._signs, self._tilt_first = (settings.pan_sign, settings.tilt_sign), settings.tilt_first
        self._velocity = settings.interface == "velocity"
        self._set_point: list[float] = []
        self._sent_at = 0.0
        kind, topic = (
            (Float64MultiArray, "commands")
            if self._velocity
            else (JointTrajectory, "joint_trajectory")
        )
        publisher = node.create_publisher(kind, f"{settings.controller}/{topic}", 1)
        super().__init__(node, (settings.pan_joint, settings.tilt_joint), "joint_states", publisher)
        if self._velocity:  # that controller keeps its last command for ever
            node.guardian = Guardian(_stand_by, node.get_namespace(), publisher.topic_name)

    def _pose(self, header: Header) -> Pose:
        values = (*self._column(0), *self._column(1))
        return Pose(
            header, *(value * sign for value, sign in zip(values, self._signs * 2, strict=True))
        )

    def _send(self, rates: Rates) -> None:
        joint_rates = [rate * sign for rate, sign in zip(rates, self._signs, strict=True)]
        if self._velocity:
            self._publisher.publish(
                Float64MultiArray(data=joint_rates[:: -1 if self._tilt_first else 1])
            )
        elif (
            not self._problem()
        ):  # an old position would send it back there; the last goal ends by itself
            point = JointTrajectoryPoint(positions=self._goal(joint_rates))
            point.time_from_start.nanosec = round(_HORIZON * 1e9)
            self._publisher.publish(JointTrajectory(joint_names=list(self._names), points=[point]))

    def _goal(self, rates: list[float]) -> list[float]:
        """Advance a set point of our own. One taken from the joint each time would stick to it."""
        angles, now = self._column(0), time.monotonic()
        step, self._sent_at = now - self._sent_at, now
        points = angles if step > _HORIZON else self._set_point
        self._set_point = [
            min(max(point + rate * step * (step <= _HORIZON), angle - _LEASH), angle + _LEASH)
            for point, rate, angle in zip(points, rates, angles, strict=True)
        ]
        return [point + rate * _HORIZON for point, rate in zip(self._set_point, rates, strict=True)]


class Baxter(_Joints):
    """One wrist, in velocity mode. Enabling and resetting the robot are left to its operator."""

    def __init__(self, node: BaseNode) -> None:
        try:
            from baxter_core_msgs.msg import AssemblyState, JointCommand
        except ImportError:
            raise RuntimeError(
                "head baxter needs baxter_core_msgs: source baxter_common_ros2"
            ) from None
        limb = node.settings.limb
        self._command_type, self._robot, self._robot_heard = JointCommand, "", -math.inf
        publisher = node.create_publisher(JointCommand, f"/robot/limb/{limb}/joint_command", 1)
        super().__init__(
            node, [f"{limb}_{j}" for j in wrist.JOINTS], "/robot/joint_states", publisher
        )
        node.create_subscription(
            AssemblyState, "/robot/state", self._on_robot, qos_profile_sensor_data
        )
        # The arm's own watchdog. The bridge does not latch, so the setting is repeated.
        timeouts = node.create_publisher(Float64, f"/robot/limb/{limb}/joint_command_timeout", 1)
        node.every(1.0, lambda: timeouts.publish(Float64(data=0.2)))

    def _on_robot(self, state: Any) -> None:
        self._robot_heard = time.monotonic()
        if state.stopped or state.estop_button == 1:
            self._robot = "Baxter is e-stopped"
        elif state.error or not state.enabled:
            self._robot = "Baxter reports an error" if state.error else "Baxter is not enabled"
        else:
            self._robot = ""

    def _problem(self) -> str:
        silent = time.monotonic() - self._robot_heard > 1.5 * STALE
        return "no recent message on /robot/state" if silent else self._robot or super()._problem()

    def _pose(self, header: Header) -> Pose:
        return wrist.pose(header, self._column(0), self._column(1))

    def _send(self, rates: Rates) -> None:
        command = self._command_type(mode=self._command_type.VELOCITY_MODE, names=list(self._names))
        command.command = list(
            wrist.joint_rates(self._column(0), rates) if any(rates) else (0.0,) * 3
        )
        self._publisher.publish(command)
