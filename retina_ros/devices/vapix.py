"""Axis cameras, through VAPIX's ptz.cgi."""

from __future__ import annotations

import itertools
import math
import re
from dataclasses import replace
from urllib.parse import urlencode

from retina_ros.devices.link import (
    Address,
    DeviceError,
    Login,
    NoPanTiltError,
    RefusedError,
    Report,
)
from retina_ros.devices.web import PORTS, Web

_LONGEST_OPTICAL = 9999  # zoom steps; digital zoom lies beyond
_SPEED = r"value=(100|[0-9]{1,2}) ?\| ?speed=([0-9]{1,4}(?:\.[0-9]+)?)"


class _RejectedError(DeviceError):
    """The camera answered with an error."""


class Vapix:
    """A `Link` to the first channel of an Axis camera."""

    steps = (100, 100)
    radians: tuple[float, float] | None = (-math.pi / 180,) * 2  # degrees, right and up

    def __init__(self, host: str, port: int, login: Login) -> None:
        self.address = Address.parse(host, port, PORTS)
        self.max_zoom: float | None = None
        self.speeds: list[tuple[float, float]] = []
        self._web, self._login = Web(login), login
        self._steady: dict[str, str] = {}

    def connect(self) -> str:
        """Check that the camera can pan, and read its range of zoom and its speeds."""
        commands = self._enquire(info="1")
        if "continuouspantiltmove" not in commands:
            raise NoPanTiltError(f"{self.address} has no pan-tilt: VAPIX offers no continuous move")
        # Otherwise the camera slows down as it zooms in.
        self._steady = {"proportionalspeed": "disabled"} if "proportionalspeed" in commands else {}
        limits = self._query("limits")
        narrow, wide = (limits.get(f"{end}FieldAngle", 0) for end in ("Min", "Max"))  # 0.1°
        if 0 < narrow <= wide < 1800:
            self.max_zoom = math.tan(math.radians(wide / 20)) / math.tan(math.radians(narrow / 20))
        listed = re.findall(_SPEED, self._enquire(query="attributes"))
        speeds = [(int(share) / 100, math.radians(float(rate))) for share, rate in listed]
        rising = all(
            a < b and x <= y for (a, x), (b, y) in itertools.pairwise([(0, 1e-9), *speeds])
        )
        self.speeds = speeds if rising else []
        return f"VAPIX at {self.address}"

    def move(self, right: float, up: float) -> None:
        """Turn until told otherwise."""
        self._ask(continuouspantiltmove=f"{round(100 * right)},{round(100 * up)}", **self._steady)

    def stop(self) -> None:
        """Stop turning."""
        self._ask(continuouspantiltmove="0,0")

    def zoom(self, share: float) -> None:
        """Set the zoom."""
        self._ask(zoom=str(round(1 + share * (_LONGEST_OPTICAL - 1))))

    def report(self) -> Report:
        """Ask for the position and zoom."""
        values = self._query("position")
        position = (values["pan"], values["tilt"]) if {"pan", "tilt"} <= values.keys() else None
        zoom = (values["zoom"] - 1) / (_LONGEST_OPTICAL - 1) if "zoom" in values else None
        return Report(position, zoom)

    def stream(self) -> str:
        """Return Axis's usual RTSP address."""
        return f"{replace(self.address, scheme='rtsp', port=554)}/axis-media/media.amp"

    def close(self) -> None:
        """Hang up."""
        self._web.close()

    def _query(self, subject: str) -> dict[str, float]:
        pairs = (line.partition("=")[::2] for line in self._enquire(query=subject).split())
        return {
            name: float(value)
            for name, value in pairs
            if len(value) < 20 and value.removeprefix("-").replace(".", "", 1).isdecimal()
        }

    def _enquire(self, **arguments: str) -> str:
        """Ask what not every model can answer."""
        try:
            return self._ask(**arguments)
        except _RejectedError:
            return ""

    def _ask(self, **arguments: str) -> str:
        query = urlencode({"camera": "1", **arguments}, safe=",")
        reply = self._web.send(self.address, f"axis-cgi/com/ptz.cgi?{query}", sign=True)
        if reply.status == 503:
            raise DeviceError(f"{self.address} is busy, or still starting")
        if reply.status in (401, 403):
            challenge = reply.headers.get("WWW-Authenticate", "").lower()
            if challenge.startswith("basic") and self.address.scheme == "http":
                raise RefusedError(
                    f"{self.address} wants the password in clear: use an https:// host"
                )
            raise self._login.refusal(str(self.address))
        text = reply.body.decode("latin-1")
        if reply.status not in (200, 204) or text.startswith("Error"):  # errors come with 200
            reason = " ".join(text.split())[:100] if reply.status == 200 else f"HTTP {reply.status}"
            raise _RejectedError(f"{self.address} answered {next(iter(arguments))} with {reason}")
        return text
