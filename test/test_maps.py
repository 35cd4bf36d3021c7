"""The cortical maps, the tessellation's variants, and `retina show`."""

import cv2
import numpy as np
import pytest

from retina_ros.retina import Cortex, Layout, Retina, tessellation
from retina_ros.retina.cortex import LAYOUTS
from retina_ros.showing import measures


@pytest.mark.parametrize(
    ("layout", "overlap"),
    [*((name, 0) for name in LAYOUTS), ("compact", 0.2), ("paper", 0.2), ("log-alpha", 0.2)],
)
def test_a_pixel_shows_the_place_that_it_says(backend, layout, overlap):
    retina = Retina.load("4k", backend)
    cortex = Cortex(retina, layout, overlap)
    image, places = cortex.render(128 + 100 * retina.centres / retina.radius), cortex.positions()
    shown = (np.hypot(*places.T).T < 0.9) & image.all(axis=2)
    assert shown.mean() > 0.5
    assert np.percentile(np.abs(image - (128 + 100 * places))[shown], 95) < 2.5


@pytest.mark.parametrize(("degrees", "zoom"), [(30, 1), (0, 1.3), (-100, 0.8)])
def test_turning_and_scaling_become_shifts_in_the_log_polar_map(large, rng, degrees, zoom):
    cortex = Cortex(large, "log-polar")
    frame = cv2.resize(
        rng.integers(0, 256, (70, 70), np.uint8), (1400, 1400), interpolation=cv2.INTER_CUBIC
    )
    moved = cv2.warpAffine(frame, cv2.getRotationMatrix2D((700, 700), -degrees, zoom), (1400, 1400))
    before, after = (
        cortex.render(large.sample(each, (700, 700))).astype(int) for each in (frame, moved)
    )
    per_radian = cortex.shape[0] / (2 * np.pi)
    shift = round(np.radians(degrees) * per_radian), round(np.log(zoom) * per_radian)
    assert np.abs(np.roll(before, shift, (0, 1)) - after)[:, 40:-40].mean() < 4
    assert np.abs(before - after)[:, 40:-40].mean() > 15


@pytest.mark.parametrize("layout", ["compact", "paper", "log-alpha"])
def test_with_overlap_each_hemifield_holds_all_of_a_target_on_the_meridian(large, layout):
    offsets = large.centres - (0, 200)
    edges = np.column_stack([np.hypot(*(offsets - (side, 0)).T) < 10 for side in (-45, 45)]) * 255
    for overlap, whole in ((0, False), (0.15, True)):
        for half in np.split(Cortex(large, layout, overlap).render(edges), 2, axis=1):
            assert (half.max(axis=(0, 1)) > 200).all() == whole
    with pytest.raises(ValueError, match="no hemifields"):
        Cortex(large, "log-polar", 0.1)


def test_translations_shape_the_fovea():
    peaks, corners = {}, {}
    for kind in tessellation.TRANSLATIONS:
        layout = tessellation.self_organise(2000, iterations=3000, fovea=0.3, translations=kind)
        points = layout.centres @ [1, 1j] / layout.radius
        peaks[kind] = np.sum(np.abs(points) < 0.1)
        corners[kind] = -np.cos(4 * np.angle(points[np.abs(np.abs(points) - 0.38) < 0.08])).mean()
    assert peaks["radial"] > peaks["composite"] > peaks["horizontal-vertical"]
    assert corners["horizontal-vertical"] > 0.015 + abs(corners["radial"])


def test_the_papers_rule_sizes_the_fields_and_survives_its_file(tmp_path):
    plain = Layout.load("4k")
    (tmp_path / "r").write_bytes(tessellation.with_paper_fields(plain, 0.4, 0.26).to_bytes())
    retina = Retina.load(tmp_path / "r", "cpu")
    np.testing.assert_array_equal(retina.widths, np.ceil(plain.spacings.astype(float) * 0.4 / 0.26))
    np.testing.assert_allclose(retina.sigmas, 0.26 * retina.widths)


def test_a_badly_chosen_retina_shows_holes_and_aliasing(large):
    bad = Retina(tessellation.with_paper_fields(large.layout, 0.12, 0.26), large.backend)
    assert bad.holes().sum() > 100_000
    assert measures.aliasing(bad)[1] > 0.5
    assert measures.aliasing(large)[1] < 0.08


@pytest.mark.parametrize(
    "view", ["cortex", "backprojection", "maps", "opponent", "pyramid", "gabor", "coverage"]
)
def test_show_draws_each_view(retina, tmp_path, room, view):
    cv2.imwrite(str(tmp_path / "in.png"), room[700:900, 1500:1800])
    retina("show", view, "in.png", "--retina", "4k", "--at", "40,150", "--out", "out.png")
    picture = cv2.imread(str(tmp_path / "out.png"))
    assert picture.std() > 10
    if view == "cortex":
        small = Retina.load("4k")
        expected = Cortex(small).render(small.sample(room[700:900, 1500:1800], (40, 150)))
        np.testing.assert_allclose(picture, expected, atol=1)


def test_build_and_show_make_the_papers_retinas(retina, tmp_path):
    retina(
        "build",
        "--nodes",
        256,
        "--iterations",
        500,
        "--translations",
        "composite",
        "--fields",
        0.4,
        0.26,
        "--out",
        "r.npz",
    )
    retina("show", "tessellation", "--retina", "r.npz", "--out", "t.jpg")
    assert cv2.imread(str(tmp_path / "t.jpg")).shape == (400, 1600, 3)
    rows = retina("show", "pyramid", "--retina", "r.npz", "--grow", "--out", "p.png").splitlines()
    assert [row.split()[0] for row in rows[2:]] == ["16", "64", "256"]
    assert "also an input" in retina("show", "gabor", "p.png", "--out", "p.png", fails=True)
    assert "outside" in retina(
        "show", "gabor", "p.png", "--at", "9999,0", "--out", "q.png", fails=True
    )
