"""A network pan-tilt camera follows a target. See docs/security-camera.md."""

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from retina_ros.nodes import GAZE_NODES, launching

_PARAMETERS = (
    "port",
    "user",
    "password_file",
    "ca_file",
    "calibration",
    "camera_info_file",
    "fov_deg",
    "mask",
    "max_zoom",
    *launching.HARDWARE,
)


def _nodes(context: LaunchContext) -> list[Node]:
    arguments = context.launch_configurations
    fixed = {
        "head": arguments["head"],
        "host": arguments["host"],
        "source": arguments["source"] or arguments["head"],
    }
    return launching.nodes(
        arguments, GAZE_NODES, {**launching.given(arguments, _PARAMETERS), **fixed}
    )


def generate_launch_description() -> LaunchDescription:
    """Describe the nodes."""
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "head", choices=["onvif", "vapix", "visca"], description="The camera's protocol"
            ),
            DeclareLaunchArgument("host", description="Its name or address"),
            DeclareLaunchArgument(
                "source", default_value="", description="Its video's URL; empty asks the camera"
            ),
            *launching.parameter_arguments(_PARAMETERS),
            launching.explore_argument(),
            *launching.common_arguments(),
            OpaqueFunction(function=_nodes),
        ]
    )
