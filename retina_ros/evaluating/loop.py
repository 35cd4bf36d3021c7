"""One closed-loop trial, in simulated time."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from retina_ros.devices.motors import SimulatedHead
from retina_ros.devices.poses import Pose
from retina_ros.evaluating.contestants import Contestant
from retina_ros.gaze.gaze import Decision, Gaze
from retina_ros.gaze.sight import Bearing, unit_vectors
from retina_ros.retina.records import DEFAULT_FOV_DEG, Frame, Pinhole
from retina_ros.sim.scenarios import Story
from retina_ros.sim.trial import Rig
from retina_ros.sim.world import World
from retina_ros.vision.box import Box
from retina_ros.vision.colour import Colour
from retina_ros.vision.target import Target

FPS = 30
CAMERA = Pinhole.from_fov(1280, 960, math.radians(DEFAULT_FOV_DEG))


@dataclass(frozen=True)
class Moment:
    """One frame of a trial: the truth, and what was made of it."""

    pose: Pose
    bearing: Bearing
    box: Box | None
    visible: float  # share of the box
    target: Target
    decision: Decision
    misled: bool = False  # whether the report is on another actor, and off the target

    @property
    def error(self) -> float:
        """The angle from the optical axis to the target, in degrees."""
        return pointing_errors([self.pose], [self.bearing]).item()

    @property
    def on_target(self) -> bool:
        """Whether the target is reported, with its centre in the true box."""
        target = self.target
        return bool(target.found and self.box and self.box.holds(target.x, target.y))

    @property
    def overlap(self) -> float:
        """Of the reported box with the true one."""
        return self.box.overlap(self.target.box) if self.box and self.target.found else 0.0


def pointing_errors(poses: list[Pose], bearings: list[Bearing]) -> NDArray[np.float64]:
    """Return the angle between each pose and its bearing, in degrees."""
    axes = unit_vectors(np.array([(pose.pan, pose.tilt) for pose in poses]))
    cosines = (axes * unit_vectors(np.array(bearings))).sum(axis=1)
    return np.degrees(np.arccos(cosines.clip(-1, 1)))  # type: ignore[no-any-return]


def play(story: Story, scene: NDArray[np.uint8], contestant: Contestant) -> Iterator[Moment]:
    """Run a story. The contestant is given the true box in the first frame, as a user would."""
    world = World(scene, CAMERA, actors=story.actors, screen=story.screen)
    rig, actor = Rig(SimulatedHead(story.motors), Gaze()), story.actors[story.target]
    for index in range(round(story.seconds * FPS)):
        pose = rig.sense(now := index / FPS)
        frame, box = Frame(pose.header, world.render(now, pose)), world.boxes[story.target]
        if index == 0:
            assert box and actor.figure
            contestant.begin(rig.gaze, frame, box, Colour(*actor.figure.colours[0]))
        target, decision = contestant.step(frame, CAMERA)
        rig.act(decision, now)
        hits = [bool(each and each.holds(target.x, target.y)) for each in world.boxes]
        misled = target.found and any(hits) and not hits[story.target]
        yield Moment(pose, actor.path(now), box, world.visible(box), target, decision, misled)
