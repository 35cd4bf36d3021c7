import numpy as np
import pytest

from retina_ros.devices.calibration import Axis, Calibration
from retina_ros.devices.lens import Lens
from retina_ros.devices.masks import Mask
from retina_ros.retina.records import Header

CAMERA = """image_width: 1280
image_height: 800
camera_name: wrist
camera_matrix:
  rows: 3
  cols: 3
  data: [ 806.,    0.,  650.5,
            0.,  808.,  410.5,
            0.,    0.,    1. ]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [0.03, -8e-2, 0, 0, 0.03]
projection_matrix:
  data: [800, 0, 640.5, 0, 0, 800, 400.5, 0, 0, 0, 1, 0]
"""
HEAD = """version: 1
fov_deg: 70.0
command_delay: 0.1
video_delay: 0.2
pan: {shares: [-1.0, 1.0], rates: [1.5, -1.5], radians: -3.14, offset: 0.0}
tilt: {shares: [-1.0, 1.0], rates: [-0.5, 0.5], radians: 0.0, offset: 0.0}
zoom_shares: [0.0, 1.0]
magnifications: [1.0, 4.0]
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_standard_camera_file_follows_size_and_zoom(tmp_path, encoding):
    (path := tmp_path / "my camera.yaml").write_text(CAMERA, encoding, newline="\r\n")
    lens = Lens(70, path.as_uri())
    info = lens.describe(Header(), 640, 400)
    assert (info.camera.fx, info.camera.cx, info.rectified.fx, info.distortion[1]) == (
        403,
        325,
        400,
        -0.08,
    )
    assert lens.describe(Header(), 640, 400, zoom=4).camera.fy == 1616
    with pytest.raises(ValueError, match="1280×800 frames, and these are 640×480"):
        lens.describe(Header(), 640, 480)


def test_version_1_of_a_head_calibration_opens_and_is_written_again(tmp_path):
    (path := tmp_path / "head.yaml").write_text(HEAD)
    axes = Axis((-1, 1), (1.5, -1.5), -3.14), Axis((-1, 1), (-0.5, 0.5))
    known = Calibration.load(path)
    assert known == Calibration(70, 0.1, 0.2, *axes, (0, 1), (1, 4))
    path.write_bytes(known.to_bytes())
    assert Calibration.load(path) == known


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version: 1", "version: 2", "format version 2"),
        ("0.1", "0,1", "command_delay must be a number"),
        ("0.2", "nan", "video_delay must be a number"),
        ("0.2", "200", "video_delay must be 0 to 2"),
        ("[1.5, -1.5]", "[1.5, 1.5]", "rates must grow"),
        ("fov_deg", "video_delay", "repeated"),
        ("tilt:", "tlit:", "no tilt.shares"),
        ("pan: {", "pan: [", "line 5"),
        (HEAD, "", "no keys"),
    ],
)
def test_a_bad_calibration_is_refused_with_its_cause(tmp_path, old, new, cause):
    (path := tmp_path / "head.yaml").write_text(HEAD.replace(old, new))
    with pytest.raises(ValueError, match=rf"head\.yaml.*{cause}"):
        Calibration.load(path)


def test_a_mask_greys_its_boxes_and_leaves_a_shared_frame_alone():
    (frame := np.zeros((10, 10, 3), np.uint8)).flags.writeable = False
    masked = Mask("1, 2, 3, 4; 8 8 50 50;").apply(frame)
    assert (masked == 128).sum() == 3 * (12 + 4)
    assert masked[2, 1, 0] == 128
    with pytest.raises(ValueError, match="'1,2,3'"):
        Mask("1,2,3")
