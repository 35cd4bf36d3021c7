"""`retina dataset`."""

from __future__ import annotations

import argparse
import csv
import fnmatch
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from tqdm import tqdm

from retina_ros.cli.files import check_output, warn, write_output
from retina_ros.data import curating
from retina_ros.data.bag import Bag
from retina_ros.data.dataset import SPLITS, DataSet, Entry
from retina_ros.data.footage import is_bag
from retina_ros.data.listing import Item, find_items, tidy
from retina_ros.data.tables import as_text
from retina_ros.data.views import VIEWS, Views
from retina_ros.retina import Layout
from retina_ros.vision.stills import FIXATIONS

_MOST = 1000  # fixations of a picture, and samples on a sheet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the verb."""
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    def action(function: Any, chooses: bool = False) -> Any:
        own = actions.add_parser(function.__name__[1:], help=function.__doc__)
        own.set_defaults(action=function)
        add = own.add_argument
        add("set", type=Path, metavar="SET", help="the data set's file")
        if chooses:
            add("--id", nargs="+", type=int, default=[], help="only the samples with these ids")
            add("--label", default="", help="only those with this label")
            add("--source", default="", metavar="PATTERN", help="only those from such files")
            add("--split", choices=SPLITS, help="only those in this split")
        return add

    add = action(_add)
    add(
        "inputs",
        nargs="+",
        type=Path,
        metavar="INPUT",
        help="class folders or a CSV file; with --label, any pictures and recordings",
    )
    add("--label", default="", help="of all the inputs")
    add("--topic", default="", help="of bags' frames or imagevectors, if there is a choice")
    add("--retina", default="", help="of a new set (default: that of the first bag, or 50k)")
    add(
        "--fixations",
        type=int,
        default=FIXATIONS,
        metavar="N",
        help="of each picture, or cluster of gaze (default: %(default)s)",
    )
    action(_list, True)("--samples", action="store_true", help="print each sample, as CSV")
    add = action(_preview, True)
    add("--out", type=Path, required=True, metavar="FILE.png")
    add("--view", choices=VIEWS, default=VIEWS[1], help="(default: %(default)s)")
    add("--count", type=int, default=60, metavar="N", help="spread evenly (default: %(default)s)")
    action(_drop, True)
    action(_restore, True)
    action(_relabel, True)("--to", required=True, metavar="LABEL")
    action(_merge)("others", nargs="+", type=Path, metavar="OTHER")
    action(_balance)("--seed", type=int, default=0)
    add = action(_split)
    add("--validation", type=float, default=0.15, metavar="SHARE", help="(default: %(default)s)")
    add("--test", type=float, default=0.15, metavar="SHARE", help="(default: %(default)s)")
    add("--seed", type=int, default=0)


def run(arguments: argparse.Namespace) -> None:
    """Do one thing to a data set."""
    arguments.action(arguments)


def _add(arguments: argparse.Namespace) -> None:
    """Add to a set, or make one."""
    from retina_ros.data.sampling import Sampler

    if not 1 <= arguments.fixations <= _MOST:
        raise ValueError(f"--fixations must be 1 to {_MOST}, not {arguments.fixations}")
    items = [item for path in arguments.inputs for item in find_items(path, arguments.label)]
    new = None if arguments.set.exists() else _retina(arguments.retina, items)
    with DataSet(arguments.set, new) as data:
        if arguments.retina and Layout.load(arguments.retina).id != data.layout.id:
            raise ValueError(f"{data.path} is of the retina '{data.retina_name}'")
        sampler, counts = Sampler(data, arguments.fixations, warn, arguments.topic), []
        for item in tqdm(items, disable=None, leave=False):
            try:
                counts.append(sampler.add(item))
            except (OSError, ValueError) as error:
                warn(f"skipping {item.path}: {error}")
    if not counts:
        if new:
            arguments.set.unlink()
        raise ValueError("none of the inputs could be read")
    print(
        f"Added {sum(counts)} samples from {len(counts) - counts.count(0)} of {len(items)} inputs; "
        f"{counts.count(0)} were in the set already, and {len(items) - len(counts)} were skipped."
    )


def _retina(name: str, items: list[Item]) -> tuple[str, Layout]:
    """Return the name and layout of a new set's retina."""
    for path in (
        item.path for item in items if not name and item.path.exists() and is_bag(item.path)
    ):
        try:
            bag = Bag(path, lambda _: None)
            layout = bag.layout(next(bag.vectors()).retina_id)
        except (ValueError, StopIteration):  # a camera's bag, or one that adding will report
            continue
        return layout.name, layout
    return Path(name or "50k").name, Layout.load(name or "50k")


