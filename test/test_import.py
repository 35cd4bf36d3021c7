import pickle

import numpy as np
import pytest
import reference
from scipy.io import loadmat, savemat

from retina_ros.data import messages, types
from retina_ros.data.pickles import load_array
from retina_ros.data.retinavision import import_retina
from retina_ros.retina import Retina
from retina_ros.retina.kernels import Cpu
from retina_ros.retina.records import Header


def their_files(retina):
    """Return LOC and COEFF for the first nodes of one of ours."""
    loc, coeff = np.zeros((300, 7)), np.empty((1, 300), object)
    for row, node in enumerate(range(0, 4196, 14)):
        xs, ys, coeff[0, row] = reference.window(retina, node)
        x, y = retina.centres[node]
        loc[row] = (
            xs.mean(),
            ys.mean(),
            np.hypot(x, y),
            np.arctan2(y, x),
            0,
            retina.sigmas[node],
            len(xs),
        )
    return loc, coeff


def sample_as_they_do(loc, coeff, frame, at):
    corners = np.int64(loc[:, :2] + at - loc[:, 6:] / 2 + 0.5)
    pairs = zip(corners, coeff.ravel(), strict=True)
    return [(frame[y : y + len(k), x : x + len(k)] * k).sum() for (x, y), k in pairs]


@pytest.mark.parametrize("form", [0, 2, 3, 5, "mat"])
def test_every_form_of_file_gives_the_same_retina(retina, tmp_path, rng, form):
    loc, coeff = their_files(Retina.load("4k", "cpu"))
    for name, array in (("loc", np.asfortranarray(loc)), ("coeff", coeff)):
        if form == "mat":
            savemat(tmp_path / name, {name: array}, appendmat=False)
        else:
            (tmp_path / name).write_bytes(pickle.dumps(array, form))
    frame = rng.integers(0, 256, (200, 200), np.uint8)
    for names in (["loc"], ["loc", "coeff"]):
        assert "300 nodes" in retina("import", *names, "--out", "r.npz")
        found = Retina.load(tmp_path / "r.npz").sample(frame, (100, 100))[:, 0]
        np.testing.assert_allclose(found, sample_as_they_do(loc, coeff, frame, 100), atol=0.25)


@pytest.mark.parametrize(
    "names", [("8k_loc.pkl", "8k_coeff.pkl"), ("8k_loc.pkl",), ("locv2_1.mat", "coeffv2_1.mat")]
)
def test_the_authors_retinas_sample_as_their_own_kernels_do(data, backend, rng, names):
    paths = [data / "retinavision" / name for name in names]
    if names[0].endswith("mat"):
        loc, coeff = (loadmat(path)[path.stem[:-2]] for path in paths)
    else:
        loc, coeff = (
            load_array((paths[0].parent / f"8k_{n}.pkl").read_bytes()) for n in ("loc", "coeff")
        )
    layout, frame = import_retina(*paths), rng.integers(0, 2, (300, 300), np.uint8) * 255
    found = Retina(layout, Retina.load("4k", backend).backend).sample(frame, (150, 150))[:, 0]
    np.testing.assert_allclose(found, sample_as_they_do(loc, coeff, frame, 150), atol=0.2)
    message = types.serialise(messages.GEOMETRY, messages.Geometry(Header(), layout))
    assert types.deserialise(messages.GEOMETRY, message).layout.id == layout.id


def test_the_authors_large_retina_keeps_its_size(data):
    retina = Retina(import_retina(data / "retinavision" / "ret50k_loc.pkl"), Cpu())
    assert (len(retina), retina.widths.max(), retina.holes().sum()) == (50_000, 17, 0)
    with pytest.raises(ValueError, match="name its COEFF"):
        import_retina(data / "retinavision" / "locv2_1.mat")


class Call:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@pytest.mark.parametrize("protocol", range(6))
def test_a_pickle_runs_nothing(tmp_path, protocol):
    for call in (Call(open, str(tmp_path / "made"), "w"), Call(np.save, str(tmp_path / "made"), 1)):
        for content in (call, np.array([call], object)):
            with pytest.raises(ValueError, match="only arrays are read"):
                load_array(pickle.dumps(content, protocol))
    assert not list(tmp_path.iterdir())


def test_files_that_do_not_fit_are_refused_by_cause(retina, tmp_path):
    loc, coeff = their_files(Retina.load("4k", "cpu"))
    lumpy = coeff.copy()
    lumpy[0, 7] = np.eye(3) + 0.1
    for name, array in {
        "loc": loc,
        "coeff": coeff,
        "few": coeff[:, 1:],
        "lumpy": lumpy,
        "dict": {1: 2},
    }.items():
        (tmp_path / name).write_bytes(pickle.dumps(array))
    for names, cause in {
        "coeff loc": "coeff is not a LOC file",
        "loc few": "a kernel for each of 300",
        "loc lumpy": "kernel 7 is not a round Gaussian",
        "dict": "more than an array",
    }.items():
        assert cause in retina("import", *names.split(), "--out", "r.npz", fails=True)
    assert "also an input" in retina("import", "loc", "--out", "loc", fails=True)
