"""What our launch files share. It needs `launch` and `launch_ros`, and no node."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from launch.actions import DeclareLaunchArgument, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from retina_ros.nodes.environment import share_directory


def switch(name: str, default: bool, description: str) -> Any:
    """Declare a true-or-false launch argument."""
    return DeclareLaunchArgument(
        name, default_value=str(default).lower(), choices=["true", "false"], description=description
    )


def common_arguments() -> list[Any]:
    """Declare the arguments that `nodes` reads."""
    return [
        DeclareLaunchArgument("namespace", default_value="", description="Namespace of every node"),
        DeclareLaunchArgument(
            "params_file",
            default_value=str(share_directory() / "config" / "tracking.yaml"),
            description="Parameters of every node",
        ),
        switch("composed", True, "Run the nodes in one process, passing frames by reference"),
        switch("use_sim_time", False, "Take the time from /clock"),
        DeclareLaunchArgument(
            "log_level",
            default_value="info",
            choices=["debug", "info", "warn", "error", "fatal"],
            description="The least severe messages to log",
        ),
    ]


def nodes(
    arguments: Mapping[str, str],
    names: Sequence[str],
    parameters: Mapping[str, str],
    **options: Any,
) -> list[Any]:
    """Start the named nodes. `parameters` that are not empty override the file's, as text."""
    overrides: dict[str, Any] = {
        name: ParameterValue(value, value_type=str) for name, value in parameters.items() if value
    }
    overrides["use_sim_time"] = arguments["use_sim_time"] == "true"
    processes: list[dict[str, Any]] = [{"executable": f"{name}_node"} for name in names]
    if arguments["composed"] == "true":
        processes = [{"executable": "retina", "arguments": ["run", *names]}]
    return [
        Node(
            package="retina_ros",
            namespace=arguments["namespace"] or None,
            parameters=[arguments["params_file"], overrides],
            ros_arguments=["--log-level", arguments["log_level"]],
            output="screen",
            on_exit=Shutdown(),
            **process,
            **options,
        )
        for process in processes
    ]
