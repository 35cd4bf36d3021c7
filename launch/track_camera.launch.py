"""Track a target on your own camera's topic. Only the fixation moves."""

from collections.abc import Mapping

from launch import LaunchDescription
from launch_ros.actions import Node

from retina_ros.nodes import launching


def _nodes(arguments: Mapping[str, str]) -> list[Node]:
    topics = launching.camera_topics(arguments["image"], arguments["camera_info"])
    names, given = ("retina", "tracker", "gaze"), launching.given(arguments, ["follow"])
    return launching.nodes(arguments, names, given, remappings=topics)


def generate_launch_description() -> LaunchDescription:
    """Describe the retina, tracker and gaze nodes."""
    return launching.describe(
        _nodes,
        *launching.camera_arguments(),
        *launching.parameter_arguments(["follow"]),
    )
