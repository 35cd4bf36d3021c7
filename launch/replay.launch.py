"""Play a bag, in simulated time, to the tracker and gaze. No head is started."""

from collections.abc import Mapping
from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument
from launch_ros.actions import Node

from retina_ros.data.bag import Bag
from retina_ros.nodes import launching
from retina_ros.retina import Layout

_PARAMETERS = ("topic", "loop", "speed", "follow", "model")


def _nodes(arguments: Mapping[str, str]) -> list[Node]:
    bag, topic = Bag(Path(arguments["bag"]).expanduser(), print), arguments["topic"]
    names = ["player", "tracker", "gaze"]
    if not bag.plays_vectors(topic):
        names.append("retina")
    elif not arguments["model"] and next(bag.vectors(topic)).retina_id != Layout.load("50k").id:
        print(
            "The shipped tracker reads only the 50k retina, so it is left out; model:= gives one."
        )
        names = ["player"]
    parameters = {**launching.given(arguments, _PARAMETERS), "bag": arguments["bag"]}
    return launching.nodes(arguments, names, parameters)


def generate_launch_description() -> LaunchDescription:
    """Describe the nodes."""
    return launching.describe(
        _nodes,
        DeclareLaunchArgument("bag", description="A cortical bag, or a camera's"),
        *launching.parameter_arguments(_PARAMETERS),
        use_sim_time=True,
    )
