"""Conversion between our plain values and messages: rclpy's, or those of a bag.

Every decoder raises ValueError for a message that makes no sense.
"""

from __future__ import annotations

import array
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retina_ros.devices.heads import Command, Condition
from retina_ros.devices.lens import CameraInfo
from retina_ros.devices.poses import Pose
from retina_ros.gaze.gaze import GazeState
from retina_ros.retina import Layout, encodings
from retina_ros.retina.records import Fixation, Frame, Header, ImageVector, Pinhole
from retina_ros.retina.retina import MAX_SCALE, MIN_SCALE
from retina_ros.sim.world import Truth
from retina_ros.vision.classifier import Classification
from retina_ros.vision.saliency import Peaks
from retina_ros.vision.target import Target

OURS = "retina_ros/msg/"
JOINTS = ("pan", "tilt")

_PINHOLE = ("width", "height", "fx", "fy", "cx", "cy")
_RATES = ("pan_velocity", "tilt_velocity")
_POSE = (*JOINTS, *_RATES)
_CHANNELS = {"mono8": 1, "bgr8": 3}
_MOST_PEAKS = 1000


@dataclass(frozen=True)
class Codec:
    """`write(value, message)` fills all but the header; `read(header, message)` gives the value."""

    type_name: str
    write: Callable[[Any, Any], None] | None
    read: Callable[[Header, Any], Any]

    def fill(self, value: Any, message: Any) -> Any:
        """Put a value into a new message, and return that."""
        if self.write is None:
            raise TypeError(f"{self.type_name} is only read")
        stamp = message.header.stamp
        stamp.sec, stamp.nanosec = divmod(value.header.nanoseconds, 10**9)
        message.header.frame_id = value.header.frame_id
        self.write(value, message)
        return message

    def decode(self, message: Any) -> Any:
        """Return a message's value."""
        return self.read(header_of(message), message)


@dataclass(frozen=True)
class Geometry:
    """A retina's layout."""

    header: Header
    layout: Layout


def header_of(message: Any) -> Header:
    """Return a message's header."""
    header = message.header
    return Header(header.stamp.sec * 10**9 + header.stamp.nanosec, header.frame_id)


def _put(source: Any, message: Any, names: tuple[str, ...]) -> None:
    """Copy fields, in the exact types that rclpy's C code insists on."""
    for name in names:
        setattr(message, name, type(getattr(message, name))(getattr(source, name)))


def _get(message: Any, names: tuple[str, ...]) -> list[Any]:
    values = [getattr(message, name) for name in names]
    for name, value in zip(names, values, strict=True):
        if isinstance(value, float) and not abs(value) < 1e12:
            raise ValueError(f"its {name} is {value}")
    return values


def _fill(message: Any, name: str, values: NDArray[Any]) -> None:
    """Set an array of a new message. Assigning to one of rclpy's would copy twice, or loop."""
    values = np.ascontiguousarray(values).reshape(-1)
    if isinstance(field := getattr(message, name), array.array):
        field.frombytes(values.view(np.uint8).data)
    else:
        setattr(message, name, values)


def _plain(name: str, value_type: type, names: tuple[str, ...]) -> Codec:
    return Codec(
        f"{OURS}{name}",
        lambda value, message: _put(value, message, names),
        lambda header, message: value_type(header, *_get(message, names)),
    )


def _write_image(frame: Frame, message: Any) -> None:
    message.height, message.width = frame.pixels.shape[:2]
    message.encoding, message.step = (
        frame.encoding,
        math.prod(frame.pixels.shape[1:]) * frame.pixels.itemsize,
    )
    message.is_bigendian = int(frame.pixels.dtype.byteorder == ">")
    _fill(message, "data", np.ascontiguousarray(frame.pixels).view(np.uint8))


def _read_image(header: Header, message: Any) -> Frame:
    pixels = encodings.view_pixels(
        *_get(message, ("data", "encoding", "width", "height", "step", "is_bigendian"))
    )
    return Frame(header, pixels, message.encoding)


def _read_compressed(header: Header, message: Any) -> Frame:
    return Frame(header, *encodings.decompress(message.data, message.format))


