"""One of Baxter's wrist cameras follows a target. See docs/baxter.md."""

from collections.abc import Mapping

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument
from launch_ros.actions import Node

from retina_ros.nodes import GAZE_NODES, launching

_PARAMETERS = launching.HARDWARE


def _nodes(arguments: Mapping[str, str]) -> list[Node]:
    fixed = {"head": "baxter", "limb": arguments["limb"]}
    return launching.nodes(
        arguments,
        GAZE_NODES[1:],
        {**launching.given(arguments, _PARAMETERS), **fixed},
        remappings=launching.camera_topics(f"/cameras/{arguments['limb']}_hand_camera/image"),
    )


def generate_launch_description() -> LaunchDescription:
    """Describe the nodes."""
    return launching.describe(
        _nodes,
        DeclareLaunchArgument("limb", choices=["left", "right"], description="The wrist to move"),
        *launching.parameter_arguments(_PARAMETERS),
        launching.explore_argument(),
    )
