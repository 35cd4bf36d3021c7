import numpy as np
import pytest

msg = pytest.importorskip("retina_ros.msg")

from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import CameraInfo, Image

from retina_ros.data import messages
from retina_ros.nodes import raw_images
from retina_ros.nodes.bus import encode
from retina_ros.retina.records import Frame, Header


@pytest.mark.parametrize("frame_id", ["", "a", "ab", "abc", "abcd", "caméra"])
@pytest.mark.parametrize(("encoding", "channels"), [("bgr8", 3), ("mono8", 1), ("bayer_rggb8", 1)])
def test_raw_images_agree_with_rclpy(rng, frame_id, encoding, channels):
    pixels = rng.integers(0, 256, (5, 14, channels), np.uint8)[:, ::2]
    header = Header(1_900_000_000_123_456_789, frame_id)
    message = deserialize_message(encode(messages.IMAGE, Frame(header, pixels, encoding)), Image)
    assert (bytes(message.data), message.step) == (pixels.tobytes(), 7 * channels)
    frame = messages.IMAGE.decode(raw_images.unpack(serialize_message(message)))
    assert (frame.header, frame.encoding) == (header, encoding)
    np.testing.assert_array_equal(frame.pixels, pixels)


def test_a_cut_image_is_refused():
    raw = encode(messages.IMAGE, Frame(Header(), np.zeros((4, 4, 3), np.uint8)))
    for length in range(len(raw)):
        with pytest.raises(ValueError, match="bytes"):
            messages.IMAGE.decode(raw_images.unpack(raw[:length]))


def test_binning_halves_the_intrinsics_and_a_zero_matrix_is_uncalibrated():
    info = CameraInfo(width=1280, height=960, binning_x=2, binning_y=2)
    assert messages.CAMERA_INFO.decode(info).camera is None
    info.k = [900.0, 0.0, 639.5, 0.0, 900.0, 479.5, 0.0, 0.0, 1.0]
    camera = messages.CAMERA_INFO.decode(info).camera
    assert (camera.width, camera.fx, camera.cx, camera.cy) == (640, 450, 319.5, 239.5)
