"""Track an orange ball on your own camera's topic. Only the fixation moves."""

import posixpath

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from retina_ros.nodes import launching


def _nodes(context: LaunchContext) -> list[Node]:
    arguments = context.launch_configurations
    image = arguments["image"]
    beside = posixpath.join(posixpath.dirname(image.removesuffix("/compressed")), "camera_info")
    return launching.nodes(
        arguments,
        ("retina", "tracker", "gaze"),
        {},
        remappings=[("image_raw", image), ("camera_info", arguments["camera_info"] or beside)],
    )


def generate_launch_description() -> LaunchDescription:
    """Describe the retina, tracker and gaze nodes."""
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "image", default_value="image_raw", description="An Image or CompressedImage topic"
            ),
            DeclareLaunchArgument(
                "camera_info", default_value="", description="Its CameraInfo; empty looks beside it"
            ),
            *launching.common_arguments(),
            OpaqueFunction(function=_nodes),
        ]
    )
