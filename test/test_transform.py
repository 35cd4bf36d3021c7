import numpy as np
import pytest

torch = pytest.importorskip("torch")

from retina_ros.retina import Cortex, Retina
from retina_ros.training.transform import RetinaTransform


@pytest.fixture
def frames(rng):
    return rng.integers(0, 256, (4, 190, 210, 3), np.uint8)


@pytest.mark.parametrize("device", ["cpu", *["cuda"] * torch.cuda.is_available()])
def test_it_agrees_with_the_library(frames, device):
    retina, points = Retina.load("4k", "cpu"), [(10, 20), (100, 90), (209, 0), (50, 50)]
    vectors = retina.sample_batch(frames, points)
    images = torch.from_numpy(frames).permute(0, 3, 1, 2).contiguous().to(device)
    for view, render in {
        "cortex": Cortex(retina).render,
        "backprojection": retina.backproject,
        "vector": np.rint,
    }.items():
        transform, expected = (
            RetinaTransform("4k", view),
            np.moveaxis([*map(render, vectors)], -1, 1),
        )
        found = transform(images, torch.tensor(points))
        assert (found.dtype, found.device) == (torch.uint8, images.device)
        np.testing.assert_allclose(found.cpu().int(), expected, atol=device == "cuda")
        np.testing.assert_allclose(
            transform(images[1] / 255, points[1]).cpu() * 255, expected[1], atol=1.01
        )


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_it_runs_in_loader_workers(frames, start):
    transform, images = RetinaTransform("4k"), torch.from_numpy(frames).permute(0, 3, 1, 2)
    loader = torch.utils.data.DataLoader(
        images.split(2),
        None,
        collate_fn=transform,
        num_workers=2 - (start == "spawn"),
        multiprocessing_context=start,
    )
    assert torch.equal(torch.cat(list(loader)), transform(images))


def test_wrong_tensors_are_refused_by_cause():
    transform = RetinaTransform("4k")
    for images, cause in (
        (torch.full((3, 9, 9), -1.0), "normalise them after"),
        (torch.zeros(1, 9, 9, 3), "B×C×H×W"),
    ):
        with pytest.raises(ValueError, match=cause):
            transform(images)
