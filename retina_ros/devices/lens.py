"""A camera's intrinsics, from a standard calibration file or a field of view."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from retina_ros.devices import documents
from retina_ros.retina.records import Header, Pinhole


@dataclass(frozen=True)
class CameraInfo:
    """The mirror of sensor_msgs' message. `camera` is None if it is uncalibrated."""

    header: Header
    camera: Pinhole | None
    rectified: Pinhole | None = None
    distortion_model: str = "plumb_bob"
    distortion: tuple[float, ...] = (0.0,) * 5


class Lens:
    """Describes the frames of a camera that sees `fov_deg` across, or has a calibration file."""

    def __init__(self, fov_deg: float, file: str | Path = "") -> None:
        self._fov, self._file = math.radians(fov_deg), file
        self._known = _read(file) if file else None

    def pinhole(self, width: int, height: int) -> Pinhole:
        """Return the intrinsics of a frame at the widest view."""
        if not (self._known and (camera := self._known.camera)):
            return Pinhole.from_fov(width, height, self._fov)
        if not camera.fits(width, height):
            raise ValueError(
                f"{self._file} is for {camera.width}×{camera.height} frames, "
                f"and these are {width}×{height}: another shape"
            )
        return camera.resized(width, height)

    def describe(self, header: Header, width: int, height: int, zoom: float = 1.0) -> CameraInfo:
        """Return the intrinsics of a frame, at a magnification over the widest view."""
        camera, known = self.pinhole(width, height).zoomed(zoom), self._known
        # Distortion was measured at the widest view, and does not carry over to another.
        if not (known and known.rectified) or zoom > 1.02:
            return CameraInfo(header, camera)
        return replace(
            known, header=header, camera=camera, rectified=known.rectified.resized(width, height)
        )


def _read(file: str | Path) -> CameraInfo:
    if str(file).startswith("file://"):
        file = unquote(str(file).removeprefix("file://"))
    with documents.reading(file, "camera calibration") as document:
        width, height = (
            round(documents.number(document, f"image_{s}")) for s in ("width", "height")
        )
        k = p = documents.numbers(document, "camera_matrix.data", 9).reshape(3, 3)
        if "projection_matrix" in document:
            p = documents.numbers(document, "projection_matrix.data", 12).reshape(3, 4)
        camera, rectified = (
            Pinhole(width, height, *map(float, (m[0, 0], m[1, 1], m[0, 2], m[1, 2])))
            for m in (k, p)
        )
        info = CameraInfo(Header(), camera, rectified)
        if "distortion_coefficients" not in document:
            return info
        if not isinstance(model := document.get("distortion_model", "plumb_bob"), str):
            raise ValueError("distortion_model must be a name")
        distortion = tuple(documents.numbers(document, "distortion_coefficients.data").tolist())
        return replace(info, distortion_model=model, distortion=distortion)
