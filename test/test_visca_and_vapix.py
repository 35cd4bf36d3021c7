import itertools
import math
from unittest import mock

import pytest
from cheap_camera import CheapCamera
from fake_servers import PASSWORD, USER, ViscaCamera, WebCamera, wait

from retina_ros.devices.link import Address, Login, NoPanTiltError, RefusedError, UnreachableError
from retina_ros.devices.vapix import Vapix
from retina_ros.devices.visca import Visca


def visca(server):
    (link := Visca(f"{server.form}://127.0.0.1", server.port, Login())).connect()
    return link


def test_visca_bytes_are_those_of_an_independent_client():
    client = pytest.importorskip("visca_over_ip")
    with mock.patch("socket.socket") as wire:  # it would bind every interface
        wire().recv.side_effect = TimeoutError
        theirs = client.Camera("127.0.0.1")
        sent = wire().sendto.call_args_list
        reset = sent[0].args[0]
        speeds = list(itertools.product((-24, -5, 1, 24), (-20, -1, 3, 20)))
        for right, up in speeds:
            theirs.pantilt(right, -up)  # its tilt is positive down, whatever its docstring says
        theirs.zoom_to(0.25)
        expected = [call.args[0] for call in sent[2:]]
    with ViscaCamera(CheapCamera()) as server:
        link = visca(server)
        for right, up in speeds:
            link.move(right / 24, up / 20)
        link.zoom(0.25)
        wait(
            lambda: server.packets[-1][8:] == expected[-1][8:]
        )  # a late answer can pass for its own
    assert server.packets[0] == reset
    ours = server.packets[-len(expected) :]
    assert [p[:4] + p[8:] for p in ours] == [p[:4] + p[8:] for p in expected]
    assert [p[7] for p in server.packets[1:]] == list(range(1, len(server.packets)))


@pytest.mark.parametrize("form", ["sony", "udp", "tcp"])
def test_visca_moves_reports_and_stops_in_each_form(form):
    with ViscaCamera(camera := CheapCamera(heading=-1.0, start_tilt=-0.5, zoom=1), form) as server:
        link = visca(server)
        assert not camera.moves
        report = link.report()
        assert (report.position, report.zoom) == ((-825, 413), 1)
        server.rebooted = True
        link.move(0.5, -0.25)
        assert camera.moves[-1][1:] == (0.5, -0.25)
        server.lose = 3
        link.stop()
        assert not camera.moving


def test_visca_names_a_fixed_camera_and_silence():
    with ViscaCamera(CheapCamera(reports=False)) as server:
        link = visca(server)
        assert link.report().position is None
        server.fixed = True
        with pytest.raises(NoPanTiltError):
            link.stop()
    with pytest.raises(UnreachableError, match=r"cannot reach sony://127\.0\.0\.1"):
        link.connect()


def test_vapix_moves_reports_and_stops():
    with WebCamera(camera := CheapCamera(heading=-1.0, zoom=1)) as server:
        server.replies["attributes"] = "speeds=value=1 | speed=0.05,value=100 | speed=150"
        (link := Vapix("127.0.0.1", server.port, Login(USER, PASSWORD))).connect()
        assert link.max_zoom == pytest.approx(4, rel=0.01)
        assert link.speeds == [(0.01, math.radians(0.05)), (1, math.radians(150))]
        assert (link.report().position, link.report().zoom) == ((-57.2958, 0), 1)
        link.move(0.3, -1)
        assert server.requests[-1][1] == {"camera": "1", "continuouspantiltmove": "30,-100"}
        link.stop()
        assert not camera.moving
        with pytest.raises(RefusedError):
            Vapix("127.0.0.1", server.port, Login(USER, "wrong")).connect()
        server.quirks.add("fixed")
        with pytest.raises(NoPanTiltError):
            link.connect()


@pytest.mark.parametrize(
    ("host", "port", "expected"),
    [
        (" cam ", 0, "http://cam:80"),
        ("cam:8080", 0, "http://cam:8080"),
        ("HTTPS://cam/onvif/device_service", 0, "https://cam:443"),
        ("::1", 2020, "http://[::1]:2020"),
    ],
)
def test_hosts_as_people_type_them(host, port, expected):
    assert str(Address.parse(host, port, {"http": 80, "https": 443})) == expected


@pytest.mark.parametrize("content", ["pa ss", "pa ss\n", "\ufeffpa ss\r\n\r\n"])
def test_password_files_as_people_save_them(tmp_path, content):
    (path := tmp_path / "password").write_bytes(content.encode())
    assert Login.find("me", str(path)).password == "pa ss"
