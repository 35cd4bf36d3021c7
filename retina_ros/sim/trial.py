"""A run of the loop against the simulator, and its score."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from retina_ros.devices.driver import Driver, Limits
from retina_ros.devices.motors import SimulatedHead
from retina_ros.devices.poses import Pose
from retina_ros.gaze.gaze import Decision, Gaze
from retina_ros.pipeline import Pipeline
from retina_ros.retina.records import Frame
from retina_ros.sim.world import Truth, World


@dataclass(frozen=True)
class Outcome:
    """A frame that led to a command."""

    truth: Truth
    fixation: tuple[int, int]
    found: bool
    latency: float  # s from the frame's stamp to the command


def summarise(outcomes: Sequence[Outcome], due: int) -> dict[str, float]:
    """Score a run in which `due` frames should have led to commands."""
    if not outcomes:
        raise RuntimeError("no frame led to a command")
    errors = [math.degrees(outcome.truth.error) for outcome in outcomes]
    latencies = [1000 * outcome.latency for outcome in outcomes]
    return {
        "frames": len(outcomes),
        "dropped": due - len(outcomes),
        "lost": sum(not outcome.found for outcome in outcomes),
        "median_error_deg": round(float(np.median(errors)), 3),
        "max_error_deg": round(max(errors), 3),
        "median_latency_ms": round(float(np.median(latencies)), 2),
        "p99_latency_ms": round(float(np.percentile(latencies, 99)), 2),
    }


class Rig:
    """A gaze on a simulated head, wired as the nodes wire them."""

    def __init__(self, head: SimulatedHead, gaze: Gaze) -> None:
        self.gaze, self._head, self._driver = gaze, head, Driver(head, Limits())
        gaze.head = self._driver.condition(0)

    def sense(self, now: float) -> Pose:
        """Tell gaze the head's pose, and return it."""
        self.gaze.poses.add(pose := self._head.pose(now))
        return pose

    def act(self, decision: Decision, now: float) -> None:
        """Pass a command to the head."""
        self._driver.command(decision.command, now, now)


def run(world: World, pipeline: Pipeline, head: SimulatedHead, fps: float) -> Iterator[Outcome]:
    """Step the loop with no ROS, as fast as it will go. Latencies are real, and delay nothing."""
    rig = Rig(head, pipeline.gaze)
    for index in itertools.count():
        now, started = index / fps, time.perf_counter()
        pose = rig.sense(now)
        step = pipeline.step(Frame(pose.header, world.render(now, pose)), world.camera)
        rig.act(step.decision, now)
        truth, latency = Truth(pose.header, now, pose), time.perf_counter() - started
        yield Outcome(truth, step.vector.fixation, step.target.found, latency)
