import os
import sys

import host_cupy
import numpy as np
import pytest

from retina_ros import cli
from retina_ros.benchmark.inputs import data_folder
from retina_ros.nodes import environment
from retina_ros.retina import Retina
from retina_ros.sim.room import draw_room
from retina_ros.vision.tracker import Tracker

os.environ.update(environment.private_network(), OMP_NUM_THREADS="1")

LIVE = (
    "cli",
    "docs",
    "graph",
    "install",
    "launch",
    "network_loop",
    "onvif",
    "remote",
    "visca_and_vapix",
    "web",
)


def pytest_collection_modifyitems(items):
    for item in items:
        if "graph" in item.fixturenames or item.path.stem.removeprefix("test_") in LIVE:
            item.add_marker(pytest.mark.live)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture(scope="session")
def data():
    if not data_folder().is_dir():
        pytest.skip(f"no real data in {data_folder()}; set RETINA_ROS_DATA")
    return data_folder().resolve()


@pytest.fixture(scope="session")
def room():
    return draw_room()


@pytest.fixture(scope="session")
def large():
    return Retina.load("50k", "cpu")


@pytest.fixture
def tracker():
    return Tracker()


@pytest.fixture(scope="session")
def host_modules(tmp_path_factory):
    return host_cupy.modules(tmp_path_factory.mktemp("cuda"))


@pytest.fixture
def cupy(request, monkeypatch):
    """CuPy if there is a GPU. Otherwise an imitation, which runs our CUDA source on the host."""
    try:
        import cupy

        cupy.cuda.runtime.getDevice()
    except (ImportError, RuntimeError):
        for name, module in request.getfixturevalue("host_modules").items():
            monkeypatch.setitem(sys.modules, name, module)
    return sys.modules["cupy"]


@pytest.fixture(params=["cpu", "cuda"])
def backend(request):
    if request.param == "cuda":
        request.getfixturevalue("cupy")
    return request.param


@pytest.fixture
def graph(tmp_path):
    if reason := environment.missing_ros():
        pytest.skip(reason)
    from ros_graph import Graph

    with Graph(tmp_path) as graph:
        yield graph


@pytest.fixture
def retina(tmp_path, monkeypatch, capsys):
    """Run the command in this process and in tmp_path, and return what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli.runtime, "prepare", lambda: None)

    def run(*arguments, fails=False):
        code, printed = cli.main(list(map(str, arguments))), "".join(capsys.readouterr())
        assert bool(code) == fails, printed
        return printed

    return run
