"""Times the real nodes from outside, over ROS, beside a bare rclpy image hop.

    python benchmarks/topics.py > benchmarks/results/topics.json

Frames are 1080p photographs with a ball, played from memory by the camera node.
"""

import argparse
import contextlib
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import Image

from retina_ros import msg
from retina_ros.benchmark import inputs, timing
from retina_ros.data.bag import Bag
from retina_ros.nodes import NODES, environment

SIZE = (1920, 1080)
RUN = [sys.executable, "-m", "retina_ros.cli", "run"]
BARE_CAMERA = [sys.executable, __file__, "--bare-camera"]
PROMPT_DISCOVERY = """<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
<participant profile_name="prompt" is_default_profile="true"><rtps><builtin><discovery_config>
<leaseAnnouncement><sec>0</sec><nanosec>400000000</nanosec></leaseAnnouncement>
</discovery_config></builtin></rtps></participant></profiles>"""


def bare_camera() -> None:
    """Publish frames at 30 Hz as any rclpy driver would, with every default."""
    node = rclpy.create_node("bare_camera")
    publisher = node.create_publisher(Image, "image_raw", 1)
    pixels = np.random.default_rng(0).bytes(3 * SIZE[0] * SIZE[1])

    def publish() -> None:
        message = Image(width=SIZE[0], height=SIZE[1], step=3 * SIZE[0], encoding="bgr8")
        message.header.stamp = node.get_clock().now().to_msg()
        message.data.frombytes(pixels)
        publisher.publish(message)

    node.create_timer(1 / 30, publish)
    with contextlib.suppress(KeyboardInterrupt, rclpy.executors.ExternalShutdownException):
        rclpy.spin(node)


def start_ros(profile: Path) -> None:
    """Announce ourselves often: by default a new process may wait 3 s to hear of an older one."""
    profile.write_text(PROMPT_DISCOVERY)
    with mock.patch.dict(os.environ, FASTRTPS_DEFAULT_PROFILES_FILE=str(profile)):
        rclpy.init()
        rclpy.create_node("first").destroy_node()  # which is when the profile is read


def write_frames(folder: str) -> None:
    """Save the frames for the camera node."""
    for i, frame in enumerate(inputs.with_ball(inputs.resized(inputs.pictures()[0], SIZE))):
        cv2.imwrite(f"{folder}/{i}.bmp", frame)


def usage(processes: list) -> tuple[float, float]:
    """Return the processes' resident megabytes, and the CPU seconds that they have used."""
    fields = [Path(f"/proc/{p.pid}/stat").read_text().rpartition(")")[2].split() for p in processes]
    return (
        sum(int(field[21]) for field in fields) * os.sysconf("SC_PAGESIZE") / 1e6,
        sum(int(field[11]) + int(field[12]) for field in fields) / os.sysconf("SC_CLK_TCK"),
    )


def measure(commands: list, message_type: type, topic: str, fps: float, seconds: float) -> dict:
    """Start processes, and time the messages on a topic from their stamps to their arrival."""
    node, executor, arrivals = rclpy.create_node("stopwatch"), SingleThreadedExecutor(), []
    executor.add_node(node)

    def note(message: Image) -> None:
        if message.header.frame_id or message_type is not msg.PanTiltCommand:  # or a hold
            stamp = message.header.stamp
            arrivals.append((stamp.sec + stamp.nanosec / 1e9, time.time()))

    def spin(duration: float, until=lambda: False) -> None:
        end = time.time() + duration
        while time.time() < end and not until():
            executor.spin_once(0.5)

    node.create_subscription(message_type, topic, note, 1 if message_type is Image else 100)
    started = time.time()
    processes = [subprocess.Popen(command) for command in commands]
    try:
        spin(30, lambda: arrivals)
        first = arrivals[0][1] - started
        spin(2)
        begin, (memory, cpu) = time.time(), usage(processes)
        spin(seconds + 0.2)
        final_memory, final_cpu = usage(processes)
    finally:
        for process in processes:
            process.send_signal(signal.SIGINT)
        for process in processes:
            process.wait(20)
        node.destroy_node()
    delays = [arrival - stamp for stamp, arrival in arrivals if 0 <= stamp - begin < seconds]
    return {
        **timing.statistics(delays),
        "dropped": round(max(0, 1 - len(delays) / (fps * seconds)), 4),
        "first_message_s": round(first, 2),
        "resident_mb": [round(memory), round(final_memory)],
        "cores_busy": round((final_cpu - cpu) / (seconds + 0.2), 2),
    }


def main(folder: str, seconds: float, only: str) -> dict:
    """Return every row whose name holds `only`."""
    # Another process makes these, so that the bare hop's subscriber has an untouched heap.
    (
        maker := multiprocessing.get_context("spawn").Process(target=write_frames, args=(folder,))
    ).start()
    maker.join()

    def ours(groups: list, fps: int, *more: str) -> list:
        settings = [
            "--ros-args",
            "--log-level",
            "warn",
            "-p",
            f"source:={folder}",
            "-p",
            f"fps:={fps}",
        ]
        return [[*RUN, *group, *settings, *more] for group in groups]

    commands, vectors = (msg.PanTiltCommand, "pan_tilt/command"), (msg.ImageVector, "imagevector")
    bag = Path(folder, "bag")
    rows = {
        "bare rclpy hop": ([BARE_CAMERA], Image, "image_raw", 30),
        "one process": (ours([NODES], 30), *commands, 30),
        "five processes": (ours([[name] for name in NODES], 30), *commands, 30),
        "imagevectors, one process": (ours([NODES], 30), *vectors, 30),
        "imagevectors, behind a bare camera": ([BARE_CAMERA, [*RUN, "retina"]], *vectors, 30),
        "60 Hz": (ours([NODES], 60), *commands, 60),
        "60 Hz, recording": (
            ours([[*NODES, "recorder"]], 60, "-p", f"record:={bag}"),
            *commands,
            60,
        ),
        **{
            f"one process at {fps} Hz": (ours([NODES], fps), *commands, fps)
            for fps in (240, 300, 400)
        },
    }
    results = {name: measure(*row, seconds) for name, row in rows.items() if only in name}
    if bag.exists():
        counts = Counter(channel.topic for channel, _, _ in Bag(bag, print).raw(lambda _: True))
        results["60 Hz, recording"]["recorded"] = counts
    return results


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=15, help="for each row")
    parser.add_argument("--only", default="", help="part of the names of the rows to run")
    parser.add_argument("--bare-camera", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.bare_camera:
        rclpy.init()
        bare_camera()
    else:
        os.environ.update(environment.private_network())
        with tempfile.TemporaryDirectory() as scratch:
            start_ros(Path(scratch, "prompt.xml"))
            results = main(scratch, arguments.seconds, arguments.only)
        print(json.dumps({**timing.machine(), **results}, indent=1))
