"""HTTP to one camera: verified, bounded in time and size, and with errors of one line."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass
from typing import Any

import requests
import urllib3
from requests.auth import HTTPDigestAuth

from retina_ros.devices.link import Address, DeviceError, Login, UnreachableError

PORTS = {"http": 80, "https": 443}

_TIMEOUT = 2.0  # s
_LONGEST_REPLY = 1 << 20  # bytes


@dataclass(frozen=True)
class Reply:
    """An HTTP response."""

    status: int
    headers: Any
    body: bytes


class Web:
    """Each thread has its own connection, so that a stop need not wait for a hung request."""

    def __init__(self, login: Login) -> None:
        self._login = login
        self._digest = HTTPDigestAuth(login.user, login.password)
        self._sessions: dict[int, requests.Session] = {}

    def send(
        self, address: Address, path: str, sign: bool, data: Any = None, headers: Any = None
    ) -> Reply:
        """GET, or POST `data`. With `sign`, answer a challenge for the password."""
        reply = self._send(address, path, self._digest if sign else None, data, headers)
        challenge = reply.headers.get("WWW-Authenticate", "").lower()
        basic = reply.status == 401 and "basic" in challenge and "digest" not in challenge
        if sign and basic and address.scheme == "https":  # or the password would go in clear
            pair = self._login.user.encode(), self._login.password.encode()
            reply = self._send(address, path, pair, data, headers)
        return reply

    def close(self) -> None:
        """Close every connection."""
        while self._sessions:
            self._sessions.popitem()[1].close()

    def _send(self, address: Address, path: str, auth: Any, data: Any, headers: Any) -> Reply:
        if not (session := self._sessions.get(threading.get_ident())):
            session = self._sessions[threading.get_ident()] = requests.Session()
            session.trust_env = False  # no proxy or .netrc has a say in where the password goes
        deadline, body = time.monotonic() + 2 * _TIMEOUT, b""
        try:
            with session.request(
                "GET" if data is None else "POST",
                f"{address}/{path.lstrip('/')}",
                data=data,
                headers=headers,
                auth=auth,
                timeout=_TIMEOUT,
                verify=self._login.ca_file or True,
                allow_redirects=False,
                stream=True,
            ) as response:
                for chunk in response.iter_content(16384):
                    body += chunk
                    if len(body) > _LONGEST_REPLY or time.monotonic() > deadline:
                        raise DeviceError(f"{address} sends a reply that does not end")
                return Reply(response.status_code, response.headers, body)
        except requests.exceptions.SSLError:
            raise DeviceError(
                f"cannot verify the certificate of {address}: give its issuer's as ca_file"
            ) from None
        except requests.Timeout:
            raise UnreachableError(f"cannot reach {address}: no answer in {_TIMEOUT:g} s") from None
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise UnreachableError(f"cannot reach {address}: {_cause(error)}") from None
        except (KeyError, UnicodeError):
            raise DeviceError(f"cannot answer the sign-in challenge of {address}") from None


def _cause(error: BaseException) -> str:
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    return str(getattr(error, "strerror", None) or "the connection broke").lower()
