"""Gaze's states, with a perfect tracker and perfect saliency in place of pictures."""

import itertools
import math

import numpy as np
import pytest

from retina_ros.devices.driver import Driver, Limits
from retina_ros.devices.motors import Motors, SimulatedHead
from retina_ros.devices.poses import Pose
from retina_ros.evaluating.loop import CAMERA
from retina_ros.gaze.attention import FADE, Attention
from retina_ros.gaze.gaze import STATES, Gaze, GazeSettings
from retina_ros.gaze.sight import Sight
from retina_ros.retina.records import Fixation, Header
from retina_ros.vision.saliency import Peaks
from retina_ros.vision.target import Target

RADIUS, FPS = 458, 15


def live(seconds, path=None, salient=None, head=True, limits=None, motors=None, **settings):
    """Return each frame's pose and decision. `path` gives None while the target is hidden."""
    gaze, fixation, history = Gaze(GazeSettings(**settings)), Fixation(Header(), 640, 480), []
    driver = Driver(SimulatedHead(motors), limits or Limits())
    for time in np.arange(1, seconds * FPS) / FPS:
        pose = driver.head.pose(time) if head else Pose(Header.at(time))
        if head:
            gaze.poses.add(pose)
            gaze.head = head(driver.condition(time)) if callable(head) else driver.condition(time)
        sight, eye = Sight(CAMERA, pose, RADIUS), CAMERA.clamp(*fixation.at(time))

        def seen(bearings, sight=sight, eye=eye):
            pixels = [sight.pixel(*bearing) for bearing in bearings if bearing]
            return [p for p in pixels if p == CAMERA.clamp(*p) and math.dist(p, eye) < RADIUS]

        if path:
            found = seen([path(time)])
            target = Target(pose.header, bool(found), 1, *(found or [eye])[0], CAMERA, RADIUS)
            decision = gaze.step(target, time)
        if salient is not None:
            points = np.reshape([(*pixel, 0.8) for pixel in seen(salient)], (-1, 3))
            decision = (
                gaze.attend(Peaks(pose.header, CAMERA, eye, RADIUS, points), time) or decision
            )
        driver.command(decision.command, time, time)
        fixation = decision.fixation
        history.append((pose, decision))
    return history


def states(history):
    return [state for state, _ in itertools.groupby(d.state.state for _, d in history)]


def vanishing(time):
    return (0.3 * time, 0.1) if time < 1.5 else None


@pytest.mark.parametrize(("salient", "last"), [(None, "hold"), ([(0, 0)], "explore")])
def test_a_lost_target_leads_to_coast_search_and_home(salient, last):
    limits = Limits(home_pan=-0.4, home_tilt=0.2)
    history = live(10, vanishing, salient, limits=limits, search_time=2)
    assert states(history) == ["pursue", "coast", "search", "home", last]
    assert set(states(history)) < set(STATES)
    pose = next(pose for pose, decision in history if decision.state.state == last)
    assert (pose.pan, pose.tilt) == pytest.approx((-0.4, 0.2), abs=0.02)


def test_with_no_time_to_coast_or_search_the_head_stops_at_once():
    history = live(3, vanishing, [(1, 0)], coast_time=0, search_time=0, explore=False)
    assert states(history) == ["pursue", "hold"]
    for _, decision in history[round(1.5 * FPS) :]:
        assert decision.command.pan_velocity == decision.command.tilt_velocity == 0


def test_coasting_keeps_the_eye_near_a_hidden_target():
    history = live(4, lambda time: None if 2 < time < 3 else (0.3 * time, 0))
    assert states(history) == ["pursue", "coast", "pursue"]
    assert history[3 * FPS - 2][1].state.pan == pytest.approx(1.0, abs=0.12)


@pytest.mark.parametrize("away", [-2.2, -1.6, 1.6, 2.2])
def test_search_finds_a_target_that_dashed_away(away):
    history = live(6.5, lambda time: (away * min(max(time - 1, 0) / 0.6, 1), 0.1))
    assert states(history) in (
        ["pursue", "coast", "search", "pursue"],
        ["pursue", "coast", "pursue"],
    )


def test_a_glimpse_starts_no_search():
    history = live(3, lambda time: (0.2, 0) if 0.95 < time < 1.05 else None)
    assert states(history) == ["hold", "pursue", "coast", "hold"]
    assert abs(history[-1][0].pan) < 0.1


