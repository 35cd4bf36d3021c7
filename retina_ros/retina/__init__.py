"""The software retina and its cortex. This needs no ROS, and imports nothing else of ours."""

from retina_ros.retina.cortex import Cortex
from retina_ros.retina.graph import Filter, Gabor, neighbours
from retina_ros.retina.layout import Layout
from retina_ros.retina.opponent import Opponent, rectify
from retina_ros.retina.pyramid import Pyramid
from retina_ros.retina.retina import Retina

__all__ = [
    "Cortex",
    "Filter",
    "Gabor",
    "Layout",
    "Opponent",
    "Pyramid",
    "Retina",
    "neighbours",
    "rectify",
]
