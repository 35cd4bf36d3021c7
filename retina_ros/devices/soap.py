"""ONVIF's SOAP calls, with whichever sign-in and clock the camera turns out to want."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import secrets
from datetime import datetime, timedelta, timezone
from email.utils import parsedate_to_datetime
from typing import Any
from xml.etree.ElementTree import Element, SubElement, TreeBuilder, tostring
from xml.parsers import expat

from retina_ros.devices.link import Address, DeviceError, Login
from retina_ros.devices.web import Reply, Web

NAMESPACES = {
    "tds": "http://www.onvif.org/ver10/device/wsdl",
    "trt": "http://www.onvif.org/ver10/media/wsdl",
    "tptz": "http://www.onvif.org/ver20/ptz/wsdl",
    "tt": "http://www.onvif.org/ver10/schema",
}
DEVICE_PATH = "/onvif/device_service"

_ENVELOPE = "http://www.w3.org/2003/05/soap-envelope"
_WSS = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-"
_NOT_AUTHORIZED = ("notauthorized", "not authorized", "failedauthentication")

Service = tuple[Address, str]  # and the path there


class FaultError(DeviceError):
    """The camera answered, but not with what was asked for."""


def element(tag: str, *content: Element | str, **attributes: str) -> Element:
    """Build an element from child elements or text."""
    node = Element(tag, attributes)
    for part in content:
        if isinstance(part, str):
            node.text = part
        else:
            node.append(part)
    return node


def parse(document: bytes) -> Element:
    """Parse XML into elements with bare names. Cameras' prefixes vary, and may be undeclared."""

    def refuse(*_: Any) -> None:
        raise expat.ExpatError("SOAP allows no document type")

    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler = lambda tag, values: builder.start(tag.rpartition(":")[2], values)
    parser.EndElementHandler = lambda tag: builder.end(tag.rpartition(":")[2])
    parser.CharacterDataHandler = builder.data
    parser.StartDoctypeDeclHandler = refuse
    try:
        parser.Parse(document.strip(), True)
    except (expat.ExpatError, ValueError, LookupError):
        return Element("NotXml")
    return builder.close()


class Soap:
    """Signs with HTTP digest, or with a WS-UsernameToken if that is refused; never with both."""

    def __init__(self, address: Address, login: Login) -> None:
        self.web = Web(login)
        self.scheme = "HTTP digest"
        self.skew = timedelta()  # the camera's clock, less ours
        self._address, self._login = address, login

    def call(self, service: Service, name: str, *content: Element) -> Element:
        """Make a call such as "tptz:Stop", and return its response element."""
        request, scheme = element(name, *content), self.scheme
        reply = self._post(service, request, scheme)
        if _refused(reply):
            # After a reboot the clock may be months out, so a token is worth a second try.
            self._read_clock()
            for scheme in ("WS-UsernameToken", "HTTP digest")[: 1 + (self.scheme != "HTTP digest")]:
                if not _refused(reply := self._post(service, request, scheme)):
                    break
            else:
                raise self._login.refusal(str(self._address))
        self.scheme, action, root = scheme, name.partition(":")[2], parse(reply.body)
        if (response := root.find(f"Body/{action}Response")) is None:
            reason = " ".join(root.findtext("Body/Fault/Reason/Text", "").split())
            if self._login.password:
                reason = reason.replace(self._login.password, "...")
            raise FaultError(
                f"{self._address} answered {action} with HTTP {reply.status} {reason[:100]}"
            )
        return response

    def _read_clock(self) -> None:
        reply = self._post((self._address, DEVICE_PATH), element("tds:GetSystemDateAndTime"), "")
        root = parse(reply.body)
        names = ("Year", "Month", "Day", "Hour", "Minute", "Second")
        with contextlib.suppress(ValueError, OverflowError):
            if root.find(".//UTCDateTime") is None:  # some want a password even for this
                theirs = parsedate_to_datetime(reply.headers.get("Date", ""))
            else:
                year, month, day, *time = (
                    int(root.findtext(f".//UTCDateTime//{n}", "")) for n in names
                )
                theirs = datetime(year, month, day) + timedelta(
                    0, (time[0] * 60 + time[1]) * 60 + time[2]
                )
            if theirs.year < 9000:
                self.skew = theirs.replace(tzinfo=timezone.utc) - datetime.now(timezone.utc)

    def _post(self, service: Service, request: Element, scheme: str) -> Reply:
        prefixes = {
            f"xmlns:{prefix}": name for prefix, name in {"s": _ENVELOPE, **NAMESPACES}.items()
        }
        envelope = Element("s:Envelope", prefixes)
        if scheme == "WS-UsernameToken":
            SubElement(envelope, "s:Header").append(self._token())
        SubElement(envelope, "s:Body").append(request)
        prefix, _, action = request.tag.partition(":")
        kind = f'application/soap+xml; charset=utf-8; action="{NAMESPACES[prefix]}/{action}"'
        document = tostring(envelope, "utf-8", xml_declaration=True)
        return self.web.send(*service, scheme == "HTTP digest", document, {"Content-Type": kind})

    def _token(self) -> Element:
        nonce = secrets.token_bytes(16)
        created = f"{datetime.now(timezone.utc) + self.skew:%Y-%m-%dT%H:%M:%SZ}"
        digest = hashlib.sha1(nonce + created.encode() + self._login.password.encode()).digest()
        token = element(
            "UsernameToken",
            element("Username", self._login.user),
            element(
                "Password",
                base64.b64encode(digest).decode(),
                Type=f"{_WSS}username-token-profile-1.0#PasswordDigest",
            ),
            element(
                "Nonce",
                base64.b64encode(nonce).decode(),
                EncodingType=f"{_WSS}soap-message-security-1.0#Base64Binary",
            ),
            element("Created", created, xmlns=f"{_WSS}wssecurity-utility-1.0.xsd"),
        )
        return element("Security", token, xmlns=f"{_WSS}wssecurity-secext-1.0.xsd")


def _refused(reply: Reply) -> bool:
    if reply.status in (401, 403):
        return True
    fault = parse(reply.body).find("Body/Fault") if b"Fault" in reply.body else None
    text = "" if fault is None else "".join(fault.itertext()).lower()
    return any(sign in text for sign in _NOT_AUTHORIZED)
