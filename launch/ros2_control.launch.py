"""Two ros2_control joints turn your camera after a target. See docs/ros2-control.md."""

from collections.abc import Mapping

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument
from launch_ros.actions import Node

from retina_ros.nodes import GAZE_NODES, launching

_PARAMETERS = (
    "interface",
    "pan_joint",
    "tilt_joint",
    "pan_sign",
    "tilt_sign",
    "tilt_first",
    *launching.HARDWARE,
)


def _nodes(arguments: Mapping[str, str]) -> list[Node]:
    fixed = {"head": "ros2_control", "controller": arguments["controller"]}
    topics = launching.camera_topics(arguments["image"], arguments["camera_info"])
    return launching.nodes(
        arguments,
        GAZE_NODES[1:],
        {**launching.given(arguments, _PARAMETERS), **fixed},
        remappings=[*topics, ("joint_states", arguments["joint_states"])],
    )


def generate_launch_description() -> LaunchDescription:
    """Describe the nodes."""
    return launching.describe(
        _nodes,
        DeclareLaunchArgument("controller", description="The name of a running controller"),
        DeclareLaunchArgument(
            "joint_states", default_value="/joint_states", description="The robot's joints"
        ),
        *launching.camera_arguments(),
        *launching.parameter_arguments(_PARAMETERS),
        launching.explore_argument(),
    )
