"""ONVIF pan-tilt cameras. They are steered with ContinuousMove, which all of them have."""

from __future__ import annotations

import contextlib
import math
import re
from dataclasses import replace
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element

from retina_ros.devices.link import (
    Address,
    DeviceError,
    Login,
    NoPanTiltError,
    RefusedError,
    Report,
)
from retina_ros.devices.soap import DEVICE_PATH, NAMESPACES, FaultError, Service, Soap, element
from retina_ros.devices.web import PORTS

_VELOCITY_SPACE = "http://www.onvif.org/ver10/tptz/PanTiltSpaces/VelocityGenericSpace"
_REFUSALS = 3  # of Timeout in a row, after which it is left out; one may be only a busy camera
_SERVICES = {"tds": "Device", "trt": "Media", "tptz": "PTZ"}


class Onvif:
    """A `Link` to an ONVIF camera."""

    steps = (1000, 1000)
    radians: tuple[float, float] | None = None  # positions are shares of an unknown travel
    max_zoom: float | None = None

    def __init__(self, host: str, port: int, login: Login) -> None:
        self.address = Address.parse(host, port, PORTS)
        self._soap = Soap(self.address, login)
        self._services: dict[str, Service] = {}
        self.speeds: list[tuple[float, float]] = []
        self._profile = ""
        self._timeout, self._refusals = "PT1S", 0

    def connect(self) -> str:
        """Find the services, and the first profile that can pan and tilt."""
        self._services = self._find_services()
        if "trt" not in self._services:
            raise DeviceError(f"{self.address} offers no ONVIF media service")
        profiles = self._soap.call(self._services["trt"], "trt:GetProfiles")
        profile = profiles.find("Profiles[PTZConfiguration]")
        if profile is None or "tptz" not in self._services:
            raise NoPanTiltError(f"{self.address} has no pan-tilt: no ONVIF profile of it can move")
        self._profile, options = profile.get("token", ""), Element("None")
        with contextlib.suppress(FaultError):
            token = profile.findall("PTZConfiguration")[0].get("token", "")
            options = self._soap.call(
                self._services["tptz"],
                "tptz:GetConfigurationOptions",
                element("tptz:ConfigurationToken", token),
            )
        spaces = options.find(".//Spaces")
        if (
            spaces is not None
            and len(spaces)
            and spaces.find("ContinuousPanTiltVelocitySpace") is None
        ):
            raise NoPanTiltError(f"{self.address} has no pan-tilt: it can only zoom")
        # Whole seconds only: some cameras answer a fraction with a broken HTTP reply.
        shortest = _seconds(options.findtext(".//PTZTimeout/Min", ""))
        self._timeout = f"PT{max(1, math.ceil(shortest))}S"
        return f"ONVIF profile {self._profile!r} at {self.address}, by {self._soap.scheme}"

    def move(self, right: float, up: float) -> None:
        """Turn, until the camera's own timeout if it will take one."""
        rates = element("tt:PanTilt", x=f"{right:.3f}", y=f"{up:.3f}", space=_VELOCITY_SPACE)
        velocity = element("tptz:Velocity", rates)
        if self._refusals < _REFUSALS:
            with contextlib.suppress(FaultError):
                self._ptz("ContinuousMove", velocity, element("tptz:Timeout", self._timeout))
                self._refusals = 0
                return
        self._ptz("ContinuousMove", velocity)
        self._refusals += 1

    def stop(self) -> None:
        """Send a zero velocity and Stop, because there are cameras that ignore either."""
        halt = element("tptz:PanTilt", "true"), element("tptz:Zoom", "false")
        try:
            self.move(0, 0)
        except DeviceError:
            self._ptz("Stop", *halt)
        else:
            with contextlib.suppress(FaultError, RefusedError):  # silence leaves the stop in doubt
                self._ptz("Stop", *halt)

    def zoom(self, share: float) -> None:
        """Set the zoom."""
        self._ptz("AbsoluteMove", element("tptz:Position", element("tt:Zoom", x=f"{share:.4f}")))

    def report(self) -> Report:
        """Ask for the position. MoveStatus is not read: many cameras get it wrong."""
        try:
            status = self._ptz("GetStatus")
        except FaultError:
            return Report()
        pan, tilt, zoom = (
            _number(status.find(f".//Position/{part}"), axis)
            for part, axis in (("PanTilt", "x"), ("PanTilt", "y"), ("Zoom", "x"))
        )
        return Report(None if pan is None or tilt is None else (pan, tilt), zoom)

    def stream(self) -> str:
        """Return the profile's RTSP address, on the host that the user gave."""
        setup = element(
            "trt:StreamSetup",
            element("tt:Stream", "RTP-Unicast"),
            element("tt:Transport", element("tt:Protocol", "RTSP")),
        )
        token = element("trt:ProfileToken", self._profile)
        response = self._soap.call(self._services["trt"], "trt:GetStreamUri", setup, token)
        address, path = self._split(response.findtext(".//Uri", ""), {"rtsp": 554, **PORTS})
        return f"{replace(address, host=self.address.host)}{path}"

    def close(self) -> None:
        """Hang up."""
        self._soap.web.close()

    def _ptz(self, action: str, *content: Element) -> Element:
        token = element("tptz:ProfileToken", self._profile)
        return self._soap.call(self._services["tptz"], f"tptz:{action}", token, *content)

    def _find_services(self) -> dict[str, Service]:
        device = self.address, DEVICE_PATH
        try:
            listing = self._soap.call(
                device, "tds:GetServices", element("tds:IncludeCapability", "false")
            )
            known = {s.findtext("Namespace", "").strip(): s.findtext("XAddr") for s in listing}
            urls = {prefix: known.get(NAMESPACES[prefix]) for prefix in _SERVICES}
        except FaultError:
            listing = self._soap.call(device, "tds:GetCapabilities", element("tds:Category", "All"))
            urls = {
                p: listing.findtext(f"Capabilities/{name}/XAddr") for p, name in _SERVICES.items()
            }
        theirs = {prefix: self._split(url, PORTS) for prefix, url in urls.items() if url}
        # Behind NAT these name the inner address. The password goes only to the host given.
        services = {}
        for prefix, (address, path) in theirs.items():
            own_port = address.port != theirs.get("tds", (address,))[0].port
            port = (
                address.port
                if own_port and address.scheme == self.address.scheme
                else self.address.port
            )
            services[prefix] = replace(self.address, port=port), path
        return services

    def _split(self, url: str, ports: dict[str, int]) -> Service:
        try:
            parts = urlsplit(url.strip())
            address = Address(parts.scheme, parts.hostname or "", parts.port or ports[parts.scheme])
        except (ValueError, KeyError):
            raise DeviceError(
                f"{self.address} gave an address that is not {' or '.join(ports)}"
            ) from None
        return address, parts.path + f"?{parts.query}" * bool(parts.query)


def _number(node: Element | None, attribute: str) -> float | None:
    try:
        value = float("" if node is None else node.get(attribute, ""))
    except ValueError:
        return None
    return value if abs(value) < 1e9 else None


def _seconds(duration: str) -> float:
    """Read the minutes and seconds of an xs:duration, such as "PT0H0M1.5S"."""
    parts = re.findall(r"([0-9]{1,6}(?:\.[0-9]+)?)([MS])", duration.partition("T")[2][:60])
    return sum(float(number) * (60 if unit == "M" else 1) for number, unit in parts)
