"""Topics that pass values by reference inside a process, and as messages outside it.

rclpy has no intra-process transport, so this supplies one. Every input and output is still a real
subscription or publisher, so remapping, `ros2 topic` and nodes elsewhere work as usual.
"""

from __future__ import annotations

import functools
import importlib
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from retina_ros.data.messages import IMAGE, Codec, header_of
from retina_ros.nodes import raw_images
from retina_ros.retina.records import Header

if TYPE_CHECKING:
    from retina_ros.nodes.base import BaseNode

_RECOUNT = 0.5  # s between looks at the graph, which are slow

Bus = dict[str, list["Input"]]  # one process's inputs, by resolved topic name


@functools.cache
def message_class(codec: Codec) -> Any:
    """Return rclpy's class for a codec's messages."""
    module, _, name = codec.type_name.replace("/", ".").rpartition(".")
    return getattr(importlib.import_module(module), name)


def encode(codec: Codec, value: Any) -> Any:
    """Return what rclpy publishes for a value."""
    if codec is IMAGE:
        hollow = replace(value, pixels=value.pixels[:0])
        message = codec.fill(hollow, message_class(codec)())
        message.height = len(value.pixels)
        return raw_images.pack(message, value.pixels)
    return codec.fill(value, message_class(codec)())


@dataclass(eq=False)
class Input:
    """Calls `callback` with each value. One that raises ValueError is dropped, with a warning."""

    node: BaseNode
    name: str
    codec: Codec
    callback: Callable[[Any], None]
    # What it was handed directly and will hear again over DDS, which was sent to someone else.
    echoes: deque[Header] = field(default_factory=lambda: deque(maxlen=32))

    def open(self, qos: Any, **options: Any) -> Input:
        """Subscribe."""
        self._subscription = self.node.create_subscription(
            message_class(self.codec),
            self.name,
            self._on_message,
            qos,
            raw=self.codec is IMAGE,
            **options,
        )
        self.topic: str = self._subscription.topic_name
        self.node.bus.setdefault(self.topic, []).append(self)
        return self

    def close(self) -> None:
        """Unsubscribe."""
        self.node.bus[self.topic].remove(self)
        self.node.destroy_subscription(self._subscription)

    def deliver(self, value: Any) -> None:
        """Hand the callback a value."""
        try:
            self.callback(value)
        except ValueError as error:
            self._drop(error)

    def _on_message(self, message: Any) -> None:
        try:
            message = raw_images.unpack(message) if self.codec is IMAGE else message
            if self.echoes and (header := header_of(message)) in self.echoes:
                self.echoes.remove(header)
            else:
                self.callback(self.codec.decode(message))
        except ValueError as error:
            self._drop(error)

    def _drop(self, error: ValueError) -> None:
        self.node.complain(self.name, f"dropped a message on {self.topic}: {error}")


class Output:
    """Publishes values, which must not change afterwards."""

    def __init__(self, node: BaseNode, name: str, codec: Codec, qos: Any, **options: Any) -> None:
        self._node, self._codec = node, codec
        self._publisher = node.create_publisher(message_class(codec), name, qos, **options)
        self._topic = self._publisher.topic_name
        self._recount, self._counted = 0.0, 0
        self._inputs = node.bus.setdefault(self._topic, [])

    @property
    def wanted(self) -> bool:
        """Whether anyone is subscribed."""
        return bool(self._inputs) or self._wanted_elsewhere()

    @property
    def listeners(self) -> int:
        """How many are subscribed."""
        return max(self._publisher.get_subscription_count(), len(self._inputs))  # type: ignore[no-any-return]

    def publish(self, value: Any, always: bool = False) -> None:
        """Call this process's subscribers at once, then serialise for any others.

        `always` serialises regardless, for a topic that keeps its last message for latecomers.
        """
        for subscriber in self._inputs:
            subscriber.deliver(value)
        if always or self._wanted_elsewhere():
            for subscriber in self._inputs:
                subscriber.echoes.append(value.header)
            self._publisher.publish(encode(self._codec, value))

    def _wanted_elsewhere(self) -> bool:
        # The matched count is cheap and prompt, but misses an input here whose QoS does not fit.
        matched, here = self._publisher.get_subscription_count(), len(self._inputs)
        if matched > here or not here:
            return bool(matched)
        if (now := time.monotonic()) > self._recount:
            self._recount, self._counted = now + _RECOUNT, self._node.count_subscribers(self._topic)
        return self._counted > here
