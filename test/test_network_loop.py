"""The whole loop through each network head's wire protocol, and every way of stopping it."""

import os
import pty
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import scenes
from cheap_camera import CheapCamera
from fake_servers import PASSWORD, USER, ViscaCamera, WebCamera, wait

msg = pytest.importorskip("retina_ros.msg")

from diagnostic_msgs.msg import DiagnosticArray
from ros_graph import guardian_waits
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo
from std_srvs.srv import SetBool

from retina_ros.devices.calibration import Axis, Calibration
from retina_ros.nodes import NODES


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv("RETINA_PASSWORD", PASSWORD)


def stops_in_time(graph, camera, cause, meanwhile=lambda: None):
    graph.wait(lambda: camera.moving, meanwhile, 0.002)
    began = time.monotonic()
    cause()
    graph.wait(lambda: not camera.moving and time.monotonic() > began + 0.6, meanwhile, 0.02)
    assert (
        min(at for at, *_ in camera.moves if at > max(at for at, *s in camera.moves if any(s)))
        < began + 0.5
    )


@pytest.mark.parametrize(
    ("head", "vices", "calibrated"),
    [
        ("onvif", {"signs": (-1, 1), "zoom": 1.0, "reports": False, "ball_pace": 0.3}, True),
        ("onvif", {}, False),
        ("vapix", {"heading": 3.0}, False),
        ("visca", {"upside_down": True}, True),
    ],
)
def test_the_loop_holds_the_ball_and_stops_when_the_video_dies(
    graph, room, tmp_path, head, vices, calibrated
):
    camera, settings = CheapCamera(room, **vices), {}
    if calibrated:
        ways = [sign * (1 if camera.upside_down else -1) for sign in camera.signs]
        shares = (-1, -0.01, 0.01, 1)
        axes = [Axis(shares, tuple(way * camera.speed(s) for s in shares)) for way in ways]
        settings["calibration"] = tmp_path / "c.yaml"
        settings["calibration"].write_bytes(
            Calibration(70, 0.06, 0.11, *axes, (0, 1), (1, 4)).to_bytes()
        )
    with WebCamera(camera) as web, ViscaCamera(camera) as visca:
        port, source = (
            (visca if head == "visca" else web).port,
            "onvif" if head == "onvif" else web.video,
        )
        infos, health = (
            graph.listen(CameraInfo, "camera_info"),
            graph.listen(DiagnosticArray, "/diagnostics"),
        )
        node = graph.run(
            *NODES,
            head=head,
            host="127.0.0.1",
            port=port,
            user=USER,
            source=source,
            mask="0,0,230,30",
            **settings,
        )
        graph.wait(lambda: camera.began and time.monotonic() > camera.began + 7)
        print(np.median(camera.errors[-120:]), max(camera.errors[-120:]))
        assert np.median(camera.errors[-120:]) < (1.5 if calibrated else 10)
        assert infos[-1].k[0] == pytest.approx(457 * camera.magnification, rel=0.01)
        assert {status.message for array in health[-2:] for status in array.status} == {"OK"}
        stops_in_time(graph, camera, lambda: web.quirks.add("video hangs"))
        graph.wait(lambda: any(s.level == s.ERROR for a in health[-2:] for s in a.status))
        assert PASSWORD[:4] not in node.log + str(health)


