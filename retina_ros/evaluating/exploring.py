"""How soon the eye reaches every one of some objects scattered round a room."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from retina_ros.devices.motors import SimulatedHead
from retina_ros.devices.poses import Pose
from retina_ros.evaluating.loop import CAMERA, FPS
from retina_ros.gaze.gaze import Gaze
from retina_ros.gaze.roaming import DWELL
from retina_ros.gaze.sight import Bearing, Sight, separations
from retina_ros.retina.eye import Eye
from retina_ros.retina.records import Fixation, Frame, Header, Pinhole
from retina_ros.sim.scenarios import SCATTER, scatter
from retina_ros.sim.trial import Rig
from retina_ros.sim.world import World
from retina_ros.vision.saliency import MAX_PEAKS, Peaks, Saliency

LONGEST = 150.0  # s

_REACHED = math.radians(3)  # from an object's centre: the fovea's radius
_RANDOM_RUNS, _RANDOM_SACCADES = 21, 10_000


def explore(
    scene: NDArray[np.uint8],
    saliency: Saliency,
    rng: np.random.Generator,
    camera: Pinhole = CAMERA,
    fps: float = FPS,
) -> dict[str, list[float]]:
    """Return the times at which each further object is reached.

    They are ours, those of the same gaze when its peaks are random, and those of random saccades.
    """
    actors = scatter(rng)
    places = [actor.path(0) for actor in actors]
    world, eye = World(scene, camera, actors=actors), Eye(saliency.retina)

    def see(pose: Pose, at: tuple[float, float]) -> Peaks:
        frame = Frame(pose.header, world.render(pose.header.time, pose))
        return saliency.read(eye.see(frame, camera, at)).peaks()

    def guess(pose: Pose, at: tuple[float, float]) -> Peaks:
        radius = eye.retina.radius
        pixels = (camera.clamp(*p) for p in at + radius * rng.uniform(-0.7, 0.7, (MAX_PEAKS, 2)))
        points = np.array([(*pixel, rng.random()) for pixel in pixels])
        return Peaks(pose.header, camera, (round(at[0]), round(at[1])), radius, points)

    return {
        "retina": _roam(see, places, camera, fps, LONGEST),
        "random peaks": _roam(guess, places, camera, 1 / DWELL, 4 * LONGEST),
        "random": np.median([_at_random(places, rng) for _ in range(_RANDOM_RUNS)], 0).tolist(),
    }


def _roam(
    look: Callable[[Pose, tuple[float, float]], Peaks],
    places: list[Bearing],
    camera: Pinhole,
    fps: float,
    longest: float,
) -> list[float]:
    rig, reached = Rig(SimulatedHead(), Gaze()), np.full(len(places), np.inf)
    fixation = Fixation(Header(), camera.cx, camera.cy)
    for index in range(round(longest * fps)):
        pose = rig.sense(now := index / fps)
        peaks = look(pose, camera.clamp(*fixation.at(now)))
        decision = rig.gaze.attend(peaks, now)
        assert decision
        rig.act(decision, now)
        fixation, sight = decision.fixation, Sight(camera, pose, 1)
        apart = separations(places, [sight.bearing(*peaks.fixation)])[:, 0]
        reached[(apart < _REACHED) & (reached > now)] = now
        if np.isfinite(reached).all():
            break
    return np.sort(reached).tolist()  # type: ignore[no-any-return]


def _at_random(places: list[Bearing], rng: np.random.Generator) -> NDArray[np.float64]:
    """Time saccades that keep to the objects' band, and that never wait for the head."""
    hits = separations(places, rng.uniform(-1, 1, (_RANDOM_SACCADES, 2)) * SCATTER) < _REACHED
    return np.sort(np.where(hits.any(axis=1), hits.argmax(axis=1), _RANDOM_SACCADES)) * DWELL
