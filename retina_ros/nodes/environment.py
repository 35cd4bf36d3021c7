"""Settings that must be in place before ROS starts in this process. This imports no ROS."""

from __future__ import annotations

import importlib.util
import os
import secrets
import shutil
import sys
from pathlib import Path

from retina_ros.share import share_directory

TRANSPORT_PROFILE = Path(__file__).with_name("large_frames.xml")

_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_SHARED_MEMORY_NEEDED = 256 << 20  # Fast DDS dies if its segment does not fit, as in a container


def missing_ros() -> str:
    """Say why the nodes cannot run here, or return an empty string."""
    if not importlib.util.find_spec("rclpy"):
        return "rclpy is not installed, and no ROS 2 installation is sourced"
    if not importlib.util.find_spec("retina_ros.msg"):
        return "retina_ros was installed without its messages: build it with ROS 2 sourced"
    return ""


def private_network() -> dict[str, str]:
    """Return variables that keep ROS on this machine, in a domain of its own."""
    return {"ROS_DOMAIN_ID": str(30 + secrets.randbelow(70)), **this_machine()}


def this_machine() -> dict[str, str]:
    """Return variables that keep ROS on this machine."""
    return {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
        **({"ROS_LOCALHOST_ONLY": "1"} if os.environ.get("ROS_DISTRO") == "humble" else {}),
    }


def two_hosts_profile() -> tuple[str, Path]:
    """Return the variable and the file that set up a lossy network, for this ROS's Fast DDS."""
    prefixes = [sys.prefix, *os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)]
    third = any(any(Path(prefix, "lib").glob("libfastdds.so*")) for prefix in prefixes)
    name = "two_hosts_fastdds3.xml" if third else "two_hosts.xml"
    return _PROFILE_VARIABLES[third], share_directory() / "config" / name


def why_not_large_frames() -> str:
    """Say why our transport profile must not be used, or return an empty string."""
    for name in (*_PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS", "ROS_DISCOVERY_SERVER"):
        if os.environ.get(name):
            return f"you have set {name}"
    if os.environ.get("ROS_LOCALHOST_ONLY") == "1":
        return "its UDP transport would undo ROS_LOCALHOST_ONLY on Humble"
    if own := next(Path().glob("DEFAULT_FAST*_PROFILES.xml"), None):
        return f"this folder has {own}"
    if not Path("/dev/shm").is_dir() or shutil.disk_usage("/dev/shm").free < _SHARED_MEMORY_NEEDED:
        return "/dev/shm has under 256 MB free. Give a container --shm-size=1g"
    return ""


def allow_large_frames() -> None:
    """Give Fast DDS room to send whole frames, unless the user has set up its transport."""
    if not why_not_large_frames():
        os.environ.update(dict.fromkeys(_PROFILE_VARIABLES, str(TRANSPORT_PROFILE)))