def _list(arguments: argparse.Namespace) -> None:
    """Count the samples by label and split."""
    with DataSet(arguments.set) as data:
        entries, dropped = _chosen(data.entries(), arguments), len(data.entries(dropped=True))
    if arguments.samples:
        table = csv.writer(sys.stdout, lineterminator="\n")
        table.writerow(["id", "label", "split", "source", "x", "y"])
        for e in entries:
            table.writerow(
                [e.id, as_text(e.label), e.split, as_text(e.name), f"{e.x:.3f}", f"{e.y:.3f}"]
            )
        return
    counts, labels = (
        Counter((e.label, e.split) for e in entries),
        sorted({e.label for e in entries}),
    )
    width = max(map(len, [*labels, "label"]))
    print(f"{'label':{width}}", *(f"{name:>10}" for name in (*SPLITS, "sources")))
    for label in labels:
        sources = len({entry.source for entry in entries if entry.label == label})
        print(
            f"{label:{width}}", *(f"{n:10}" for n in (*(counts[label, s] for s in SPLITS), sources))
        )
    print(f"{len(entries)} samples of the retina '{data.retina_name}', and {dropped} dropped.")


def _preview(arguments: argparse.Namespace) -> None:
    """Draw a contact sheet."""
    from retina_ros.data.sheets import contact_sheet

    if not 1 <= arguments.count <= _MOST:
        raise ValueError(f"--count must be 1 to {_MOST}, not {arguments.count}")
    check_output(arguments.out, [arguments.set])
    views = Views(arguments.set, arguments.view)
    entries = sorted(_chosen(views.entries, arguments, some=True), key=lambda entry: entry.label)
    count = min(arguments.count, len(entries))
    shown = [entries[index * len(entries) // count] for index in range(count)]
    write_output(arguments.out, contact_sheet(views, shown))


def _drop(arguments: argparse.Namespace) -> None:
    """Set samples aside. They stay in the file."""
    with DataSet(arguments.set) as data:
        data.set_dropped(entries := _chosen(data.entries(), arguments, edit=True), True)
    print(f"Dropped {len(entries)} samples.")


def _restore(arguments: argparse.Namespace) -> None:
    """Bring dropped samples back."""
    with DataSet(arguments.set) as data:
        data.set_dropped(entries := _chosen(data.entries(dropped=True), arguments), False)
    print(f"Restored {len(entries)} samples.")


def _relabel(arguments: argparse.Namespace) -> None:
    """Give samples another label."""
    with DataSet(arguments.set) as data:
        entries = _chosen(data.entries() + data.entries(dropped=True), arguments, edit=True)
        data.relabel(entries, tidy(arguments.to))
    print(f"Relabelled {len(entries)} samples.")


def _merge(arguments: argparse.Namespace) -> None:
    """Copy other sets into this one, which may be new."""
    for path in arguments.others:
        with DataSet(path) as other:
            new = None if arguments.set.exists() else (other.retina_name, other.layout)
            with DataSet(arguments.set, new) as data:
                print(f"Added {data.merge(other)} samples from {path}.")


def _balance(arguments: argparse.Namespace) -> None:
    """Drop training samples until every label has as many."""
    with DataSet(arguments.set) as data:
        data.set_dropped(entries := curating.surplus(data.entries(), arguments.seed), True)
    print(f"Dropped {len(entries)} samples.")


def _split(arguments: argparse.Namespace) -> None:
    """Deal whole pictures and recordings into train, validation and test."""
    with DataSet(arguments.set) as data:
        splits = curating.deal(data.entries(), arguments.validation, arguments.test, arguments.seed)
        data.set_splits(splits)
    counts = Counter(splits.values())
    print(f"Sources: {', '.join(f'{counts[split]} {split}' for split in SPLITS)}.")


def _chosen(
    entries: list[Entry], arguments: argparse.Namespace, some: bool = False, edit: bool = False
) -> list[Entry]:
    """Apply the choosing options. `some` must be left; an `edit` must also name which."""
    ids, label, pattern = (
        set(arguments.id),
        arguments.label and tidy(arguments.label),
        arguments.source,
    )
    if edit and not (ids or label or pattern or arguments.split):
        raise ValueError("choose samples with --id, --label, --source or --split")
    if unknown := ids - {entry.id for entry in entries}:
        raise ValueError(f"no such sample has the id {min(unknown)}")

    def named(name: str) -> bool:
        return any(n == pattern or fnmatch.fnmatch(n, pattern) for n in (name, Path(name).name))

    chosen = [
        entry
        for entry in entries
        if (not ids or entry.id in ids)
        and label in ("", entry.label)
        and arguments.split in (None, entry.split)
        and (not pattern or named(entry.name))
    ]
    if (some or edit) and not chosen:
        raise ValueError("no sample fits that choice")
    return chosen
