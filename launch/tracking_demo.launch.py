"""A simulated pan-tilt camera follows an orange ball."""

from launch import LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction
from launch_ros.actions import Node

from retina_ros.nodes import NODES, environment, launching


def _nodes(context: LaunchContext) -> list[Node]:
    arguments = context.launch_configurations
    return launching.nodes(
        arguments,
        NODES,
        launching.given(arguments, ["scene"]),
        additional_env=environment.this_machine() if arguments["localhost"] == "true" else {},
    )


def generate_launch_description() -> LaunchDescription:
    """Describe the demo."""
    return LaunchDescription(
        [
            *launching.parameter_arguments(["scene"]),
            launching.switch("localhost", True, "Keep the demo's commands on this machine"),
            *launching.common_arguments(),
            OpaqueFunction(function=_nodes),
        ]
    )
