"""What our launch files share. It needs `launch` and `launch_ros`."""

from __future__ import annotations

import inspect
import posixpath
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from retina_ros.devices.link import refuse_secrets
from retina_ros.nodes.parameters import every_parameter, refuse_name
from retina_ros.share import share_directory

# The parameters that every launch file of a real head takes.
HARDWARE = (
    "follow",
    "search_time",
    "enabled",
    "max_speed",
    "pan_min",
    "pan_max",
    "tilt_min",
    "tilt_max",
    "home_pan",
    "home_tilt",
)
_EXTRAS = (
    "record",
    "content",
    "classifier",
    "page_address",
    "page_port",
    "token_file",
)  # which every launch file takes


def switch(name: str, default: bool, description: str) -> Any:
    """Declare a true-or-false launch argument."""
    return DeclareLaunchArgument(
        name, default_value=str(default).lower(), choices=["true", "false"], description=description
    )


def describe(
    start: Callable[[Mapping[str, str]], list[Any]],
    *own: Any,
    use_sim_time: bool = False,
    viewer: bool = False,
) -> Any:
    """Declare a file's own arguments and the common ones, and call `start` with their values."""
    declared = [*own, *_common_arguments(use_sim_time, viewer)]

    def begin(context: Any) -> list[Any]:
        # `ros2 launch` passes over a misspelt limit. A file that includes ours has its own names.
        named = {
            Path(word).resolve() for word in sys.argv if word.endswith(".py") and ":=" not in word
        }
        direct = "retina_ros" in sys.argv or Path(inspect.getfile(start)).resolve() in named
        if sys.argv[1:2] == ["launch"] and direct:
            known = [argument.name for argument in declared]
            for name in (word.partition(":=")[0] for word in context.argv):
                if name not in known and not name.startswith("launch-prefix"):
                    refuse_name("this launch file has no argument", name, known)
        return start(context.launch_configurations)

    return LaunchDescription([*declared, OpaqueFunction(function=begin)])


def _common_arguments(use_sim_time: bool, viewer: bool) -> list[Any]:
    return [
        DeclareLaunchArgument("namespace", default_value="", description="Namespace of every node"),
        DeclareLaunchArgument(
            "params_file",
            default_value=str(share_directory() / "config" / "tracking.yaml"),
            description="Parameters of every node",
        ),
        switch("composed", True, "Run the nodes in one process, passing frames by reference"),
        switch("use_sim_time", use_sim_time, "Take the time from /clock"),
        switch("viewer", viewer, "Serve the live page, whose address is logged"),
        *parameter_arguments(_EXTRAS),
        DeclareLaunchArgument(
            "log_level",
            default_value="info",
            choices=["debug", "info", "warn", "error", "fatal"],
            description="The least severe messages to log",
        ),
    ]


def explore_argument() -> Any:
    """Declare whether a real head may roam of its own accord."""
    return switch("explore", False, "With no target, turn to salient things. Overrides params_file")


def camera_arguments(image: str = "image_raw") -> list[Any]:
    """Declare the topics of someone else's camera driver."""
    return [
        DeclareLaunchArgument(
            "image", default_value=image, description="An Image or CompressedImage topic"
        ),
        DeclareLaunchArgument(
            "camera_info", default_value="", description="Its CameraInfo; empty looks beside it"
        ),
    ]


def camera_topics(image: str, info: str = "") -> list[tuple[str, str]]:
    """Return the remappings to a camera driver's topics."""
    beside = posixpath.join(posixpath.dirname(image.removesuffix("/compressed")), "camera_info")
    return [("image_raw", image), ("camera_info", info or beside)]


def parameter_arguments(names: Sequence[str]) -> list[Any]:
    """Declare an argument for each of these node parameters. Left empty, it changes nothing."""
    return [
        DeclareLaunchArgument(
            name, default_value="", description=every_parameter()[name].description
        )
        for name in names
    ]


def given(arguments: Mapping[str, str], names: Sequence[str]) -> dict[str, Any]:
    """Return the values that the user gave to `parameter_arguments`."""
    return {
        name: every_parameter()[name].parse(arguments[name]) for name in names if arguments[name]
    }


def nodes(
    arguments: Mapping[str, str],
    names: Sequence[str],
    parameters: Mapping[str, Any],
    **options: Any,
) -> list[Any]:
    """Start the named nodes, with `parameters` in place of the file's. Text stays text."""
    overrides: dict[str, Any] = {"use_sim_time": arguments["use_sim_time"] == "true"}
    if "explore" in arguments:
        overrides["explore"] = arguments["explore"] == "true"
    parameters = {**parameters, **given(arguments, _EXTRAS)}
    extras = {"record": "recorder", "classifier": "classifier"}
    names = [*names, *(node for name, node in extras.items() if name in parameters)]
    if arguments["viewer"] == "true":
        names = list(dict.fromkeys([*names, "viewer", "recorder"]))
    for name, value in parameters.items():
        refuse_secrets(name, value)
        overrides[name] = ParameterValue(value, value_type=type(every_parameter()[name].default))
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
