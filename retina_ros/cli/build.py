"""`retina build`."""

from __future__ import annotations

import argparse
from pathlib import Path

from tqdm import tqdm

from retina_ros.cli.files import check_output, write_output
from retina_ros.retina import Retina, tessellation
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


def run(arguments: argparse.Namespace) -> None:
    """Grow a retina, save it and describe it."""
    check_output(arguments.out)
    with tqdm(
        total=arguments.iterations, desc="self-organising", delay=0.1, mininterval=0.5
    ) as bar:
        layout = tessellation.self_organise(
            arguments.nodes,
            seed=arguments.seed,
            iterations=arguments.iterations,
            fovea=arguments.fovea,
            progress=bar.update,
        )
    write_output(arguments.out, layout.to_bytes())
    retina = Retina(layout, Cpu())
    print(
        f"Wrote {arguments.out} (id {retina.id}): {len(retina):,} nodes, {retina.size} px across, "
        f"{tessellation.regularity(layout):.1%} with six neighbours, {retina.holes()} holes."
    )
