import math

import numpy as np
import pytest

from retina_ros.devices.motors import Motors, SimulatedHead
from retina_ros.devices.poses import Pose, PoseHistory
from retina_ros.evaluating.loop import Moment
from retina_ros.evaluating.pid import best_pid
from retina_ros.gaze.gaze import Gaze
from retina_ros.gaze.sight import Sight
from retina_ros.retina.angles import angles, direction, to_camera, to_world
from retina_ros.retina.records import Header, Pinhole
from retina_ros.sim.scenarios import SECURITY_CAMERA
from retina_ros.sim.trial import Rig
from retina_ros.sim.world import ball_angles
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


def test_a_security_camera_is_led_twice_as_well_as_by_the_best_pid(rng):
    rig, moments = Rig(SimulatedHead(SECURITY_CAMERA), Gaze()), []
    for time in np.arange(330) / 30:
        pose, bearing = rig.sense(time), ball_angles(min(time, 1.5 * math.pi))
        seen = target(time, *Sight(CAMERA, pose, 458).pixel(*bearing + rng.normal(0, 1e-3, 2)))
        rig.act(decision := rig.gaze.step(seen, time), time)
        moments.append(Moment(pose, bearing, None, 1, seen, decision))
    errors, moving = [moment.error for moment in moments], slice(30, 140)
    pid = best_pid(moments[:140], SECURITY_CAMERA, moving)[1]
    assert np.median(errors[moving]) < np.median(pid[moving]) / 2
    assert max(errors[-45:]) < 0.6


def test_a_quantised_head_takes_commands_at_intervals():
    head = SimulatedHead(Motors(delay=0, interval=0.1, speed_step=0.25, max_acceleration=1e6))
    head.drive(0.9, 0.9, 0.01)
    head.drive(0.6, 0.1, 0.05)
    assert head.pose(0.099).pan == 0
    assert (head.pose(0.3).pan, head.pose(0.3).tilt) == pytest.approx((0.1, 0), abs=1e-4)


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
