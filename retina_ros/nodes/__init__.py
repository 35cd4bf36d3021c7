"""The ROS 2 nodes. This is the only package that imports rclpy."""

from __future__ import annotations

import importlib
from typing import Any

NODES = ("camera", "retina", "tracker", "gaze", "pan_tilt")  # the tracking loop
GAZE_NODES = (*NODES, "saliency")
ALL_NODES = (*GAZE_NODES, "classifier", "recorder", "player", "viewer")


def node_class(name: str) -> Any:
    """Import one node's class, and nothing that only the others need."""
    module = importlib.import_module(f"{__name__}.{name}")
    return getattr(module, f"{name.title().replace('_', '')}Node")
