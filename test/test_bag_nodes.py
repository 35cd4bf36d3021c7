"""Recording and playing, in real processes."""

import signal

import numpy as np
import pytest
from test_glasses import looks, recording

msg = pytest.importorskip("retina_ros.msg")

from rosgraph_msgs.msg import Clock

from retina_ros.data import messages
from retina_ros.data.bag import Bag
from retina_ros.nodes import NODES

SMALL = {"width": 640, "height": 400}


def test_a_killed_recording_loses_under_a_second_and_replays_in_a_loop(graph, tmp_path):
    targets = graph.listen(msg.Target, "target")
    process = graph.run(*NODES, "recorder", record=tmp_path / "b", **SMALL)
    graph.wait(lambda: len(targets) > 45)
    process.stop(signal.SIGKILL)
    graph.spin(0.2)
    bag = Bag(tmp_path / "b", print)
    names = {topic.removeprefix(f"{graph.namespace}/") for topic in bag.types}
    assert names == messages.TOPICS.keys() - {"image_raw", "camera_info"}
    recorded = [vector.header for vector in bag.vectors()]
    live = {messages.header_of(target): target for target in targets}
    kept = [header for header in live if header.time < max(h.time for h in live) - 1]
    assert set(kept) <= set(recorded)
    assert (tmp_path / "b" / "metadata.yaml").exists()

    targets.clear()
    clocks = graph.listen(Clock, "/clock")
    graph.run("player", "tracker", bag=tmp_path / "b", use_sim_time=True, speed=2)
    graph.wait(lambda: clocks and len(targets) > 1.2 * len(recorded))
    assert clocks[-1].clock.sec == pytest.approx(recorded[0].time, abs=30)
    pairs = [(t, live[header]) for t in targets if (header := messages.header_of(t)) in live]
    assert len(pairs) > 30
    assert all(again.x == pytest.approx(first.x) for again, first in pairs)


def test_an_existing_path_is_refused(graph, tmp_path):
    (tmp_path / "b").mkdir()
    process = graph.run("recorder", record=tmp_path / "b")
    assert process.child.wait(60) == 1
    assert "never overwrites" in process.log


def test_glasses_play_as_a_camera_whose_frames_can_be_recorded_and_played(graph, room, tmp_path):
    vectors = graph.listen(msg.ImageVector, "imagevector")
    source, path = recording(tmp_path / "r", "neon", room), tmp_path / "b"
    process = graph.run(
        "camera", "retina", "recorder", source=source, record=path, content="frames"
    )
    graph.wait(lambda: len(vectors) > 35)
    assert process.stop() == 0
    assert np.ptp([vector.fixation_x for vector in vectors]) == pytest.approx(
        looks(14 / 30)[0] - 60, abs=5
    )
    assert {vector.fixation_y for vector in vectors} == {100}
    graph.spin(0.2)
    vectors.clear()
    graph.run("player", "retina", bag=path, topic=f"{graph.namespace}/image_raw")
    graph.wait(lambda: len(vectors) > 5)
    assert (vectors[-1].fixation_x, vectors[-1].camera.width) == (160, 320)
    assert vectors[-1].header.stamp.sec == pytest.approx(
        graph.node.get_clock().now().nanoseconds / 1e9, abs=3
    )
