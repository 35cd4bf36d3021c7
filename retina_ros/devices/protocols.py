"""The protocols of network pan-tilt cameras, by name."""

from __future__ import annotations

import contextlib
import importlib

from retina_ros.devices.link import Link, Login, refuse_secrets
from retina_ros.devices.sources import Opener
from retina_ros.devices.streams import Stream, address_of

PROTOCOLS = ("onvif", "vapix", "visca")


def open_link(protocol: str, host: str, port: int, login: Login) -> Link:
    """Make a link, which has not yet touched the network. Port 0 is the protocol's usual one."""
    module = importlib.import_module(f"{__package__}.{protocol}")  # an HTTP client is slow to load
    return getattr(module, protocol.title())(host, port, login)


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
