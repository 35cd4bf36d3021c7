"""The CPU kernels on other processors, and at the very edge of their memory."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

GUARDED = """
import ctypes, mmap
import numpy as np
import reference
from retina_ros.retina import Cortex, Retina

page, pages, rng = mmap.PAGESIZE, 32, np.random.default_rng(0)
memory = np.frombuffer(mmap.mmap(-1, (pages + 2) * page), np.uint8)
memory[:] = rng.integers(0, 256, len(memory))
for guard in (memory[:page], memory[-page:]):
    assert not ctypes.CDLL(None).mprotect(guard.ctypes, ctypes.c_size_t(page), 0)
usable = memory[page:-page]

for scale in (1, 3):
    retina = Retina.load("4k", "cpu", scale=scale)
    nodes = rng.choice(len(retina), 60)
    for channels in CHANNELS:
        for height, width in ((1, 1), (3, 3), (4, 9), (90, 131)):
            size = height * width * channels
            for frame in (usable[:size], usable[-size:]):
                frame = frame.reshape(height, width, channels)
                for fixation in ((0, 0), (width - 1, height - 1), (width - 50, height - 40)):
                    expected = reference.sample(retina, frame, fixation, nodes)
                    assert np.abs(retina.sample(frame, fixation)[nodes] - expected).max() < 0.5

vector = usable[-len(retina) * 12 :].view(np.float32).reshape(-1, 3)
vector[:] = rng.uniform(0, 255, vector.shape)
assert np.abs(retina.backproject(vector) - reference.backproject(retina, vector)[0]).max() < 0.52
assert Cortex(retina).render(vector).any()
"""

FOR_ARM = """
import re
import llvmlite.binding as llvm
import numpy as np
from retina_ros.retina import Cortex, Retina
from retina_ros.retina.kernels import cpu_project, cpu_sample

retina = Retina.load("4k", "cpu")
vector = retina.sample(np.zeros((9, 9, 3), np.uint8), (0, 0))
retina.backproject(vector), Cortex(retina).render(vector)
llvm.initialize_all_targets(), llvm.initialize_all_asmprinters()
try:
    machine = llvm.Target.from_triple("aarch64-linux-gnu").create_target_machine("cortex-a72")
except RuntimeError:
    raise SystemExit(77)
for kernel, instruction in (
    (cpu_sample.kernel(3), "umull"),
    (cpu_project.spread(3), "fmla"),
    (cpu_project.gather(3, 1, True), "fmla"),
):
    (text,) = kernel.inspect_llvm().values()
    # Numba's reference counting has already been rewritten for the host.
    text = text.replace("llvm.x86.atomic", "host.atomic").replace(" immarg", "")
    module = llvm.parse_assembly(re.sub(r'"target-(cpu|features)"="[^"]*"', "", text))
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    assert re.search(instruction + r"\\s+v", machine.emit_assembly(module)), instruction
"""


def run(script, **variables):
    command, folder = [sys.executable, "-c", script], Path(__file__).parent
    return subprocess.run(command, cwd=folder, env={**os.environ, **variables}).returncode


def test_no_kernel_reads_past_a_frame_or_vector():
    assert run("CHANNELS = 1, 2, 3, 4" + GUARDED) == 0


@pytest.mark.skipif(platform.machine() != "x86_64", reason="these are x86 processors")
@pytest.mark.parametrize(("name", "features"), [("x86-64", ""), ("haswell", "+avx2,+fma")])
def test_other_x86_processors_give_the_same_results(tmp_path, name, features):
    if features and "avx2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this processor cannot run AVX2")
    overrides = {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features}
    assert run("CHANNELS = [3]" + GUARDED, NUMBA_CACHE_DIR=str(tmp_path), **overrides) == 0


def test_the_kernels_compile_to_neon(tmp_path):
    overrides = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    if (code := run(FOR_ARM, NUMBA_CACHE_DIR=str(tmp_path), **overrides)) == 77:
        pytest.skip("this build of LLVM has no Arm target")
    assert code == 0
