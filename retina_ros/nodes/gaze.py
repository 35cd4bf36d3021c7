"""The gaze node."""

from __future__ import annotations

import time
from typing import Any

from std_srvs.srv import SetBool

from retina_ros.data import messages
from retina_ros.devices.heads import STALE, Command
from retina_ros.gaze.gaze import Decision, Gaze, GazeSettings, GazeState
from retina_ros.nodes.base import BaseNode
from retina_ros.nodes.parameters import Parameter
from retina_ros.vision.saliency import Peaks
from retina_ros.vision.target import Target

_DEFAULTS = GazeSettings()


class GazeNode(BaseNode):
    """Answers every frame with a command for the head and a fixation for the retina."""

    NAME = "gaze"
    PARAMETERS = (
        Parameter(
            "gain",
            _DEFAULTS.gain,
            "Rate per unit of error, in 1/s. Lower it if the head shakes",
            (0, 50),
        ),
        Parameter("max_speed", _DEFAULTS.max_speed, "Fastest rate to ask for, in rad/s", (0, 20)),
        Parameter(
            "coast_time", _DEFAULTS.coast_time, "Seconds to carry on after losing a target", (0, 10)
        ),
        Parameter(
            "search_time",
            _DEFAULTS.search_time,
            "Seconds to search after that, before going home; 0 does neither",
            (0, 3600),
        ),
        Parameter(
            "explore", _DEFAULTS.explore, "With no target, turn to salient things if saliency runs"
        ),
    )

    def start(self) -> None:
        """Open the topics."""
        self._gaze = Gaze(GazeSettings(**vars(self.settings)))
        self._heard = time.monotonic()
        self._commands = self.output("pan_tilt/command", messages.COMMAND)
        self._fixations = self.output("fixation", messages.FIXATION)
        self._states = self.output("gaze/state", messages.GAZE_STATE)
        self.input("pan_tilt/joint_states", messages.POSE, self._gaze.poses.add, depth=10)
        self.input(
            "pan_tilt/state", messages.CONDITION, lambda state: setattr(self._gaze, "head", state)
        )
        self.input("target", messages.TARGET, self._on_target)
        self.input("saliency/peaks", messages.PEAKS, self._on_peaks)
        self.create_service(SetBool, "~/explore", self._on_explore)
        self.every(STALE / 3, self._cover_silence)

    def _on_target(self, target: Target) -> None:
        self._act(self._gaze.step(target, self.stamp().time))

    def _on_peaks(self, peaks: Peaks) -> None:
        if decision := self._gaze.attend(peaks, self.stamp().time):
            self._act(decision)

    def _on_explore(self, request: Any, response: Any) -> Any:
        if request.data and not self.count_publishers(self.resolve_topic_name("saliency/peaks")):
            response.message = "exploring needs the saliency node"
        else:
            self._gaze.wander(request.data)
            response.success = True
            response.message = "exploring" if request.data else "heeding the tracker"
        return response

    def _act(self, decision: Decision) -> None:
        self._heard = time.monotonic()
        self._publish(decision.command, decision.state)
        self._fixations.publish(decision.fixation)

    def _cover_silence(self) -> None:
        if time.monotonic() - self._heard > STALE:
            header = self.stamp()
            self._publish(*self._gaze.hold(header, header.time))

    def _publish(self, command: Command, state: GazeState) -> None:
        self._commands.publish(command)
        self._states.publish(state)
