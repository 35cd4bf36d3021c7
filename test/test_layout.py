import io
import pickle

import numpy as np
import pytest

from retina_ros.retina import Layout, Retina, tessellation
from retina_ros.retina.graph import regularity


@pytest.mark.parametrize(
    ("name", "nodes", "sizes", "identity"),
    [("4k", 4196, (160, 176), "fa1fe70e9f2ec859"), ("50k", 50_000, (900, 960), "c7ba13aa0a985c9a")],
)
def test_shipped_retinas_are_regular_and_whole(name, nodes, sizes, identity):
    retina = Retina.load(name, "cpu")
    assert (len(retina), retina.id) == (nodes, identity)  # models and bags refer to the id
    assert sizes[0] <= 2 * retina.radius < retina.size <= sizes[1]
    assert regularity(retina.layout) >= 0.8
    assert retina.holes().sum() == 0
    assert np.diff(np.hypot(*retina.centres.T)).min() > -1e-4
    assert retina.layout.spacings[:20].min() == pytest.approx(1)


def test_narrow_fields_leave_holes(large):
    narrow = Layout(large.layout.centres, large.layout.spacings, 0.2, 0.6)
    assert narrow.id != large.id
    assert Retina(narrow, large.backend).holes().sum() > 1000


def test_self_organisation_is_seeded_regular_and_foveated():
    steps = []
    first = tessellation.self_organise(500, seed=3, iterations=4010, progress=steps.append)
    assert sum(steps) == 4010
    assert first.id == tessellation.self_organise(500, seed=3, iterations=4010).id
    assert first.id != tessellation.self_organise(500, seed=4, iterations=4010).id
    assert regularity(first) > 0.65  # random points have 0.3
    assert first.spacings[-100:].mean() > 2.5 * first.spacings[:20].mean()


def test_an_iteration_follows_the_learning_rule(rng):
    points = rng.uniform(0, 1, 700) * np.exp(1j * rng.uniform(0, 7, 700))
    for turn in (0.2j, 1.1 * np.exp(1j), 6 + 0j):
        expected = points.copy()
        for stimulus in points * turn + 0.05:
            if abs(stimulus) <= 1:
                winner = np.abs(points - stimulus).argmin()
                expected[winner] += 0.01 * (stimulus - points[winner])
        found = tessellation._learn(
            points, np.array([turn]), np.array([0.05 + 0j]), np.array([0.01])
        )
        np.testing.assert_allclose(np.sort(found), np.sort(expected), atol=1e-12)


def test_a_file_keeps_the_retina(tmp_path, large):
    (path := tmp_path / "mine").write_bytes(large.layout.to_bytes())
    assert Retina.load(path, "cpu", scale=0.5).id == large.id


def _changed(**fields):
    buffer = io.BytesIO()
    np.savez(buffer, **{**np.load(io.BytesIO(Layout.load("4k").to_bytes())), **fields})
    return buffer.getvalue()


BAD_FILES = {
    "not a zip": pickle.dumps([1]),
    "zip file": _changed()[:-100],
    "format version 2": _changed(version=2),
    "allow_pickle": _changed(centres=np.array([{}], object)),
    "finite": _changed(centres=np.full((4196, 2), np.nan)),
    "shapes": _changed(spacings=np.ones(5)),
    "spacings must be above 0": _changed(spacings=np.zeros(4196)),
    "sigma_per_spacing": _changed(sigma_per_spacing=0),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, cause):
    (path := tmp_path / "bad.npz").write_bytes(BAD_FILES[cause])
    with pytest.raises(ValueError, match=f"bad.npz.*{cause}"):
        Layout.load(path)


def test_an_unknown_name_lists_the_shipped_ones():
    with pytest.raises(FileNotFoundError, match="4k, 50k"):
        Layout.load("5k")
