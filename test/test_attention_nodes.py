"""Choosing a target, and exploring, over real topics and services."""

import math

import numpy as np
import pytest

msg = pytest.importorskip("retina_ros.msg")

from sensor_msgs.msg import Image
from std_srvs.srv import Trigger

from retina_ros.data import messages
from retina_ros.nodes import GAZE_NODES
from retina_ros.nodes.bus import encode
from retina_ros.retina.records import Header, Pinhole
from retina_ros.srv import SelectTarget
from retina_ros.vision.saliency import Peaks

SMALL = {"width": 640, "height": 400}


def call(graph, kind, name, **fields):
    client = graph.node.create_client(kind, name)
    graph.wait(client.service_is_ready)
    answer = client.call_async(kind.Request(**fields))
    graph.wait(answer.done)
    return answer.result()


def test_with_no_tracker_the_head_explores(graph):
    graph.run("camera", "retina", "saliency", "gaze", "pan_tilt", **SMALL)
    states, truths = (
        graph.listen(msg.GazeState, "gaze/state"),
        graph.listen(msg.SimTruth, "sim/truth"),
    )
    peaks, images = (
        graph.listen(msg.SaliencyPeaks, "saliency/peaks"),
        graph.listen(Image, "saliency/image"),
    )
    graph.wait(lambda: states and peaks and images and truths and abs(truths[-1].pan) > 0.8)
    assert states[-1].state == msg.GazeState.EXPLORE
    assert list(peaks[-1].strength) == sorted(peaks[-1].strength, reverse=True)
    assert images[-1].encoding == "mono8"
    assert max(images[-1].data) > 50


def test_a_service_chooses_and_releases_the_target(graph):
    graph.run(*GAZE_NODES, **SMALL)
    targets, states = graph.listen(msg.Target, "target"), graph.listen(msg.GazeState, "gaze/state")
    graph.wait(lambda: states and targets and targets[-1].found)
    refusal = call(graph, SelectTarget, "tracker/select", x=900.0, y=10.0)
    assert (refusal.success, "outside the 640×400 frame" in refusal.message) == (False, True)
    box = {"x": 440.0, "y": 160.0, "width": 70.0, "height": 90.0}
    assert call(graph, SelectTarget, "tracker/select", **box).success

    def on_something_still():
        last = targets[-1]
        steady = np.ptp([state.pan for state in states[-20:]]) < 0.03
        return last.width > 30 and math.dist((last.x, last.y), (320, 200)) < 10 and steady

    graph.wait(on_something_still)
    assert call(graph, Trigger, "tracker/release").success
    graph.wait(lambda: not targets[-1].width)


def test_peaks_survive_the_trip_and_unsound_ones_are_refused():
    points = np.array([(1, 2, 0.5), (3, 4, 0.25)])
    message = encode(messages.PEAKS, Peaks(Header(5), Pinhole.from_fov(9, 9, 1), (4, 5), 7, points))
    np.testing.assert_array_equal(messages.PEAKS.decode(message).points, points)
    for strengths in ([0.5], [0.5, math.nan], [0.5, 2.0]):
        message.strength = strengths
        with pytest.raises(ValueError, match="strength"):
            messages.PEAKS.decode(message)
