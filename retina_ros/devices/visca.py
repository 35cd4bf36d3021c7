"""VISCA cameras: Sony's framing over UDP, and bare VISCA over UDP or TCP."""

from __future__ import annotations

import contextlib
import itertools
import select
import socket
import struct
import threading
import time
from collections.abc import Iterator

from retina_ros.devices.link import (
    Address,
    DeviceError,
    Login,
    NoPanTiltError,
    Report,
    UnreachableError,
)

PORTS = {"sony": 52381, "udp": 1259, "tcp": 5678}

_HEADER = struct.Struct(">HHI")  # type, length of the payload, sequence number
_COMMAND, _INQUIRY, _REPLY, _CONTROL = 0x0100, 0x0110, 0x0111, 0x0200
_TIMEOUT = 0.6  # s
_STOP_AGAIN = 0.08  # s before a stop with no answer is repeated
_LONGEST_OPTICAL = 0x4000
_ERRORS = {
    2: "syntax error",
    3: "buffer full",
    4: "cancelled",
    5: "no socket",
    0x41: "cannot execute",
}
_VERSION, _POSITION, _ZOOM = (bytes.fromhex(f"8109{code}ff") for code in ("0002", "0612", "0447"))


class _RejectedError(DeviceError):
    """The camera answered with an error."""


def drive(right: float, up: float) -> bytes:
    """Return the Pan-tiltDrive command for shares of top speed."""
    pan, tilt = (round(share * top) for share, top in zip((right, up), Visca.steps, strict=True))
    directions = 3 if not pan else 2 if pan > 0 else 1, 3 if not tilt else 1 if tilt > 0 else 2
    return bytes([0x81, 1, 6, 1, abs(pan) or 1, abs(tilt) or 1, *directions, 0xFF])


