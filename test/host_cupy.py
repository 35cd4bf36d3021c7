"""The few CuPy calls that the CUDA back end makes, with its kernels compiled for the host."""

import ctypes
import subprocess
from types import SimpleNamespace

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from retina_ros.retina.kernels.cuda import KERNELS, SOURCE

PRELUDE = """
#include <algorithm>
#include <cmath>
#include <utility>
using std::max;
using std::min;
#define __global__
#define __device__
#define __align__(bytes) alignas(bytes)
static struct { int x; } blockIdx, blockDim, threadIdx;
static void atomicAdd(float* sum, float value) { *sum += value; }

// Takes pointers to the arguments, as cuLaunchKernel does, and also checks their sizes.
template <class... A, size_t... I>
bool launch(void (*kernel)(A...), std::index_sequence<I...>, int grid, int block, void** values,
            int* sizes) {
    if (sizes[sizeof...(A)] || ((sizes[I] != sizeof(A)) || ...)) return false;
    blockDim.x = block;
    for (blockIdx.x = 0; blockIdx.x < grid; ++blockIdx.x)
        for (threadIdx.x = 0; threadIdx.x < block; ++threadIdx.x) kernel(*(A*)values[I]...);
    return true;
}
template <class... A> auto indices(void (*)(A...)) { return std::index_sequence_for<A...>(); }
#define EXPORT(name) extern "C" bool launch_##name(int g, int b, void** values, int* sizes) \\
    { return launch(name, indices(name), g, b, values, sizes); }
"""


class DeviceArray(NDArrayOperatorsMixin):
    """Like CuPy's array, it refuses to pass for NumPy's."""

    def __init__(self, memory):
        self.memory = memory
        for name in ("shape", "dtype", "ndim", "size", "strides", "fill"):
            setattr(self, name, getattr(memory, name))

    def __array__(self, *_, **__):
        raise TypeError("implicit conversion to a NumPy array")

    def __len__(self):
        return len(self.memory)

    def __getitem__(self, index):
        return DeviceArray(self.memory[index])

    def __setitem__(self, index, value):
        self.memory[on_device(index) if isinstance(index, DeviceArray) else index] = on_device(
            value
        )

    def __array_ufunc__(self, ufunc, method, *inputs, out=()):
        options = {"out": on_device(out[0])} if out else {}
        return DeviceArray(getattr(ufunc, method)(*map(on_device, inputs), **options))

    def astype(self, dtype):
        return DeviceArray(self.memory.astype(dtype))

    def view(self, dtype):
        return DeviceArray(self.memory.view(dtype))

    def reshape(self, shape):
        return DeviceArray(self.memory.reshape(shape))

    def set(self, source, stream=None):
        assert (source.shape, source.dtype) == (self.shape, self.dtype)
        self.memory[...] = source

    def get(self, stream=None, out=None):
        out = np.empty(self.shape, self.dtype) if out is None else out
        np.copyto(out, self.memory, casting="no")
        return out


def on_device(value):
    assert not isinstance(value, np.ndarray), "CuPy does not mix its arrays with NumPy's"
    return getattr(value, "memory", value)


def modules(folder):
    """Compile the kernels, and return what stands for `cupy` and `cupyx`."""
    source = PRELUDE + SOURCE.read_text() + "".join(f"EXPORT({name})\n" for name in KERNELS)
    command = ["c++", "-std=c++17", "-O2", "-shared", "-fPIC", "-x", "c++", "-", "-o"]
    subprocess.run([*command, folder / "kernels.so"], input=source, text=True, check=True)
    library = ctypes.CDLL(str(folder / "kernels.so"))

    def get_function(name):
        function = library[f"launch_{name}"]
        function.restype = ctypes.c_bool

        def launch(grid, block, arguments):
            assert all(isinstance(value, DeviceArray | np.generic) for value in arguments)
            values = [
                np.array(value.memory.ctypes.data if isinstance(value, DeviceArray) else value)
                for value in arguments
            ]
            pointers = np.array([value.ctypes.data for value in values])
            sizes = np.array([value.nbytes for value in values] + [0] * 20, np.int32)
            assert function(*grid, *block, pointers.ctypes, sizes.ctypes), f"arguments of {name}"

        return launch

    runtime = SimpleNamespace(getDevice=lambda: 0, getDeviceProperties=lambda _: {"name": b"host"})
    stream = SimpleNamespace(synchronize=lambda: None)
    cupy = SimpleNamespace(
        ndarray=DeviceArray,
        RawModule=lambda code: SimpleNamespace(get_function=get_function),
        cuda=SimpleNamespace(runtime=runtime, get_current_stream=lambda: stream),
        asarray=lambda array: DeviceArray(np.array(array)),
        ascontiguousarray=lambda a, dtype: DeviceArray(np.ascontiguousarray(a.memory, dtype)),
        empty=lambda shape, dtype: DeviceArray(np.full(shape, 77, dtype)),
        zeros=lambda shape, dtype: DeviceArray(np.zeros(shape, dtype)),
        from_dlpack=lambda tensor: tensor.array,
    )
    return {"cupy": cupy, "cupyx": SimpleNamespace(empty_pinned=np.empty)}
