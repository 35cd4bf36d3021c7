"""Receives frames from anyone's camera driver."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from retina_ros.data import messages
from retina_ros.nodes.base import BaseNode
from retina_ros.nodes.bus import Input
from retina_ros.nodes.environment import TRANSPORT_PROFILE
from retina_ros.retina.records import Frame

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import SubscriptionEventCallbacks

_TOPIC = "image_raw"
_POLL = 0.1  # s; Humble has no event for a new publisher
_PATIENCE = 3.0  # s without a frame before saying so
_REMEDY = (
    "Large best-effort frames are lost with default transport settings: make the camera's "
    f"publisher reliable, or start it with FASTRTPS_DEFAULT_PROFILES_FILE={TRANSPORT_PROFILE}"
)


class FrameInput:
    """Keeps one subscription matched to the publishers of `image_raw`, as they come and go.

    It is reliable when they all are, because best effort loses large frames. It takes compressed
    frames if that is the topic's type, or from `image_raw/compressed` if there are no raw ones.
    """

    def __init__(self, node: BaseNode, callback: Callable[[Frame], None]) -> None:
        self._node, self._callback = node, callback
        self._topic: str = node.resolve_topic_name(_TOPIC)
        self._input: Input | None = None
        self._mode = (_TOPIC, messages.IMAGE, True)
        self._heard, self._silent = time.monotonic(), False
        self._subscribe()
        self._timer = node.every(_POLL, self._match)

    def close(self) -> None:
        """Unsubscribe."""
        assert self._input
        self._input.close()
        self._node.destroy_timer(self._timer)

    def _subscribe(self) -> None:
        if self._input:
            self._input.close()
        name, codec, reliable = self._mode
        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        events = SubscriptionEventCallbacks(
            message_lost=None if reliable else self._on_loss, use_default_callbacks=False
        )
        self._input = Input(self._node, name, codec, self._on_frame)
        self._input.open(QoSProfile(depth=1, reliability=policy), event_callbacks=events)

    def _match(self) -> None:
        name, publishers = _TOPIC, self._node.get_publishers_info_by_topic(self._topic)
        if not publishers:
            name = f"{self._topic}/compressed"
            publishers = self._node.get_publishers_info_by_topic(name)
        if publishers:
            compressed = all(p.topic_type.endswith("/CompressedImage") for p in publishers)
            reliable = all(
                p.qos_profile.reliability == ReliabilityPolicy.RELIABLE for p in publishers
            )
            mode = (name, messages.COMPRESSED_IMAGE if compressed else messages.IMAGE, reliable)
            if mode != self._mode:
                self._mode, self._heard, self._silent = mode, time.monotonic(), False
                self._subscribe()
        if not self._silent and time.monotonic() - self._heard > _PATIENCE:
            self._silent = True
            cause = "nothing publishes it" if not publishers else "it has a publisher"
            remedy = f". {_REMEDY}" if publishers and not self._mode[2] else ""
            text = f"no usable frame on {self._topic} for {_PATIENCE:g} s: {cause}{remedy}"
            self._node.get_logger().warning(text)

    def _on_frame(self, frame: Frame) -> None:
        self._heard, self._silent = time.monotonic(), False
        self._callback(frame)

    def _on_loss(self, event: Any) -> None:
        self._node.complain("loss", f"lost {event.total_count} frames so far. {_REMEDY}")
