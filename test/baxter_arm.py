"""Baxter's real kinematics, from its URDF, by an outside library."""

import importlib.metadata

import numpy as np
from scipy.spatial.transform import Rotation

JOINTS = ("s0", "s1", "e0", "e1", "w0", "w1", "w2")
OPTICAL_TO_BODY = np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]])  # columns: forward, left, up


class Arm:
    def __init__(self, limb):
        import yourdfpy

        files = importlib.metadata.files("example-robot-data")
        path = next(file for file in files if file.name == "baxter.urdf").locate()
        self._robot = yourdfpy.URDF.load(str(path), load_meshes=False)
        self._limb, self.names = limb, [f"{limb}_{joint}" for joint in JOINTS]
        limits = [self._robot.joint_map[name].limit for name in self.names]
        self.low, self.high = np.array([(limit.lower, limit.upper) for limit in limits]).T

    def camera(self, angles):
        """Return the rotation from the camera's forward, left and up axes to the robot's."""
        self._robot.update_cfg(dict(zip(self.names, np.array(angles, float), strict=True)))
        optical = self._robot.get_transform(f"{self._limb}_hand_camera_link")[:3, :3]
        return Rotation.from_matrix(optical @ OPTICAL_TO_BODY)
