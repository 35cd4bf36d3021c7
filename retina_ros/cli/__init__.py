"""The `retina` command. Each verb is a module with `add_arguments` and `run`."""

from __future__ import annotations

import argparse
import importlib
import re
import sys
from collections.abc import Sequence

from retina_ros.cli import runtime
from retina_ros.extras import explain

VERBS = {
    "demo": "follow an orange ball with a simulated pan-tilt camera",
    "doctor": "say what is installed, and how to mend what is not",
    "run": "run ROS nodes in one process",
    "track": "track an orange ball, or anything you choose, through a video",
    "saliency": "write saliency maps and scan paths for pictures",
    "convert": "turn a video, pictures or a camera's bag into a cortical bag",
    "bag": "summarise a bag, or export it as a video",
    "dataset": "build, look through and edit a data set of labelled fixations",
    "check": "try the connection to a network camera, moving nothing",
    "calibrate": "measure a network camera's speeds, signs and delays by moving it",
    "jog": "steer a running head from the keyboard",
    "build": "grow a new retina",
    "import": "convert a retina of RetinaVision or RetinaCUDA",
    "show": "draw a retina, or what it makes of a picture",
    "train": "train a network",
    "evaluate": "score tracking, search and exploration beside their rivals",
    "bench": "time the retina beside its peers",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one verb, and return the exit status."""
    argv = list(sys.argv[1:] if argv is None else argv)
    if argv[:1] == ["demo"]:  # as the launch files spell it
        argv = [re.sub("^record:=", "--record=", word) for word in argv]
    parser = argparse.ArgumentParser(
        prog="retina", description="Active vision with a software retina."
    )
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="VERB")
    runtime.prepare()
    try:
        for name, summary in VERBS.items():
            verb = verbs.add_parser(
                name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
            )
            if argv[:1] == [name]:
                module = importlib.import_module(f"{__name__}.{name}")
                module.add_arguments(verb)
        split = (
            argv.index("--ros-args")
            if argv[:1] in (["run"], ["jog"]) and "--ros-args" in argv
            else len(argv)
        )
        module.run(parser.parse_args(argv[:split], argparse.Namespace(ros_args=argv[split:])))
    except ModuleNotFoundError as error:
        print(f"retina {argv[0]}: {explain(error)}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # as into `head`
        return 1
    except (OSError, ValueError, RuntimeError) as error:
        print(f"retina {argv[0]}: {error}", file=sys.stderr)
        return 1
    return 0
