"""RTSP and HTTP MJPEG video."""

from __future__ import annotations

import math
import time
import warnings
from typing import Any
from urllib.parse import quote, urlsplit

import numpy as np
from numpy.typing import NDArray

from retina_ros.devices.link import Address, DeviceError, Login, UnreachableError

_PORTS = {"rtsp": 554, "http": 80, "https": 443}
_OPEN_TIMEOUT, _READ_TIMEOUT = 5.0, 2.0  # s
_FURTHEST_BEHIND = 1.0  # s
_CLOCK_DRIFT = 0.002  # the most that a camera's clock is taken to run slow


def address_of(url: str) -> Address:
    """Return the part of a stream's address that is safe to show."""
    if (scheme := url.partition("://")[0].lower()) not in _PORTS:
        raise ValueError(f"a stream is {', '.join(_PORTS)}, not '{scheme[:10]}'")
    return Address.parse(f"{scheme}://{urlsplit(url).netloc}", 0, _PORTS)


class Stream:
    """A live `Source`. Read it as fast as it gives, and open another when it fails."""

    live = True
    fps = 0.0

    def __init__(self, url: str, login: Login) -> None:
        try:
            import av
        except ImportError:
            raise DeviceError("network video needs PyAV: pip install av") from None

        # The options below serve every scheme, since a redirection may change it.
        warnings.filterwarnings("ignore", "The demuxer did not use these options")
        self._av, self._address = av, address_of(url)
        self._lead, self._arrived = math.inf, time.monotonic()
        user, password = quote(login.user, safe=""), quote(login.password, safe="")
        parts, rtsp = urlsplit(url), self._address.scheme == "rtsp"
        rest = parts._replace(scheme="", netloc="").geturl()
        rest = rest.replace("{user}", user).replace("{password}", password)
        place = str(self._address).replace("://", f"://{user}:{password}@" if password else "://")
        options = {
            "rtsp_transport": "tcp",
            "allowed_media_types": "video",
            "probesize": "32",
            "analyzeduration": "1",
            "fpsprobesize": "0",
            "tls_verify": "1",
            "protocol_whitelist": "tcp" if rtsp else "http,https,tls,tcp",
        }
        if self._address.scheme == "https":
            import requests.certs

            options["ca_file"] = login.ca_file or requests.certs.where()  # type: ignore[attr-defined]
        # FFmpeg's errors repeat the address, password and all, so none of their text is passed on.
        try:
            self._container: Any = av.open(
                place + rest,
                format="rtsp" if rtsp else "mpjpeg",
                container_options=options,
                timeout=(_OPEN_TIMEOUT, _READ_TIMEOUT),
            )
        except (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError):
            raise login.refusal(str(self._address)) from None
        except av.error.FFmpegError as error:
            reason = "no answer" if isinstance(error, av.error.ExitError) else error.strerror
            hint = " (for an unknown certificate, give ca_file)" * (self._address.scheme == "https")
            raise UnreachableError(
                f"cannot open the video of {self._address}: {reason}{hint}"
            ) from None
        if not self._container.streams.video:
            self.close()
            raise DeviceError(f"the stream of {self._address} has no video")
        video = self._container.streams.video[0]
        video.codec_context.thread_type = "SLICE"  # frame threads would each hold a frame back
        self._packets = self._container.demux(video)

    def read(self) -> NDArray[np.uint8] | None:
        """Wait for the next frame. None means that the stream has ended or fallen silent."""
        patience = time.monotonic() + 2 * _OPEN_TIMEOUT  # for a key frame
        try:
            for packet in self._packets:
                try:
                    frames = packet.decode()
                except self._av.error.InvalidDataError:
                    frames = []
                if frames:
                    self._check_lag(frames[-1].time)
                    return np.asarray(frames[-1].to_ndarray(format="bgr24"), np.uint8)
                if time.monotonic() > patience:
                    break
        except self._av.error.FFmpegError:
            pass
        return None

    def close(self) -> None:
        """Hang up."""
        self._container.close()

    def _check_lag(self, shown: float | None) -> None:
        """Give up a stream whose frames are queueing somewhere. MJPEG has no times to tell by."""
        if shown is not None and self._address.scheme == "rtsp":
            now = time.monotonic()
            self._lead = min(self._lead + _CLOCK_DRIFT * (now - self._arrived), now - shown)
            self._arrived = now
            if now - shown - self._lead > _FURTHEST_BEHIND:
                raise DeviceError(
                    f"the video of {self._address} fell {_FURTHEST_BEHIND:g} s behind"
                )
