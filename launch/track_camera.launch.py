"""Track a target on your own camera's topic. Only the fixation moves."""

from launch import LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction
from launch_ros.actions import Node

from retina_ros.nodes import launching


def _nodes(context: LaunchContext) -> list[Node]:
    arguments = context.launch_configurations
    topics = launching.camera_topics(arguments["image"], arguments["camera_info"])
    names, given = ("retina", "tracker", "gaze"), launching.given(arguments, ["follow"])
    return launching.nodes(arguments, names, given, remappings=topics)


def generate_launch_description() -> LaunchDescription:
    """Describe the retina, tracker and gaze nodes."""
    return LaunchDescription(
        [
            *launching.camera_arguments(),
            *launching.parameter_arguments(["follow"]),
            *launching.common_arguments(),
            OpaqueFunction(function=_nodes),
        ]
    )
