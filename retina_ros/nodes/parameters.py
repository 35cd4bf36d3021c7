"""Node parameters, each described once: for rclpy, for checking and for the docs."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NoReturn

import rclpy
from rcl_interfaces.msg import ParameterDescriptor

from retina_ros.devices.link import PASSWORD_VARIABLE, refuse_secrets
from retina_ros.nodes import ALL_NODES, node_class
from retina_ros.retina.kernels import BACKENDS
from retina_ros.retina.records import DEFAULT_FOV_DEG


@dataclass(frozen=True)
class Parameter:
    """A read-only parameter. Its type is its default's, except that 1 will do for 1.0."""

    name: str
    default: bool | int | float | str
    description: str
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()

    def declare(self, node: Any) -> Any:
        """Declare the parameter on a node, and return its checked value."""
        descriptor = ParameterDescriptor(
            description=self.description,
            additional_constraints=self.constraint,
            read_only=True,
            dynamic_typing=True,
        )
        # Declaring publishes the value, and rclpy has no public way to look at it first.
        if override := node._parameter_overrides.get(self.name):
            refuse_secrets(self.name, override.value)
        value: Any = node.declare_parameter(self.name, self.default, descriptor).value
        kind: Any = type(self.default)
        if kind is float and type(value) is int:
            value = float(value)
        problem = f"the {node.get_name()} node's parameter '{self.name}' must be"
        if type(value) is not kind:
            hint = f""". Quote it: {self.name}:="'{value}'\"""" * (kind is str)
            raise ValueError(f"{problem} of type {kind.__name__}, not {value!r}{hint}")
        outside = self.limits and not self.limits[0] <= value <= self.limits[1]
        if outside or (self.choices and value not in self.choices):
            raise ValueError(f"{problem} {self.constraint}, not {value!r}")
        return value

    def parse(self, text: str) -> Any:
        """Read a launch argument as this parameter's type."""
        kind = type(self.default)
        try:
            return {"true": True, "false": False}[text.lower()] if kind is bool else kind(text)
        except (KeyError, ValueError):
            raise ValueError(f"{self.name} must be of type {kind.__name__}, not {text!r}") from None

    @property
    def constraint(self) -> str:
        """The allowed values, in words."""
        if self.limits:
            return f"{self.limits[0]:g} to {self.limits[1]:g}"
        return " or ".join(self.choices)


def every_parameter() -> dict[str, Parameter]:
    """Return the parameters of all our nodes, by name."""
    return {p.name: p for node in ALL_NODES for p in node_class(node).PARAMETERS}


def refuse_name(owner: str, name: str, known: Iterable[str]) -> NoReturn:
    """Raise ValueError for a name that `owner` lacks, suggesting one that it has."""
    like = difflib.get_close_matches(name, list(known), 1)
    raise ValueError(f"{owner} '{name}'{f': did you mean {like[0]!r}?' if like else ''}")


def refuse_unknown(node: Any) -> None:
    """Refuse a setting that would do nothing. One for every node may be meant for another."""
    strays = [
        name
        for name in node._parameter_overrides
        if not node.has_parameter(name) and not name.startswith("qos_overrides.")
    ]
    if not strays:
        return
    # rclpy does not say whom a setting was addressed to. A nameless node gets only those for all.
    nobody = rclpy.create_node(
        "_", context=node.context, enable_rosout=False, start_parameter_services=False
    )
    for_all = set(nobody._parameter_overrides)
    nobody.destroy_node()
    for name in strays:
        if name not in for_all:
            own = (parameter.name for parameter in node.PARAMETERS)
            refuse_name(f"the {node.NAME} node has no parameter", name, own)
        if not any(name == p.name for each in ALL_NODES for p in node_class(each).PARAMETERS):
            refuse_name("none of our nodes has the parameter", name, every_parameter())


FOV = Parameter("fov_deg", DEFAULT_FOV_DEG, "Horizontal field of view, in degrees", (1, 170))
RETINA = Parameter("retina", "50k", "4k, 50k or the path of a retina file")
MODEL_RETINA = Parameter(
    "retina", "", "The file of the model's retina, if that is not a shipped one"
)
PROVIDER = Parameter("provider", "auto", "Where the network runs", choices=BACKENDS)
NETWORK_CAMERA = (
    Parameter("host", "", "Network camera: its name or address, with https:// before it for TLS"),
    Parameter("port", 0, "Network camera: its control port; 0 is the protocol's", (0, 65535)),
    Parameter("user", "", "Network camera: the user to sign in as"),
    Parameter(
        "password_file", "", f"Network camera: a file of the password, or else ${PASSWORD_VARIABLE}"
    ),
    Parameter("ca_file", "", "Network camera: the certificate that vouches for an https:// host"),
    Parameter("calibration", "", "Network camera: a file from `retina calibrate`"),
)
