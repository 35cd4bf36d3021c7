"""What is particular to the CUDA back end. test_retina.py checks its results."""

import ctypes
import importlib.util
import sys
from pathlib import Path

import numpy as np
import pytest

from retina_ros.retina import Cortex, Retina
from retina_ros.retina.kernels import cuda


@pytest.mark.parametrize("architecture", ["sm_75", "sm_87", "sm_90", "sm_120"])
def test_nvrtc_compiles_the_kernels_without_spills(architecture):
    if not (package := importlib.util.find_spec("nvidia")):
        pytest.skip("NVRTC is not installed; it comes with the 'test' extra")
    folders = map(Path, package.submodule_search_locations)
    nvrtc = ctypes.CDLL(str(next(p for f in folders for p in f.glob("**/libnvrtc.so.12"))))
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    source = cuda.SOURCE.read_bytes()
    assert not nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"kernels.cu", 0, None, None)
    options = (ctypes.c_char_p * 2)(f"-arch={architecture}".encode(), b"--ptxas-options=-v")
    failed = nvrtc.nvrtcCompileProgram(program, len(options), options)
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    nvrtc.nvrtcGetProgramLog(program, log := ctypes.create_string_buffer(size.value))
    print(report := log.value.decode())
    assert not failed
    assert "warning" not in report
    assert all(f"'{name}' for '{architecture}'" in report for name in cuda.KERNELS)
    assert report.count(" 0 bytes spill stores") == len(cuda.KERNELS)


def test_without_a_gpu_cuda_is_an_error_and_auto_says_why(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(RuntimeError, match=r"needs a working NVIDIA GPU.*pip install '.\[cuda\]'"):
        Retina.load("4k", "cuda")
    assert "cpu, 1 thread (no GPU: CuPy is not installed" in Retina.load("4k").backend.description


def test_auto_takes_a_gpu_only_if_it_agrees_with_the_cpu(cupy, monkeypatch):
    assert Retina.load("4k").backend.name == "cuda"
    monkeypatch.setattr(cuda.Cuda, "gatherer", lambda *_: lambda _, out: out.fill(3))
    backend = Retina.load("4k").backend
    assert backend.name == "cpu"
    assert "its cortex is" in backend.description


class Tensor:
    """Another library's array on the GPU."""

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


def test_device_arrays_stay_on_the_device(cupy, rng):
    retina, frame = Retina.load("4k", "cuda"), rng.integers(0, 256, (200, 300, 4), np.uint8)
    cortex, expected = Cortex(retina), retina.sample(frame[::-1], (40, 100))
    resident = cupy.asarray(frame)[::-1]
    for given in (resident, Tensor(cupy.asarray(frame[::-1].copy()))):
        vector = retina.sample(given, (40, 100))
        np.testing.assert_allclose(vector.get(), expected, atol=1e-3)
    np.testing.assert_allclose(cortex.render(vector).get(), cortex.render(expected), atol=1)
    np.testing.assert_allclose(
        retina.backproject(vector).get(), retina.backproject(expected), atol=1
    )
    batch = retina.sample_batch([resident], [(40, 100), (-999, 0)]).get()
    np.testing.assert_allclose(batch, [expected, 0 * expected], atol=1e-3)
