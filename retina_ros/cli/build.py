"""`retina build`."""

from __future__ import annotations

import argparse
from pathlib import Path

from tqdm import tqdm

from retina_ros.cli.files import check_output, write_output
from retina_ros.retina import Layout, Retina, graph, tessellation
from retina_ros.retina.kernels import Cpu


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the verb."""
    add = parser.add_argument
    add("--nodes", type=int, default=50_000, help="(default: %(default)s)")
    add("--out", type=Path, required=True, metavar="FILE.npz", help="the retina file to write")
    add("--seed", type=int, default=1, help="(default: %(default)s)")
    add(
        "--fovea",
        type=float,
        default=tessellation.FOVEA,
        help="the uniform centre's share of the radius (default: %(default)s)",
    )
    add("--iterations", type=int, default=tessellation.ITERATIONS, help="(default: %(default)s)")
    add(
        "--translations",
        choices=tessellation.TRANSLATIONS,
        default=tessellation.TRANSLATIONS[0],
        help="(default: %(default)s)",
    )
    add(
        "--fields",
        type=float,
        nargs=2,
        metavar=("SIGMA_BASE", "SIGMA_RATIO"),
        help="size the fields by the 2019 paper's rule, whose values were 0.4 0.26",
    )


def run(arguments: argparse.Namespace) -> None:
    """Grow a retina, save it and describe it."""
    check_output(arguments.out)
    if arguments.fields:  # refuse them before the long work
        tessellation.with_paper_fields(Layout.load("4k"), *arguments.fields)
    with tqdm(
        total=arguments.iterations, desc="self-organising", delay=0.1, mininterval=0.5
    ) as bar:
        layout = tessellation.self_organise(
            arguments.nodes,
            seed=arguments.seed,
            iterations=arguments.iterations,
            fovea=arguments.fovea,
            translations=arguments.translations,
            progress=bar.update,
        )
    if arguments.fields:
        layout = tessellation.with_paper_fields(layout, *arguments.fields)
    save(layout, arguments.out)


def save(layout: Layout, path: Path) -> None:
    """Write a retina file, and describe it."""
    write_output(path, layout.to_bytes())
    retina = Retina(layout, Cpu())
    print(
        f"Wrote {path} (id {retina.id}): {len(retina):,} nodes, {retina.size} px across, "
        f"{graph.regularity(layout):.1%} with six neighbours, {retina.holes().sum()} holes."
    )
