"""The software retina and its cortex. This needs no ROS, and imports nothing else of ours."""

from retina_ros.retina.cortex import Cortex
from retina_ros.retina.layout import Layout
from retina_ros.retina.retina import Retina

__all__ = ["Cortex", "Layout", "Retina"]
