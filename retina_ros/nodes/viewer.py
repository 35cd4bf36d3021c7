"""The viewer node."""

from __future__ import annotations

import functools
import math
import time
from typing import Any

from rclpy.qos import QoSProfile
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger

from retina_ros.data import messages
from retina_ros.devices.link import read_secret
from retina_ros.nodes.base import LATCHED, BaseNode
from retina_ros.nodes.bus import Input
from retina_ros.nodes.frame_input import FrameInput
from retina_ros.nodes.parameters import Parameter
from retina_ros.srv import SelectTarget
from retina_ros.vision import selection
from retina_ros.web.board import PANELS, Board
from retina_ros.web.server import FIRST_PORT, TOKEN_VARIABLE, Server

_LINGER = 3.0  # s for which topics stay open after a browser last asked
_PATIENCE = 2.0  # s for a service to answer
_ACTIONS = {
    "select": ("tracker/select", SelectTarget, {}),
    "release": ("tracker/release", Trigger, {}),
    "explore": ("gaze/explore", SetBool, {"data": True}),
    "stop": ("pan_tilt/enable", SetBool, {"data": False}),
    "resume": ("pan_tilt/enable", SetBool, {"data": True}),
    "record": ("recorder/record", SetBool, {"data": True}),
    "finish": ("recorder/record", SetBool, {"data": False}),
}


class ViewerNode(BaseNode):
    """Serves the live page. It subscribes to nothing until a browser asks."""

    NAME = "viewer"
    PARAMETERS = (
        Parameter("page_address", "127.0.0.1", "Where to listen; all but loopback need a token"),
        Parameter("page_port", 0, f"0 is the first free one from {FIRST_PORT}", (0, 65535)),
        Parameter("token_file", "", f"A file of the token, or else ${TOKEN_VARIABLE}"),
    )

    def start(self) -> None:
        """Listen."""
        settings = self.settings
        self._board, self._asked = Board(), dict.fromkeys(PANELS, -math.inf)
        self._common: list[Any] = []  # what every browser needs, while there is one
        self._panels: dict[str, Input] = {}
        kinds = {service: kind for service, kind, _ in _ACTIONS.values()}
        self._callers = {name: self.create_client(kind, name) for name, kind in kinds.items()}
        self._wake = self.create_guard_condition(self._follow_demand)
        token = read_secret(TOKEN_VARIABLE, settings.token_file, "token")
        if settings.token_file and not token:
            raise ValueError(f"{settings.token_file} holds no token")
        self.server = Server(
            settings.page_address, settings.page_port, token, self._look, self._act
        )
        self.get_logger().info(f"the live page is at {self.server.url}")

    def stop(self) -> None:
        """Stop listening."""
        self.server.close()

    @property
    def unwatched(self) -> float:
        """The seconds since a browser last had the page in view."""
        return time.monotonic() - max(self._asked.values())

    def _follow_demand(self) -> None:
        wanted = {name for name, at in self._asked.items() if time.monotonic() - at < _LINGER}
        if wanted and not self._common:
            self._subscribe()
        for name in self._panels.keys() - wanted:
            self._panels.pop(name).close()
        for name in wanted - self._panels.keys():
            pin = functools.partial(self._board.pin, name)
            self._panels[name] = self._open(f"{name}/image", messages.IMAGE, pin)
        if self._common and not wanted:
            self.destroy_timer(self._timer)
            for subscription in self._texts:
                self.destroy_subscription(subscription)
            while self._common:
                self._common.pop().close()
            self._board = Board()

    def _subscribe(self) -> None:
        board = self._board
        self._timer = self.every(0.5, self._follow_demand)
        self._texts = [
            self.create_subscription(
                String,
                f"recorder/{name}",
                lambda text, name=name: board.recorder.update({name: text.data}),
                QoSProfile(**LATCHED),
            )
            for name in board.recorder
        ]
        topics: dict[str, Any] = {
            "imagevector": board.on_vector,
            "target": board.on_target,
            "gaze/state": lambda state: board.on_gaze(state, self.stamp().time),
            "cortex/image": functools.partial(board.pin, "cortex"),
            "pan_tilt/state": functools.partial(board.pin, "head"),
            "pan_tilt/joint_states": board.poses.add,
        }
        geometry = Input(
            self, "retina/geometry", messages.GEOMETRY, lambda g: setattr(board, "layout", g.layout)
        )
        self._common = [
            *(self._open(name, messages.TOPICS[name], take) for name, take in topics.items()),
            geometry.open(QoSProfile(**LATCHED)),
            FrameInput(self, board.on_frame),
        ]

    def _open(self, name: str, codec: messages.Codec, callback: Any) -> Input:
        return Input(self, name, codec, callback).open(QoSProfile(depth=1))

    # The rest runs on the server's threads.

    def _look(self, panel: str) -> bytes:
        if panel not in PANELS:
            raise ValueError(f"the pictures are {', '.join(PANELS)}")
        self._asked[panel] = time.monotonic()
        if panel not in self._panels:
            self._wake.trigger()
        return self._board.state(panel)

    def _act(self, name: str, body: dict[str, Any]) -> str:
        if name not in _ACTIONS:
            raise ValueError(f"the actions are {', '.join(_ACTIONS)}")
        service, kind, fields = _ACTIONS[name]
        request = self._selection(body) if name == "select" else kind.Request(**fields)
        if not (caller := self._callers[service]).service_is_ready():
            raise ValueError(f"no {service.partition('/')[0]} node is running")
        answer, deadline = caller.call_async(request), time.monotonic() + _PATIENCE
        while not answer.done():
            if time.monotonic() > deadline:
                caller.remove_pending_request(answer)
                raise ValueError(f"{caller.srv_name} did not answer")
            time.sleep(0.01)
        if not answer.result().success:
            raise ValueError(answer.result().message)
        return str(answer.result().message)

    def _selection(self, body: dict[str, Any]) -> Any:
        try:
            box, stamp = selection.from_numbers(*map(float, body["box"])), int(body["stamp"])
        except (KeyError, TypeError, OverflowError):
            raise ValueError("select needs a box of four numbers, and a frame's stamp") from None
        (x, y, width, height), stamp = self._board.place(box, stamp)
        left, top = x - max(width - 1, 0) / 2, y - max(height - 1, 0) / 2
        request = SelectTarget.Request(x=left, y=top, width=width, height=height)
        request.stamp.sec, request.stamp.nanosec = divmod(stamp, 10**9)
        return request
