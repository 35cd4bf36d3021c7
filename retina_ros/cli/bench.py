"""`retina bench`."""

from __future__ import annotations

import argparse
import itertools
import json
from pathlib import Path
from typing import Any

import cv2

from retina_ros.benchmark import cpu, features, gpu, inputs, scaling, timing
from retina_ros.cli.files import check_output, write_output
from retina_ros.retina import Retina


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the verb."""
    parser.epilog = "Photographs and NanoTrack's models are read from $RETINA_ROS_DATA, if there."
    add = parser.add_argument
    add("--out", type=Path, metavar="FILE.json", help="also write the results here")
    add("--scaling", action="store_true", help="also 4K to 500K nodes, on frames up to 8K")
    add("--seconds", type=float, default=1.5, help="for each row (default: %(default)s)")


def run(arguments: argparse.Namespace) -> None:
    """Print each comparison as it finishes."""
    if not 0 <= arguments.seconds <= 600:
        raise ValueError(f"--seconds must be 0 to 600, not {arguments.seconds}")
    if arguments.out:
        check_output(arguments.out)
    cv2.setNumThreads(1)
    pictures, origin = inputs.pictures()
    best = Retina.load("50k")
    report: dict[str, Any] = {
        **timing.machine(),
        "frames": origin,
        "auto": best.backend.description,
    }
    races = itertools.chain(
        cpu.races(pictures), features.races(Retina.load("50k", "cpu"), pictures)
    )
    if arguments.scaling:
        races = itertools.chain(races, scaling.races(pictures))
    if best.backend.name == "cuda":
        report["gpu_difference_grey_levels"] = gpu.difference(best, pictures[0])
        races = itertools.chain(races, gpu.races(best, pictures), features.races(best, pictures))
    print("\n".join(f"{key}: {value}" for key, value in report.items()))
    print(f"\n{'':26}{'median ms':>10}{'p99 ms':>10}{'speed':>9}")
    results = report["results"] = {}
    for title, jobs in races:
        rows = results[title] = timing.race(jobs, arguments.seconds)
        first = next(iter(rows.values()))["median_ms"]
        print(title)
        for name, row in rows.items():
            row["speed"] = round(first / row["median_ms"], 2)
            print(f"  {name:24}{row['median_ms']:10.3f}{row['p99_ms']:10.3f}{row['speed']:8.2f}×")
    if arguments.out:
        write_output(arguments.out, json.dumps(report, indent=1).encode() + b"\n")
