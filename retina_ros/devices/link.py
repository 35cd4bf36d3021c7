"""What every pan-tilt camera's protocol offers, and how to address and sign in to one."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

PASSWORD_VARIABLE = "RETINA_PASSWORD"

_LONGEST_SECRET = 1024


class DeviceError(OSError):
    """A device did not do what was asked. The message is one line, and holds no secret."""


class UnreachableError(DeviceError):
    """Nothing answered."""


class RefusedError(DeviceError):
    """The device does not accept the user name and password."""


class NoPanTiltError(DeviceError):
    """The camera cannot move."""


def refuse_secrets(name: str, value: object) -> None:
    """Refuse a setting whose address holds a password, without repeating it."""
    address = isinstance(value, str) and (name == "host" or "://" in value)
    if address and re.search(r"(?i)@|(pass(word|wd)?|pwd)=(?!\{password\})", str(value)):
        raise ValueError(
            f"{name} must not hold a password: give `user`, and set {PASSWORD_VARIABLE} or "
            "`password_file`. If an address itself needs them, write {user} and {password} in it"
        )


def read_secret(variable: str, path: str, name: str) -> str:
    """Return a file's one line, or with no file an environment variable."""
    if not path:
        return os.environ.get(variable, "")
    with Path(path).expanduser().open("rb") as file:
        content = file.read(_LONGEST_SECRET + 1)
    secret = content.decode("utf-8-sig", "replace").rstrip("\r\n")
    if len(content) > _LONGEST_SECRET or not secret.isprintable() or "\ufffd" in secret:
        raise ValueError(f"{path} must hold only the {name}, on one line of UTF-8")
    return secret


def retry_after(error: Exception | None) -> float:
    """Return the seconds before connecting again. Cameras lock out repeated wrong passwords."""
    return 60.0 if isinstance(error, RefusedError | NoPanTiltError) else 0.25


@dataclass(frozen=True)
class Login:
    """A user name and password, and the certificates that vouch for a camera's own."""

    user: str = ""
    password: str = field(default="", repr=False)
    ca_file: str = ""

    @classmethod
    def find(cls, user: str = "", password_file: str = "", ca_file: str = "") -> Login:
        """Take the password from a file, or else from the environment."""
        password = read_secret(PASSWORD_VARIABLE, password_file, "password")
        if ca_file and not Path(ca_file := str(Path(ca_file).expanduser().absolute())).is_file():
            raise FileNotFoundError(f"no such certificate file: {ca_file}")
        return cls(user, password, ca_file)

    def refusal(self, place: str) -> RefusedError:
        """Describe a failed sign-in."""
        if not self.password:
            return RefusedError(
                f"{place} needs a password: set {PASSWORD_VARIABLE} or password_file"
            )
        return RefusedError(f"{place} refused the password of user '{self.user}'")


@dataclass(frozen=True)
class Address:
    """Where a device listens."""

    scheme: str
    host: str
    port: int

    @classmethod
    def parse(cls, host: str, port: int, ports: dict[str, int]) -> Address:
        """Read "cam", "cam:8080" or "https://cam". `ports` has each scheme's, the default first."""
        refuse_secrets("host", host)
        if not 0 <= port <= 65535:
            raise ValueError(f"a port is 1 to 65535, not {port}")
        host = host.strip()
        if host.count(":") > 1 and not set("[/") & set(host):
            host = f"[{host}]"
        parts = urlsplit(host if "://" in host else f"{next(iter(ports))}://{host}")
        if not parts.hostname:
            raise ValueError("this head needs a host: the camera's name or address")
        if parts.scheme not in ports:
            raise ValueError(f"this head's host takes {' or '.join(ports)}, not '{parts.scheme}'")
        return cls(parts.scheme, parts.hostname, port or parts.port or ports[parts.scheme])

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}:{self.port}"


@dataclass(frozen=True)
class Report:
    """What a device says of itself. Each part is None where it says nothing."""

    position: tuple[float, float] | None = None  # pan and tilt, in its own units
    zoom: float | None = None  # 0 at the widest, 1 at the longest optical zoom


class Link(Protocol):
    """A connection to a pan-tilt camera. Calls block for a few seconds at most.

    They raise DeviceError. `stop` may be called from a second thread during any other call.
    """

    address: Address
    steps: tuple[int, int]  # speeds that each axis has in one direction
    radians: (
        tuple[float, float] | None
    )  # of pan and tilt for a unit of position, if the protocol says
    speeds: list[
        tuple[float, float]
    ]  # rising shares of top speed and their rad/s, if the device says
    max_zoom: float | None  # the longest magnification, if the device says

    def connect(self) -> str:
        """Find out what the device can do, moving nothing, and describe it."""

    def move(self, right: float, up: float) -> None:
        """Turn at these shares of top speed, from -1 to 1."""

    def stop(self) -> None:
        """Stop turning."""

    def zoom(self, share: float) -> None:
        """Set the zoom, from 0 to 1."""

    def report(self) -> Report:
        """Ask for the position and zoom."""

    def stream(self) -> str:
        """Return the video's address. It may hold a secret, so it is never logged."""

    def close(self) -> None:
        """Hang up."""
