import cv2
import numpy as np
import pytest
import scenes

torch = pytest.importorskip(
    "torch", reason="PyTorch is not installed; it comes with the 'train' extra"
)

from retina_ros.data.bag import Bag
from retina_ros.data.views import Views
from retina_ros.retina import Cortex, Retina
from retina_ros.retina.records import Header, ImageVector
from retina_ros.sim.ball import Finish, draw_ball
from retina_ros.training import backbone, classifier, follower, saliency, scoring, tracker
from retina_ros.training.clips import Clips
from retina_ros.training.examples import Examples
from retina_ros.training.teacher import BagExamples
from retina_ros.vision.classifier import Classifier
from retina_ros.vision.colour import Colour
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
    network = tracker.train(examples.make, cortex, 80, 0, losses.append)
    assert np.mean(losses[-20:]) < 0.7 * np.mean(losses[:20])
    (tmp_path / "m.onnx").write_bytes(network.to_onnx(describe("tracker", "4k", cortex)))
    samples = examples.make().samples
    with torch.no_grad():
        position, confidence = network(torch.from_numpy(cortex.render(samples))[None])
    found = Detector(Model(tmp_path / "m.onnx", "tracker")).locate(samples)
    assert found == pytest.approx((*position[0].tolist(), confidence.item()), abs=1e-3)


def test_the_follower_learns_and_agrees_with_pytorch(photo, tmp_path, rng):
    clips, losses = Clips([photo], 0), []
    network = follower.train(clips, backbone.load_weights(None), 30, 0, losses.append)
    assert np.mean(losses[-6:]) < 0.9 * np.mean(losses[:6])
    inputs = {
        "window": clips.make()[0].pixels[None],
        "memories": rng.normal(0, 0.14, (1, 2, 48, 256)).astype("f4"),
        "boxes": np.full((1, 2, 4), 0.2, "f4"),
    }
    assert agrees(network, "follower", inputs, tmp_path)


def test_saliency_learns_and_agrees_with_pytorch(photo, tmp_path, rng):
    fixations, losses = {photo: rng.normal((200, 300), 15, (50, 2))}, []
    network = saliency.train(fixations, backbone.load_weights(None), 30, 0, losses.append)
    assert np.mean(losses[-6:]) < np.mean(losses[:6]) - 0.5
    window = rng.integers(0, 256, (1, 160, 160, 3), np.uint8)
    assert agrees(network, "saliency", {"window": window}, tmp_path)


@pytest.fixture
def two_classes(retina, tmp_path, rng, monkeypatch):
    for label, colour in (("red", (20, 20, 220)), ("blue", (220, 60, 20))):
        (tmp_path / "classes" / label).mkdir(parents=True)
        for index in range(3):
            picture = np.clip(rng.normal(colour, 30, (60, 60, 3)), 0, 255).astype(np.uint8)
            cv2.imwrite(f"classes/{label}/{index}.png", picture)
    retina("dataset", "add", "set", "classes", "--retina", "4k", "--fixations", 2)
    retina("dataset", "split", "set")
    monkeypatch.setattr(classifier, "_FEWEST_STEPS", 3)


def test_a_data_loader_reads_a_set_with_workers(two_classes):
    (views := Views("set", "crop"))[0]
    ((images, labels),) = torch.utils.data.DataLoader(views, 12, num_workers=2)
    assert (images.shape, labels.tolist()) == ((12, 172, 172, 3), [0] * 6 + [1] * 6)


@pytest.mark.parametrize("architecture", ["table1", "table2"])
def test_training_resumes_exactly(retina, two_classes, tmp_path, architecture):
    train = ("train", "classifier", "set", "--architecture", architecture, "--epochs")
    retina(*train, 2, "--out", "whole.onnx")
    retina(*train, 1, "--out", "parts.onnx")
    assert "other samples or settings" in retina(
        *train, 2, "--out", "parts.onnx", "--seed", 1, fails=True
    )
    assert "Resuming after epoch 1" in retina(*train, 2, "--out", "parts.onnx")
    assert (tmp_path / "parts.onnx").read_bytes() == (tmp_path / "whole.onnx").read_bytes()


def test_evidence_is_pooled_over_fixations_and_fades(retina, two_classes):
    retina(
        "train", "classifier", "set", "--architecture", "table1", "--epochs", 2, "--out", "m.onnx"
    )
    pooling, layout = Classifier("m.onnx", memory=1.0), Views("set").layout

    def see(time, colour):
        samples = np.full((len(layout), 3), colour, np.uint8)
        return pooling.classify(
            ImageVector(Header.at(time), layout.id, 1, (0, 0), None, samples)
        ).label

    assert [see(1 + i / 10, (20, 20, 220)) for i in range(10)][-1] == "red"
    assert [see(time, (220, 60, 20)) for time in (2, 9)] == ["red", "blue"]


def test_f1_pools_the_fixations_of_an_item():
    logs, truth = np.log([(0.6, 0.4), (0.1, 0.9), (0.8, 0.2)]), np.array([1, 1, 0])
    assert scoring.f1(scoring.confusion(logs, truth)) == pytest.approx(2 / 3)
    assert scoring.f1(scoring.confusion(logs, truth, "aab")) == 1


def test_the_colour_centroid_labels_a_bag_for_the_tracker(retina, tmp_path):
    frames = np.full((14, 240, 320, 3), 120, np.uint8)
    for index, frame in enumerate(frames[:12]):
        draw_ball(frame, (130 + 5 * index, 100), 10, Finish((230, 90, 20)))
    retina("convert", scenes.write_video(tmp_path / "v.mp4", frames), "bag", "--retina", "4k")
    examples = BagExamples([Bag(tmp_path / "bag", print)], Colour.parse("blue"), 0)
    assert examples.found == 12
    made, unit = [examples.make() for _ in range(60)], examples.retina.radius
    for example in made:
        blue = example.samples[:, 0] > example.samples[:, 2] + 100.0
        assert blue.any() == (example.radius > 0)
        if example.radius:
            centre = np.average(examples.retina.centres[blue], 0, examples.retina.sigmas[blue] ** 2)
            assert (example.x * unit, example.y * unit) == pytest.approx(tuple(centre), abs=4)
    assert 10 < sum(example.radius > 0 for example in made) < 50
    assert "frames show one patch" in retina(
        "train", "tracker", "bag", "--out", "m.onnx", fails=True
    )
    retina("train", "tracker", "bag", "--colour", "blue", "--steps", 2, "--out", "m.onnx")
    assert Model("m.onnx", "tracker").cortex.retina.id == examples.retina.id


def test_the_teacher_tells_an_orange_ball_from_a_wooden_wall(retina, tmp_path):
    frame = np.full((240, 320, 3), 128, np.uint8)
    frame[:, :125] = 45, 90, 140
    draw_ball(frame, (190, 120), 10, Finish())
    retina("convert", scenes.write_video(tmp_path / "v.mp4", [frame] * 12), "bag", "--retina", "4k")
    examples = BagExamples([Bag(tmp_path / "bag", print)], Colour.parse("orange"), 0)
    radii = [
        example.radius * examples.retina.radius for example in (examples.make() for _ in range(20))
    ]
    assert max(radii) == pytest.approx(10, abs=3)
