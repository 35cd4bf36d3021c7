"""`retina show`."""

from __future__ import annotations

import argparse
import itertools
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from retina_ros.cli.files import check_output, write_output
from retina_ros.devices import photos
from retina_ros.retina import Cortex, Gabor, Pyramid, Retina, graph
from retina_ros.retina.cortex import LAYOUTS
from retina_ros.retina.eye import Eye
from retina_ros.retina.kernels import BACKENDS
from retina_ros.retina.pyramid import level_sizes
from retina_ros.retina.records import Frame, Header, Pinhole
from retina_ros.showing import measures, panels

_VIEWS = {
    "cortex": "the cortical image, pixel for pixel",
    "backprojection": "what the imagevector holds, pixel for pixel",
    "maps": "every cortical map",
    "opponent": "single- and double-opponent cells",
    "pyramid": "the difference-of-Gaussians pyramid, and its error by eccentricity",
    "gabor": "oriented filters on the tessellation",
    "coverage": "a retina's holes and aliasing",
    "tessellation": "a retina's nodes, graph, density and regularity",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the verb."""
    views = parser.add_subparsers(dest="view", required=True, metavar="VIEW")
    for name, summary in _VIEWS.items():
        add = views.add_parser(name, help=summary, description=f"Show {summary}.").add_argument
        add("--out", type=Path, required=True, metavar="FILE.png", help="or .jpg")
        add("--retina", default="50k", help="4k, 50k or a retina file (default: %(default)s)")
        if name == "tessellation":
            continue
        add("image", type=Path, nargs="?", metavar="IMAGE", help="(default: a drawn room)")
        add("--at", metavar="X,Y", help="the fixation (default: the centre)")
        add("--scale", type=float, help="(default: 1, shrunk to fit a small picture)")
        add("--backend", choices=BACKENDS, default="auto")
        if name == "cortex":
            add("--map", choices=LAYOUTS, default=LAYOUTS[0], help="(default: %(default)s)")
        if name in ("cortex", "maps"):
            share = 0.15 * (name == "maps")
            add("--overlap", type=float, default=share, help="in radii (default: %(default)s)")
        if name == "pyramid":
            add("--grow", action="store_true", help="self-organise each level, as the paper does")
        if name == "gabor":
            add("--orientations", type=int, default=graph.ORIENTATIONS, metavar="N")
            add("--wavelength", type=float, default=graph.WAVELENGTH, help="in node spacings")


def run(arguments: argparse.Namespace) -> None:
    """Write one picture."""
    out, image = arguments.out, getattr(arguments, "image", None)
    check_output(out, filter(None, (image, Path(arguments.retina))))
    if out.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise ValueError(f"{out} must end in .png or .jpg")
    if arguments.view == "tessellation":
        from retina_ros.showing import mosaic

        picture = mosaic.plot(Retina.load(arguments.retina, "cpu").layout)
    else:
        picture = _draw(arguments, photos.read(image) if image else _room())
    write_output(out, cv2.imencode(out.suffix.lower(), picture)[1].tobytes())


def _draw(arguments: argparse.Namespace, frame: Any) -> Any:
    fit, at = arguments.scale is None, _fixation(arguments.at, frame)
    eye = Eye(
        Retina.load(arguments.retina, arguments.backend, 1, 1 if fit else arguments.scale), fit
    )
    vector = eye.see(
        Frame(Header(), frame), Pinhole.from_fov(frame.shape[1], len(frame), 1), at
    ).samples
    retina = eye.retina
    match arguments.view:
        case "cortex":
            return Cortex(retina, arguments.map, arguments.overlap).render(vector)
        case "backprojection":
            return retina.backproject(vector)
        case "maps":
            shown = panels.maps(retina, vector, arguments.overlap)
        case "opponent":
            shown = panels.opponent(retina, frame, at)
        case "pyramid":
            shown = panels.pyramid(_pyramid(retina, arguments.grow, frame, at), vector)
        case "gabor":
            shown = panels.gabor(
                Gabor(retina, arguments.orientations, arguments.wavelength), vector
            )
        case _:
            shown = _coverage(retina, vector)
    shown = {"picture": panels.square(retina, frame, at), **shown}
    return panels.sheet(shown, 3 if len(shown) == 6 else 4)


def _pyramid(retina: Retina, grow: bool, frame: Any, at: tuple[int, int]) -> Pyramid:
    coarser = None
    if grow:
        from retina_ros.retina.tessellation import self_organise

        sizes = level_sizes(len(retina))
        coarser = [self_organise(size, fovea=0.2, translations="composite") for size in sizes]
    levels = Pyramid(retina, coarser)
    rings = "".join(f"{f'{a:g}-{b:g}':>11}" for a, b in itertools.pairwise(measures.RINGS))
    print(f"RMS error in grey levels, by eccentricity in radii\n{'down to':>9}{rings}")
    for nodes, errors in measures.pyramid_errors(levels, frame, at).items():
        print(f"{nodes:>9}" + "".join(f"{error:11.1f}" for error in errors))
    return levels


def _coverage(retina: Retina, vector: Any) -> panels.Panels:
    heat, holes, (rings, passed) = retina.heat_map(), retina.holes(), measures.aliasing(retina)
    shown = cv2.cvtColor(
        cv2.convertScaleAbs(np.sqrt(heat / heat.max()), alpha=255), cv2.COLOR_GRAY2BGR
    )
    shown[holes] = 0, 0, 255
    print(f"{holes.sum():,} pixels are holes, and {passed:.0%} of too fine a grating aliases.")
    return {
        "back-projection": retina.backproject(vector),
        f"heat map: {holes.sum():,} holes, in red": shown,
        f"too fine a grating: {passed:.0%} aliases": rings,
    }


def _fixation(text: str | None, frame: Any) -> tuple[int, int]:
    height, width, _ = frame.shape
    try:
        x, y = (
            (round(float(part)) for part in text.split(",")) if text else (width // 2, height // 2)
        )
    except (ValueError, OverflowError):
        raise ValueError(f"--at must be X,Y in pixels, not '{text}'") from None
    if not (0 <= x < width and 0 <= y < height):
        raise ValueError(f"--at {text} lies outside the {width}×{height} picture")
    return x, y


def _room() -> Any:
    from retina_ros.sim.room import draw_room

    return np.ascontiguousarray(draw_room()[500:1580, 1400:2840])