def test_two_stray_sightings_start_no_search():
    history = live(3, lambda time: (0.2, 0) if round(time * FPS) in (15, 18) else None)
    assert "search" not in states(history)


def test_a_jump_just_before_a_loss_does_not_fling_the_head():
    history = live(
        4, lambda t: (0, 0) if t < 1.99 else (0.35, 0) if t < 2.05 else None, search_time=0
    )
    assert max(abs(pose.pan) for pose, _ in history) < 0.4


def test_a_target_that_the_user_gave_up_is_not_searched_for():
    gaze = Gaze()
    for time in np.arange(1, 2, 0.1):
        gaze.step(Target(Header.at(time), True, 1, 700, 480, CAMERA, RADIUS), time)
    released = Target(Header.at(2), False, 0, 700, 480, CAMERA, RADIUS, choice=1)
    assert gaze.step(released, 2).state.state == "hold"


def test_exploring_does_not_wind_up_an_endless_joint():
    history = live(40, salient=[], motors=Motors(pan_travel=math.inf))
    assert 2.5 < max(abs(pose.pan) for pose, _ in history) < 3.3


def test_with_no_head_the_eye_covers_the_frame():
    history = live(3, lambda _: None, head=False)
    points = [(decision.fixation.x, decision.fixation.y) for _, decision in history]
    assert states(history) == ["hold"]
    for corner in [(0, 0), (1279, 0), (0, 959), (1279, 959), (640, 0)]:
        assert min(math.dist(corner, point) for point in points) < RADIUS


def test_exploring_reaches_everything_and_returns_only_when_inhibition_has_faded(rng):
    salient = list(zip(np.linspace(-2.8, 2.8, 12), rng.uniform(-0.3, 0.3, 12), strict=True))
    history = live(20, salient=salient)
    assert states(history) == ["explore"]
    looks = np.array([(decision.state.pan, decision.state.tilt) for _, decision in history])
    for bearing in salient:
        times = np.flatnonzero(np.hypot(*(looks - bearing).T) < 0.01) / FPS
        assert len(times)
        assert not any(0.1 < gap < 2 for gap in np.diff(times))


def test_saliency_and_inhibition_stay_put_when_the_head_turns():
    attention, before = Attention(), Sight(CAMERA, Pose(Header(), 0.5, 0.1), RADIUS)
    points = np.array([(800, 400, 0.9), (500, 600, 0.6)])
    attention.note(Peaks(Header(), CAMERA, (640, 480), RADIUS, points), before, 0)
    attention.inhibit(before.bearing(800, 400), 0)
    after = Sight(CAMERA, Pose(Header(), -2, 0), RADIUS)
    attention.note(Peaks(Header(), CAMERA, (640, 480), RADIUS, points[:0]), after, 1)
    for time, best in ((1, (500, 600)), (3 * FADE, (800, 400))):
        bearings, appeal, _ = attention.options(after, time)
        assert bearings[appeal.argmax()] == pytest.approx(before.bearing(*best))


def test_exploring_keeps_within_the_limits_without_leaning_on_them():
    limits = Limits(max_speed=0.5, pan_min=-0.3, pan_max=1.0, tilt_min=-0.1, tilt_max=0.1)
    history = live(20, salient=[(-0.6, 0), (1.3, 0), (2.5, 0)], limits=limits)
    pans = [pose.pan for pose, _ in history]
    assert -0.3 <= min(pans) < -0.1
    assert 0.8 < max(pans) <= 1
    assert max(abs(decision.command.pan_velocity) for _, decision in history) <= 0.5


def test_an_end_stop_that_nobody_declared_is_not_pushed_for_ever():
    from dataclasses import replace

    def boastful(condition):
        return replace(condition, pan_min=-9, pan_max=9)

    limits, motors = Limits(home_pan=2), Motors(pan_travel=0.6)
    history = live(8, vanishing, head=boastful, limits=limits, motors=motors, search_time=1)
    assert states(history)[-2:] == ["home", "hold"]


def test_peaks_do_not_steer_once_a_tracker_has_fallen_silent():
    gaze, peaks = Gaze(), Peaks(Header.at(9), CAMERA, (640, 480), RADIUS, np.ones((1, 3)))
    assert gaze.attend(peaks, 9)
    gaze.step(Target(Header.at(10), False, 0, 640, 480, CAMERA, RADIUS), 10)
    assert gaze.attend(peaks, 60) is None