def _write_info(info: CameraInfo, message: Any) -> None:
    if camera := info.camera:
        message.width, message.height = camera.width, camera.height
        message.distortion_model = info.distortion_model
        _fill(message, "d", np.array(info.distortion, float))
        k, p = (
            np.array([[c.fx, 0, c.cx], [0, c.fy, c.cy], [0, 0, 1]], float)
            for c in (camera, info.rectified or camera)
        )
        message.k, message.r, message.p = k.ravel(), np.eye(3).ravel(), (p @ np.eye(3, 4)).ravel()


def _read_info(header: Header, message: Any) -> CameraInfo:
    """Apply the region of interest and the binning, as REP 104 lays down."""
    fx, _, cx, _, fy, cy = map(
        float, (message.k if hasattr(message, "k") else message.K)[:6]
    )  # ROS 1
    if fx == 0:
        return CameraInfo(header, None)
    roi = message.roi
    width, height = roi.width or message.width, roi.height or message.height
    camera = Pinhole(width, height, fx, fy, cx - roi.x_offset, cy - roi.y_offset)
    binned = width // max(message.binning_x, 1), height // max(message.binning_y, 1)
    return CameraInfo(header, camera.resized(*binned))


def _write_vector(vector: ImageVector, message: Any) -> None:
    _put(vector, message, ("retina_id", "scale", "encoding"))
    _put(vector.camera, message.camera, _PINHOLE)
    message.fixation_x, message.fixation_y = vector.fixation
    _fill(message, "data", np.ascontiguousarray(vector.samples).view(np.uint8))


def _read_vector(header: Header, message: Any) -> ImageVector:
    channels = _CHANNELS.get(message.encoding)
    if not channels or len(message.data) % channels:
        raise ValueError(f"{len(message.data)} bytes of '{message.encoding}' are not bgr8 or mono8")
    if not MIN_SCALE <= message.scale <= MAX_SCALE:
        raise ValueError(f"its scale, {message.scale}, is not {MIN_SCALE} to {MAX_SCALE:g}")
    return ImageVector(
        header,
        message.retina_id,
        message.scale,
        (message.fixation_x, message.fixation_y),
        Pinhole(*_get(message.camera, _PINHOLE)),
        np.frombuffer(message.data, np.uint8).reshape(-1, channels),
    )


def _write_geometry(value: Geometry, message: Any) -> None:
    message.retina_id = value.layout.id
    for name in ("centres", "spacings", "sigma_per_spacing", "width_per_spacing"):
        _fill(message, name, getattr(value.layout, name))


def _read_geometry(header: Header, message: Any) -> Geometry:
    rest = _get(message, ("spacings", "sigma_per_spacing", "width_per_spacing"))
    return Geometry(header, Layout(np.reshape(message.centres, (-1, 2)), *rest))


def _write_target(target: Target, message: Any) -> None:
    _put(
        target,
        message,
        ("found", "confidence", "x", "y", "width", "height", "choice", "view_radius"),
    )
    _put(target.camera, message.camera, _PINHOLE)
    message.pan_offset, message.tilt_offset = target.offsets


def _read_target(header: Header, message: Any) -> Target:
    found, confidence, x, y, *rest = _get(
        message, ("found", "confidence", "x", "y", "width", "height", "choice")
    )
    return Target(header, found, confidence, x, y, *_read_view(message), *rest)


def _read_view(message: Any) -> tuple[Pinhole, float]:
    (radius,) = _get(message, ("view_radius",))
    return Pinhole(*_get(message.camera, _PINHOLE)), radius if radius >= 1 else math.inf


def _write_peaks(peaks: Peaks, message: Any) -> None:
    _put(peaks, message, ("view_radius",))
    _put(peaks.camera, message.camera, _PINHOLE)
    message.fixation_x, message.fixation_y = peaks.fixation
    for name, values in zip(("x", "y", "strength"), peaks.points.T, strict=True):
        _fill(message, name, values)


def _read_peaks(header: Header, message: Any) -> Peaks:
    if not len(message.x) == len(message.y) == len(message.strength) <= _MOST_PEAKS:
        raise ValueError(f"its x, y and strength must have one length, of at most {_MOST_PEAKS}")
    points = np.column_stack([message.x, message.y, message.strength])
    if not ((np.abs(points) < 1e12).all() and (np.abs(points[:, 2] - 0.5) <= 0.5).all()):
        raise ValueError("its pixels must be finite, and its strengths 0 to 1")
    camera, radius = _read_view(message)
    return Peaks(header, camera, (message.fixation_x, message.fixation_y), radius, points)


