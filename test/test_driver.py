"""The driver and the network head, in simulated time."""

import math
from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest
from cheap_camera import CheapCamera

from retina_ros.calibrating import vision
from retina_ros.calibrating.procedure import Procedure
from retina_ros.devices.calibration import Axis, Calibration
from retina_ros.devices.driver import Driver, Limits, limit
from retina_ros.devices.heads import Command
from retina_ros.devices.lens import Lens
from retina_ros.devices.link import Report
from retina_ros.devices.motors import SimulatedHead
from retina_ros.devices.network_head import USUAL_VIDEO_DELAY, NetworkHead
from retina_ros.devices.remote import STILL, Event
from retina_ros.gaze.gaze import Gaze
from retina_ros.retina.records import Header
from retina_ros.sim.world import ball_ray
from retina_ros.vision.target import Target


def run(driver, start, seconds, rates=None, clock=lambda time: time):
    for time in np.arange(start, start + seconds, 0.02):
        if rates:
            driver.command(Command(Header(), *rates), clock(time), time)
        driver.watch(clock(time), time)
    return driver.head.pose(clock(time))


def test_speed_and_travel_are_limited_and_it_can_come_back():
    driver = Driver(SimulatedHead(), Limits(max_speed=0.5, pan_max=0.6, tilt_min=-0.2))
    assert run(driver, 0, 0.4, (9, -9)).pan_velocity == 0.5
    pose = run(driver, 0.4, 4, (9, -9))
    assert 0.59 < pose.pan <= 0.6
    assert -0.2 <= pose.tilt < -0.19
    assert run(driver, 4.4, 0.3, (-0.3, 0.3)).pan_velocity == -0.3


def test_it_stops_when_commands_cease_or_it_is_disabled():
    driver = Driver(SimulatedHead(), Limits())
    run(driver, 0, 1, (0.5, 0))
    assert run(driver, 1, 0.3).pan_velocity == 0.5
    assert run(driver, 1.3, 0.2).pan_velocity == 0
    run(driver, 1.5, 1, (0.5, 0))
    driver.enabled = False
    assert run(driver, 2.5, 0.2, (0.5, 0)).pan_velocity == 0
    driver.enabled = True
    assert run(driver, 2.7, 0.2).pan_velocity == 0


def test_home_and_jogs_go_before_commands():
    driver = Driver(SimulatedHead(), Limits(home_pan=0.4, home_tilt=-0.1))
    driver.go_home(0, 0)
    assert run(driver, 0, 0.5, (-1, 1)).pan > 0
    pose = run(driver, 0.5, 3)
    assert (pose.pan, pose.tilt, pose.pan_velocity) == pytest.approx((0.4, -0.1, 0), abs=0.015)
    driver.command(Command(Header(), 0.2, 0), 3.5, 3.5, jog=True)
    assert run(driver, 3.5, 0.2, (-1, 0)).pan_velocity == 0.2
    assert run(driver, 3.7, 0.5, (-1, 0)).pan_velocity == 0
    assert run(driver, 4.2, 2, (-1, 0)).pan_velocity == -1


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (Command(Header(), math.nan, 0), "not finite"),
        (Command(Header.at(6.6), 1, 0), "0.40 s old"),
        (Command(Header.at(9), 1, 0), "in the future"),
    ],
)
def test_unsound_commands_are_refused(command, cause):
    driver = Driver(SimulatedHead(), Limits())
    with pytest.raises(ValueError, match=cause):
        driver.command(command, now=7, steady=7)
    assert run(driver, 7, 0.2).pan == 0


class Bench:
    """Stands where `Remote` and `Rig` do, with a CheapCamera behind it and a clock of its own."""

    size, gap, problem, description = (640, 400), 0.05, None, ""

    def __init__(self, steps=1000, **vices):
        self.time, self.events, self.remote = 100.0, deque(), self
        self.camera = CheapCamera(clock=lambda: self.time, **vices)
        self.link = SimpleNamespace(steps=(steps, steps), radians=None, speeds=[], max_zoom=None)
        self._wanted = self._sent = STILL
        self._ticks, self._sent_at = 0, 0

    def want(self, speeds):
        self._wanted = speeds

    def zoom(self, share):
        self.camera.zoom = share

    def tick(self, report_every=25):
        """Pass 10 ms, and say whether a frame of the 33 Hz video is due."""
        if self._wanted != self._sent and (
            self._wanted == STILL or self.time - self._sent_at >= self.gap
        ):
            self.camera.move(*self._wanted)
            self.events.append(Event(self.time, self._wanted))
            self._sent, self._sent_at = self._wanted, self.time
        if self._ticks % report_every == 0:
            self.events.append(Event(self.time, Report(self.camera.position(), self.camera.zoom)))
        self.time, self._ticks = self.time + 0.01, self._ticks + 1
        self.camera.pose()
        return self._ticks % 3 == 0

    def film(self, speeds, moving, resting):
        pictures = []
        for tick in range(round(100 * (moving + resting))):
            self.want(speeds if tick < 100 * moving else STILL)
            if self.tick(report_every=5):
                pictures.append((self.time, vision.shrink(self.camera.frame(self.size))))
        return pictures

    def follow(self, known, seconds=25):
        """Close the loop round a perfect tracker, and return the later pointing errors."""
        camera, gaze = self.camera, Gaze()
        delay = known.video_delay if known else USUAL_VIDEO_DELAY
        head = NetworkHead(self, known, 4, lambda: self.time)
        driver = Driver(head, Limits(), delay)
        camera.errors, camera.began, camera.ball_pace = [], self.time, 0.5 / camera.magnification
        for _ in range(100 * seconds):
            frame_due = self.tick()
            driver.watch(self.time, self.time)
            gaze.poses.add(head.pose(self.time))
            gaze.head = head.condition(self.time)
            if frame_due:
                truth, lens = camera.truth(), Lens(70).pinhole(*self.size)
                x, y = lens.zoomed(camera.magnification).pixel(ball_ray(truth.seconds, truth.pose))
                x, y = (639 - x, 399 - y) if camera.upside_down else (x, y)
                seen = Target(
                    Header.at(self.time - delay),
                    (x, y) == lens.clamp(x, y),
                    1,
                    x,
                    y,
                    lens.zoomed(gaze.head.zoom),
                    200,
                )
                driver.command(gaze.step(seen, self.time).command, self.time, self.time)
        return np.array(camera.errors[150:])


