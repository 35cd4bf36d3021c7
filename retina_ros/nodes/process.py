"""Runs nodes in this process."""

from __future__ import annotations

import contextlib
import gc
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from retina_ros.nodes import environment, node_class
from retina_ros.nodes.base import BaseNode
from retina_ros.nodes.bus import Bus

_WAKE = 0.1  # s; Python handles a signal only when the executor wakes


class Process:
    """Started nodes, by name, which share one bus and one thread."""

    def __init__(self, nodes: dict[str, Any], executor: Any) -> None:
        self.nodes, self._executor = nodes, executor

    def spin(self, until: Callable[[], bool]) -> None:
        """Run the nodes until told to stop."""
        while not until():
            self._executor.spin_once()


@contextlib.contextmanager
def running(
    names: Sequence[str],
    ros_args: Sequence[str] = (),
    overrides: Mapping[str, Mapping[str, Any]] | None = None,
) -> Iterator[Process]:
    """Start the named nodes, and stop each of them on the way out, whatever happened."""
    if {"camera", "retina"} & set(names):
        environment.allow_large_frames()
    with contextlib.ExitStack() as stack:
        context = rclpy.Context()
        try:
            rclpy.init(
                args=list(ros_args), context=context, signal_handler_options=SignalHandlerOptions.NO
            )
        except Exception as error:  # rclpy's classes for these differ between distributions
            raise ValueError(f"ROS did not start: {error}") from error
        stack.callback(context.try_shutdown)
        executor = SingleThreadedExecutor(context=context)
        stack.callback(executor.shutdown)
        bus: Bus = {}
        nodes: dict[str, BaseNode] = {}
        # The camera goes last, so that its first frames do not wait for the others to load.
        for name in sorted(names, key=lambda name: name == "camera"):
            values = (overrides or {}).get(name, {})
            node = nodes[name] = node_class(name)(
                bus,
                context=context,
                parameter_overrides=[Parameter(key, value=value) for key, value in values.items()],
            )
            stack.callback(node.destroy_node)
            stack.callback(node.stop)
            executor.add_node(node)
        node.every(_WAKE, lambda: None)
        gc.freeze()  # or a full collection would walk all that was imported, and cost a frame
        yield Process(nodes, executor)
