import csv
import math
import re

import cv2
import numpy as np
import pytest
import scenes
from scenes import retina_command

from retina_ros.evaluating import contestants
from retina_ros.evaluating.loop import play
from retina_ros.evaluating.scores import judge
from retina_ros.evaluating.videos import score_video
from retina_ros.pipeline import Pipeline
from retina_ros.retina.eye import Eye
from retina_ros.retina.records import Frame, Header, Pinhole
from retina_ros.sim.ball import Finish, draw_ball
from retina_ros.sim.scenarios import tell
from retina_ros.vision import selection
from retina_ros.vision.box import Box
from retina_ros.vision.colour import NAMES, Colour
from retina_ros.vision.view import View

CAMERA = Pinhole.from_fov(640, 480, math.radians(70))
BLUE = (230, 90, 20)


@pytest.fixture(scope="module")
def ours():
    return contestants.enter("retina", None)


def picture(ball, radius=20, size=(640, 480)):
    """A blue ball before a dull, mottled wall."""
    wall = np.random.default_rng(0).integers(100, 150, (24, 32, 1), np.uint8).repeat(3, axis=2)
    frame = cv2.resize(wall, size)
    if ball:
        draw_ball(frame, ball, radius, Finish(BLUE))
    return frame


def watch(pipeline, frames, encoding="bgr8"):
    camera = Pinhole.from_fov(*frames[0].shape[1::-1], 1.2)
    stamped = (Frame(Header.at(1 + i / 30), frame, encoding) for i, frame in enumerate(frames))
    return [pipeline.step(frame, camera).target for frame in stamped]


def test_a_window_shows_what_the_frame_has_there(tracker, rng):
    smooth = cv2.resize(rng.integers(0, 256, (9, 12, 3), np.uint8), (640, 480), interpolation=2)
    vector = Eye(tracker.model.cortex.retina).see(Frame(Header(), smooth), CAMERA, (250, 200))
    view = View(vector, tracker.model.cortex)
    for x, y, span in rng.uniform((150, 100, 20), (350, 300, 600), (20, 3)):
        window = view.window(x, y, span, 48)
        rows, columns = np.nonzero(view.seen(window, 1 + 12 / window.step))
        places = np.rint(window.to_frame(Box(columns, rows))[:2]).astype(int)
        assert (
            np.abs(window.pixels[rows, columns] - smooth[places[1], places[0]].astype(int)).mean()
            < 2
        )
    assert not view.window(600, 200, 100, 16).pixels.any()


def test_overlap_agrees_with_counting_pixels(rng):
    for pair in rng.integers(1, 30, (40, 2, 4)).tolist():
        masks = np.zeros((2, 60, 60), bool)
        for mask, (x, y, width, height) in zip(masks, pair, strict=True):
            mask[y : y + height, x : x + width] = True
        a, b = (Box.from_corner(*box) for box in pair)
        assert a.overlap(b) == pytest.approx(masks.all(axis=0).sum() / masks.any(axis=0).sum())


@pytest.mark.parametrize("choice", ["180,180,41,41", "205,195", "blue", " #145AE6 "])
def test_a_box_a_point_or_a_colour_picks_a_target_that_may_grow(tracker, choice):
    path = [((200 + 8 * i, 200 + 2 * i), 20 * 1.025**i) for i in range(30)]
    (pipeline := Pipeline(tracker)).select(selection.parse(choice))
    targets = watch(pipeline, [picture(*each) for each in path])
    for target, (centre, radius) in zip(targets, path, strict=True):
        assert target.found
        assert target.box.overlap(Box(*centre, 2 * radius, 2 * radius)) > 0.6


def test_grey_frames_will_do(tracker):
    (pipeline := Pipeline(tracker)).select(Box(200, 200, 40, 40))
    frames = [picture((200 + 8 * i, 200))[..., :1].copy() for i in range(12)]
    assert watch(pipeline, frames, "mono8")[-1].box[:2] == pytest.approx((288, 200), abs=5)


