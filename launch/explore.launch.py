"""Look at whatever is salient: in the simulator, or with only the eye on your camera's topic."""

from collections.abc import Mapping

from launch import LaunchDescription
from launch_ros.actions import Node

from retina_ros.nodes import environment, launching

_PARAMETERS = ("scene", "method", "follow")


def _nodes(arguments: Mapping[str, str]) -> list[Node]:
    names, options = ["retina", "saliency", "gaze"], {}
    if arguments["track"] == "true" or arguments["follow"]:
        names.append("tracker")
    if arguments["image"]:
        options["remappings"] = launching.camera_topics(
            arguments["image"], arguments["camera_info"]
        )
    else:
        names += ["camera", "pan_tilt"]
        if arguments["localhost"] == "true":
            options["additional_env"] = environment.this_machine()
    return launching.nodes(arguments, names, launching.given(arguments, _PARAMETERS), **options)


def generate_launch_description() -> LaunchDescription:
    """Describe the nodes."""
    return launching.describe(
        _nodes,
        *launching.camera_arguments(""),
        *launching.parameter_arguments(_PARAMETERS),
        launching.switch("track", False, "Also run the tracker, and pursue what it finds"),
        launching.switch("localhost", True, "Keep the simulator's commands on this machine"),
        viewer=True,
    )
