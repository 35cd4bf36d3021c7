"""What all our nodes share."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, ClassVar

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.qos_overriding_options import QoSOverridingOptions

from retina_ros.data.messages import Codec
from retina_ros.nodes.bus import Bus, Input, Output
from retina_ros.nodes.parameters import Parameter, refuse_unknown
from retina_ros.retina.records import Header

LATCHED = {"depth": 1, "durability": DurabilityPolicy.TRANSIENT_LOCAL}  # kept for latecomers

_QUIET = 5.0  # s between warnings on one subject


class BaseNode(Node):  # type: ignore[misc]
    """A node whose parameters are in `settings`, and whose topics go through the process's bus."""

    NAME: ClassVar[str]
    PARAMETERS: ClassVar[tuple[Parameter, ...]] = ()

    def __init__(self, bus: Bus, **options: Any) -> None:
        super().__init__(self.NAME, **options)
        self.bus = bus
        self.settings = SimpleNamespace(**{p.name: p.declare(self) for p in self.PARAMETERS})
        refuse_unknown(self)
        self._complained: dict[str, float] = {}
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.start()

    def start(self) -> None:
        """Open devices and topics."""

    def stop(self) -> None:
        """Make hardware safe and let go of it. Publishing may no longer work."""

    def input(
        self, name: str, codec: Codec, callback: Callable[[Any], None], depth: int = 1, **qos: Any
    ) -> Input:
        """Subscribe reliably, unless the user's `qos_overrides` say otherwise."""
        return Input(self, name, codec, callback).open(
            QoSProfile(depth=depth, **qos), **_overridable()
        )

    def output(self, name: str, codec: Codec, depth: int = 10, **qos: Any) -> Output:
        """Publish reliably, unless the user's `qos_overrides` say otherwise."""
        return Output(self, name, codec, QoSProfile(depth=depth, **qos), **_overridable())

    def every(self, period: float, callback: Callable[[], None]) -> Any:
        """Call back on the steady clock, which runs on when simulated time stalls."""
        return self.create_timer(period, callback, clock=self._steady)

    def diagnose(self, health: Callable[[], tuple[str, str]]) -> None:
        """Publish on /diagnostics each second. `health` gives a hardware id and any problem."""
        publisher = self.create_publisher(DiagnosticArray, "/diagnostics", 10)

        def report() -> None:
            hardware, problem = health()
            status = DiagnosticStatus(name=self.get_fully_qualified_name(), hardware_id=hardware)
            status.level, status.message = (status.ERROR, problem) if problem else (status.OK, "OK")
            array = DiagnosticArray(status=[status])
            array.header.stamp = self.get_clock().now().to_msg()
            publisher.publish(array)

        self.every(1.0, report)

    def stamp(self, frame_id: str = "") -> Header:
        """Return a header for this moment, by the node's clock."""
        return Header(self.get_clock().now().nanoseconds, frame_id)

    def complain(self, subject: str, text: str) -> None:
        """Log a warning, unless there was one on this subject a moment ago."""
        if (now := time.monotonic()) - self._complained.get(subject, -math.inf) >= _QUIET:
            self._complained[subject] = now
            self.get_logger().warning(text)


def _overridable() -> dict[str, Any]:
    return {"qos_overriding_options": QoSOverridingOptions.with_default_policies()}
