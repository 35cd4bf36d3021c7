"""What a user meets when something is missing, and the files for RViz."""

import math
import subprocess
import sys

import numpy as np
import pytest
import yaml

from retina_ros.data.messages import JOINTS
from retina_ros.retina.angles import direction
from retina_ros.share import share_directory

WITHOUT = """
import sys

class Absent:
    def find_spec(self, name, *_):
        if name == sys.argv[1]:
            raise ModuleNotFoundError(f"No module named '{name}'", name=name)

sys.meta_path.insert(0, Absent())
sys.modules["torch"] = None
from retina_ros.cli import main
sys.exit(main(sys.argv[2:]))
"""


def test_the_doctor_finds_this_installation_sound(retina):
    report = retina("doctor")
    assert "FAIL" not in report
    assert all(word in report for word in ("numba", "CPUExecutionProvider", "two_hosts"))


@pytest.mark.parametrize(
    ("arguments", "command"),
    [
        ("av doctor", "pip install av"),
        ("mcap bag info b", "pip install mcap"),
        ("- train classifier s --out m.onnx", "pip install '.[train]'"),
    ],
)
def test_what_is_missing_names_its_install_command(tmp_path, arguments, command):
    words = [sys.executable, "-c", WITHOUT, *arguments.split()]
    result = subprocess.run(words, capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 1
    assert command in " ".join((result.stdout + result.stderr).split())
    assert "Traceback" not in result.stderr


def test_the_demo_needs_no_library_for_bags(tmp_path):
    words = [
        sys.executable,
        "-c",
        WITHOUT,
        "mcap",
        "demo",
        "--seconds=0.2",
        "--size=320x240",
        "--video=",
    ]
    assert "led to a command" in subprocess.check_output(words, text=True, cwd=tmp_path)


def test_the_urdf_looks_where_our_angles_do(rng):
    head = pytest.importorskip("yourdfpy").URDF.load(share_directory() / "urdf" / "head.urdf")
    for pan, tilt in rng.uniform(-1.5, 1.5, (5, 2)):
        head.update_cfg(dict(zip(JOINTS, (pan, tilt), strict=True)))
        right, _, forward = head.get_transform("camera_optical_frame")[:3, :3].T
        np.testing.assert_allclose(forward, direction(pan, tilt), atol=1e-6)
        np.testing.assert_allclose(right, direction(pan - math.pi / 2, 0), atol=1e-6)
    layout = yaml.safe_load((share_directory() / "config" / "head.rviz").read_text())
    assert layout["Visualization Manager"]["Global Options"]["Fixed Frame"] == head.base_link
