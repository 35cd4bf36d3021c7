"""`retina doctor`. It must run when much is broken, so each check imports what it needs."""

from __future__ import annotations

import argparse
import importlib
import importlib.util
import os
import platform
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator

from retina_ros.extras import EXTRAS, explain, remedy
from retina_ros.nodes import environment

_LIBRARIES = (
    *("numpy", "scipy", "numba", "cv2", "onnxruntime", "PIL", "matplotlib", "yaml", "tqdm"),
    *("requests", "av", "mcap", "rosbags", "zstandard"),
)

Finding = tuple[str, str]  # "ok"; "note" for what only some users need; or "FAIL". Then the facts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the verb."""
    parser.epilog = "It starts no node, and sends nothing. It fails if a requirement is unmet."


def run(arguments: argparse.Namespace) -> None:
    """Print what was found, and how to mend what was not."""
    failed = []
    for title, check in _CHECKS.items():
        for index, (verdict, text) in enumerate(_findings(check)):
            lead = f"{title * (not index):11}{verdict:6}"
            lines = textwrap.wrap(text, 83, break_long_words=False, break_on_hyphens=False)
            print(lead + f"\n{' ' * len(lead)}".join(lines))
            failed += [title] * (verdict == "FAIL")
    if failed:
        raise RuntimeError(f"mend {', '.join(dict.fromkeys(failed))}")


def _findings(check: Callable[[], Iterator[Finding]]) -> Iterator[Finding]:
    try:
        yield from check()
    except ModuleNotFoundError as error:
        yield "FAIL", explain(error)
    except Exception as error:  # a broken installation may raise anything
        yield "FAIL", f"{type(error).__name__}: {error}"


def _libraries() -> Iterator[Finding]:
    found = [f"Python {platform.python_version()} on {platform.machine()}"]
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    for name in _LIBRARIES:
        try:
            found.append(
                f"{name} {getattr(importlib.import_module(name), '__version__', '')}".strip()
            )
        except ModuleNotFoundError as error:
            yield "FAIL", explain(error)
        except Exception as error:
            yield "FAIL", f"{name} does not load ({error}). Was it built for another NumPy?"
    yield "ok", ", ".join(found)


def _ros() -> Iterator[Finding]:
    if reason := environment.missing_ros():
        yield "note", f"{reason}. The library, the demo and the file tools work without it"
        return
    from retina_ros.nodes.process import middleware

    wheels = importlib.util.find_spec("ros_wheels_bootstrapper")
    origin = "from wheels" if wheels else os.environ.get("ROS_DISTRO", "of no named distribution")
    yield "ok", f"rclpy {origin}, with {middleware()}"
    if wheels and (sourced := os.environ.get("ROS_DISTRO")):
        yield "note", f"ROS {sourced} is sourced too, and may clash: use a fresh shell, or colcon"
    if not (shutil.which("ros2") and importlib.util.find_spec("launch_ros")):
        yield "note", "`ros2 launch` needs a ROS 2 installation. `retina run` starts the same nodes"


def _transport() -> Iterator[Finding]:
    variables = ("ROS_DOMAIN_ID", "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_STATIC_PEERS")
    given = [f"{name}={os.environ[name]}" for name in variables if os.environ.get(name)]
    yield "ok", ", ".join(given) or "ROS's defaults: domain 0, and discovery across the subnet"
    if reason := environment.why_not_large_frames():
        yield "note", f"Our profile for large frames is left out: {reason}"
    else:
        yield "ok", f"Large frames use {environment.TRANSPORT_PROFILE}"
    yield "ok", "Across a network, set {}={}".format(*environment.two_hosts_profile())


def _kernels() -> Iterator[Finding]:
    import numpy as np

    from retina_ros.retina import Retina

    retina = Retina.load("4k")
    if np.abs(retina.sample(np.full((400, 400, 3), 90, np.uint8), (200, 200)) - 90).max() > 0.5:
        yield "FAIL", "sampling gives wrong values: upgrade numba, and delete its __pycache__ files"
    yield "ok" if retina.backend.name == "cuda" else "note", retina.backend.description


def _networks() -> Iterator[Finding]:
    from retina_ros.vision.model import Model

    model = Model("", "tracker")
    providers = ", ".join(sys.modules["onnxruntime"].get_available_providers())
    yield "ok", f"The tracker runs. ONNX Runtime has {providers}"
    if model.description != "cuda":
        yield "note", f"{model.description}. It takes the place of onnxruntime, and is not needed"


def _extras() -> Iterator[Finding]:
    if missing := [name for name in EXTRAS["train"] if not importlib.util.find_spec(name)]:
        yield "note", f"`retina train` needs {', '.join(missing)}: {remedy(missing[0])}"
    else:
        yield "ok", "PyTorch and the rest are installed"


_CHECKS = {
    "Libraries": _libraries,
    "ROS": _ros,
    "Transport": _transport,
    "Kernels": _kernels,
    "Networks": _networks,
    "Training": _extras,
}
