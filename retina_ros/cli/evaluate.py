"""`retina evaluate`."""

from __future__ import annotations

import argparse
import json
import math
import sys
from pathlib import Path
from typing import Any

from tqdm import tqdm

from retina_ros.benchmark.inputs import data_folder
from retina_ros.cli.files import check_output, write_output
from retina_ros.devices import photos
from retina_ros.evaluating import contestants, report
from retina_ros.evaluating.suite import REAL, SIMULATED, Result, Suite

_PARTS = (*SIMULATED, *REAL)
_MOST_TRIALS = 10_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the verb."""
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"{', '.join(_PARTS)} (default: all with data)")
    add(
        "--out", type=Path, default=Path("evaluation"), metavar="DIR", help="(default: %(default)s)"
    )
    add("--trials", type=int, default=3, metavar="N", help="of each part (default: %(default)s)")
    add("--seed", type=int, default=0, help="(default: %(default)s)")
    add("--scenes", type=Path, metavar="DIR", help="360° photographs (default: drawn rooms)")
    add("--trackers", nargs="+", choices=contestants.NAMES, default=contestants.NAMES)
    add("--follower", default="", metavar="FILE.onnx", help="(default: the shipped one)")
    add(
        "--data",
        type=Path,
        default=data_folder(),
        metavar="DIR",
        help="holds trackers/, tracking/ and fixations/ (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> None:
    """Print a table for each part, and write results.json and plots.png."""
    if unknown := [part for part in arguments.parts if part not in _PARTS]:
        raise ValueError(f"there is no part '{unknown[0]}': choose from {', '.join(_PARTS)}")
    if not 1 <= arguments.trials <= _MOST_TRIALS or arguments.seed < 0:
        raise ValueError(f"--trials must be 1 to {_MOST_TRIALS}, and --seed must not be negative")
    scenes = photos.find(arguments.scenes) if arguments.scenes else []
    arguments.out.mkdir(parents=True, exist_ok=True)
    check_output(numbers := arguments.out / "results.json")
    check_output(plots := arguments.out / "plots.png", scenes)
    suite = Suite({}, scenes, arguments.data, arguments.trials, arguments.seed, _progress)
    for name in arguments.trackers:
        if contestant := contestants.enter(name, arguments.data / "trackers", arguments.follower):
            suite.contestants[name] = contestant
        else:
            print(
                f"Leaving out {name}: no models in {arguments.data / 'trackers'}.", file=sys.stderr
            )
    if not suite.contestants:
        raise ValueError("no tracker is left to evaluate")
    results: dict[str, Result] = {}
    for part in arguments.parts or _PARTS:
        if not arguments.parts and part in REAL and not suite.folder(part).is_dir():
            print(f"Leaving out {part}: there is no {suite.folder(part)}.", file=sys.stderr)
            continue
        results[part] = result = suite.run(part)
        print(report.table(part, result), flush=True)
        recipe = {"trials": suite.trials, "seed": suite.seed, "scenes": [s.name for s in scenes]}
        parts = {name: _describe(result) for name, result in results.items()}
        write_output(numbers, json.dumps({**recipe, "parts": parts}, indent=1).encode() + b"\n")
        write_output(plots, report.plot(results))
    if simulated := [result for result in results.values() if result.simulated]:
        pace = sum(r.simulated for r in simulated) / sum(r.took for r in simulated)
        print(f"The simulation ran at {pace:.1f} times real time.", file=sys.stderr)
    print(f"Wrote {numbers} and {plots}.", file=sys.stderr)


def _progress(items: Any) -> Any:
    return tqdm(items, disable=None, leave=False)


def _describe(result: Result) -> dict[str, Any]:
    """Return pooled scores, and each named trial's. JSON has no infinity, so "never" is null."""
    rows = result.pooled()
    for name, scores in result.scores.items():
        rows |= {f"{name} on {label}": s for label, s in zip(result.labels, scores, strict=False)}
    return {
        name: {key: round(value, 4) if math.isfinite(value) else None for key, value in row.items()}
        for name, row in rows.items()
    }