def _write_classification(value: Classification, message: Any) -> None:
    _put(value, message, ("label", "confidence"))
    message.labels = list(value.labels)
    _fill(message, "probabilities", np.array(value.probabilities, float))


def _read_classification(header: Header, message: Any) -> Classification:
    if not 0 < len(message.labels) == len(message.probabilities):
        raise ValueError("it needs a probability for each label")
    return Classification(header, tuple(message.labels), tuple(map(float, message.probabilities)))


def _write_pose(pose: Pose, message: Any) -> None:
    count = 2 if pose.roll is None else 3
    message.name = [*JOINTS, "roll"][:count]
    _fill(message, "position", np.array([pose.pan, pose.tilt, pose.roll][:count], float))
    _fill(message, "velocity", np.array([pose.pan_velocity, pose.tilt_velocity, 0][:count], float))


def _read_pose(header: Header, message: Any) -> Pose:
    names = list(message.name)
    if set(JOINTS) - set(names) or len(message.position) != len(names):
        raise ValueError(f"it needs positions of the joints pan and tilt, and has {names}")
    slots = [names.index(joint) for joint in JOINTS]
    values = [float(message.position[slot]) for slot in slots]
    roll = float(message.position[names.index("roll")]) if "roll" in names else None
    if not all(map(math.isfinite, [*values, roll or 0])):
        raise ValueError(f"its positions are {list(message.position)}")
    # ros2_control gives NaN for a velocity that is not measured.
    rates = message.velocity if len(message.velocity) == len(names) else [0.0] * len(names)
    pan_rate, tilt_rate = (float(rates[s]) if math.isfinite(rates[s]) else 0.0 for s in slots)
    return Pose(header, values[0], values[1], pan_rate, tilt_rate, roll)


def _write_truth(truth: Truth, message: Any) -> None:
    message.seconds, message.error = truth.seconds, truth.error
    _put(truth.pose, message, _POSE)


def _read_truth(header: Header, message: Any) -> Truth:
    return Truth(header, message.seconds, Pose(header, *_get(message, _POSE)))


IMAGE = Codec("sensor_msgs/msg/Image", _write_image, _read_image)
COMPRESSED_IMAGE = Codec("sensor_msgs/msg/CompressedImage", None, _read_compressed)
CAMERA_INFO = Codec("sensor_msgs/msg/CameraInfo", _write_info, _read_info)
IMAGE_VECTOR = Codec(f"{OURS}ImageVector", _write_vector, _read_vector)
GEOMETRY = Codec(f"{OURS}RetinaGeometry", _write_geometry, _read_geometry)
TARGET = Codec(f"{OURS}Target", _write_target, _read_target)
PEAKS = Codec(f"{OURS}SaliencyPeaks", _write_peaks, _read_peaks)
CLASSIFICATION = Codec(f"{OURS}Classification", _write_classification, _read_classification)
FIXATION = _plain("Fixation", Fixation, ("x", "y", "x_velocity", "y_velocity"))
COMMAND = _plain("PanTiltCommand", Command, _RATES)
GAZE_STATE = _plain("GazeState", GazeState, ("state", *JOINTS))
CONDITION = _plain("PanTiltState", Condition, tuple(Condition.__dataclass_fields__)[1:])
POSE = Codec("sensor_msgs/msg/JointState", _write_pose, _read_pose)
TRUTH = Codec(f"{OURS}SimTruth", _write_truth, _read_truth)

# Each topic that a bag may hold, by its usual name.
TOPICS = {
    "retina/geometry": GEOMETRY,
    "imagevector": IMAGE_VECTOR,
    "cortex/image": IMAGE,
    "target": TARGET,
    "fixation": FIXATION,
    "gaze/state": GAZE_STATE,
    "pan_tilt/command": COMMAND,
    "pan_tilt/joint_states": POSE,
    "pan_tilt/state": CONDITION,
    "camera_info": CAMERA_INFO,
    "image_raw": IMAGE,
}
