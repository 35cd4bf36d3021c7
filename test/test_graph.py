"""The five nodes as real processes, over DDS."""

import json
import math
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
import scenes

msg = pytest.importorskip("retina_ros.msg")

from sensor_msgs.msg import CameraInfo, Image, JointState

from retina_ros.data import messages
from retina_ros.nodes import NODES

SMALL = {"width": 640, "height": 400}


def holds_the_ball(truths):
    """The ball moves at up to 30°/s, so a head that stands still cannot pass this."""
    return len(truths) > 90 and max(truth.error for truth in truths[-60:]) < math.radians(2)


def test_five_processes_track_and_the_head_stops_when_gaze_dies(graph):
    processes = {name: graph.run(name, **SMALL) for name in NODES}
    truths, joints = (
        graph.listen(msg.SimTruth, "sim/truth"),
        graph.listen(JointState, "pan_tilt/joint_states"),
    )
    states = graph.listen(msg.GazeState, "gaze/state")
    graph.wait(lambda: holds_the_ball(truths) and abs(joints[-1].velocity[0]) > 0.3)
    assert states[-1].state == msg.GazeState.PURSUE
    assert list(joints[-1].name) == ["pan", "tilt"]
    assert "back end" in processes["retina"].log
    processes["gaze"].stop(signal.SIGKILL)
    graph.wait(lambda: not any(joints[-1].velocity))
    assert "no command for 0.3 s: stopped the head" in processes["pan_tilt"].log
    assert processes["camera"].stop(signal.SIGTERM) == 0


