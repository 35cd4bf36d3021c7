"""docs/guide.md, step by step: from recordings to a running classifier node."""

import json

import cv2
import numpy as np
import pytest
import scenes

pytest.importorskip("torch")
msg = pytest.importorskip("retina_ros.msg")

from retina_ros.sim.ball import Finish, draw_ball

COLOURS = {"plum": (150, 30, 130), "lime": (40, 220, 90)}


def film(path, colour, rng):
    frames = np.full((30, 180, 240, 3), rng.integers(90, 170), np.uint8)
    for frame in frames:
        for place in rng.uniform((20, 20), (220, 160), (6, 2)):
            draw_ball(frame, place, 16, Finish(colour))
    return scenes.write_video(path, frames)


def test_from_recordings_to_a_running_classifier(retina, graph, rng, tmp_path):
    eye = ("camera", "retina", "saliency", "gaze")
    vectors = graph.listen(msg.ImageVector, "imagevector")
    source = film(tmp_path / "v.mp4", COLOURS["plum"], rng)
    process = graph.run(
        *eye, "recorder", source=source, retina="4k", record=tmp_path / "bags/plum/0"
    )
    graph.wait(lambda: len(vectors) > 30)
    assert process.stop() == 0
    for label, take in (("plum", 1), ("plum", 2), ("lime", 0), ("lime", 1), ("lime", 2)):
        retina(
            "convert",
            film(source, COLOURS[label], rng),
            f"bags/{label}/{take}",
            "--retina",
            "4k",
            "--explore",
        )
    assert "/imagevector" in retina("bag", "info", "bags/plum/0")

    retina("dataset", "add", "things.set", "bags")
    retina("dataset", "preview", "things.set", "--out", "sheet.png")
    retina("dataset", "split", "things.set")
    retina("train", "classifier", "things.set", "--out", "things.onnx", "--epochs", 1)
    report = json.loads((tmp_path / "things.report.json").read_text())
    assert report["pooled_f1"] == 1
    assert report["onnx_difference"] < 1e-3
    assert cv2.imread("things.report.png").std() > 10

    labels = graph.listen(msg.Classification, "classification")
    source = film(source, COLOURS["lime"], rng)
    graph.run(*eye, "classifier", source=source, retina="4k", classifier=tmp_path / "things.onnx")
    graph.wait(lambda: len(labels) > 15)
    assert (labels[-1].label, list(labels[-1].labels)) == ("lime", ["lime", "plum"])
    assert labels[-1].confidence == max(labels[-1].probabilities) > 0.7
