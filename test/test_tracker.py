import dataclasses
import math

import numpy as np
import onnxruntime
import pytest
import scenes

from retina_ros.devices import photos, sources
from retina_ros.pipeline import Pipeline
from retina_ros.retina import Retina
from retina_ros.retina.records import Frame, Header, Pinhole
from retina_ros.sim.ball import Finish, draw_ball
from retina_ros.training import evaluation
from retina_ros.training.examples import Examples
from retina_ros.vision.detector import Detector
from retina_ros.vision.model import SHIPPED
from retina_ros.vision.tracker import Tracker


def look(pipeline, pixels, encoding="bgr8", time=1.0):
    camera = Pinhole.from_fov(pixels.shape[1], pixels.shape[0], 1.2)
    return pipeline.step(Frame(Header.at(time), pixels, encoding), camera)


@pytest.mark.parametrize("kind", ["tracker", "follower", "saliency"])
def test_the_shipped_models_are_small(kind):
    assert (SHIPPED / f"{kind}.onnx").stat().st_size < 2_000_000


def test_it_finds_the_ball_all_over_the_retina(room, tracker, rng):
    for far, angle, radius in rng.uniform((0, 0, 14), (400, math.tau, 60), (30, 3)):
        ball = 640 + far * math.cos(angle), 480 + far * math.sin(angle)
        frame = scenes.view(room, (1280, 960), ball, radius)
        x, y, confidence = Detector(tracker.model).locate(
            tracker.model.cortex.retina.sample(frame, (640, 480))
        )
        unit = tracker.model.cortex.retina.radius
        assert math.dist((640 + x * unit, 480 + y * unit), ball) < 6
        assert confidence > 0.5


@pytest.mark.parametrize("colour", [(20, 20, 230), (20, 230, 235), (40, 200, 40), (220, 90, 20)])
def test_balls_of_other_colours_are_not_the_target(room, tracker, colour):
    frame = scenes.view(room)
    draw_ball(frame, (350, 260), 20, Finish(colour))
    assert not look(Pipeline(tracker), frame).target.found


def test_a_target_survives_a_poor_frame_but_not_several_or_a_jump(room, tracker, monkeypatch):
    vector = look(Pipeline(tracker), scenes.view(room)).vector
    answers = [
        (0, 0.8),
        (0, 0.99),
        (0, 0.05),
        (0, 0.99),
        (0, 0.02),
        (0, 0.02),
        (0, 0.99),
        (0.5, 0.8),
    ]
    script = iter(answers)
    monkeypatch.setattr(Detector, "locate", lambda *_: (0, *next(script)))
    assert [tracker.track(vector).found for _ in answers] == [0, 1, 1, 1, 1, 0, 1, 0]


def test_grey_frames_have_no_target(room, tracker):
    grey = scenes.encode(scenes.view(room, ball=(300, 200)), "mono8")
    assert not look(Pipeline(tracker), grey, "mono8").target.found


def test_another_retina_is_refused_by_name(room, tracker):
    with pytest.raises(ValueError, match=f"'50k'.*{Retina.load('4k', 'cpu').id}"):
        Tracker(retina="4k")
    vector = look(Pipeline(tracker), scenes.view(room)).vector
    with pytest.raises(ValueError, match=r"trained on the retina '50k'.*id other"):
        tracker.track(dataclasses.replace(vector, retina_id="other"))


def test_a_file_that_is_no_model_is_refused(tmp_path):
    (path := tmp_path / "junk.onnx").write_bytes(b"junk")
    with pytest.raises(ValueError, match=r"cannot open.*junk\.onnx"):
        Tracker(path)


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_gpu_provider_that_does_not_work_is_passed_over(monkeypatch):
    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("onnxruntime-gpu is installed")
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    assert Tracker().model.description.startswith("cpu (no GPU")
    with pytest.raises(RuntimeError, match="cannot run on a GPU"):
        Tracker(backend="cuda")


def test_accuracy_on_unseen_photographs(data, tracker):
    paths = photos.find(data / "fixations" / "images")[70:]
    examples = Examples(paths, tracker.model.cortex.retina, seed=5, recolour=False)
    score = evaluation.score(Detector(tracker.model), examples, 1200)
    assert score["median_error_px"] <= 2
    assert score["median_foveal_error_px"] <= 2
    assert score["answers_within_30_px"] >= 0.97
    assert score["found_when_present"] >= 0.88
    assert score["none_when_absent"] >= 0.98


def test_real_videos_have_no_orange_ball(data, tracker):
    found = []
    for path in sorted((data / "tracking").glob("*.mp4")):
        pipeline, frames = Pipeline(tracker), sources.frames(sources.Video(path))
        found += [look(pipeline, f, time=1 + i / 30).target.found for i, f in enumerate(frames)]
    assert len(found) == 1000
    assert np.mean(found) <= 0.02
