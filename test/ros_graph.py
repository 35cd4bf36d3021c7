"""Our nodes as real processes, and a plain rclpy node that talks to them over DDS."""

import array
import contextlib
import os
import signal
import subprocess
import time
import uuid
from pathlib import Path

import rclpy
from rclpy.executors import SingleThreadedExecutor
from scenes import RETINA, encode, pack
from sensor_msgs.msg import Image

from retina_ros.share import share_directory

PATIENCE = 90  # s; the first start compiles the kernels


class Process:
    def __init__(self, command, log):
        self._log = log
        with log.open("w") as output:
            self.child = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT)

    @property
    def log(self):
        return self._log.read_text()

    def stop(self, number=signal.SIGINT):
        self.child.send_signal(number)
        return self.child.wait(30)


class Graph:
    """Everything in it lives in a namespace of its own, and the probe has default transport."""

    def __init__(self, folder):
        self.namespace = f"/test_{uuid.uuid4().hex[:8]}"
        self._folder, self.processes = folder, []

    def __enter__(self):
        assert os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
        self._context = rclpy.Context()
        self._context.init(args=[])
        self.node = rclpy.create_node("probe", context=self._context, namespace=self.namespace)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        return self

    def __exit__(self, *_):
        running = [process for process in self.processes if process.child.poll() is None]
        try:
            codes = [process.stop() for process in running]
        finally:
            for process in running:
                process.child.kill()
            self._executor.shutdown()
            self.node.destroy_node()
            self._context.shutdown()
        for process in self.processes:
            print(process.log)
            assert "Traceback" not in process.log
        assert not any(codes)

    def run(self, *nodes, remap=(), namespace="", **parameters):
        namespace = f"{self.namespace}/{namespace}".rstrip("/")
        command = [*RETINA, "run", *nodes, "--ros-args", "-r", f"__ns:={namespace}"]
        command += ["--params-file", share_directory() / "config" / "tracking.yaml"]
        for name, value in parameters.items():
            command += ["-p", f"{name}:={value}"]
        for rule in remap:
            command += ["-r", rule]
        return self.start(command)

    def start(self, command):
        self.processes.append(Process(command, self._folder / f"{len(self.processes)}.log"))
        return self.processes[-1]

    def listen(self, message_type, topic, qos=100):
        messages = []
        self.node.create_subscription(message_type, topic, messages.append, qos)
        return messages

    def wait(self, condition, meanwhile=lambda: None, period=0.05):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            assert not any("Traceback" in process.log for process in self.processes)
            meanwhile()
            self.spin(period)

    def spin(self, seconds):
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._executor.spin_once(left)

    def ask(self, publisher, message, answers):
        """Publish a message, newly stamped, until there is an answer with that stamp."""
        stamp = message.header.stamp = self.node.get_clock().now().to_msg()

        def matching():
            return [answer for answer in answers if answer.header.stamp == stamp]

        self.wait(matching, lambda: publisher.publish(message), 0.1)
        return matching()[0]


def guardian_waits(process):
    """Whether a node has a child that has started up, and sleeps."""
    for _ in range(10):
        states = []
        for path in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                states.append(path.read_text().rpartition(")")[2].split()[:2])
        if ["S", str(process.child.pid)] not in states:
            return False
        time.sleep(0.003)
    return True


def image_message(bgr, encoding="bgr8", padding=0, big_endian=False):
    data, step = pack(encode(bgr, encoding), padding, big_endian)
    message = Image(height=bgr.shape[0], width=bgr.shape[1], encoding=encoding, step=step)
    message.is_bigendian, message.data = int(big_endian), array.array("B", data)
    return message
