"""A simulated pan-tilt camera follows an orange ball."""

from collections.abc import Mapping

from launch import LaunchDescription
from launch_ros.actions import Node

from retina_ros.nodes import GAZE_NODES, environment, launching


def _nodes(arguments: Mapping[str, str]) -> list[Node]:
    return launching.nodes(
        arguments,
        GAZE_NODES,
        launching.given(arguments, ["scene"]),
        additional_env=environment.this_machine() if arguments["localhost"] == "true" else {},
    )


def generate_launch_description() -> LaunchDescription:
    """Describe the demo."""
    return launching.describe(
        _nodes,
        *launching.parameter_arguments(["scene"]),
        launching.switch("localhost", True, "Keep the demo's commands on this machine"),
        viewer=True,
    )
