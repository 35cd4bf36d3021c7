import numpy as np
import pytest

pytest.importorskip("yourdfpy")

from baxter_arm import Arm

from retina_ros.devices import wrist
from retina_ros.devices.heads import Condition
from retina_ros.gaze.gaze import Gaze, GazeSettings
from retina_ros.retina.angles import to_world
from retina_ros.retina.records import Header, Pinhole
from retina_ros.vision.target import Target

CAMERA = Pinhole.from_fov(640, 400, 1.3)


@pytest.mark.parametrize("limb", ["left", "right"])
def test_the_gimbal_turns_as_the_urdf_says(rng, limb):
    arm = Arm(limb)
    for _ in range(50):
        before = rng.uniform(arm.low, arm.high)
        after = np.append(before[:4], rng.uniform(arm.low, arm.high)[4:])
        poses = (wrist.pose(Header(), angles[4:], (0, 0, 0)) for angles in (before, after))
        first, second = (np.array(to_world(np.eye(3), p.pan, p.tilt, p.roll)) for p in poses)
        expected = (arm.camera(before).inv() * arm.camera(after)).as_matrix()
        np.testing.assert_allclose(first.T @ second, expected, atol=1e-4)


def steer(arm, angles, ray):
    """Follow a fixed point for 4 s. Return the last error, and every pose on the way."""
    spot, gaze, rates, path = (
        arm.camera(angles).apply(ray),
        Gaze(GazeSettings(max_speed=1)),
        (0, 0, 0),
        [],
    )
    gaze.head = Condition(Header(), delay=0, uncertainty=0.1)
    for time in np.arange(1, 5, 0.05):
        gaze.poses.add(wrist.pose(Header.at(time), angles[4:], rates))
        seen = arm.camera(angles).inv().apply(spot)
        command = gaze.step(
            Target(Header.at(time), True, 1, *CAMERA.pixel(seen), CAMERA, 200), time
        ).command
        rates = wrist.joint_rates(angles[4:], (command.pan_velocity, command.tilt_velocity))
        path.append(angles := angles + 0.05 * np.append(np.zeros(4), rates))
    return np.hypot(*seen[1:]) / seen[0], np.array(path)


def test_gaze_centres_a_point_from_random_arm_poses(rng):
    arm = Arm("left")
    for _ in range(10):
        angles = rng.uniform(arm.low, arm.high)
        angles[4:6] = rng.uniform(-2, 2), rng.choice([-1, 1]) * rng.uniform(0.6, 1.1)
        assert steer(arm, angles, (1, *rng.uniform(-0.25, 0.25, 2)))[0] < 0.01


@pytest.mark.parametrize("ray", [(1, 0.3, 0), (1, -0.3, -0.2), (1, 0, -0.4)])
def test_it_works_its_way_out_of_the_straight_wrist(ray):
    assert steer(Arm("left"), np.zeros(7), ray)[0] < 0.02


@pytest.mark.parametrize(
    ("w0", "w1", "ray"), [(2.9, 1.5, (1, 0.5, 0)), (0, 1.9, (1, 0, -0.4)), (0, 0.4, (1, 0, 0.42))]
)
def test_it_stays_within_limits_and_never_straightens(w0, w1, ray):
    arm = Arm("left")
    error, path = steer(arm, np.array([0, 0, 0, 1, w0, w1, 0]), ray)
    assert error > 0.1
    assert np.all((arm.low < path) & (path < arm.high))
    assert path[:, 5].min() >= 0.15
