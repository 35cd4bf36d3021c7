import cv2
import numpy as np
import pytest
import scenes

torch = pytest.importorskip(
    "torch", reason="PyTorch is not installed; it comes with the 'train' extra"
)

from retina_ros.retina import Cortex, Retina
from retina_ros.training import backbone, follower, saliency, tracker
from retina_ros.training.clips import Clips
from retina_ros.training.examples import Examples
from retina_ros.vision.detector import Detector
from retina_ros.vision.model import Model, describe


@pytest.fixture
def photo(room, tmp_path):
    cv2.imwrite(str(tmp_path / "room.png"), scenes.view(room))
    return tmp_path / "room.png"


def agrees(network, kind, inputs, folder):
    (folder / "m.onnx").write_bytes(network.to_onnx(describe(kind)))
    with torch.no_grad():
        expected = network(*map(torch.from_numpy, inputs.values()))
    outputs = Model(folder / "m.onnx", kind, "4k").infer(inputs)
    pairs = zip(outputs, expected if kind == "follower" else [expected], strict=True)
    return all(np.allclose(found, wanted[0], atol=2e-3) for found, wanted in pairs)


def test_the_tracker_learns_and_agrees_with_pytorch(photo, tmp_path):
    cortex, losses = Cortex(Retina.load("4k", "cpu")), []
    examples = Examples([photo], cortex.retina, 0, recolour=True)
    network = tracker.train(examples, cortex, 120, 0, losses.append)
    assert np.mean(losses[-20:]) < 0.7 * np.mean(losses[:20])
    (tmp_path / "m.onnx").write_bytes(network.to_onnx(describe("tracker", "4k", cortex)))
    samples = examples.make().samples
    with torch.no_grad():
        position, confidence = network(torch.from_numpy(cortex.render(samples))[None])
    found = Detector(Model(tmp_path / "m.onnx", "tracker")).locate(samples)
    assert found == pytest.approx((*position[0].tolist(), confidence.item()), abs=1e-3)


def test_the_follower_learns_and_agrees_with_pytorch(photo, tmp_path, rng):
    clips, losses = Clips([photo], 0), []
    network = follower.train(clips, backbone.load_weights(None), 60, 0, losses.append)
    assert np.mean(losses[-10:]) < 0.9 * np.mean(losses[:10])
    inputs = {
        "window": clips.make()[0].pixels[None],
        "memories": rng.normal(0, 0.14, (1, 2, 48, 256)).astype("f4"),
        "boxes": np.full((1, 2, 4), 0.2, "f4"),
    }
    assert agrees(network, "follower", inputs, tmp_path)


def test_saliency_learns_and_agrees_with_pytorch(photo, tmp_path, rng):
    fixations, losses = {photo: rng.normal((200, 300), 15, (50, 2))}, []
    network = saliency.train(fixations, backbone.load_weights(None), 60, 0, losses.append)
    assert np.mean(losses[-10:]) < np.mean(losses[:10]) - 0.5
    window = rng.integers(0, 256, (1, 160, 160, 3), np.uint8)
    assert agrees(network, "saliency", {"window": window}, tmp_path)
