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


def run(world: World, pipeline: Pipeline, head: SimulatedHead, fps: float) -> Iterator[Outcome]:
    """Step the loop with no ROS, as fast as it will go. Latencies are real, and delay nothing."""
    driver = Driver(head, Limits())
    for index in itertools.count():
        now, started = index / fps, time.perf_counter()
        pose = head.pose(now)
        pipeline.gaze.poses.add(pose)
        step = pipeline.step(Frame(pose.header, world.render(now, pose)), world.camera)
        driver.command(step.decision.command, now, now)
        truth, latency = Truth(pose.header, now, pose), time.perf_counter() - started
        yield Outcome(truth, step.vector.fixation, step.target.found, latency)
