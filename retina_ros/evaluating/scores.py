"""What each simulated trial is judged by."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from retina_ros.evaluating.loop import CAMERA, FPS, Moment
from retina_ros.evaluating.pid import best_pid
from retina_ros.sim.scenarios import HIDDEN, STOP, Story

Score = dict[str, float]  # a name that ends in "deg" or "s" is pooled by median, others by mean
Curves = dict[str, list[float]]  # for each frame

_REGAIN = {"hidden": 0.5, "left": 5.0}  # s from its return, and from its leaving
_PROMPT = 5  # frames in which to say that the target is lost
_STEADY = 5  # frames on the target that count as having it again, or on another as a jump


def judge(name: str, story: Story, trial: Iterator[Moment], pid: bool) -> tuple[Score, Curves]:
    """Run a trial for as long as its score needs. With `pid`, set a slow head's against a PID."""
    moments: list[Moment] = []
    if name in _REGAIN:
        score = _absence(name, story, trial, moments)
    else:
        moments += trial
        ended = np.mean([moment.on_target for moment in moments[-FPS // 2 :]]) > 0.5
        score = {"kept": float(ended and sum(moment.misled for moment in moments) < _STEADY)}
    curves = {"error": [m.error for m in moments]}
    if name == "follow":
        score = {
            "on_target": float(np.mean([moment.on_target for moment in moments])),
            "overlap": float(np.mean([moment.overlap for moment in moments])),
            "error_deg": float(np.median(curves["error"])),
        }
    elif name.startswith("slow"):
        moving = slice(FPS, round(STOP * FPS))
        rest = np.degrees([(moment.pose.pan, moment.pose.tilt) for moment in moments[-2 * FPS :]])
        score["error_deg"] = float(np.median(curves["error"][moving]))
        score["swing_deg"] = float(np.ptp(rest, axis=0).max())
        if pid:
            curves["pid"] = best_pid(moments, story.motors, moving)[1].tolist()
            score["pid_error_deg"] = float(np.median(curves["pid"][moving]))
            score["eye_error_deg"] = _eye_error(moments[moving])
    return score, curves


def _absence(name: str, story: Story, trial: Iterator[Moment], moments: list[Moment]) -> Score:
    """Time the loss from the first frame that shows none of the target, and the recovery.

    A hidden target is back when its centre is clear of the screen, wherever the head points.
    """
    gone = back = None
    delay, (low, high) = np.inf, story.screen or (0, 0)
    for index, moment in enumerate(trial):
        moments.append(moment)
        if gone is None and moment.visible <= 0:
            gone = index
        if gone is not None and back is None and not low < moment.bearing[0] < high:
            back = index if name == "left" or index > HIDDEN[1] * FPS else None
        if back is not None and index >= back + _STEADY and _held(moments):
            delay = (index + 1 - _STEADY - back) / FPS
            break
    unseen = [moment.target.found for moment in moments[gone:] if moment.visible <= 0]
    had_it = any(moment.on_target for moment in moments[:gone][-FPS:])
    then = unseen[_PROMPT : 2 * _PROMPT] or unseen[-1:]  # it must say so, and keep to it
    return {
        "said_lost": float(had_it and bool(then) and not any(then)),
        "false_reports": float(np.mean(unseen[_PROMPT:] or [False])),
        "regained": float(delay <= _REGAIN[name]),
        "regained_after_s": float(delay),
    }


def _held(moments: list[Moment]) -> bool:
    return all(moment.on_target for moment in moments[-_STEADY:])


def _eye_error(moments: list[Moment]) -> float:
    """Return the median angle between each frame's fixation and the target, in degrees."""
    slips = [
        np.hypot(*np.subtract(last.decision.fixation.at(now.pose.header.time), now.box[:2]))
        for last, now in itertools.pairwise(moments)
        if now.box
    ]
    return float(np.degrees(np.median(slips) / CAMERA.fx))
