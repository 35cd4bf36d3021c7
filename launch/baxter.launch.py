"""One of Baxter's wrist cameras follows a target. See docs/baxter.md."""

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from retina_ros.nodes import GAZE_NODES, launching

_PARAMETERS = launching.HARDWARE


def _nodes(context: LaunchContext) -> list[Node]:
    arguments = context.launch_configurations
    fixed = {"head": "baxter", "limb": arguments["limb"]}
    return launching.nodes(
        arguments,
        GAZE_NODES[1:],
        {**launching.given(arguments, _PARAMETERS), **fixed},
        remappings=launching.camera_topics(f"/cameras/{arguments['limb']}_hand_camera/image"),
    )


def generate_launch_description() -> LaunchDescription:
    """Describe the nodes."""
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "limb", choices=["left", "right"], description="The wrist to move"
            ),
            *launching.parameter_arguments(_PARAMETERS),
            launching.explore_argument(),
            *launching.common_arguments(),
            OpaqueFunction(function=_nodes),
        ]
    )
