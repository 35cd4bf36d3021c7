"""A CheapCamera behind ONVIF, VAPIX, VISCA and MJPEG, on loopback, with real cameras' quirks."""

import base64
import contextlib
import hashlib
import math
import socket
import threading
import time
from datetime import datetime, timedelta, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from urllib.request import parse_http_list, parse_keqv_list
from xml.etree import ElementTree

import cv2

USER, PASSWORD = "ad<min", "p@ss#w/rd &1:%41"
SOAP = "http://www.w3.org/2003/05/soap-envelope"
ONVIF = "http://www.onvif.org/"


def md5(*parts):
    return hashlib.md5(":".join(parts).encode()).hexdigest()


class Serving:
    def __enter__(self):
        self.closed = False
        threading.Thread(target=self.serve, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed = True
        self.close()


class WebCamera(Serving):
    """`quirks` is a set of words that the handler looks for. `replies` overrides ONVIF's."""

    def __init__(self, camera, quirks=(), port=0, tls=None):
        self.camera, self.quirks, self.requests, self.replies = camera, set(quirks), [], {}
        self.skew, self.latency = timedelta(), 0
        self._server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
        self._server.owner, self._server.handle_error = self, lambda *_: None
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.video = self.stream_uri = f"http://127.0.0.1:{self.port}/video"

    def serve(self):
        self._server.serve_forever(0.02)

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def actions(self):
        return [name for name, _ in self.requests]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def reply(self, status, body="", **headers):
        if self.server.owner.closed:
            raise ConnectionAbortedError
        self.send_response(status)
        for name, value in {"Content-Length": len(body.encode()), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def digest_is_right(self):
        scheme, _, rest = self.headers.get("Authorization", "").partition(" ")
        if scheme == "Digest":
            given = parse_keqv_list(parse_http_list(rest))
            middle = [given.get(name, "") for name in ("nonce", "nc", "cnonce", "qop")]
            if given["response"] == md5(
                md5(USER, "cam", PASSWORD), *middle, md5(self.command, self.path)
            ):
                return True
        challenge = 'Digest realm="cam", nonce="n0nce", qop="auth"'
        return self.reply(
            401, "<html><p>Unauthorized<br></html>", **{"WWW-Authenticate": challenge}
        )

    def do_GET(self):
        if self.digest_is_right():
            url = urlsplit(self.path)
            self.mjpeg() if url.path == "/video" else self.vapix(dict(parse_qsl(url.query)))

    def mjpeg(self):
        owner, self.close_connection = self.server.owner, True
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=next")
        self.end_headers()
        while not owner.closed and "video ends" not in owner.quirks:
            time.sleep(-time.monotonic() % (1 / 30))
            if "video hangs" not in owner.quirks:
                jpeg = cv2.imencode(".jpg", owner.camera.frame())[1].tobytes()
                head = f"--next\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg + b"\r\n")

    def vapix(self, query):
        owner, camera, text = self.server.owner, self.server.owner.camera, ""
        owner.requests.append((list(query)[1], query))
        if "fixed" in owner.quirks:
            text = "Error:\nPTZ disabled"
        elif "info" in query:
            text = "Available commands:\ncontinuouspantiltmove=[x-speed],[y-speed]\n"
        elif "continuouspantiltmove" in query:
            camera.move(*(int(speed) / 100 for speed in query["continuouspantiltmove"].split(",")))
        elif "zoom" in query:
            camera.zoom = (int(query["zoom"]) - 1) / 9998
        elif query["query"] == "position":
            pan, tilt = map(math.degrees, camera.position())
            text = f"pan={pan:.4f}\r\ntilt={tilt:.4f}\r\nzoom={1 + 9998 * camera.zoom:.0f}\r\n"
        elif query["query"] == "limits":
            text = "MinPan=-180\nMinFieldAngle=199\nMaxFieldAngle=700"
        else:
            text = owner.replies.get("attributes", "Error:\nquery: unknown value")
        self.reply(200 if text else 204, text)

    def do_POST(self):
        owner = self.server.owner
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        envelope = ElementTree.fromstring(raw)
        request = envelope.find("{*}Body")[0]
        action, token = request.tag.partition("}")[2], envelope.find(".//{*}UsernameToken")
        assert token is None or "Authorization" not in self.headers
        if action != "GetSystemDateAndTime":
            if "digest" in owner.quirks:
                if not self.digest_is_right():
                    return None
            elif not self.token_is_right(token):
                if "basic challenge" in owner.quirks:
                    return self.reply(401, **{"WWW-Authenticate": 'Basic realm="gSOAP"'})
                return self.fault(400, "ter:NotAuthorized")
        owner.requests.append((action, raw))
        if f"no {action}" in owner.quirks or ("no Timeout" in owner.quirks and b"Timeout" in raw):
            return self.fault(500, "ter:ActionNotSupported")
        if f"{action} is lost" in owner.quirks:
            owner.quirks.remove(f"{action} is lost")
            return time.sleep(5)
        content = self.onvif(action, request)
        time.sleep(owner.latency)
        while f"{action} hangs" in owner.quirks and not owner.closed:
            time.sleep(0.01)
        body = f"<e:{action}Response>{content}</e:{action}Response>"
        return self.reply(200, owner.replies.get(action) or self.envelope(body))

    def token_is_right(self, token):
        if token is None:
            return False
        user, digest, nonce, created = (
            token.findtext("{*}" + n) for n in ("Username", "Password", "Nonce", "Created")
        )
        right = hashlib.sha1(base64.b64decode(nonce) + (created + PASSWORD).encode()).digest()
        age = self.now() - datetime.strptime(created, "%Y-%m-%dT%H:%M:%S%z")
        return (user, base64.b64decode(digest)) == (USER, right) and abs(age.total_seconds()) < 5

    def now(self):
        return datetime.now(timezone.utc) + self.server.owner.skew

    def envelope(self, body):
        return f'<e:Envelope xmlns:e="{SOAP}"><e:Body>{body}</e:Body></e:Envelope>'

    def fault(self, status, code):
        subcode = f"<e:Code><e:Subcode><e:Value>{code}</e:Value></e:Subcode></e:Code>"
        self.reply(
            status,
            self.envelope(f"<e:Fault>{subcode}<e:Reason><e:Text>No</e:Text></e:Reason></e:Fault>"),
        )

    def onvif(self, action, request):
        owner, camera = self.server.owner, self.server.owner.camera
        # As behind NAT: an inner address that the client must not use. It is still loopback.
        address = "<XAddr>http://127.0.0.2:1/onvif/inner</XAddr>"
        if action == "ContinuousMove":
            speeds = [float(request.find(".//{*}PanTilt").get(axis)) for axis in "xy"]
            if any(speeds) or "ignores zero" not in owner.quirks:
                camera.move(*speeds)
        elif action == "Stop":
            camera.move(0, 0)
        elif action == "AbsoluteMove":
            camera.zoom = float(request.find(".//{*}Zoom").get("x"))
        elif action == "GetStatus":
            at = camera.position()
            pan_tilt = f'<PanTilt x="{at[0] / math.pi:.5f}" y="{at[1] / 1.4:.5f}"/>' if at else ""
            return f'<Position>{pan_tilt}<Zoom x="{camera.zoom}"/></Position><MoveStatus>MOVING</MoveStatus>'
        return {
            "GetSystemDateAndTime": (
                f"<UTCDateTime>{self.now():<Time><Hour>%H</Hour><Minute>%M</Minute><Second>%S</Second></Time>}"
                f"{self.now():<Date><Year>%Y</Year><Month>%m</Month><Day>%d</Day></Date>}</UTCDateTime>"
            ),
            "GetServices": "".join(
                f"<Service><Namespace>{ONVIF}{name}/wsdl</Namespace>{address}</Service>"
                for name in ("ver10/device", "ver10/media", "ver20/ptz")
            ),
            "GetCapabilities": f"<Capabilities><Media>{address}</Media><PTZ>{address}</PTZ></Capabilities>",
            "GetProfiles": '<Profiles token="still"/>'
            + '<Profiles token="a&amp;b"><PTZConfiguration token="c"/></Profiles>'
            * ("fixed" not in owner.quirks),
            "GetConfigurationOptions": "<PTZTimeout><Min>PT1.5S</Min><Max>PT10S</Max></PTZTimeout>",
            "GetStreamUri": f"<Uri>{owner.stream_uri.replace('127.0.0.1', '127.0.0.2')}</Uri>",
        }.get(action, "")


class ViscaCamera(Serving):
    """`form` is sony, udp or tcp. Like one real model, it numbers every answer 1."""

    def __init__(self, camera, form="sony"):
        self.camera, self.form, self.packets = camera, form, []
        self.lose, self.fixed, self.rebooted = 0, False, False
        self._socket = socket.socket(
            type=socket.SOCK_STREAM if form == "tcp" else socket.SOCK_DGRAM
        )
        self._socket.bind(("127.0.0.1", 0))
        self.port = self._socket.getsockname()[1]
        if form == "tcp":
            self._socket.listen()

    def close(self):
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def serve(self):
        with contextlib.suppress(OSError, TypeError):
            while self.form == "tcp":
                with self._socket.accept()[0] as peer:
                    while data := peer.recv(256):
                        for message in data.split(b"\xff")[:-1]:
                            for byte in b"".join(self.handle(message + b"\xff")):
                                peer.send(bytes([byte]))
            while True:
                packet, peer = self._socket.recvfrom(256)
                for answer in self.handle(packet) if packet else []:
                    self._socket.sendto(answer, peer)

    def handle(self, packet):
        self.packets.append(packet)
        if self.lose:
            self.lose -= 1
            return []
        if self.form != "sony":
            return self.obey(packet)
        assert int.from_bytes(packet[2:4], "big") == len(packet) - 8
        if packet[0] == 2 or self.rebooted:
            self.rebooted, answer = (
                self.rebooted and packet[0] != 2,
                b"\x01" if packet[0] == 2 else b"\x0f\x01",
            )
            return [bytes([2, 1, 0, len(answer), 0, 0, 0, 1]) + answer]
        return [bytes([1, 0x11, 0, len(a), 0, 0, 0, 1]) + a for a in self.obey(packet[8:])]

    def obey(self, payload):
        def nibbles(*values):
            return [
                b"\x90\x50"
                + bytes(round(v) >> s & 15 for v in values for s in (12, 8, 4, 0))
                + b"\xff"
            ]

        kind = payload[1:4].hex()
        if kind == "010601" and not self.fixed:
            pan, tilt = {1: -1, 2: 1, 3: 0}[payload[6]], {1: 1, 2: -1, 3: 0}[payload[7]]
            self.camera.move(pan * payload[4] / 24, tilt * payload[5] / 20)
        elif kind == "010447":
            self.camera.zoom = int(payload[4:8].hex()[1::2], 16) / 0x4000
        elif kind == "090612" and (at := self.camera.position()):
            return nibbles(*(14.4 * math.degrees(angle) for angle in at))
        elif kind == "090447":
            return nibbles(self.camera.zoom * 0x4000)
        else:
            return [b"\x90\x60\x02\xff"]
        return [b"\x90\x41\xff", b"\x90\x51\xff"]


def wait(condition, patience=30):
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)