CRASHING = """
import os, sys, time
from retina_ros.cli import main
from retina_ros.nodes import pan_tilt

tick = pan_tilt.PanTiltNode._tick

def troubled(self):
    if os.path.exists(sys.argv[1] + "/hang"):
        time.sleep(1)
    if os.path.exists(sys.argv[1] + "/raise"):
        raise RuntimeError("a bug")
    tick(self)

pan_tilt.PanTiltNode._tick = troubled
sys.exit(main(sys.argv[2:]))
"""


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGKILL", "exception"])
def test_every_stop_case(graph, tmp_path, monkeypatch, ending):
    commands = graph.node.create_publisher(msg.PanTiltCommand, "pan_tilt/command", 1)
    clocks, on = graph.node.create_publisher(Clock, "/clock", 1), {"commands": True, "clock": True}
    enable = graph.node.create_client(SetBool, "pan_tilt/enable")

    def feed():
        if on["clock"]:
            clocks.publish(Clock(clock=graph.node.get_clock().now().to_msg()))
        if on["commands"]:
            commands.publish(msg.PanTiltCommand(pan_velocity=0.1))

    (camera := CheapCamera()).move(1, 1)
    with ViscaCamera(camera) as server:
        monkeypatch.setattr("ros_graph.RETINA", [sys.executable, "-c", CRASHING, tmp_path])
        node = graph.run(
            "pan_tilt", head="visca", host="127.0.0.1", port=server.port, use_sim_time="true"
        )
        wait(lambda: not camera.moving)
        if ending == "SIGINT":
            for what in on:
                stops_in_time(graph, camera, lambda what=what: on.update({what: False}), feed)
                on[what] = True
            graph.wait(enable.service_is_ready)
            stops_in_time(
                graph, camera, lambda: enable.call_async(SetBool.Request(data=False)), feed
            )
            enable.call_async(SetBool.Request(data=True))
            stops_in_time(graph, camera, (tmp_path / "hang").touch, feed)
            (tmp_path / "hang").unlink()
        if ending == "SIGKILL":  # VISCA has no timeout, so this is the guardian's work
            graph.wait(lambda: guardian_waits(node), feed)
            graph.wait(lambda: camera.moving, feed, 0.002)
            try:  # with no publishing, which can wait a second for a frozen reader, GIL in hand
                frozen = time.monotonic()
                node.child.send_signal(signal.SIGSTOP)
                wait(lambda: not camera.moving)
                assert time.monotonic() < frozen + 0.5
            finally:
                node.child.send_signal(signal.SIGCONT)
        if ending == "exception":
            stops_in_time(graph, camera, (tmp_path / "raise").touch, feed)
        else:
            stops_in_time(
                graph, camera, lambda: node.child.send_signal(signal.Signals[ending]), feed
            )
        assert node.child.wait(30) == {"exception": 1, "SIGKILL": -9}.get(ending, 0)


def test_the_node_names_a_wrong_password_once(graph, monkeypatch):
    monkeypatch.setenv("RETINA_PASSWORD", "hunter2")
    with WebCamera(CheapCamera()) as server:
        node = graph.run("pan_tilt", head="onvif", host="127.0.0.1", port=server.port, user="me")
        graph.wait(lambda: "refused the password of user 'me'" in node.log)
    assert node.log.count("ERROR") == 1
    assert "hunter2" not in node.log


@pytest.mark.parametrize(
    "setting",
    [
        "source:=rtsp://me:hunter2@127.0.0.1/a",
        "host:=me:hunter2@127.0.0.1",
        "source:=http://127.0.0.1/?pwd=hunter2",
    ],
)
def test_a_password_in_a_parameter_is_refused_and_not_repeated(setting):
    result = scenes.retina_command("run", "camera", "--ros-args", "-p", setting)
    assert "must not hold a password" in result.stderr
    assert "hunter2" not in result.stderr + result.stdout


def test_keys_jog_the_head_and_send_it_home(graph):
    from sensor_msgs.msg import JointState

    graph.run("pan_tilt", "gaze")
    joints, states = (
        graph.listen(JointState, "pan_tilt/joint_states"),
        graph.listen(msg.PanTiltState, "pan_tilt/state"),
    )
    keyboard, terminal = pty.openpty()
    command = [*scenes.RETINA, "jog", "--ros-args", "-r", f"__ns:={graph.namespace}"]
    with subprocess.Popen(command, stdin=terminal, stdout=subprocess.DEVNULL) as jog:
        try:
            graph.wait(
                lambda: joints and joints[-1].position[0] > 0.1,
                lambda: os.write(keyboard, b"\x1b[D"),
            )
            graph.wait(lambda: joints[-1].position[1] < -0.1, lambda: os.write(keyboard, b"w"))
            graph.wait(
                lambda: np.hypot(*joints[-1].position) < 0.02, lambda: os.write(keyboard, b"h"), 0.3
            )
            graph.wait(
                lambda: states[-1].problem == "the head is disabled",
                lambda: os.write(keyboard, b" "),
                0.3,
            )
            os.write(keyboard, b"q")
            assert jog.wait(30) == 0
        finally:
            jog.kill()
