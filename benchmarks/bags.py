"""Times `retina convert` on H.264 video that pans over photographs, and sizes its bags.

python benchmarks/bags.py > benchmarks/results/bags.json
"""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np

from retina_ros.benchmark import inputs, timing

FPS = 30
RUNS = [
    ((1280, 720), 10, ""),
    ((1280, 720), 60, ""),
    ((1280, 720), 60, "--explore"),
    ((1920, 1080), 10, "--vectors-only"),
]


def write_video(path: Path, size: tuple[int, int], seconds: int) -> None:
    """Show each photograph for a second, sliding sideways."""
    frames = inputs.resized(inputs.pictures()[0], size)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", FPS, options={"preset": "veryfast"})
        stream.width, stream.height = size
        for index in range(seconds * FPS):
            pixels = np.roll(frames[index // FPS % len(frames)], 5 * index, axis=1)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "bgr24")))
        container.mux(stream.encode())


def measure(folder: Path, size: tuple[int, int], seconds: int, option: str) -> dict:
    """Convert one video, and time the whole command, its start included."""
    if not (video := folder / f"{size[1]}-{seconds}.mp4").exists():
        # Elsewhere, since a child's peak memory starts from its parent's.
        maker = multiprocessing.Process(target=write_video, args=(video, size, seconds))
        maker.start()
        maker.join()
    bag, started = video.with_suffix(f".out{option}"), time.perf_counter()
    child = subprocess.Popen(
        [sys.executable, "-m", "retina_ros.cli", "convert", video, bag, *option.split()]
    )
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    took, written = time.perf_counter() - started, sum(f.stat().st_size for f in bag.iterdir())
    return {
        "times_real_time": round(seconds / took, 2),
        "peak_mb": round(usage.ru_maxrss / 1000),
        "times_smaller_than_frames": round(seconds * FPS * size[0] * size[1] * 3 / written, 1),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        results = {
            f"{run[0][1]}p, {run[1]} s {run[2]}".strip(): measure(Path(scratch), *run)
            for run in RUNS
        }
    print(json.dumps({**timing.machine(), **results}, indent=1))
