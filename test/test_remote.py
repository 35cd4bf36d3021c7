"""Slow, hung and vanishing network devices."""

import contextlib
import time

import pytest
from cheap_camera import CheapCamera
from fake_servers import PASSWORD, USER, WebCamera, wait
from scenes import retina_command

from retina_ros.devices.calibration import Calibration
from retina_ros.devices.link import DeviceError, Login, RefusedError
from retina_ros.devices.live import LiveReader
from retina_ros.devices.onvif import Onvif
from retina_ros.devices.remote import STILL, Remote
from retina_ros.devices.streams import Stream

LOGIN = Login(USER, PASSWORD)


@contextlib.contextmanager
def remote_of(server):
    with contextlib.closing(Remote(Onvif("127.0.0.1", server.port, LOGIN), 20)) as remote:
        wait(lambda: not remote.problem)
        yield remote


def test_a_slow_device_gets_only_the_newest_move_and_no_queue():
    with WebCamera(camera := CheapCamera()) as server, remote_of(server) as remote:
        server.latency, before = 0.2, len(camera.moves)
        for step in range(1, 201):
            remote.want((step / 200, 0))
            time.sleep(0.004)
        wait(lambda: camera.moves[-1][1] == 1)
        times = [move[0] for move in camera.moves[before:]]
        assert len(times) <= 1 + (times[-1] - times[0]) / 0.2


@pytest.mark.parametrize("hung", ["GetStatus", "ContinuousMove"])
def test_a_stop_does_not_wait_for_a_hung_request(hung):
    with WebCamera(camera := CheapCamera()) as server, remote_of(server) as remote:
        remote.want((0.5, 0))
        wait(lambda: camera.moving)
        server.quirks.add(f"{hung} hangs")
        seen = len(server.requests)
        wait(lambda: hung in server.actions()[seen:])
        remote.want(STILL)
        wait(lambda: not camera.moving)
        assert not remote.problem  # so that request has not even timed out
        server.quirks.clear()


def test_a_lost_stop_is_sent_again_and_a_hung_camera_is_not_left_turning():
    with WebCamera(camera := CheapCamera()) as server, remote_of(server) as remote:
        remote.want((0.5, 0))
        wait(lambda: camera.moving)
        server.quirks.add("GetStatus hangs")
        wait(lambda: remote.want((0.5, 0)) or not camera.moving)
        assert not remote.problem  # so that request has not even timed out
        server.quirks.clear()
        wait(lambda: remote.want((0.5, 0)) or camera.moving)
        server.quirks.add("ContinuousMove is lost")
        remote.want(STILL)
        wait(lambda: not camera.moving, patience=1.5)  # the lost request times out in 2 s


def test_a_stop_that_is_never_confirmed_is_an_error():
    with WebCamera(camera := CheapCamera()) as server:
        remote = Remote(Onvif("127.0.0.1", server.port, LOGIN), 20)
        wait(lambda: remote.want((0.5, 0)) or camera.moving)
    with pytest.raises(DeviceError, match="may still be turning"):
        remote.close()
    with WebCamera(camera, port=server.port):
        wait(lambda: not camera.moving)


def test_start_up_reconnection_and_closing_each_stop_it():
    (camera := CheapCamera()).move(1, 1)
    with contextlib.ExitStack() as stack:
        with WebCamera(camera) as server:
            remote = stack.enter_context(remote_of(server))
            assert not camera.moving
            remote.want((0.5, 0))
            wait(lambda: server.actions().count("ContinuousMove") > 2)  # its timeout is kept fed
        wait(lambda: remote.problem)
        assert camera.moving
        with WebCamera(camera, port=server.port):
            wait(lambda: not remote.problem)
            assert not camera.moving
            remote.want((0.5, 0))
            wait(lambda: camera.moving)
            stack.close()
            assert not camera.moving


@pytest.mark.parametrize("fault", ["video hangs", "video ends"])
def test_a_stream_that_fails_is_opened_again(room, fault):
    shapes = []
    with WebCamera(CheapCamera(room)) as server:
        with pytest.raises(RefusedError):
            Stream(server.video, Login(USER, "wrong"))
        reader = LiveReader(
            lambda: Stream(server.video, LOGIN), lambda frame: shapes.append(frame.shape)
        )
        with contextlib.closing(reader):
            wait(lambda: shapes)
            server.quirks.add(fault)
            wait(lambda: reader.problem)
            assert PASSWORD[:4] not in str(reader.problem)
            server.quirks.clear()
            wait(lambda: not reader.problem)
    assert set(shapes) == {(400, 640, 3)}


def command(verb, server, *more):
    return retina_command(
        verb, "--head", "onvif", "--host", "127.0.0.1", "--port", server.port, "--user", USER, *more
    )


def test_check_moves_nothing_and_gives_each_fault_its_own_line(room, monkeypatch):
    def complaint():
        result = command("check", server)
        assert result.returncode == 1
        (line,) = result.stderr.splitlines()
        return line

    with WebCamera(camera := CheapCamera(room)) as server:
        assert "needs a password: set RETINA_PASSWORD" in complaint()
        monkeypatch.setenv("RETINA_PASSWORD", "wrong")
        assert "refused the password" in complaint()
        monkeypatch.setenv("RETINA_PASSWORD", PASSWORD)
        assert "640×400" in command("check", server).stdout
        server.quirks.add("fixed")
        assert "has no pan-tilt" in complaint()
    assert "cannot reach" in complaint()
    assert not camera.moves


def test_calibrate_over_the_wire(room, tmp_path, monkeypatch):
    monkeypatch.setenv("RETINA_PASSWORD", PASSWORD)
    camera = CheapCamera(room, signs=(-1, 1), ball_pace=0, command_delay=0.12, video_delay=0.2)
    with WebCamera(camera, ["no AbsoluteMove"]) as server:
        result = command("calibrate", server, "--out", tmp_path / "c.yaml", "--max-speed", 0.26)
    assert result.returncode == 0, result.stderr
    known = Calibration.load(tmp_path / "c.yaml")
    print(known)
    assert (known.pan.rate(0.12), known.tilt.rate(0.12)) == pytest.approx(
        (camera.speed(0.12), -camera.speed(0.12)), rel=0.15
    )
    assert (known.command_delay, known.video_delay) == pytest.approx((0.12, 0.2), abs=0.05)
    assert not camera.moving
