import itertools
import math

import cv2
import numpy as np
import pytest

from retina_ros.devices.motors import SimulatedHead
from retina_ros.devices.poses import Pose
from retina_ros.pipeline import Pipeline
from retina_ros.retina.angles import direction, to_camera
from retina_ros.retina.records import Header, Pinhole
from retina_ros.sim import trial
from retina_ros.sim.world import World, ball_angles, load_scene


def camera(width=1280, height=960):
    return Pinhole.from_fov(width, height, math.radians(70))


def centroid(weights):
    moments = cv2.moments(weights.astype(np.float32))
    return moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]


@pytest.mark.parametrize("size", [(640, 400), (1280, 960)])
@pytest.mark.parametrize(("pan", "tilt"), [(0, 0), (1.2, -0.5), (3.0, 0.6), (-3.1, 0.1)])
def test_the_view_is_a_pinhole_projection_of_the_scene(size, pan, tilt):
    scene = np.zeros((2048, 4096, 3), np.uint8)
    column = round(2047.5 - (pan + 0.3) / math.tau * 4096) % 4096
    row = round(1023.5 + (tilt - 0.2) / math.pi * 2048)
    cv2.circle(scene, (column, row), 6, (255, 0, 0), -1)
    spot = direction((2047.5 - column) / 4096 * math.tau, (row - 1023.5) / 2048 * math.pi)
    frame = World(scene, camera(*size)).render(2, Pose(Header(), pan, tilt))
    expected = camera(*size).pixel(to_camera(spot, pan, tilt))
    assert centroid(frame[..., 0] > 128) == pytest.approx(expected, abs=0.6)


def test_the_ball_is_three_degrees_wide_shaded_noisy_and_smeared():
    world = World(np.full((512, 1024, 3), 20, np.uint8), camera())
    pose = Pose(Header(), *ball_angles(math.pi / 2))
    frame = world.render(math.pi / 2, pose)
    ball = frame[..., 2] > 90
    assert centroid(ball) == pytest.approx((639.5, 479.5), abs=0.5)
    width = 2 * math.sqrt(ball.sum() / math.pi)
    assert math.degrees(width / world.camera.fx) == pytest.approx(3, abs=0.1)
    assert frame[ball][:, 2].std() > 20
    assert 1.5 < frame[:100].std() < 2.5
    turning = world.render(math.pi / 2, Pose(Header(), pose.pan, pose.tilt, pan_velocity=2))
    assert (turning[480, :, 2] > 40).sum() > width + 8


def test_a_scene_must_be_a_panorama(tmp_path):
    cv2.imwrite(str(path := tmp_path / "flat.png"), np.zeros((30, 40), np.uint8))
    with pytest.raises(ValueError, match=r"40×30.*twice as wide"):
        load_scene(path)


def check_the_loop(scene, size, tracker, frames):
    steps = trial.run(World(scene, camera(*size)), Pipeline(tracker), SimulatedHead(), 30)
    summary = trial.summarise(list(itertools.islice(steps, frames)), frames)
    assert summary["lost"] == 0
    assert summary["median_error_deg"] < 0.5


@pytest.mark.parametrize("size", [(640, 400), (1280, 960), (1920, 1080)])
def test_the_loop_holds_the_ball(room, tracker, size):
    check_the_loop(room, size, tracker, 150)


def test_the_loop_holds_the_ball_in_real_panoramas(data, tracker):
    paths = sorted((data / "photos" / "panoramas").glob("*.jpg"))
    assert paths
    for path in paths:
        check_the_loop(load_scene(path), (1280, 960), tracker, 190)
