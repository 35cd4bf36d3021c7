"""`retina saliency`."""

from __future__ import annotations

import argparse
import csv
import io
import sys
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from retina_ros.cli.files import check_output, write_output
from retina_ros.data.tables import as_text
from retina_ros.devices import photos
from retina_ros.vision.saliency import METHODS, open_saliency
from retina_ros.vision.stills import FIXATIONS, StillExplorer

_MOST_FIXATIONS = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the verb."""
    add = parser.add_argument
    add("images", nargs="+", type=Path, metavar="IMAGE", help="pictures, or folders of them")
    add("--out", type=Path, required=True, metavar="DIR", help="for <stem>.png and scanpaths.csv")
    add("--fixations", type=int, default=FIXATIONS, metavar="N", help="(default: %(default)s)")
    add("--method", choices=METHODS, default=METHODS[0], help="sift is the 2019 paper's")
    add("--retina", default="50k", help="4k, 50k or a retina file (default: %(default)s)")
    add("--model", default="", metavar="FILE.onnx", help="(default: the shipped one)")


def run(arguments: argparse.Namespace) -> None:
    """Write a map for each picture that can be read, and one table of scan paths."""
    if not 1 <= arguments.fixations <= _MOST_FIXATIONS:
        raise ValueError(f"--fixations must be 1 to {_MOST_FIXATIONS}, not {arguments.fixations}")
    maps = _plan(arguments.images, arguments.out)
    check_output(paths := arguments.out / "scanpaths.csv")
    saliency = open_saliency(arguments.method, arguments.retina, arguments.model)
    explorer, rows, problems = StillExplorer(saliency), io.StringIO(), []
    table = csv.writer(rows, lineterminator="\n")
    table.writerow(["image", "order", "x", "y"])
    for output, path in tqdm(maps.items(), unit="picture", disable=None, leave=False):
        try:
            scan = explorer.scan(photos.read(path), arguments.fixations)
        except (OSError, ValueError) as error:
            problems.append(str(error))
            continue
        grey = cv2.convertScaleAbs(scan.saliency, alpha=255 / max(scan.saliency.max(), 1e-6))
        write_output(output, cv2.imencode(".png", grey)[1].tobytes())
        for order, (x, y) in enumerate(np.round(scan.path, 1).tolist(), 1):
            table.writerow([as_text(path.name), order, x, y])
    if done := len(maps) - len(problems):
        write_output(paths, rows.getvalue().encode(errors="backslashreplace"))
        print(f"Wrote {done} of {len(maps)} maps, and {paths}.", file=sys.stderr)
    if problems:
        raise ValueError("\n".join(problems))


def _plan(names: list[Path], folder: Path) -> dict[Path, Path]:
    """Return each map's picture. Refuse to write a map over another, or over a picture."""
    maps: dict[Path, Path] = {}
    for name in names:
        name.stat()
        for path in photos.find(name) if name.is_dir() else [name]:
            if not (first := maps.setdefault(folder / f"{path.stem}.png", path)).samefile(path):
                raise ValueError(f"{first} and {path} would both be written as {path.stem}.png")
    folder.mkdir(parents=True, exist_ok=True)
    sources = {path.resolve(): path for path in maps.values()}
    for output, path in maps.items():
        check_output(output, [sources.get(output.resolve(), path)])
        if output.exists() and folder.samefile(path.parent):
            raise ValueError(
                f"{output} lies among the pictures, and may be one: choose another --out"
            )
    return maps
