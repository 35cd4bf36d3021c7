"""How soon the eye reaches every one of some objects scattered round a room."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from retina_ros.devices.motors import SimulatedHead
from retina_ros.evaluating.loop import CAMERA, FPS
from retina_ros.gaze.gaze import Gaze
from retina_ros.gaze.roaming import DWELL
from retina_ros.gaze.sight import Bearing, Sight, separations
from retina_ros.retina.eye import Eye
from retina_ros.retina.records import Frame, Pinhole
from retina_ros.sim.scenarios import SCATTER, scatter
from retina_ros.sim.trial import Rig
from retina_ros.sim.world import World
from retina_ros.vision.saliency import Saliency

LONGEST = 120.0  # s

_REACHED = math.radians(3)  # from an object's centre: the fovea's radius
_RANDOM_RUNS, _RANDOM_SACCADES = 21, 10_000


def explore(
    scene: NDArray[np.uint8],
    saliency: Saliency,
    rng: np.random.Generator,
    camera: Pinhole = CAMERA,
    fps: float = FPS,
) -> tuple[list[float], list[float]]:
    """Return the times at which each further object is reached: ours, and random saccades'."""
    actors = scatter(rng)
    places = [actor.path(0) for actor in actors]
    world, eye = World(scene, camera, actors=actors), Eye(saliency.retina)
    rig, reached = Rig(SimulatedHead(), Gaze()), np.full(len(actors), np.inf)
    for index in range(round(LONGEST * fps)):
        pose = rig.sense(now := index / fps)
        vector = eye.see(Frame(pose.header, world.render(now, pose)), camera)
        decision = rig.gaze.attend(saliency.read(vector).peaks(), now)
        assert decision
        eye.look(decision.fixation)
        rig.act(decision, now)
        apart = separations(places, [Sight(camera, pose, 1).bearing(*vector.fixation)])[:, 0]
        reached[(apart < _REACHED) & (reached > now)] = now
        if np.isfinite(reached).all():
            break
    runs = [_at_random(places, rng) for _ in range(_RANDOM_RUNS)]
    return np.sort(reached).tolist(), np.median(runs, axis=0).tolist()


def _at_random(places: list[Bearing], rng: np.random.Generator) -> NDArray[np.float64]:
    """Time saccades that keep to the objects' band, and that never wait for the head."""
    hits = separations(places, rng.uniform(-1, 1, (_RANDOM_SACCADES, 2)) * SCATTER) < _REACHED
    return np.sort(np.where(hits.any(axis=1), hits.argmax(axis=1), _RANDOM_SACCADES)) * DWELL
