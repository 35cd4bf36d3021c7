"""`retina jog`."""

from __future__ import annotations

import argparse
import os
import re
import select
import sys
import termios
import tty
from typing import Any

from retina_ros.cli.runtime import interruptible
from retina_ros.nodes import environment

_HELP = "Arrows or W A S D turn. H goes home, Space disables, E enables, Q quits."
_WAYS = {"A": (0, -1), "B": (0, 1), "C": (-1, 0), "D": (1, 0)}  # as a terminal sends the arrows
_LETTERS = dict(zip("wsda", _WAYS, strict=True))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the verb."""
    parser.epilog = f"{_HELP} A pan_tilt node must be running. --ros-args may follow."
    parser.add_argument("--speed", type=float, default=0.3, help="rad/s (default: %(default)s)")


def run(arguments: argparse.Namespace) -> None:
    """Read keys until Q."""
    if reason := environment.missing_ros() or ("" if sys.stdin.isatty() else "it needs a terminal"):
        raise RuntimeError(reason)
    if not 0 < arguments.speed <= 20:
        raise ValueError(f"--speed must be above 0 and at most 20, not {arguments.speed}")
    from retina_ros.nodes.process import running

    modes = termios.tcgetattr(sys.stdin)
    with interruptible() as interrupted, running(["jog"], arguments.ros_args) as process:
        try:
            tty.setcbreak(sys.stdin)
            print(_HELP)
            process.spin(lambda: interrupted() or _obey(process.nodes["jog"], arguments.speed))
        finally:
            termios.tcsetattr(sys.stdin, termios.TCSADRAIN, modes)
            print()


def _obey(node: Any, speed: float) -> bool:
    """Act on any keys, show the angles, and say whether to quit."""
    if select.select([sys.stdin], [], [], 0)[0]:
        keys = os.read(sys.stdin.fileno(), 256).decode("latin-1") or "q"
        for arrow, key in re.findall(r"\x1b[\[O][0-9;]*(.)|(.)", keys):
            key = key.lower()
            if way := _WAYS.get(arrow or _LETTERS.get(key, "")):
                node.nudge((speed * way[0], speed * way[1]))
            elif key == "h":
                node.go_home()
            elif key in (" ", "e"):
                node.enable(key == "e")
            elif key == "q":
                return True
    angles = f"pan {node.pose.pan:+.3f}  tilt {node.pose.tilt:+.3f} rad  " if node.pose else ""
    print(f"\r\x1b[K{angles}{node.condition.problem}", end="", flush=True)
    return False
