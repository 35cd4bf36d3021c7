"""How to install what is missing."""

from __future__ import annotations

EXTRAS = {"train": ("torch", "onnx", "safetensors", "huggingface_hub"), "cuda": ("cupy",)}

_PACKAGES = {"cv2": "opencv-python-headless", "PIL": "pillow", "yaml": "pyyaml"}


def explain(error: ModuleNotFoundError) -> str:
    """Say what is missing, and how to install it."""
    return f"{error}: {remedy(error.name or '')}"


def remedy(module: str) -> str:
    """Return the command that installs a module."""
    module = module.partition(".")[0]
    for extra, modules in EXTRAS.items():
        if module in modules:
            return f"run `pip install '.[{extra}]'` in retina_ros's source"
    if module in ("rclpy", "retina_ros") or module.endswith(("_msgs", "_srvs")):
        return "source ROS 2 and your workspace, or run `pip install .` in retina_ros's source"
    return f"run `pip install {_PACKAGES.get(module, module)}`"