def test_one_process_tracks_and_answers_each_frame_once(graph):
    graph.run(*NODES, remap=["imagevector:=elsewhere"], **SMALL)
    truths = graph.listen(msg.SimTruth, "sim/truth")
    commands = graph.listen(msg.PanTiltCommand, "pan_tilt/command")
    # These make the process serialise, and so hear its own messages a second time.
    vectors, images = (
        graph.listen(msg.ImageVector, "elsewhere"),
        graph.listen(Image, "image_raw", 1),
    )
    infos = graph.listen(CameraInfo, "camera_info")
    graph.wait(lambda: holds_the_ball(truths) and vectors and images)
    stamps = [messages.header_of(command) for command in commands]
    assert len(set(stamps)) == len(stamps)
    assert images[len(images) // 2].header in [info.header for info in infos]


def test_frames_pass_by_reference_in_one_process(monkeypatch):
    from retina_ros.nodes import process
    from retina_ros.retina.eye import Eye
    from retina_ros.sim.world import World

    def spy(owner, name, keep):
        original = getattr(owner, name)

        def wrapper(*arguments):
            keep(arguments, result := original(*arguments))
            return result

        monkeypatch.setattr(owner, name, wrapper)

    rendered, seen, encoded = [], [], set()
    monkeypatch.setattr(os, "environ", dict(os.environ))
    spy(World, "render", lambda _, pixels: rendered.append(pixels))
    spy(Eye, "see", lambda arguments, _: seen.append(arguments[1].pixels))
    spy(messages.Codec, "fill", lambda _, message: encoded.add(type(message)))
    with process.running(NODES, overrides={"camera": SMALL}) as nodes:
        nodes.spin(lambda: len(rendered) >= 10)
    assert all(a is b and not b.flags.writeable for a, b in zip(rendered, seen, strict=True))
    assert encoded == {msg.RetinaGeometry}


def test_the_head_moves_on_command_and_drops_unsound_ones(graph):
    node, joints = graph.run("pan_tilt"), graph.listen(JointState, "pan_tilt/joint_states")
    publisher = graph.node.create_publisher(msg.PanTiltCommand, "pan_tilt/command", 1)
    bad = msg.PanTiltCommand(pan_velocity=math.nan, tilt_velocity=1.0)
    graph.wait(lambda: joints and "pan_velocity is nan" in node.log, lambda: publisher.publish(bad))
    assert list(joints[-1].position) == [0, 0]
    good = msg.PanTiltCommand(pan_velocity=0.5, tilt_velocity=-0.25)
    graph.wait(lambda: list(joints[-1].velocity) == [0.5, -0.25], lambda: publisher.publish(good))
    graph.wait(lambda: not any(joints[-1].velocity))
    assert joints[-1].position[0] > 0 > joints[-1].position[1]


def test_a_video_loops_through_the_graph_with_no_head(graph, room, tmp_path):
    frames = [scenes.view(room, ball=(300 + 5 * i, 200)) for i in range(10)]
    targets = graph.listen(msg.Target, "target")
    graph.run(*NODES[:4], source=scenes.write_video(tmp_path / "ball.mp4", frames))
    graph.wait(lambda: len(targets) > 30)
    assert all(target.found and abs(target.y - 200) < 3 for target in targets)
    assert np.ptp([target.x for target in targets]) == pytest.approx(45, abs=6)


def test_a_real_video_has_no_target(graph, data):
    targets = graph.listen(msg.Target, "target")
    graph.run(*NODES[:4], source=(data / "tracking" / "blackswan.mp4").resolve())
    graph.wait(lambda: len(targets) > 50)
    assert not any(target.found for target in targets)


def test_a_live_camera_gives_its_newest_frame_and_is_opened_again(monkeypatch):
    import itertools
    import time

    from retina_ros.nodes import camera, process

    counter, openings, seen = itertools.count(), [], []

    class Unreliable:
        live = True

        def __init__(self, *_):
            openings.append(self)

        def read(self):
            time.sleep(0.002)
            return None if (count := next(counter)) == 20 else np.full((4, 4, 3), count, np.uint16)

        def close(self):
            openings.remove(self)

    def slow_reader(frame):
        seen.append(int(frame.pixels[0, 0, 0]))
        time.sleep(0.05)

    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(camera.sources, "open_source", Unreliable)
    with process.running(["camera"], overrides={"camera": {"source": "/dev/video9"}}) as nodes:
        nodes.nodes["camera"].input("image_raw", messages.IMAGE, slow_reader)
        nodes.spin(lambda: seen and seen[-1] > 100)
    assert seen == sorted(set(seen))
    assert len(seen) < 50
    assert not openings


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("gain:=-1.0", "'gain' must be 0 to 50"),
        ("gain:=fast", "'gain' must be of type float"),
        ("head:=warp", "'head' must be sim or onvif"),
        ("max_sped:=0.1", "'max_sped': did you mean 'max_speed'?"),
        ("gaze:pan_max:=1", "the gaze node has no parameter 'pan_max'"),
    ],
)
def test_a_bad_parameter_is_refused_by_name(setting, cause):
    result = scenes.retina_command("run", "gaze", "pan_tilt", "--ros-args", "-p", setting)
    assert result.returncode == 1
    assert cause in result.stderr.splitlines()[-1]


CV_BRIDGE = """
import json, sys, cv_bridge, sensor_msgs.msg
fields = json.loads(sys.argv[1])
message = sensor_msgs.msg.Image(data=sys.stdin.buffer.read(), **fields)
sys.stdout.buffer.write(cv_bridge.CvBridge().imgmsg_to_cv2(message, "rgb8").tobytes())
"""


def test_cv_bridge_reads_every_image_topic(graph, room):
    """Uses this Python's cv_bridge, or else the system's, such as Debian's python3-cv-bridge."""
    for python in ([sys.executable], ["/usr/bin/env", "-i", "/usr/bin/python3"]):
        if not subprocess.run([*python, "-c", "import cv_bridge"], capture_output=True).returncode:
            break
    else:
        pytest.skip("cv_bridge is not installed")
    graph.run("camera", "retina", **SMALL)
    topics = [
        graph.listen(Image, t, 1) for t in ("image_raw", "cortex/image", "backprojection/image")
    ]
    graph.wait(lambda: all(topics))
    for message, *_ in topics:
        names = ("height", "width", "encoding", "is_bigendian", "step")
        fields = json.dumps({name: getattr(message, name) for name in names})
        command = [*python, "-c", CV_BRIDGE, fields]
        rgb = subprocess.run(command, input=bytes(message.data), capture_output=True, check=True)
        assert rgb.stdout == messages.IMAGE.decode(message).pixels[..., ::-1].tobytes()
