"""The player node."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from rosgraph_msgs.msg import Clock

from retina_ros.data import messages
from retina_ros.nodes.base import LATCHED, BaseNode
from retina_ros.nodes.parameters import Parameter

_TICK = 0.004  # s
_REST = 0.05  # s between the bag's end and its start
_LONGEST_GAP = 5.0  # s; a longer silence in a bag is cut short
_WITH_VECTORS = ("cortex/image", "pan_tilt/joint_states", "pan_tilt/state")


class PlayerNode(BaseNode):
    """Plays what a bag's sensors gave, for the other nodes to answer afresh. Never a command.

    With `use_sim_time` it publishes /clock. Otherwise it moves each stamp to the present.
    """

    NAME = "player"
    PARAMETERS = (
        Parameter("bag", "", "A bag's folder, or one file"),
        Parameter("topic", "", "Of the imagevectors or frames to play, if there is a choice"),
        Parameter("loop", True, "Play again when it ends"),
        Parameter("speed", 1.0, "Times real time", (0.01, 100)),
    )

    def start(self) -> None:
        """Open the bag and its topics."""
        from retina_ros.data.bag import Bag  # launch files read PARAMETERS, and need no MCAP

        settings = self.settings
        if not settings.bag:
            raise ValueError("the player node needs the parameter 'bag'")
        self._bag = bag = Bag(Path(settings.bag).expanduser(), self.get_logger().warning)
        if bag.plays_vectors(settings.topic):
            names = self._open_vectors(bag.vector_topic(settings.topic))
            self._codecs = {topic: messages.TOPICS[name] for topic, name in names.items()}
        else:
            self._codecs = bag.camera_topics(settings.topic)
            names = dict(zip(self._codecs, ("image_raw", "camera_info"), strict=False))
        self._outputs = {t: self.output(name, messages.TOPICS[name]) for t, name in names.items()}
        simulated = self.get_parameter("use_sim_time").value
        self._clocks = self.create_publisher(Clock, "/clock", 10) if simulated else None
        self._values = self._schedule()
        self._next = next(self._values, None)
        self._began: float | None = None
        self.get_logger().info(f"playing {', '.join(names)} from {bag.path}")
        self.every(_TICK, self._play)

    def _open_vectors(self, topic: str) -> dict[str, str]:
        """Publish the geometry, and return our name for each of the bag's topics to play."""
        if not (first := next(self._bag.vectors(topic), None)):
            raise ValueError(f"{self._bag.path} holds no imagevector that can be read")
        self.output("retina/geometry", messages.GEOMETRY, **LATCHED).publish(
            messages.Geometry(first.header, self._bag.layout(first.retina_id)), always=True
        )
        beside = {f"{topic.rpartition('/')[0]}/{name}": name for name in _WITH_VECTORS}
        return {topic: "imagevector", **{t: n for t, n in beside.items() if t in self._bag.types}}

    def _schedule(self) -> Iterator[tuple[float, str, int, Any]]:
        """Give each message with the seconds of playing after which it is due."""
        due, last = 0.0, None
        while True:
            for topic, recorded, value in self._bag.values(self._codecs):
                due += min(max(recorded - (last or recorded), 0) * 1e-9, _LONGEST_GAP)
                last = recorded
                yield due / self.settings.speed, topic, recorded, value
            if last is None or not self.settings.loop:
                self.get_logger().info(f"{self._bag.path} has ended")
                return
            due, last = due + _REST, None

    def _play(self) -> None:
        now = time.monotonic()
        self._began = self._began or now
        while self._next and self._next[0] <= now - self._began:
            due, topic, recorded, value = self._next
            if self._clocks:
                clock = Clock()
                clock.clock.sec, clock.clock.nanosec = divmod(recorded, 10**9)
                self._clocks.publish(clock)
            else:
                age = min(max(recorded - value.header.nanoseconds, 0), 10**9) / self.settings.speed
                late = now - self._began - due
                stamp = self.stamp().nanoseconds - round(
                    (time.monotonic() - now + late) * 1e9 + age
                )
                value = replace(value, header=replace(value.header, nanoseconds=stamp))
            self._outputs[topic].publish(value)
            self._next = next(self._values, None)
            if time.monotonic() - now > _TICK:  # let the other nodes have their turn
                break
