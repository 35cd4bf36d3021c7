"""A simulated robot and camera, behind Baxter's topics or ros2_control's: `fake_robot.py KIND`.

It says how it is on `truth`, and takes "disable", "estop", "mute" or anything else on `trouble`.
"""

import array
import contextlib
import json
import math
import sys
import time

import numpy as np
import rclpy
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Float64MultiArray, String
from trajectory_msgs.msg import JointTrajectory

from retina_ros.devices.poses import Pose
from retina_ros.retina.records import Header, Pinhole
from retina_ros.sim.world import Truth, World, load_scene


class Robot:
    def __init__(self, node, names, angles, states, image):
        self.node, self.names, self.angles = node, names, np.array(angles, float)
        self.rates, self.until, self.trouble = np.zeros(len(names)), math.inf, ""
        self.time, self.began, self.commands = time.time(), None, 0
        self.world = World(load_scene(), Pinhole.from_fov(640, 400, math.radians(70)))
        self.states = node.create_publisher(JointState, states, 10)
        self.images = node.create_publisher(Image, image, 1)
        self.truths = node.create_publisher(String, "truth", 10)
        node.create_subscription(String, "trouble", lambda m: setattr(self, "trouble", m.data), 1)
        node.create_timer(0.02, self.report)
        node.create_timer(1 / 30, self.show)

    def advance(self):
        now = time.time()
        self.angles += self.rates * max(min(now, self.until) - self.time, 0)
        self.rates *= now < self.until
        self.time = now
        return self.node.get_clock().now().to_msg()

    def obey(self, rates, seconds):
        self.advance()
        self.rates, self.until = np.array(rates, float), self.time + seconds
        self.commands += 1
        self.began = self.began or (self.time if self.rates.any() else None)

    def report(self):
        stamp = self.advance()
        for part in (slice(-1), slice(-1, None)) if self.trouble != "mute" else ():
            state = JointState(name=self.names[part], position=self.angles[part].tolist())
            state.header.stamp, state.velocity = stamp, self.rates[part].tolist()
            self.states.publish(state)

    def show(self):
        stamp = self.advance()
        truth = Truth(Header(), 0.2 + 0.7 * (self.time - (self.began or self.time)), self.pose())
        bgra = np.dstack([self.world.render(truth.seconds, truth.pose), np.zeros((400, 640), "u1")])
        image = Image(width=640, height=400, step=2560, encoding="bgra8")
        image.header.stamp, image.data = stamp, array.array("B", bgra.tobytes())
        self.images.publish(image)
        facts = {"error": math.degrees(truth.error), "moving": bool(self.rates.any())}
        facts |= {"seconds": truth.seconds, "commands": self.commands, "time": self.time}
        self.truths.publish(String(data=json.dumps(facts)))


class Turret(Robot):
    """Its joints are listed tilt first, and its pan looks right."""

    def __init__(self, node):
        super().__init__(node, ["nod", "turn"], [0, 0], "joint_states", "image_raw")
        node.create_subscription(
            Float64MultiArray, "turret/commands", lambda m: self.obey(m.data, math.inf), 1
        )
        node.create_subscription(JointTrajectory, "turret/joint_trajectory", self.on_trajectory, 1)

    def on_trajectory(self, trajectory):
        (point,) = trajectory.points
        assert not (trajectory.header.stamp.sec or any(point.velocities))
        goal = [point.positions[trajectory.joint_names.index(name)] for name in self.names]
        seconds = point.time_from_start.sec + point.time_from_start.nanosec / 1e9
        self.advance()
        self.obey((goal - self.angles) / seconds, seconds)

    def pose(self):
        return Pose(Header(), -self.angles[1], self.angles[0])


class Baxter(Robot):
    """The left arm, with its wrist rolled by a right angle. It obeys even when it should not."""

    def __init__(self, node):
        from baxter_arm import Arm
        from baxter_core_msgs.msg import AssemblyState, JointCommand

        self.arm, neutral = Arm("left"), [0, -0.55, 0, 0.75, 0, 1.26]
        self.room = self.arm.camera([*neutral, 0]).inv()
        topics = "/robot/joint_states", "/cameras/left_hand_camera/image"
        super().__init__(node, self.arm.names, [*neutral, math.pi / 2], *topics)
        node.create_subscription(
            JointCommand, "/robot/limb/left/joint_command", self.on_command, 10
        )
        states = node.create_publisher(AssemblyState, "/robot/state", 1)
        node.create_timer(
            0.05,
            lambda: states.publish(
                AssemblyState(enabled=self.trouble != "disable", stopped=self.trouble == "estop")
            ),
        )

    def on_command(self, command):
        assert command.mode == 2
        given = dict(zip(command.names, command.command, strict=True))
        assert set(given) <= set(self.names[4:])
        self.obey([given.get(name, 0) for name in self.names], math.inf)

    def pose(self):
        pan, tilt, roll = (self.room * self.arm.camera(self.angles)).as_euler("ZYX")
        return Pose(Header(), pan, tilt, roll=roll)


if __name__ == "__main__":
    rclpy.init(signal_handler_options=rclpy.signals.SignalHandlerOptions.NO)
    robot = {"baxter": Baxter, "turret": Turret}[sys.argv[1]](rclpy.create_node("robot"))
    with contextlib.suppress(KeyboardInterrupt):
        rclpy.spin(robot.node)
