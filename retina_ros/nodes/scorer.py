"""A node that watches the simulated loop and keeps what is needed to score it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from retina_ros.data import messages
from retina_ros.nodes.base import BaseNode
from retina_ros.nodes.bus import Input
from retina_ros.retina.records import Header
from retina_ros.sim.trial import Outcome

_DEPTH = 100


class ScorerNode(BaseNode):
    """Pairs the simulator's truth with what each frame led to, by their header."""

    NAME = "scorer"

    def start(self) -> None:
        """Subscribe."""
        self.outcomes: list[Outcome] = []
        self._inputs: list[Input] = []
        self._parts: defaultdict[Header, dict[str, Any]] = defaultdict(dict)
        self._watch("sim/truth", messages.TRUTH, "truth", lambda truth: truth)
        self._watch("imagevector", messages.IMAGE_VECTOR, "fixation", lambda v: v.fixation)
        self._watch("target", messages.TARGET, "found", lambda target: target.found)
        self._watch(
            "pan_tilt/command",
            messages.COMMAND,
            "latency",
            lambda c: self.stamp().time - c.header.time,
        )

    def stop(self) -> None:
        """Unsubscribe."""
        while self._inputs:
            self._inputs.pop().close()

    @property
    def seconds(self) -> float:
        """The simulator's time at the last frame that led to a command."""
        return self.outcomes[-1].truth.seconds if self.outcomes else 0.0

    def _watch(
        self, topic: str, codec: messages.Codec, key: str, read: Callable[[Any], Any]
    ) -> None:
        def note(value: Any) -> None:
            parts = self._parts[value.header]
            parts[key] = read(value)
            if len(parts) == len(Outcome.__dataclass_fields__):
                self.outcomes.append(Outcome(**self._parts.pop(value.header)))

        self._inputs.append(self.input(topic, codec, note, _DEPTH))