class Visca:
    """A `Link` to a VISCA camera. A bare host takes the form that is usual on its port."""

    steps = (0x18, 0x14)
    radians: tuple[float, float] | None = None  # steps per degree vary by model
    max_zoom: float | None = None

    def __init__(self, host: str, port: int, login: Login) -> None:
        self.address = Address.parse(host, port, PORTS)
        usual = {number: form for form, number in PORTS.items()}.get(self.address.port)
        if usual and "://" not in host:
            self.address = Address(usual, self.address.host, self.address.port)
        self.speeds: list[tuple[float, float]] = []
        self._framed = self.address.scheme == "sony"
        self._socket: socket.socket | None = None
        self._sequence = itertools.count(1)
        self._listening = threading.Lock()
        self._unread = b""
        self._inquiries: list[bytes] = []

    def connect(self) -> str:
        """Open the socket, and find which inquiries the camera answers."""
        self.close()
        self._inquiries = []
        kind = socket.SOCK_STREAM if self.address.scheme == "tcp" else socket.SOCK_DGRAM
        with self._socket_errors():
            family, *_, target = socket.getaddrinfo(
                self.address.host, self.address.port, type=kind
            )[0]
            self._socket = socket.socket(family, kind)
            self._socket.settimeout(2)
            self._socket.connect(target)
            if kind == socket.SOCK_STREAM:
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._reset_sequence()
        failures = []
        for inquiry in (_POSITION, _ZOOM, _VERSION):
            try:
                self._exchange(inquiry)
                self._inquiries.append(inquiry)
            except DeviceError as error:
                failures.append(error)
        if sum(isinstance(error, UnreachableError) for error in failures) == 3:
            raise failures[0]
        return f"VISCA at {self.address}"

    def move(self, right: float, up: float) -> None:
        """Turn until told otherwise."""
        try:
            self._exchange(drive(right, up))
        except _RejectedError as error:
            if str(error).endswith(_ERRORS[2]):
                raise NoPanTiltError(
                    f"{self.address} has no pan-tilt: it rejects VISCA's drive"
                ) from None
            raise

    def stop(self) -> None:
        """Stop turning. It is sent twice: an earlier command's answer can pass for its own."""
        with self._socket_errors():
            self._send(drive(0, 0))
        self.move(0, 0)

    def zoom(self, share: float) -> None:
        """Set the zoom."""
        digits = f"{round(share * _LONGEST_OPTICAL):04x}"
        self._exchange(bytes([0x81, 1, 4, 0x47, *(int(digit, 16) for digit in digits), 0xFF]))

    def report(self) -> Report:
        """Ask for the position and zoom."""
        position, zoom = (
            self._exchange(inquiry)[2:-1] if inquiry in self._inquiries else b""
            for inquiry in (_POSITION, _ZOOM)
        )
        return Report(  # some models give pan a fifth digit
            (_signed(position[:-4]), _signed(position[-4:])) if len(position) in (8, 9) else None,
            _signed(b"\0" + zoom) / _LONGEST_OPTICAL if len(zoom) == 4 else None,
        )

    def stream(self) -> str:
        """Fail: the protocol has no such question."""
        raise DeviceError(
            "VISCA does not say where the video is: give its rtsp:// address as the source"
        )

    def close(self) -> None:
        """Hang up."""
        if self._socket:
            self._socket.close()
        self._unread = b""

    def _reset_sequence(self) -> None:
        if self._framed and self._socket:
            self._socket.send(_HEADER.pack(_CONTROL, 1, 1) + b"\x01")
            self._sequence = itertools.count(1)

    def _send(self, payload: bytes) -> None:
        if self._socket is None:
            raise OSError("not connected")
        kind, number = _INQUIRY if payload[1] == 9 else _COMMAND, next(self._sequence) % 2**32
        self._socket.sendall(_HEADER.pack(kind, len(payload), number) * self._framed + payload)

    def _exchange(self, payload: bytes) -> bytes:
        """Send, and wait for an answer. Some models misnumber theirs, so its form must tell."""
        patience = _STOP_AGAIN if payload == drive(0, 0) else _TIMEOUT
        with self._listening, self._socket_errors():
            for _ in itertools.islice(iter(lambda: self._receive(0), None), 100):
                pass  # late answers
            for _ in range(round(_TIMEOUT / patience)):
                self._send(payload)
                deadline = time.monotonic() + patience
                while (left := deadline - time.monotonic()) > 0 and (
                    answer := self._receive(left)
                ) is not None:
                    if answer == b"\x0f\x01":  # the sequence number was wrong, as after a reboot
                        self._reset_sequence()
                        self._send(payload)
                    elif len(answer) > 3 and answer[1] >> 4 == 6 and answer[2] != 4:
                        reason = _ERRORS.get(answer[2], f"error {answer[2]:#x}")
                        raise _RejectedError(
                            f"{self.address} answered {payload.hex(' ')} with {reason}"
                        )
                    elif _answers(answer, payload):
                        return answer
            raise TimeoutError(0, f"no VISCA answer in {_TIMEOUT} s")

    def _receive(self, seconds: float) -> bytes | None:
        """Return the next message's payload, or None if there is none in time."""
        if b"\xff" not in self._unread:
            if self._socket is None or not select.select([self._socket], [], [], seconds)[0]:
                return None
            data = self._socket.recv(256)
            if self._framed:
                if data[:2] != _REPLY.to_bytes(2, "big"):
                    return data[_HEADER.size :]
                data = data[_HEADER.size :]
            elif not data and self.address.scheme == "tcp":
                raise ConnectionResetError(0, "it hung up")
            self._unread = self._unread[-16:] + data
        message, end, rest = self._unread.partition(b"\xff")
        self._unread = rest if end else message
        return message + end if end else b""

    @contextlib.contextmanager
    def _socket_errors(self) -> Iterator[None]:
        try:
            yield
        except DeviceError:
            raise
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or str(error)
            raise UnreachableError(f"cannot reach {self.address}: {reason}") from None


def _answers(answer: bytes, payload: bytes) -> bool:
    if payload[1] == 9:
        return (
            len(answer) in {_POSITION: (11, 12), _ZOOM: (7,)}.get(payload, range(4, 17))
            and answer[1] == 0x50
        )
    return len(answer) == 3 and answer[1] >> 4 in (4, 5)


def _signed(nibbles: bytes) -> int:
    value = int(nibbles.hex()[1::2], 16)
    return value - 16 ** len(nibbles) * (nibbles[0] & 8 > 0)
