"""The whole loop through Baxter's topics and ros2_control's."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytest.importorskip("retina_ros.msg")

from std_msgs.msg import String

from retina_ros.nodes import NODES

HERE = Path(__file__).parent


@pytest.fixture
def baxter_messages(tmp_path, monkeypatch):
    """Build the stand-ins, for the processes that this test starts."""
    pytest.importorskip("yourdfpy")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    build, prefix = tmp_path / "build", tmp_path / "install"
    options = {
        "CMAKE_INSTALL_PREFIX": prefix,
        "Python3_EXECUTABLE": sys.executable,
        "PYTHON_INSTALL_DIR": "python",
        "BUILD_TESTING": "OFF",
    }
    configure = [
        "-S",
        HERE / "baxter_core_msgs",
        "-B",
        build,
        *(f"-D{k}:STRING={v}" for k, v in options.items()),
    ]
    for arguments in (configure, ["--build", build, "-j2", "--target", "install"]):
        subprocess.run(["cmake", *arguments], check=True, stdout=subprocess.DEVNULL)
    monkeypatch.setenv("PYTHONPATH", str(prefix / "python"), prepend=os.pathsep)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(prefix / "lib"), prepend=os.pathsep)


class Robot:
    def __init__(self, graph, kind):
        self.graph, self._truths = graph, graph.listen(String, "truth")
        self._troubles = graph.node.create_publisher(String, "trouble", 1)
        graph.start(
            [
                sys.executable,
                HERE / "fake_robot.py",
                kind,
                "--ros-args",
                "-r",
                f"__ns:={graph.namespace}",
            ]
        )

    @property
    def truths(self):
        return [json.loads(message.data) for message in self._truths[-90:]]

    def trouble(self, what):
        self._troubles.publish(String(data=what))

    def holds_the_ball(self):
        self.graph.wait(lambda: self.truths and self.truths[-1]["seconds"] > 4)
        print(errors := sorted(truth["error"] for truth in self.truths)[::22])
        assert errors[2] < 2.5

    def stops_in_time(self, cause):
        self.graph.wait(lambda: self.truths[-1]["moving"], period=0.01)
        began = time.time()
        cause()
        self.graph.wait(lambda: self.truths[-1]["time"] > began + 0.8)
        assert not any(truth["moving"] for truth in self.truths if truth["time"] > began + 0.5)


@pytest.mark.parametrize("interface", ["velocity", "trajectory"])
def test_ros2_control_holds_the_ball_and_stops(graph, interface):
    robot = Robot(graph, "turret")
    joints = {"pan_joint": "turn", "tilt_joint": "nod", "pan_sign": -1, "tilt_first": "true"}
    node = graph.run(
        *NODES[1:], head="ros2_control", controller="turret", interface=interface, **joints
    )
    robot.holds_the_ball()
    robot.stops_in_time(lambda: robot.trouble("mute"))
    robot.trouble("none")
    robot.stops_in_time(lambda: node.stop(signal.SIGKILL))


def test_baxter_holds_the_ball_with_its_wrist_rolled_and_heeds_the_robot(baxter_messages, graph):
    robot = Robot(graph, "baxter")
    node = graph.run(
        *NODES[1:], head="baxter", remap=["image_raw:=/cameras/left_hand_camera/image"]
    )
    robot.holds_the_ball()
    for trouble in ("disable", "estop", "mute"):
        robot.stops_in_time(lambda trouble=trouble: robot.trouble(trouble))
        robot.trouble("none")
    assert not [name for name, _ in graph.node.get_topic_names_and_types() if "super" in name]
    robot.stops_in_time(node.stop)
