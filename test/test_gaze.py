import math

import numpy as np
import pytest

from retina_ros.devices.heads import Command
from retina_ros.devices.motors import Motors, SimulatedHead
from retina_ros.devices.poses import Pose, PoseHistory
from retina_ros.gaze.gaze import Gaze
from retina_ros.retina.angles import angles, direction, to_camera, to_world
from retina_ros.retina.records import Header, Pinhole
from retina_ros.vision.target import Target

CAMERA = Pinhole.from_fov(1280, 960, math.radians(70))


def target(time, x, y, found=True):
    return Target(Header.at(time), found, float(found), x, y, CAMERA, 458)


def follow(path, seconds, fps=30, motors=None):
    """Close the loop round a perfect tracker. Return pointing errors and the eye's errors."""
    gaze, head, errors, slips, fixation = Gaze(), SimulatedHead(motors), [], [], None
    for time in 100 + np.arange(0, seconds, 1 / fps):
        gaze.poses.add(pose := head.pose(time))
        ray = to_camera(direction(*path(time - 100)), pose.pan, pose.tilt)
        x, y = CAMERA.pixel(ray)
        if fixation:
            aim = fixation.x + fixation.x_velocity / fps, fixation.y + fixation.y_velocity / fps
            slips.append(math.dist(aim, (x, y)))
        decision = gaze.step(target(time, x, y), time)
        head.drive(decision.command.pan_velocity, decision.command.tilt_velocity, time)
        fixation = decision.fixation
        errors.append(math.degrees(math.acos(min(ray[0], 1))))
    return np.array(errors), np.array(slips)


def test_a_target_right_and_below_needs_negative_pan_and_positive_tilt():
    seen = target(1, 900, 700)
    command = Gaze().step(seen, 1).command
    assert command.pan_velocity < 0 < command.tilt_velocity
    assert seen.offsets[0] < 0 < seen.offsets[1]
    assert command.header == seen.header


def test_angles_and_rays_agree(rng):
    for pan, tilt, *other in rng.uniform(-1.5, 1.5, (50, 4)):
        assert angles(to_world((1, 0, 0), pan, tilt)) == pytest.approx((pan, tilt))
        ray = direction(*other)
        assert to_camera(to_world(ray, pan, tilt), pan, tilt) == pytest.approx(ray)


def test_feed_forward_leaves_no_lag_behind_a_steady_target():
    errors, slips = follow(lambda t: (0.5 * t, 0.3 - 0.1 * t), 4)
    assert errors[60:].max() < 0.02
    assert slips[60:].max() < 0.5


@pytest.mark.parametrize("fps", [5, 30, 120])
@pytest.mark.parametrize("delay", [0.02, 0.06, 0.1])
def test_a_step_settles_at_any_frame_rate_with_the_wrong_delay(fps, delay):
    errors, _ = follow(lambda t: (0.4 * (t > 0.5), 0.2), 4, fps, Motors(delay=delay))
    assert errors[3 * fps :].max() < 0.1


def test_a_lost_target_stops_the_head_and_the_eye_then_covers_the_frame():
    gaze = Gaze()
    gaze.step(target(1, 900, 700), 1)
    decisions = [gaze.step(target(t, 900, 700, False), t) for t in np.arange(1.03, 4, 0.03)]
    for decision in decisions:
        assert decision.command == Command(decision.command.header, 0, 0)
        assert decision.state.state == "hold"
    points = [(decision.fixation.x, decision.fixation.y) for decision in decisions]
    assert set(points[:15]) == {(900, 700)}
    for corner in [(0, 0), (1279, 0), (0, 959), (1279, 959), (640, 0)]:
        assert min(math.dist(corner, point) for point in points) < 458


def test_odd_clocks_give_sane_commands():
    gaze = Gaze()
    for stamp, now in [(5, 5), (5, 5), (2, 2), (0, 0), (0, 0), (3, 1e9), (1e9, 4)]:
        command = gaze.step(target(stamp, 650, 479.5), now).command
        assert -0.2 < command.pan_velocity < 0.1
        assert command.tilt_velocity == pytest.approx(0)


def test_poses_are_interpolated_across_the_wrap_and_forgotten_when_time_goes_back():
    poses = PoseHistory()
    poses.add(Pose(Header.at(1), 3.1, 0))
    poses.add(Pose(Header.at(2), -3.1, 0.2, 0, 1))
    assert (poses.at(1.5).pan, poses.at(1.5).tilt) == pytest.approx((math.pi, 0.1))
    assert poses.at(2.1).tilt == pytest.approx(0.3)
    assert poses.at(50).tilt == poses.at(60).tilt
    poses.add(Pose(Header.at(0.5), 1, 1))
    assert poses.at(1.5).pan == 1


def test_the_simulated_head_obeys_late_and_within_its_limits():
    head = SimulatedHead(Motors(max_speed=1, max_acceleration=5, tilt_travel=0.3, delay=0.06))
    head.drive(9, -9, 0)
    assert head.pose(0.06).pan == 0
    assert head.pose(0.16).pan_velocity == pytest.approx(0.5)
    pose = head.pose(1.06)
    assert (pose.pan, pose.pan_velocity) == pytest.approx((0.9, 1))
    assert (pose.tilt, pose.tilt_velocity) == (-0.3, 0)
