"""The page's server and what it shows, with no ROS and no browser."""

import contextlib
import json
import math
import socket
from http.client import HTTPConnection

import numpy as np
import pytest

from retina_ros.devices.poses import Pose
from retina_ros.retina.records import Header, ImageVector, Pinhole
from retina_ros.vision.box import Box
from retina_ros.web.board import Board
from retina_ros.web.server import TOKEN_HEADER, Server

TOKEN = "0123456789abcdef"
OURS = {TOKEN_HEADER: "none"}


@contextlib.contextmanager
def serving(token=""):
    asked = []
    server = Server(
        "127.0.0.1",
        0,
        token,
        lambda name: asked.append(name) or b"{}",
        lambda *what: asked.append(what) or "done",
    )
    try:
        yield server, asked
    finally:
        server.close()


def request(server, path, headers, body=None):
    with contextlib.closing(HTTPConnection(*server.server_address, timeout=20)) as connection:
        connection.request("GET" if body is None else "POST", path, body, headers)
        return connection.getresponse().status


@pytest.mark.parametrize(
    ("token", "headers", "status"),
    [
        ("", OURS, 200),
        ("", {**OURS, "Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ("", {}, 403),
        ("", {**OURS, "Origin": "http://other.test"}, 403),
        ("", {**OURS, "Origin": "null"}, 403),
        ("", {**OURS, "Host": "other.test", "Origin": "http://other.test"}, 403),
        ("", {**OURS, "Host": "127.0.0.1.other.test"}, 403),
        (TOKEN, OURS, 401),
        (TOKEN, {TOKEN_HEADER: "é" * 16}, 401),
        (TOKEN, {TOKEN_HEADER: TOKEN, "Host": "robot.test"}, 200),
    ],
)
def test_only_our_own_page_may_watch_or_steer(token, headers, status):
    with serving(token) as (server, asked):
        assert request(server, "/state/saliency", headers) == status
        assert request(server, "/do/stop", headers, b"") == status
    assert asked == (["saliency", ("stop", {})] if status == 200 else [])


@pytest.mark.parametrize("address", ["0.0.0.0", "", "::", "192.0.2.1"])
@pytest.mark.parametrize("token", ["", "short"])
def test_any_other_address_needs_a_token(address, token):
    with pytest.raises(ValueError, match="needs a token of at least 16"):
        Server(address, 0, token, None, None)


def test_bad_requests_and_stalled_browsers_stop_nobody_else():
    with serving() as (server, asked), serving() as (second, _):
        assert server.url != second.url
        with socket.create_connection(server.server_address) as stalled:
            stalled.sendall(b"GET /state/")
            for body in (b"[1]", b"{", b"\xff", b"[" * 999, b" " * 2000):
                assert request(server, "/do/select", OURS, body) == 400
            assert request(server, "/../server.py", OURS) == 404
            assert request(server, "/", {}) == 200
    assert not asked


def test_a_box_on_an_old_picture_is_placed_where_the_tracker_can_use_it(large):
    board, camera = Board(), Pinhole.from_fov(1280, 960, 1.2)
    board.layout = large.layout
    for index in range(31):
        header = Header.at(1 + index / 30)
        board.poses.add(Pose(header, pan=0.1 * index / 30))
        board.on_vector(ImageVector(header, large.id, 1, (640, 480), camera, np.zeros((1, 3))))
    near, stamp = board.place(Box(600, 480, 40, 40), 10**9)
    assert (near, stamp) == (pytest.approx((600, 480, 40, 40)), 10**9)
    far, stamp = board.place(Box(1100, camera.cy, 40, 40), 10**9)
    turned = camera.cx + camera.fx * math.tan(math.atan((1100 - camera.cx) / camera.fx) + 0.1)
    assert (far.x, stamp) == (pytest.approx(turned), 0)
    with pytest.raises(ValueError, match="too old"):
        board.place(near, 5)
    board.on_vector(ImageVector(Header.at(1), large.id, 1, (640, 480), camera, np.zeros((1, 3))))
    assert board.place(Box(1100, 480), 10**9)[0].x == pytest.approx(1100)  # a bag's second lap
    assert json.loads(board.state("saliency"))["view"]["fixation"] == [640, 480]
