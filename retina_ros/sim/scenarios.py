"""Seeded stories for the simulator: who moves where, and what kind of head watches."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from retina_ros.devices.motors import Motors
from retina_ros.sim.figures import KINDS, Figure
from retina_ros.sim.world import Actor

# 250 ms of delay, ten commands a second, and sixteen speeds up to 1 rad/s.
SECURITY_CAMERA = Motors(max_speed=1.0, delay=0.25, interval=0.1, speed_step=1 / 16)
OBJECTS = 12
SCATTER = (math.radians(165), math.radians(20))  # of pan and tilt, either way
HIDDEN = (2.0, 3.0)  # s between which a hidden target is wholly behind its screen
STOP = 12.0  # s at which the slow head's target has come to rest

Path = Callable[[float], tuple[float, float]]


@dataclass(frozen=True)
class Story:
    """One trial. `target` indexes the actors."""

    actors: list[Actor]
    seconds: float
    target: int = 0
    screen: tuple[float, float] | None = None
    motors: Motors = field(default_factory=Motors)


def scatter(rng: np.random.Generator) -> list[Actor]:
    """Return bright balls and toys, 5° high, that stand still all round the room."""
    actors = []
    for index in range(OBJECTS):
        pan = SCATTER[0] * (2 * (index + rng.uniform(0.15, 0.85)) / OBJECTS - 1)
        place = pan, SCATTER[1] * rng.uniform(-1, 1)
        figure = Figure.random(KINDS[1 + index % 2], rng, bright=True)
        actors.append(Actor(_still(place), lambda _: math.radians(5), figure, rests=0))
    return actors


def tell(name: str, index: int, rng: np.random.Generator) -> Story:
    """Return the `index`th trial of one of STORIES. The kinds of figure take turns."""
    kind = KINDS[index % len(KINDS)]
    height = math.radians(rng.uniform(10, 20) if kind == "person" else rng.uniform(3, 8))
    return STORIES[name](Actor(_wander(rng), lambda _: height, Figure.random(kind, rng)), rng)


def _still(place: tuple[float, float]) -> Path:
    return lambda _: place


def _wander(rng: np.random.Generator) -> Path:
    """Return a path like the demo's, which starts from rest in the middle of the view."""
    pan, tilt = np.radians(rng.uniform((20, 5), (30, 10))) * rng.choice([-1, 1], 2)
    across, down = rng.uniform((0.7, 0.9), (1.1, 1.4))

    def path(seconds: float) -> tuple[float, float]:
        seconds = _set_off(seconds)
        return pan * math.sin(across * seconds), tilt * math.sin(down * seconds)

    return path


def _set_off(seconds: float) -> float:
    return seconds - 0.4 * (1 - math.exp(-seconds / 0.4))


def _ease(share: float) -> float:
    return 0.5 - 0.5 * math.cos(math.pi * min(max(share, 0), 1))


def _follow(target: Actor, rng: np.random.Generator) -> Story:
    """It comes nearer and goes away, to between 0.6 and 1.6 times its size."""
    rate = rng.uniform(0.9, 1.3) * rng.choice([-1, 1])
    swelling = replace(target, height=lambda t: target.height(t) * 1.6 ** math.sin(rate * t))
    return Story([swelling], 5.0)


def _passing(target: Actor, figure: Figure | None, rng: np.random.Generator) -> Story:
    height, side = target.height(0), rng.choice([-1, 1])
    speed, gap = side * math.radians(rng.uniform(8, 20)), height * rng.uniform(0.3, 1)
    gap *= rng.choice([-1, 1])

    def path(seconds: float) -> tuple[float, float]:
        pan, tilt = target.path(seconds)
        return pan + speed * (seconds - 2), tilt + gap

    other, behind = Actor(path, target.height, figure), int(rng.integers(2))
    return Story([other, target] if behind else [target, other], 3.5, behind)


def _look_alike(target: Actor, rng: np.random.Generator) -> Story:
    """One of the same kind and main colours brushes past, in front or behind."""
    return _passing(target, target.figure and target.figure.look_alike(rng), rng)


def _twin(target: Actor, rng: np.random.Generator) -> Story:
    """An exact copy brushes past."""
    return _passing(target, target.figure, rng)


def _hidden(target: Actor, rng: np.random.Generator) -> Story:
    """It spends at least a second wholly behind a screen, and changes its pace there."""
    speed = math.radians(rng.uniform(12, 24)) * rng.choice([-1, 1])
    rate, phase = rng.uniform(1.5, 2.5), rng.uniform(0, math.tau)

    def path(seconds: float) -> tuple[float, float]:
        moved = _set_off(seconds)
        moved += 0.6 * (math.sin(rate * moved + phase) - math.sin(phase)) / rate
        return speed * moved, target.path(seconds)[1]

    assert target.figure
    half = target.height(0) * (0.25 if target.figure.kind == "person" else 0.56)
    low, high = sorted(path(seconds)[0] for seconds in HIDDEN)
    return Story([replace(target, path=path)], 5.0, screen=(low - half, high + half))


def _left(target: Actor, rng: np.random.Generator) -> Story:
    """It dashes 100° to 130° away, much faster than the head can turn, and wanders there."""
    away = math.radians(rng.uniform(100, 130)) * rng.choice([-1, 1])
    rise = math.radians(rng.uniform(-12, 12))

    def path(seconds: float) -> tuple[float, float]:
        (pan, tilt), share = target.path(seconds), _ease((seconds - 1.5) / 0.8)
        return pan + away * share, tilt + rise * share

    return Story([replace(target, path=path)], 7.5)


def _slow(target: Actor, rng: np.random.Generator) -> Story:
    """A security camera follows it. It ends at rest, where any oscillation would show."""
    second = _wander(rng)  # at half the pace, so that the path does not repeat

    def path(seconds: float) -> tuple[float, float]:
        braking = min(max(seconds - STOP + 2, 0), 2)
        seconds = min(seconds, STOP) - braking**2 / 4
        (pan, tilt), (more_pan, more_tilt) = target.path(seconds), second(seconds / 2)
        return pan + more_pan / 2, tilt + more_tilt / 2

    return Story([replace(target, path=path, rests=STOP)], STOP + 5, motors=SECURITY_CAMERA)


def _slow_walk(target: Actor, rng: np.random.Generator) -> Story:
    """The same camera follows it on legs of 1.5 to 3 s, each at a new speed, with no warning."""
    times = np.minimum(np.cumsum([0, *rng.uniform(1.5, 3, 8)]), STOP)
    places = np.radians(rng.uniform(-1, 1, (len(times), 2)) * (25, 8)) * (times > 0)[:, None]
    places[times == STOP] = places[times < STOP][-1]

    def path(seconds: float) -> tuple[float, float]:
        moments = seconds + np.linspace(-0.3, 0, 7)  # a turn takes 0.3 s
        pan, tilt = (float(np.interp(moments, times, axis).mean()) for axis in places.T)
        return pan, tilt

    return Story([replace(target, path=path, rests=STOP)], STOP + 5, motors=SECURITY_CAMERA)


STORIES = {
    "follow": _follow,
    "look-alike": _look_alike,
    "twin": _twin,
    "hidden": _hidden,
    "left": _left,
    "slow": _slow,
    "slow-walk": _slow_walk,
}
