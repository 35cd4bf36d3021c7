"""Runs each part of the evaluation, and pools its trials."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retina_ros.data.fixations import read_fixations
from retina_ros.devices import photos
from retina_ros.evaluating.contestants import Contestant
from retina_ros.evaluating.exploring import LONGEST, explore
from retina_ros.evaluating.fixations import score_maps
from retina_ros.evaluating.loop import FPS, play
from retina_ros.evaluating.scores import Curves, Score, judge
from retina_ros.evaluating.videos import score_video
from retina_ros.sim.room import draw_room
from retina_ros.sim.scenarios import STORIES, tell
from retina_ros.sim.world import load_scene
from retina_ros.vision.saliency import METHODS, open_saliency
from retina_ros.vision.stills import StillExplorer

SIMULATED = (*STORIES, "explore")
REAL = ("videos", "fixations")  # each needs the data folder of the same name, or "tracking"

_FITTED = 70  # pictures that the saliency network was trained on


@dataclass
class Result:
    """Each contestant's scores and curves, trial by trial."""

    scores: dict[str, list[Score]] = field(default_factory=dict)
    curves: dict[str, list[Curves]] = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)
    simulated: float = 0.0  # s
    took: float = 0.0  # s

    def add(self, name: str, score: Score, curves: Curves | None = None) -> None:
        """Note one trial."""
        self.scores.setdefault(name, []).append(score)
        self.curves.setdefault(name, []).append(curves or {})

    def pooled(self) -> dict[str, Score]:
        """Return medians of angles and times, and means of the rest."""
        pooled: dict[str, Score] = {}
        for name, scores in self.scores.items():
            pooled[name] = {}
            for key in dict.fromkeys(key for score in scores for key in score):
                pool: Any = np.median if key.endswith(("_deg", "_s")) else np.mean
                pooled[name][key] = float(pool([score[key] for score in scores if key in score]))
        return pooled


@dataclass
class Suite:
    """`scenes` are panoramas, taken in turn. With none, each trial draws its own room."""

    contestants: dict[str, Contestant]
    scenes: Sequence[Path]
    data: Path
    trials: int
    seed: int
    progress: Callable[[Sequence[Any]], Iterable[Any]] = iter

    def folder(self, part: str) -> Path:
        """Return where one of REAL finds its data."""
        return self.data / part.replace("videos", "tracking")

    def run(self, part: str) -> Result:
        """Run one of SIMULATED or REAL."""
        result, started = Result(), time.perf_counter()
        parts = {"explore": self._explore, "videos": self._videos, "fixations": self._fixations}
        parts.get(part, functools.partial(self._story, part))(result)
        result.took = time.perf_counter() - started
        return result

    def _trials(self, part: str) -> Iterable[tuple[int, np.random.Generator, NDArray[np.uint8]]]:
        for index in self.progress(range(self.trials)):
            rng = np.random.default_rng([self.seed, SIMULATED.index(part), index])
            if self.scenes:
                scene = load_scene(self.scenes[index % len(self.scenes)])
            else:
                scene = draw_room(int(rng.integers(2**31)))
            yield index, rng, np.roll(scene, rng.integers(scene.shape[1]), axis=1)

    def _story(self, part: str, result: Result) -> None:
        for index, rng, scene in self._trials(part):
            story = tell(part, index, rng)
            for name, contestant in self.contestants.items():
                score, curves = judge(part, story, play(story, scene, contestant), name == "retina")
                result.add(name, score, curves)
                result.simulated += len(curves["error"]) / FPS

    def _explore(self, result: Result) -> None:
        saliency = open_saliency(backend="cpu")
        for _, rng, scene in self._trials("explore"):
            for name, times in explore(scene, saliency, rng).items():
                result.add(name, {"all_reached_s": times[-1]}, {"times": times})
            ours, random = (result.scores[name][-1] for name in ("retina", "random"))
            ours["in_half_the_time"] = float(ours["all_reached_s"] <= random["all_reached_s"] / 2)
            result.simulated += min(ours["all_reached_s"], LONGEST)

    def _videos(self, result: Result) -> None:
        if not (paths := sorted(self.folder("videos").glob("*.mp4"))):
            raise ValueError(f"{self.folder('videos')} holds no .mp4 file")
        for path in self.progress(paths):
            result.labels.append(path.stem)
            for name, score in score_video(path, self.contestants).items():
                result.add(name, score)

    def _fixations(self, result: Result) -> None:
        folder = self.folder("fixations")
        if len(pictures := photos.find(folder / "images")[_FITTED:]) < 2:
            raise ValueError(f"{folder / 'images'} has too few pictures after the first {_FITTED}")
        fixations = read_fixations(folder / "fixations.csv", pictures)
        for method in self.progress(METHODS):
            explorer = StillExplorer(open_saliency(method, backend="cpu"))
            result.add(method, score_maps(explorer, fixations))
