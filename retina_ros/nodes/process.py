"""Runs nodes in this process."""

from __future__ import annotations

import contextlib
import fcntl
import gc
import signal
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import rclpy
from rclpy.client import Client
from rclpy.executors import SingleThreadedExecutor
from rclpy.guard_condition import GuardCondition
from rclpy.parameter import Parameter
from rclpy.service import Service
from rclpy.signals import SignalHandlerOptions
from rclpy.subscription import Subscription
from rclpy.timer import Timer
from rclpy.type_support import check_for_type_support

from retina_ros.data import messages
from retina_ros.nodes import environment, node_class
from retina_ros.nodes.base import BaseNode
from retina_ros.nodes.bus import Bus, message_class

_SETTLE, _LONGEST_EXIT = 0.1, 3  # s
_CHORES = 0.05  # s between looks at the rest. Signals are also noticed this often
# The head starts first, to be stopped. Other readers follow the tracker, to be handed
# imagevectors after it. Sources start last, so that no frame waits.
_START = {
    "pan_tilt": -1,
    "saliency": 1,
    "classifier": 1,
    "recorder": 2,
    "viewer": 2,
    "camera": 3,
    "player": 3,
}


class _Executor(SingleThreadedExecutor):  # type: ignore[misc]
    """Leaves events and rclpy's own services out of most waits.

    rclpy builds its wait set anew, in Python, twice for every callback, and five nodes bring
    about 90 of these rarely used entities. Its EventsExecutor is still experimental.
    """

    chores_due = False

    def can_execute(self, entity: Any) -> bool:
        hot = type(entity) in (Subscription, Timer, GuardCondition, Client) or (
            type(entity) is Service and entity.srv_name.startswith("~")  # ours, which stop the head
        )
        return hot != self.chores_due and super().can_execute(entity)

    def step(self) -> None:
        """Run one chore if it is time and there is one, or else wait for one other callback."""
        if self.chores_due:
            self.spin_once(0)
            self.chores_due = False
        else:
            self.spin_once()


class Process:
    """Started nodes, by name, which share one bus and one thread."""

    def __init__(self, nodes: dict[str, Any], executor: Any) -> None:
        self.nodes, self._executor = nodes, executor

    def spin(self, until: Callable[[], bool]) -> None:
        """Run the nodes until told to stop."""
        while not until():
            self._executor.step()


@contextlib.contextmanager
def running(
    names: Sequence[str],
    ros_args: Sequence[str] = (),
    overrides: Mapping[str, Mapping[str, Any]] | None = None,
) -> Iterator[Process]:
    """Start the named nodes, and stop each of them on the way out, whatever happened."""
    environment.allow_large_frames()
    with contextlib.ExitStack() as stack:
        context = rclpy.Context()
        try:
            rclpy.init(
                args=list(ros_args), context=context, signal_handler_options=SignalHandlerOptions.NO
            )
        except Exception as error:  # rclpy's classes for these differ between distributions
            raise ValueError(f"ROS did not start: {error}") from error
        executor = _Executor(context=context)
        bus: Bus = {}
        nodes: dict[str, BaseNode] = {}
        stack.callback(_leave, context, executor, nodes)
        stack.enter_context(stops := contextlib.ExitStack())
        for name in sorted(names, key=lambda name: _START.get(name, 0)):
            values = (overrides or {}).get(name, {})
            node = nodes[name] = node_class(name)(
                bus,
                context=context,
                parameter_overrides=[Parameter(key, value=value) for key, value in values.items()],
            )
            (stack if name == "pan_tilt" else stops).callback(node.stop)  # so it also stops first
            executor.add_node(node)
        node.every(_CHORES, lambda: setattr(executor, "chores_due", True))
        gc.freeze()  # or a full collection would walk all that was imported, and cost a frame
        yield Process(nodes, executor)


def middleware() -> str:
    """Return the name of the middleware, once our messages' compiled parts have loaded."""
    check_for_type_support(message_class(messages.IMAGE_VECTOR))
    return str(rclpy.get_rmw_implementation_identifier())


def _leave(context: Any, executor: Any, nodes: Mapping[str, BaseNode]) -> None:
    """Leave the ROS graph, one of our processes at a time.

    Fast DDS 2.14 spins for ever, holding the GIL, if it is closed while it hears another process
    leave. Ctrl-C on a launch file invites that. The alarm ends a process that is caught even so.
    """
    with Path(__file__).open("rb") as turn:
        with contextlib.suppress(OSError):  # a file system without locks
            fcntl.flock(turn, fcntl.LOCK_EX)
        signal.alarm(_LONGEST_EXIT)
        time.sleep(_SETTLE)
        executor.shutdown()
        for node in nodes.values():
            node.destroy_node()
        context.try_shutdown()
        signal.alarm(0)
