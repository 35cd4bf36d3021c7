"""Opponent cells, the pyramid and filters on the graph."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import reference
from plates import plate

from retina_ros.devices import photos
from retina_ros.retina import (
    Filter,
    Gabor,
    Layout,
    Opponent,
    Pyramid,
    Retina,
    colouring,
    neighbours,
    rectify,
)
from retina_ros.retina.layout import spacings_of, spiral
from retina_ros.showing import measures


def exact_cells(retina, frame, at, nodes):
    widths = np.ceil(3 * 2.4 * retina.layout.spacings * retina.scale)
    wide = SimpleNamespace(centres=retina.centres, sigmas=3 * retina.sigmas, widths=widths)
    (b, g, r), (sb, sg, sr) = (
        reference.sample(each, frame, at, nodes).T for each in (retina, wide)
    )
    single = [r - g, b - (r + g) / 2, sg - sr, (sr + sg) / 2 - sb]
    return np.column_stack([*single, single[0] + 0.9 * single[2], single[1] + 0.9 * single[3]])


def rms(errors):
    return np.sqrt(np.mean(np.square(errors), axis=0))


@pytest.mark.parametrize(
    ("name", "scale", "at"),
    [("50k", 1, (450, 450)), ("50k", 0.5, (200, 800)), ("4k", 3, (300, 99))],
)
def test_opponent_cells_match_exact_surrounds(backend, rng, name, scale, at):
    retina, frame = Retina.load(name, backend, scale=scale), plate()[0]
    cells, inside = (
        Opponent(retina).sample(frame, at),
        (np.abs(retina.centres + at - 449.5) <= 450).all(axis=1),
    )
    nodes = rng.choice(np.flatnonzero(inside), 600)
    assert (
        rms(cells[nodes] - exact_cells(retina, frame, at, nodes)) < [0.3, 0.3, 1, 1, 1, 1]
    ).all()
    assert not cells[~inside].any()


def test_opponent_cells_on_photographs(data, large, rng):
    cells, nodes = Opponent(large), rng.choice(len(large), 300)
    for path in photos.find(data / "photos" / "clic2025")[:6]:
        frame = cv2.resize(photos.read(path), (1280, 1080))
        assert (
            rms(
                cells.sample(frame, (640, 540))[nodes]
                - exact_cells(large, frame, (640, 540), nodes)
            ).max()
            < 2
        )


def test_a_figure_emerges_from_a_colour_blindness_plate(large):
    frame, shape = plate()
    x, y = np.rint(large.centres + 450).astype(int).clip(0, 899).T
    disc = np.hypot(*large.centres.T) < 400
    grey = large.sample(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), (450, 450))[disc, 0]
    cells = Opponent(large).sample(frame, (450, 450))[disc]
    likeness = [abs(np.corrcoef(each, shape[y, x][disc])[0, 1]) for each in (grey, cells[:, 0])]
    assert likeness[0] < 0.1
    assert likeness[1] > 0.8
    figure, double = shape[y, x][disc], cells[:, 4]  # which answers mostly to the dots' edges
    assert double[figure].mean() > 3
    assert double[~figure].mean() < -1


def test_an_even_colour_leaks_a_tenth_in_any_order_of_channels():
    cells, frame = (
        Opponent(Retina.load("4k", "cpu")),
        np.full((300, 300, 4), (20, 60, 200, 9), np.uint8),
    )
    for given, order in ((frame, "bgr"), (frame[..., 2::-1], "rgb")):
        expected = np.tile([140, -110, -140, 110, 14, -11], (4196, 1))
        np.testing.assert_allclose(cells.sample(given, (150, 150), order), expected, atol=0.6)
    with pytest.raises(ValueError, match="colour frame"):
        cells.sample(frame[..., 0], (0, 0))


def test_signs_are_parted_and_coloured():
    signed = np.array([[3, -4], [-50, 0]], np.float32)
    assert rectify(signed).tolist() == [[3, 0, 0, 4], [0, 50, 0, 0]]
    red, white, green = colouring.diverging(np.array([99.0, 0, -99]), colouring.RED_GREEN).tolist()
    assert (tuple(red), tuple(green)) == colouring.RED_GREEN
    assert min(white) > 240


def test_the_papers_pyramid_has_five_levels(large):
    centres = spiral(large.layout, 4096)
    levels = Pyramid(Retina(Layout(centres, spacings_of(centres)), large.backend))
    assert [len(each) for each in levels.centres] == [4096, 1024, 256, 64, 16]
    assert len(levels) == 5456


@pytest.mark.parametrize("channels", [1, 3])
def test_superposition_gives_the_imagevector_back(backend, rng, channels):
    levels = Pyramid(Retina.load("4k", backend))
    vector = rng.integers(0, 256, (4196, channels), np.uint8)
    np.testing.assert_allclose(levels.superpose(levels.decompose(vector)), vector, atol=1e-3)
    flat = levels.decompose(np.full((4196, channels), 90))
    np.testing.assert_allclose(flat[: levels.levels[-1].start], 0, atol=1e-3)
    np.testing.assert_allclose(flat[levels.levels[-1]], 90, atol=1e-3)


def test_each_level_likes_stripes_twice_as_coarse_as_the_last(large):
    levels, ring = Pyramid(large), (250, 400)
    for level, period in enumerate((18, 36, 72, 144)):
        bands = levels.decompose(100 * np.sin(large.centres[:, 0] * 2 * np.pi / period))
        strengths = [
            rms(bands[rows][np.digitize(np.hypot(*centres.T), ring) == 1, 0])
            for rows, centres in zip(levels.levels, levels.centres, strict=True)
        ]
        assert np.argmax(strengths) == level


def test_the_error_falls_with_each_level_and_rises_outwards(large, rng):
    frame = sum(
        cv2.resize(rng.uniform(0, 42, (n, n, 3)), (950, 950)) for n in 8 * 2 ** np.arange(6)
    )
    errors = np.array(
        [*measures.pyramid_errors(Pyramid(large), frame.astype(np.uint8), (475, 475)).values()]
    )
    assert (np.diff(errors, axis=0) < 0).all()
    assert (np.diff(errors[-1]) > 0).all()


def test_the_graph_joins_near_nodes_both_ways():
    layout = Layout.load("4k")
    graph = neighbours(layout)
    assert (graph != graph.T).nnz == 0
    apart = np.linalg.norm(layout.centres[:300, None] - layout.centres, axis=2) + 99 * np.eye(
        300, 4196
    )
    assert graph[np.arange(300), apart.argmin(axis=1)].all()
    assert 5.8 < graph.nnz / len(layout) < 6


@pytest.mark.parametrize("channels", [1, 3])
def test_a_filter_matches_a_walk_over_the_graph(backend, rng, channels):
    retina, vector = Retina.load("4k", backend), rng.uniform(0, 255, (4196, channels))

    def kernel(x, y):
        return np.column_stack([x, y * y, np.ones_like(x)])

    responses, graph = Filter(retina, kernel, rings=2).apply(vector), neighbours(retina.layout)
    for node in rng.choice(4196, 40):
        near = list({far for each in graph[node].indices for far in (each, *graph[each].indices)})
        offsets = (retina.centres[near] - retina.centres[node]) / retina.layout.spacings[node]
        np.testing.assert_allclose(
            responses[node], kernel(*offsets.T).T @ vector[near], rtol=1e-4, atol=0.02
        )
    with pytest.raises(ValueError, match="finite weights"):
        Filter(retina, lambda x, y: x * np.nan)


def test_a_turned_grating_moves_the_response_in_fovea_and_periphery(large):
    gabor, radii = Gabor(large), np.hypot(*large.centres.T)
    assert gabor.energy(np.full((len(large), 3), 200)).max() < 0.01
    y, x = np.indices((940, 940))
    for ring in (radii < 15, np.abs(radii - 150) < 20, np.abs(radii - 400) < 20):
        period = 4 * np.median(large.layout.spacings[ring])
        for index, angle in enumerate(gabor.angles):
            stripes = 128 + 100 * np.sin(
                (y * np.cos(angle) - x * np.sin(angle)) * 2 * np.pi / period
            )
            energy = gabor.energy(large.sample(stripes.astype(np.uint8), (470, 470)))[ring]
            assert (energy.argmax(axis=1) == index).all()
            assert energy[:, index].mean() > 8 * energy[:, index - 2].mean()


def test_responses_stay_on_the_device(cupy, rng):
    retina, frame = Retina.load("4k", "cuda"), rng.integers(0, 256, (150, 300, 3), np.uint8)
    cells, levels, gabor = Opponent(retina), Pyramid(retina), Gabor(retina)
    for respond in (
        lambda f: rectify(cells.sample(f, (99, 70))),
        lambda f: levels.superpose(levels.decompose(retina.sample(f, (99, 70))), 1),
        lambda f: gabor.energy(retina.sample(f, (99, 70))),
    ):
        np.testing.assert_allclose(respond(cupy.asarray(frame)).get(), respond(frame), atol=0.01)
