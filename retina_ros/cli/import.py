"""`retina import`."""

from __future__ import annotations

import argparse
from pathlib import Path

from retina_ros.cli.build import save
from retina_ros.cli.files import check_output
from retina_ros.data.retinavision import import_retina


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the verb."""
    add = parser.add_argument
    add("loc", type=Path, metavar="LOC", help="the nodes, as .pkl or .mat")
    add("coeff", type=Path, nargs="?", metavar="COEFF", help="their kernels; older files need it")
    add("--out", type=Path, required=True, metavar="FILE.npz", help="the retina file to write")


def run(arguments: argparse.Namespace) -> None:
    """Convert a retina, save it and describe it."""
    check_output(arguments.out, filter(None, (arguments.loc, arguments.coeff)))
    save(import_retina(arguments.loc, arguments.coeff), arguments.out)
