"""`retina run`."""

from __future__ import annotations

import argparse

from retina_ros.cli.runtime import interruptible
from retina_ros.nodes import ALL_NODES, environment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the verb."""
    parser.usage = "%(prog)s NODE [NODE ...] [--ros-args ...]"
    parser.epilog = (
        "Example: retina run camera retina tracker gaze --ros-args -p source:=/dev/video0"
    )
    parser.add_argument(
        "nodes", nargs="+", choices=ALL_NODES, metavar="NODE", help=", ".join(ALL_NODES)
    )


def run(arguments: argparse.Namespace) -> None:
    """Run the nodes until interrupted."""
    if reason := environment.missing_ros():
        raise RuntimeError(reason)
    with interruptible() as interrupted:
        from retina_ros.nodes.process import running

        with running(list(dict.fromkeys(arguments.nodes)), arguments.ros_args) as process:
            process.spin(interrupted)
