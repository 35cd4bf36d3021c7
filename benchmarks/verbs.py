"""Times each verb that ends by itself, and each node, on a small and a large input.

python benchmarks/verbs.py > benchmarks/results/verbs.json
"""

import contextlib
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
from bags import write_video
from topics import usage

from retina_ros.benchmark import inputs, timing
from retina_ros.nodes import GAZE_NODES, environment

RETINA = [sys.executable, "-m", "retina_ros.cli"]
SIZES = {"small": ((320, 240), 1, 500, 8), "large": ((3840, 2160), 10, 10_000, 48)}
VERBS = (
    "doctor",
    "demo --seconds {seconds} --size {width}x{height} --video=",
    "track clip.mp4 --out track.csv",
    "track clip.mp4 --box 100,100,80,80 --out track.csv",
    "saliency classes/a --out maps",
    "show opponent classes/a/0.jpg --out shown.jpg",
    "build --nodes {nodes} --out retina.npz",
    "convert clip.mp4 bag",
    "bag info bag",
    "bag video bag --out bag.mp4",
    "dataset add things.set classes --retina 4k",
    "dataset split things.set",
    "dataset preview things.set --out sheet.png",
    "train classifier things.set --epochs 1 --out things.onnx",
)


def write_inputs(size: tuple[int, int], seconds: int, count: int) -> None:
    """Write a video, and two classes of `count` pictures."""
    write_video(Path("clip.mp4"), size, seconds)
    pictures = inputs.resized(inputs.pictures()[0], size)
    for half, label in enumerate("ab"):
        Path("classes", label).mkdir(parents=True)
        for index in range(count):
            picture = pictures[2 * index % len(pictures) + half]
            cv2.imwrite(f"classes/{label}/{index}.jpg", picture[:, index:])


def time_verb(words: list[str]) -> dict:
    """Return the whole command's time, its start included, and its peak memory."""
    started = time.perf_counter()
    child = subprocess.Popen([*RETINA, *words], stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(child.pid, 0)
    assert status == 0, words
    return {"s": round(time.perf_counter() - started, 2), "mb": round(used.ru_maxrss / 1000)}


def time_nodes(fps: int = 10, seconds: int = 8) -> dict:
    """Run each in a process of its own on the pictures, and return its CPU time a frame."""
    settings = ("source:=classes/loop", f"fps:={fps}", "record:=live")
    Path("classes/loop").mkdir()
    Path("classes/loop/0.jpg").symlink_to("../a/0.jpg")
    options = ["--ros-args", "--log-level", "error", *(w for s in settings for w in ("-p", s))]
    with contextlib.ExitStack() as stack:
        children = {}
        for name in (*GAZE_NODES, "recorder", "viewer"):
            child = children[name] = subprocess.Popen([*RETINA, "run", name, *options])
            stack.callback(child.wait, 20)
            stack.callback(child.send_signal, signal.SIGINT)
        time.sleep(12)
        before = {name: usage([child])[1] for name, child in children.items()}
        time.sleep(seconds)
        after = {name: usage([child]) for name, child in children.items()}
    return {
        name: {"cpu_ms": round(1000 * (cpu - before[name]) / fps / seconds, 1), "mb": round(memory)}
        for name, (memory, cpu) in after.items()
    }


if __name__ == "__main__":
    os.environ.update(
        environment.private_network(), RETINA_ROS_DATA=str(inputs.data_folder().resolve())
    )
    results = timing.machine()
    for name, (size, seconds, nodes, count) in SIZES.items():
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            # Elsewhere, since a child's peak memory starts from its parent's.
            maker = multiprocessing.Process(target=write_inputs, args=(size, seconds, count))
            maker.start()
            maker.join()
            values = {"width": size[0], "height": size[1], "seconds": seconds, "nodes": nodes}
            results[name] = {verb: time_verb(verb.format(**values).split()) for verb in VERBS}
            results[name]["nodes"] = time_nodes()
    print(json.dumps(results, indent=1))