VICES = {
    "pan reversed, slow to start, crossing ±180°": {
        "signs": (-1, 1), "curve": 1.8, "dead_band": 0.1, "top_speed": 1.1, "heading": 3.1,
        "command_delay": 0.15, "video_delay": 0.25, "start_tilt": 0.3,
    },
    "tilt reversed, 24 speeds, zoomed in": {"signs": (1, -1), "steps": 24, "zoom": 1.0, "top_speed": 2.5},
    "on a ceiling, with no position": {"upside_down": True, "reports": False, "top_speed": 0.7},
}  # fmt: skip


@pytest.mark.parametrize("kind", VICES)
def test_calibration_recovers_a_cheap_camera_which_then_tracks(room, tmp_path, kind):
    bench = Bench(scene=room, ball_pace=0, **VICES[kind])
    camera = bench.camera
    (tmp_path / "c.yaml").write_bytes(Procedure(bench, Lens(70), 1.0, print).run().to_bytes())
    known = Calibration.load(tmp_path / "c.yaml")
    for axis, sign in zip((known.pan, known.tilt), camera.signs, strict=True):
        sign *= 1 if camera.upside_down else -1
        shares = [
            s
            for s in np.arange(-24, 25) / 24
            if abs(camera.speed(s)) > 0.1 and abs(s) <= axis.shares[-1]
        ]
        assert 0.65 < max(axis.rates) < 1.15
        assert [axis.rate(s) for s in shares] == pytest.approx(
            [sign * camera.speed(s) for s in shares], rel=0.1
        )
    assert known.command_delay + known.video_delay == pytest.approx(
        camera.command_delay + camera.video_delay, abs=0.03
    )
    if camera.reports:
        assert known.command_delay == pytest.approx(camera.command_delay, abs=0.03)
        assert known.video_delay == pytest.approx(camera.video_delay, abs=0.03)
        assert known.tilt.radians * camera.position()[1] + known.tilt.offset == pytest.approx(
            camera.pose().tilt, abs=0.05
        )
    assert known.magnifications == pytest.approx(
        [4**share for share in known.zoom_shares], rel=0.05
    )
    assert (known.zoom_shares[-1], camera.zoom) == (1, VICES[kind].get("zoom", 0))
    assert abs(camera.pose().pan) < 0.03
    camera._head._axes[1].angle = 0  # back to where the ball is
    errors = bench.follow(known)
    print(known, np.median(errors), errors.max())
    assert np.median(errors) < 2.5
    assert errors.max() < 6


@pytest.mark.parametrize("top_speed", [1.0, 1.5, 2.5])
@pytest.mark.parametrize("video_delay", [0.05, 0.3])
@pytest.mark.parametrize("zoom", [0, 1])
def test_an_uncalibrated_camera_keeps_the_ball_in_view(top_speed, video_delay, zoom):
    errors = Bench(top_speed=top_speed, video_delay=video_delay, zoom=zoom, reports=False).follow(
        None
    )
    print(np.median(errors), errors.max())
    assert errors.max() < (20 if zoom == 0 else 10)


def test_calibration_gives_up_early_on_a_picture_that_does_not_move(room):
    bench = Bench(scene=room, ball_pace=0, top_speed=0)
    with pytest.raises(ValueError, match="not seen to move"):
        Procedure(bench, Lens(70), 1.0, print).run()
    assert max(abs(right) for _, right, _ in bench.camera.moves) < 0.4


def test_a_rate_in_the_dead_band_takes_the_nearer_of_rest_and_the_slowest_speed():
    axis = Axis((-1, -0.2, 0.2, 1), (1, 0.1, -0.1, -1))
    assert [axis.share(rate, 100) for rate in (0, 0.04, 0.06, -0.55, 9)] == [0, 0, -0.2, 0.6, -1]


@pytest.mark.parametrize("way", [-1.0, 1.0])
def test_the_rate_beyond_a_limit_is_a_float_as_messages_require(way):
    assert repr(limit(way, 2 * way, -1.0, 1.0, 1.0, 0.3)) == "0.0"
