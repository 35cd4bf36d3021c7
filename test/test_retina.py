import numpy as np
import pytest
import reference

from retina_ros.retina import Cortex, Retina


def noise(rng, *shape):
    return rng.integers(0, 256, shape, np.uint8)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_sampling_matches_the_reference_anywhere(backend, rng, channels):
    retina, frame = Retina.load("4k", backend), noise(rng, 190, 230, channels)
    nodes = rng.choice(len(retina), 600)
    for fixation in [(115, 95), (0, 0), (229, 189), (229, 0), (100, 189), (-60, 40), (900, -900)]:
        vector = retina.sample(frame, fixation)
        assert (vector.dtype, vector.shape) == (np.float32, (4196, channels))
        expected = reference.sample(retina, frame, fixation, nodes)
        np.testing.assert_allclose(vector[nodes], expected, atol=0.2)


@pytest.mark.parametrize("seed", range(12))
def test_any_scale_frame_and_fixation_is_within_half_a_level(backend, seed):
    rng = np.random.default_rng(seed)
    retina = Retina.load("4k", backend, threads=1 + seed % 3, scale=0.05 * 1.6**seed)
    height, width = rng.integers(1, 2 * retina.size, 2)
    frame = noise(rng, height, width, rng.choice([1, 3, 4]))
    frame = [frame, 255 * (frame // 128), frame // 100][seed % 3]
    fixation, nodes = rng.integers(0, (width, height)), rng.choice(len(retina), 500)
    vector = retina.sample(frame, fixation)
    expected = reference.sample(retina, frame, fixation, nodes)
    np.testing.assert_allclose(vector[nodes], expected, atol=0.5)


def test_the_large_retina_matches_the_reference(backend, rng):
    retina, frame = Retina.load("50k", backend), noise(rng, 1080, 1920, 3)
    nodes = rng.choice(len(retina), 3000)
    for fixation in [(960, 540), (1919, 1079)]:
        expected = reference.sample(retina, frame, fixation, nodes)
        np.testing.assert_allclose(retina.sample(frame, fixation)[nodes], expected, atol=0.2)


@pytest.mark.parametrize("level", [0, 1, 128, 255])
def test_a_plain_frame_keeps_its_level(large, level):
    vector = large.sample(np.full((1000, 1000), level, np.uint8), (500, 500))
    assert 0 <= vector.min() <= vector.max() <= 255
    np.testing.assert_allclose(vector, level, atol=0.15)


def test_any_view_of_memory_samples_like_its_copy(backend, rng):
    retina, frame = Retina.load("4k", backend), noise(rng, 300, 400, 4)
    views = [
        frame[20:250, 30:333], frame[..., :3], frame[..., 2::-1], frame[::-1], frame[:, ::-1],
        frame[::2, ::2], frame[..., 0], frame.transpose(1, 0, 2), frame[:1, :1],
        np.broadcast_to(frame[0], frame.shape),
    ]  # fmt: skip
    for view in views:
        for fixation in [(90, 70), (-500, 0)]:
            expected = retina.sample(view.copy(), fixation)
            np.testing.assert_allclose(retina.sample(view, fixation), expected, atol=0.2)


def test_a_batch_is_its_samples_stacked(backend, rng):
    retina, frames = Retina.load("4k", backend), noise(rng, 3, 100, 120, 3)
    points = [(10, 20), (60, 50), (119, 99)]
    for some_frames, some_points in ((frames, points), (frames[:1], points), (frames, points[:1])):
        expected = [
            retina.sample(some_frames[i % len(some_frames)], some_points[i % len(some_points)])
            for i in range(3)
        ]
        np.testing.assert_array_equal(retina.sample_batch(some_frames, some_points), expected)
    with pytest.raises(ValueError, match="3 frames with 2 fixations"):
        retina.sample_batch(frames, points[:2])


@pytest.mark.parametrize(("channels", "scale"), [(1, 1), (3, 1), (4, 0.3), (2, 2.5), (3, 0.01)])
def test_backprojection_and_heat_match_the_reference(backend, rng, channels, scale):
    retina = Retina.load("4k", backend, scale=scale)
    vector = rng.uniform(0, 255, (len(retina), channels)).astype(np.float32)
    expected, heat = reference.backproject(retina, vector)
    for _ in range(2):  # nothing is left over from the first
        np.testing.assert_allclose(retina.backproject(vector), expected, atol=0.52)
    np.testing.assert_allclose(retina.heat_map(), heat, rtol=1e-4)


def test_backprojection_shows_the_frame(large, room):
    image = large.backproject(large.sample(room, (2000, 1000)))
    middle = large.size // 2
    fovea = image[middle - 20 : middle + 20, middle - 20 : middle + 20].astype(int)
    assert np.abs(fovea - room[980:1020, 1980:2020]).mean() < 3
    assert not image[0, 0].any()


@pytest.mark.parametrize("layout", ["compact", "paper"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_cortex_is_the_weighted_means_of_its_table(backend, rng, layout, channels):
    cortex = Cortex(Retina.load("4k", backend), layout)
    table, vector = cortex.table(), noise(rng, 4196, channels)
    expected = [
        table.weights[start:stop, 0].astype(float) @ vector[table.nodes[start:stop]]
        for start, stop in zip(table.starts[:-1], table.starts[1:], strict=True)
    ]
    for given in (vector, vector.astype(np.float32)):
        image = cortex.render(given)
        assert (image.dtype, image.shape) == (np.uint8, (*cortex.shape, channels))
        np.testing.assert_allclose(image.reshape(-1, channels), expected, atol=0.55)


def test_the_compact_cortex_is_small_whole_and_uses_every_node(large):
    cortex = Cortex(large)
    assert large.size**2 / np.prod(cortex.shape) >= 11.5
    assert (cortex.render(np.full((len(large), 1), 200)) == 200).all()
    assert len(np.unique(cortex.table().nodes)) == len(large)


@pytest.mark.parametrize("layout", ["compact", "paper"])
def test_each_cortical_pixel_shows_its_own_position(large, layout):
    cortex = Cortex(large, layout)
    shown = (cortex.render(128 + 120 * large.centres / large.radius) - 128.0) / 120
    x, y = np.moveaxis(positions := cortex.positions(), 2, 0)
    own_half = np.sign(x) == np.sign(np.arange(cortex.shape[1]) - cortex.shape[1] / 2 + 0.5)
    inside = own_half & (np.hypot(x, y) < 0.97)
    assert inside.mean() > 0.75
    assert np.abs(shown - positions)[inside].max() < 0.025


@pytest.mark.parametrize(("name", "published"), [("4k", (96, 179)), ("50k", (246, 468))])
def test_the_paper_layout_is_near_the_published_size(name, published):
    assert Cortex(Retina.load(name, "cpu"), "paper").shape == pytest.approx(published, rel=0.07)


def test_bad_arguments_are_named(large):
    frame = np.zeros((9, 9), np.uint8)
    with pytest.raises(TypeError, match="float64"):
        large.sample(frame.astype(float), (0, 0))
    for call, cause in [
        (lambda: large.sample(frame[:0], (0, 0)), r"\(0, 9, 1\)"),
        (lambda: large.sample(np.zeros((3, 9, 9), np.uint8), (0, 0)), "1 to 4 channels"),
        (lambda: large.sample(frame, (np.nan, 0)), "fixation"),
        (lambda: large.backproject(np.zeros((4196, 3))), "50000 nodes"),
        (lambda: large.scaled(0), "scale"),
        (lambda: Cortex(large, "log"), "compact, paper"),
        (lambda: Retina.load("4k", "gpu"), "auto, cpu, cuda"),
        (lambda: Retina.load("4k", threads=0), "threads"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()
