"""The protocols of network pan-tilt cameras, by name."""

from __future__ import annotations

import contextlib
import importlib
import time
from collections.abc import Callable, Iterator

from retina_ros.devices.link import DeviceError, Link, Login, refuse_secrets, retry_after
from retina_ros.devices.sources import Opener
from retina_ros.devices.streams import Stream, address_of

PROTOCOLS = ("onvif", "vapix", "visca")

_PERSISTENCE = 10.0  # s for which a guardian tries to stop a head


def open_link(protocol: str, host: str, port: int, login: Login) -> Link:
    """Make a link, which has not yet touched the network. Port 0 is the protocol's usual one."""
    module = importlib.import_module(f"{__package__}.{protocol}")  # an HTTP client is slow to load
    return getattr(module, protocol.title())(host, port, login)


@contextlib.contextmanager
def stand_by(protocol: str, host: str, port: int, login: Login) -> Iterator[Callable[[], None]]:
    """Give a guardian the way to stop a camera. Until that is used, it sends nothing."""

    def stop() -> None:
        deadline = time.monotonic() + _PERSISTENCE
        while time.monotonic() < deadline:
            try:
                with contextlib.closing(link):
                    link.connect()
                    return link.stop()
            except DeviceError as error:
                time.sleep(min(retry_after(error), _PERSISTENCE))
        raise SystemExit(f"{link.address} did not confirm the stop, and may still be turning")

    link = open_link(protocol, host, port, login)
    yield stop


def network_video(source: str, host: str, port: int, login: Login) -> tuple[str, Opener] | None:
    """Return a name that is safe to show, and a way to open the stream, if `source` is one.

    It may be a URL, or the protocol in which to ask `host` for the URL at each opening.
    """
    if "://" in source:
        refuse_secrets("source", source)
        return str(address_of(source)), lambda: Stream(source, login)
    if source not in PROTOCOLS:
        return None
    link = open_link(source, host, port, login)

    def ask() -> Stream:
        with contextlib.closing(link):
            link.connect()
            return Stream(link.stream(), login)

    return f"the video of {link.address}", ask
