"""A network pan-tilt camera follows a target. See docs/security-camera.md."""

from collections.abc import Mapping

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument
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


def _nodes(arguments: Mapping[str, str]) -> list[Node]:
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
    return launching.describe(
        _nodes,
        DeclareLaunchArgument(
            "head", choices=["onvif", "vapix", "visca"], description="The camera's protocol"
        ),
        DeclareLaunchArgument("host", description="Its name or address"),
        DeclareLaunchArgument(
            "source", default_value="", description="Its video's URL; empty asks the camera"
        ),
        *launching.parameter_arguments(_PARAMETERS),
        launching.explore_argument(),
    )
