"""The options with which `check` and `calibrate` name a network camera."""

from __future__ import annotations

import argparse
import functools

from retina_ros.devices import sources
from retina_ros.devices.link import PASSWORD_VARIABLE, Link, Login
from retina_ros.devices.protocols import PROTOCOLS, network_video, open_link


def add(parser: argparse.ArgumentParser) -> None:
    """Describe them."""
    parser.epilog = f"The password comes from ${PASSWORD_VARIABLE}, or from --password-file."
    parser.allow_abbrev = False  # or --password would be taken for a file's name, and shown
    option = parser.add_argument
    option("--head", choices=PROTOCOLS, required=True, help="the camera's protocol")
    option("--host", required=True, help="its name or address")
    option("--port", type=int, default=0, help="(default: the protocol's)")
    option("--user", default="")
    option("--password-file", default="", metavar="FILE")
    option("--ca-file", default="", metavar="FILE", help="vouches for an https:// host")
    option("--source", default="", metavar="URL", help="its video or device (default: ask it)")


def open_camera(arguments: argparse.Namespace) -> tuple[Link, sources.Opener]:
    """Return the link to the head, and a way to open the video. Neither has connected yet."""
    login = Login.find(arguments.user, arguments.password_file, arguments.ca_file)
    link = open_link(arguments.head, arguments.host, arguments.port, login)
    if network := network_video(
        arguments.source or arguments.head, arguments.host, arguments.port, login
    ):
        return link, network[1]
    return link, functools.partial(sources.open_source, arguments.source, print)
