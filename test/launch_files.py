"""The launch files under launch_testing. Run it with `launch_test`."""

import math
import os
import sys
import tempfile
import time
import unittest
from pathlib import Path

import launch_testing
import launch_testing.actions
import launch_testing.asserts
import rclpy
from launch import LaunchDescription
from launch.actions import ExecuteProcess, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node

from retina_ros import msg
from retina_ros.nodes import environment
from retina_ros.share import share_directory

sys.path.append(str(HERE := Path(__file__).parent))
from cheap_camera import CheapCamera
from fake_servers import PASSWORD, USER, WebCamera

from retina_ros.sim.world import load_scene

os.environ.update(environment.private_network())
SCRATCH = tempfile.TemporaryDirectory()
BAG = f"{SCRATCH.name}/bag"


def describe(name, arguments, *others):
    path = share_directory() / "launch" / name
    source = PythonLaunchDescriptionSource(str(path))
    included = IncludeLaunchDescription(source, launch_arguments=arguments.items())
    return LaunchDescription([included, *others, launch_testing.actions.ReadyToTest()])


def own_camera(image):
    remappings = [("image_raw", image), ("camera_info", "/theirs/camera_info")]
    settings = [{"width": 640, "height": 400, "fov_deg": 100.0}]
    camera = Node(
        package="retina_ros", executable="camera_node", remappings=remappings, parameters=settings
    )
    return describe("track_camera.launch.py", {"namespace": "rig", "image": image}, camera)


@launch_testing.parametrize(
    "setup",
    ["composed", "separate", "own camera", "onvif", "ros2_control", "explore", "record", "replay"],
)
def generate_test_description(setup):
    if setup == "own camera":
        return own_camera("/theirs/image")
    if setup == "record":
        return describe("tracking_demo.launch.py", {"namespace": "rig", "record": BAG})
    if setup == "replay":
        return describe("replay.launch.py", {"namespace": "rig", "bag": BAG})
    if setup == "explore":
        return describe("explore.launch.py", {"namespace": "rig"})
    if setup == "onvif":
        os.environ["RETINA_PASSWORD"] = PASSWORD
        server = WebCamera(CheapCamera(load_scene())).__enter__()
        where = {"host": "127.0.0.1", "port": str(server.port), "user": USER, "mask": "0,0,230,30"}
        return describe("security_camera.launch.py", {"namespace": "rig", "head": "onvif", **where})
    if setup == "ros2_control":
        robot = ExecuteProcess(cmd=[sys.executable, str(HERE / "fake_robot.py"), "turret"])
        joints = {"pan_joint": "turn", "tilt_joint": "nod", "pan_sign": "-1"}
        topics = {"namespace": "rig", "controller": "/turret", "image": "/image_raw"}
        return describe("ros2_control.launch.py", {**topics, **joints}, robot)
    composed = str(setup == "composed").lower()
    return describe("tracking_demo.launch.py", {"namespace": "rig", "composed": composed})


class TestRunning(unittest.TestCase):
    def test_it_follows_the_ball(self, setup):
        def seen_through_their_lens(target):
            return target.found and abs(target.camera.fx - 320 / math.tan(math.radians(50))) < 0.1

        if setup == "own camera":
            self.listen_until(msg.Target, "/rig/target", seen_through_their_lens)
        elif setup == "explore":
            self.listen_until(
                msg.GazeState, "/rig/gaze/state", lambda s: s.state == "explore" and abs(s.pan) > 1
            )
        elif setup in ("onvif", "ros2_control", "replay"):
            self.listen_until(
                msg.GazeState, "/rig/gaze/state", lambda s: s.state == "pursue" and s.pan > 0.3
            )
        else:
            self.listen_until(msg.SimTruth, "/rig/sim/truth", lambda t: t.error < math.radians(2))

    def listen_until(self, message_type, topic, condition):
        rclpy.init()
        self.addCleanup(rclpy.shutdown)
        node, messages, deadline = rclpy.create_node("listener"), [], time.monotonic() + 90
        self.addCleanup(node.destroy_node)
        node.create_subscription(message_type, topic, messages.append, 100)
        while not (len(messages) > 90 and all(map(condition, messages[-40:]))):
            self.assertLess(time.monotonic(), deadline, f"{len(messages)} messages on {topic}")
            rclpy.spin_once(node, timeout_sec=0.1)


@launch_testing.post_shutdown_test()
class TestStopped(unittest.TestCase):
    def test_every_process_exits_cleanly(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