def test_it_says_when_the_target_has_gone_and_finds_it_elsewhere(tracker):
    (pipeline := Pipeline(tracker)).select(Box(200, 200, 40, 40))
    places = [(200, 200)] * 5 + [None] * 45 + [(450, 300)] * 30
    targets = watch(pipeline, [picture(place) for place in places])
    assert not any(target.found for target in targets[7:50])
    assert targets[-1].found
    assert targets[-1].box[:2] == pytest.approx((450, 300), abs=5)


def test_a_colour_is_waited_for(tracker):
    (pipeline := Pipeline(tracker)).select(Colour.parse("blue"))
    targets = watch(pipeline, [picture(None)] * 3 + [picture((330, 250))] * 20)
    assert not any(target.found for target in targets[:3])
    assert targets[-1].box[:2] == pytest.approx((330, 250), abs=5)


def test_a_choice_beyond_the_retina_draws_the_eye_to_it(tracker):
    pipeline, frames = Pipeline(tracker), [picture((60 + 2 * i, 60)) for i in range(12)]
    tracker.select(Box(60, 60, 40, 40))
    assert watch(pipeline, frames)[-1].box[:2] == pytest.approx((82, 60), abs=5)


def test_with_no_gaze_an_unseen_choice_is_not_reported_for_long(tracker):
    vector = Eye(tracker.model.cortex.retina).see(Frame(Header(), picture(None)), CAMERA)
    tracker.select(Box(30, 30, 40, 40))
    assert not [tracker.track(vector) for _ in range(10)][-1].found


def test_each_colour_name_matches_itself_in_shade_and_no_other():
    swatches = np.array([[Colour.parse(name) for name in NAMES]], np.uint8)
    for index, name in enumerate(NAMES):
        mask = Colour.parse(name).mask((0.85 * swatches).astype(np.uint8))
        assert np.flatnonzero(mask).tolist() == [index]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,3", "neither a box"),
        ("1,2,x,4", "neither a box"),
        ("1,2,nan,9", "not pixels"),
        ("1,2,-30,30", "at least 4 px"),
        ("mauve", "not a colour"),
        ("700,10,20,20", "outside the 640×480 frame"),
        ("10,-3", "outside the 640×480 frame"),
    ],
)
def test_a_bad_choice_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        selection.in_frame(selection.parse(text), CAMERA)


def test_the_command_follows_a_box(tmp_path):
    video = scenes.write_video(tmp_path / "v.mp4", [picture((200 + 9 * i, 200)) for i in range(15)])
    result = retina_command(
        "track", video, "--box", "180, 180, 41, 41", "--out", tmp_path / "t.csv"
    )
    assert result.returncode == 0, result.stderr
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    assert [float(row["x"]) for row in rows] == pytest.approx(range(200, 335, 9), abs=4)
    assert float(rows[-1]["width"]) == pytest.approx(41, abs=7)


@pytest.mark.parametrize(("story", "index"), [("look-alike", 0), ("hidden", 1), ("left", 2)])
def test_it_keeps_or_regains_its_target_in_closed_loop(room, ours, rng, story, index):
    told = tell(story, index, rng)
    score, _ = judge(story, told, play(told, room, ours), pid=False)
    assert all(score.get(key, 1) for key in ("kept", "said_lost", "regained")), score


def test_real_videos(data, ours):
    scores = [score_video(path, {"": ours})[""] for path in (data / "tracking").glob("*.mp4")]
    assert len(scores) == 9
    assert np.mean([score["centre_in_box"] for score in scores]) >= 0.9


def test_a_box_drawn_on_an_earlier_frame_is_caught_up_with(tracker, large):
    eye = Eye(large)

    def see(index):
        frame = Frame(Header.at(1 + index / 30), picture((200 + 6 * index, 240)))
        return tracker.track(eye.see(frame, CAMERA, (320, 240)))

    for index in range(30):
        see(index)
    with pytest.raises(ValueError, match="no frame of the last 5 s"):
        tracker.select(Box(212, 240, 40, 40), 0.5)
    tracker.select(Box(212, 240, 40, 40), 1.01 + 2 / 30)
    targets = [see(index) for index in range(30, 36)]
    assert [target.found for target in targets] == [False] * 2 + [True] * 4
    assert math.dist(targets[-1].box[:2], (410, 240)) < 3
