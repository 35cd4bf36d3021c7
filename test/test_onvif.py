import importlib.util
import socketserver
import ssl
import threading
from datetime import timedelta
from pathlib import Path

import pytest
from cheap_camera import CheapCamera
from fake_servers import PASSWORD, USER, WebCamera, wait

from retina_ros.devices import soap
from retina_ros.devices.link import DeviceError, Login, NoPanTiltError, RefusedError, Report
from retina_ros.devices.onvif import Onvif

LOGIN = Login(USER, PASSWORD)


def connected(port, login=LOGIN, host="127.0.0.1"):
    (link := Onvif(host, port, login)).connect()
    return link


@pytest.mark.parametrize(
    "quirk",
    [
        "",
        "digest",
        "basic challenge",
        "no GetServices",
        "no Timeout",
        "no Stop",
        "ignores zero",
        "no GetConfigurationOptions",
    ],
)
def test_it_moves_and_stops_whatever_the_quirk(quirk):
    with WebCamera(camera := CheapCamera(), [quirk]) as server:
        link = connected(server.port)
        assert not camera.moves
        for _ in range(2):
            link.move(0.4, -0.2)
            assert camera.moves[-1][1:] == (0.4, -0.2)
            timeout = b"PT1S" if "Options" in quirk else b"PT2S"
            assert (timeout in server.requests[-1][1]) == (quirk != "no Timeout")
            link.stop()
            assert not camera.moving
        assert link.stream() == server.video
        assert link.report().zoom == 0


def test_a_clock_that_jumps_is_read_again():
    with WebCamera(camera := CheapCamera()) as server:
        server.skew = timedelta(days=-200)
        link = connected(server.port)
        server.skew = timedelta(days=3000)
        link.move(1, 0)
        assert camera.moving


@pytest.mark.parametrize("scheme", ["token", "digest"])
def test_a_wrong_password_is_named_but_not_shown(scheme):
    with WebCamera(CheapCamera(), [scheme]) as server, pytest.raises(RefusedError) as caught:
        connected(server.port, Login(USER, "hunter2"))
    assert str(caught.value).endswith(f"refused the password of user '{USER}'")
    assert "hunter2" not in repr(Login(USER, "hunter2"))


def test_a_fixed_camera_and_one_with_no_status():
    with WebCamera(CheapCamera(), ["fixed"]) as server, pytest.raises(NoPanTiltError):
        connected(server.port)
    with WebCamera(CheapCamera(), ["no GetStatus"]) as server:
        assert connected(server.port).report() == Report()


@pytest.mark.parametrize(
    "reply",
    ["<html>", "\0", '<!DOCTYPE a [<!ENTITY b "c">]><a/>', "<a>" * 50_000, " " * 2_000_000],
    ids=["html", "binary", "entity", "deep", "long"],
)
def test_a_reply_that_is_no_soap_is_one_line(reply):
    with WebCamera(CheapCamera()) as server:
        server.replies["GetProfiles"] = reply
        with pytest.raises(DeviceError, match=r"^http://127.0.0.1:\d+ [^\n]*$"):
            connected(server.port)


def test_tls_is_verified_for_commands_and_video(tmp_path, room):
    from retina_ros.devices.streams import Stream

    authority = pytest.importorskip("trustme").CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    trusting = Login(USER, PASSWORD, str(tmp_path / "ca.pem"))
    for name, login, trusted in (
        ("127.0.0.1", trusting, True),
        ("127.0.0.1", LOGIN, False),
        ("other.example", trusting, False),
    ):
        authority.issue_cert(name).configure_cert(
            context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        )
        with WebCamera(CheapCamera(room), tls=context) as server:
            for attempt in (
                lambda: connected(server.port, login, "https://127.0.0.1"),  # noqa: B023
                lambda: Stream(server.video.replace("http", "https"), login).close(),  # noqa: B023
            ):
                if trusted:
                    attempt()
                else:
                    with pytest.raises(DeviceError, match="certificate"):
                        attempt()


@pytest.mark.parametrize("quirk", ["", "no GetServices"])
def test_a_real_cameras_recorded_replies(data, quirk):
    with WebCamera(CheapCamera(), [quirk]) as server:
        for path in (data / "devices" / "onvif_replies_agsh").glob("*.xml"):
            if path.stem != "GetSystemDateAndTime":
                server.replies[path.stem.removeprefix("ptz.")] = path.read_text()
        link = connected(server.port)
        link.move(0.5, 0)
        assert b">main<" in server.requests[-1][1]
        assert b">PT1S<" in server.requests[-1][1]
        link.stop()
        assert link.report() == Report((-0.864665985, 0.267444015), 0.211861998)
        assert link.stream() == "rtsp://127.0.0.1:554/h264main"
        recorded = data / "devices" / "onvif_replies_agsh" / "GetSystemDateAndTime.xml"
        server.replies["GetSystemDateAndTime"] = recorded.read_text()
        server.skew = soap.datetime(
            2014, 12, 24, 19, 14, 37, tzinfo=soap.timezone.utc
        ) - soap.datetime.now(soap.timezone.utc)
        assert link.report().position


def test_every_request_is_valid_against_the_onvif_schemas():
    etree, xmlschema = pytest.importorskip("lxml.etree"), pytest.importorskip("xmlschema")
    if not (package := importlib.util.find_spec("onvif")):
        pytest.skip("onvif-zeep-async, which has the schemas, is not installed")
    folder, schemas = Path(package.origin).with_name("wsdl"), {}
    for name in ("devicemgmt", "media", "ptz"):
        schema = etree.parse(folder / f"{name}.wsdl").find(".//{*}types/{*}schema")
        schemas[schema.get("targetNamespace")] = xmlschema.XMLSchema11(
            etree.tostring(schema).decode(), base_url=str(folder), allow="local", validation="lax"
        )
    with WebCamera(CheapCamera(), ["no GetServices"]) as server:
        link = connected(server.port)
        link.move(-1, 0.25), link.stop(), link.zoom(0.5), link.report(), link.stream()
    assert len(set(server.actions())) == 10
    for _, raw in server.requests:
        request = etree.fromstring(raw).find("{*}Body")[0]
        schema = schemas[etree.QName(request).namespace]
        schema.validate(request)
        request.append(etree.Element("stray"))
        assert not schema.is_valid(request)


def test_against_the_independent_ipycam_server():
    ipycam = pytest.importorskip("ipycam")
    # Never its start(), which listens on every interface and joins multicast discovery.
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), ipycam.IPCameraHTTPHandler) as server:
        port = server.server_address[1]
        config = ipycam.CameraConfig(
            local_ip="127.0.0.1", onvif_port=port, username="me", password=PASSWORD
        )
        ipycam.IPCameraHTTPHandler.camera = camera = ipycam.IPCamera(config)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            with pytest.raises(RefusedError):
                connected(port, Login("me", "wrong"))
            link = connected(port, Login("me", PASSWORD))
            link.move(0.4, -0.2)
            wait(lambda: camera.ptz.get_status()["pan"] > 0.1)
            link.stop()
            status = camera.ptz.get_status()
            assert not status["moving"]
            assert status["tilt"] == pytest.approx(-status["pan"] / 2, abs=0.01)
            assert link.report().position == pytest.approx(
                (status["pan"], status["tilt"]), abs=0.02
            )
            assert link.stream().startswith("rtsp://127.0.0.1:")
        finally:
            server.shutdown()
            camera.ptz.stop()
