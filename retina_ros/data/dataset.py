"""A data set of labelled fixations, in one SQLite file (see docs/formats.md).

Each edit is one transaction, so an interrupted one leaves the set as it was. A split belongs to a
source, a picture or a recording, so its fixations cannot straddle two.
"""

from __future__ import annotations

import contextlib
import io
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from retina_ros.retina import Layout

FORMAT_VERSION = 1
SPLITS = ("train", "validation", "test")

_APPLICATION = 0x52455449  # "RETI"
_PATIENCE = 60.0  # s to wait for another process's edit
_SCHEMA = """
CREATE TABLE retina (name TEXT NOT NULL, file BLOB NOT NULL);
CREATE TABLE sources (key TEXT PRIMARY KEY, name TEXT NOT NULL, split TEXT NOT NULL);
CREATE TABLE samples (
    id INTEGER PRIMARY KEY, source TEXT NOT NULL REFERENCES sources, item TEXT NOT NULL,
    number INTEGER NOT NULL, label TEXT NOT NULL, dropped INTEGER NOT NULL DEFAULT 0,
    x REAL NOT NULL, y REAL NOT NULL, vector BLOB NOT NULL, crop BLOB, shrunk BLOB,
    UNIQUE (source, item, number)
)
"""
_STORED = "source, item, number, label, x, y, vector, crop, shrunk"


@dataclass(frozen=True)
class Source:
    """A picture or a recording. `key` is a hash of its content."""

    key: str
    name: str
    split: str = SPLITS[0]


@dataclass(frozen=True)
class Sample:
    """One fixation: the `number`th of an `item`, which is a box of its source, or all of it."""

    item: str
    number: int
    label: str
    x: float
    y: float
    vector: bytes
    crop: bytes | None = None
    shrunk: bytes | None = None


class Entry(NamedTuple):
    """What is known of a sample, apart from its pictures."""

    id: int
    label: str
    split: str
    name: str
    source: str
    item: str
    x: float
    y: float
    dropped: bool


class DataSet:
    """An open data set. Use it in a `with` block, which names the file in any error."""

    def __init__(self, path: Path, retina: tuple[str, Layout] | None = None) -> None:
        """Open a set, or with a `retina`'s name and layout make a new one."""
        self.path = path
        if retina:
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o666))
        elif not path.is_file():
            raise FileNotFoundError(
                f"there is no data set at {path}: `retina dataset add` makes one"
            )
        self._database = sqlite3.connect(
            f"{path.absolute().as_uri()}?mode=rw", uri=True, isolation_level=None, timeout=_PATIENCE
        )
        try:
            if retina:
                self._create(*retina)
            self._check()
        except sqlite3.Error as error:
            self._database.close()
            raise ValueError(f"{path} is not a usable data set: {error}") from None

    def __enter__(self) -> DataSet:
        return self

    def __exit__(self, _: Any, error: Any, __: Any) -> None:
        self._database.close()
        if isinstance(error, sqlite3.Error):
            raise OSError(f"{self.path}: {error}") from error

    def entries(self, dropped: bool = False) -> list[Entry]:
        """List the samples in use, or else the dropped ones."""
        query = (
            "SELECT id, label, split, name, source, item, x, y, dropped FROM samples "
            "JOIN sources ON source = key WHERE dropped = ? ORDER BY id"
        )
        return [Entry(*row) for row in self._database.execute(query, (dropped,))]

    def content(self, sample: int, column: str) -> bytes | None:
        """Return a sample's "vector", "crop" or "shrunk"."""
        assert column in ("vector", "crop", "shrunk")
        query = f"SELECT {column} FROM samples WHERE id = ?"
        try:
            return self._database.execute(query, (sample,)).fetchone()[0]  # type: ignore[no-any-return]
        except sqlite3.Error as error:  # such as a long `add` that holds the lock
            raise OSError(f"{self.path}: {error}") from error

    def known(self, source: str, item: str) -> tuple[str, str]:
        """Return a source's split and an item's label. Each is empty if the set lacks it."""
        query = (
            "SELECT split, (SELECT label FROM samples WHERE source = key AND item = ?) "
            "FROM sources WHERE key = ?"
        )
        split, label = self._database.execute(query, (item, source)).fetchone() or ("", "")
        return split, label or ""

    def add(self, source: Source, samples: Iterable[Sample]) -> int:
        """Add all of a source's samples or none, and return how many. It keeps any split it has."""
        with self._editing() as run:
            run("INSERT OR IGNORE INTO sources VALUES (?, ?, ?)", astuple(source))
            query = f"INSERT OR IGNORE INTO samples ({_STORED}) VALUES ({', '.join('?' * 9)})"
            return sum(run(query, (source.key, *astuple(each))).rowcount for each in samples)

    def set_dropped(self, entries: Sequence[Entry], dropped: bool) -> None:
        """Set samples aside, or bring them back."""
        self._update("samples SET dropped = ? WHERE id", ((dropped, each.id) for each in entries))

    def relabel(self, entries: Sequence[Entry], label: str) -> None:
        """Give samples another label."""
        self._update("samples SET label = ? WHERE id", ((label, each.id) for each in entries))

    def set_splits(self, splits: dict[str, str]) -> None:
        """Give sources, by their keys, their splits."""
        self._update("sources SET split = ? WHERE key", ((s, key) for key, s in splits.items()))

    def merge(self, other: DataSet) -> int:
        """Copy in another set's samples, but for those that are here, and return how many."""
        if other.layout.id != self.layout.id:
            raise ValueError(
                f"{other.path} is of the retina '{other.retina_name}' (id {other.layout.id}), and "
                f"{self.path} of '{self.retina_name}' (id {self.layout.id})"
            )
        if other.path.samefile(self.path):
            return 0
        read, columns = other._database.execute, f"{_STORED}, dropped"
        with self._editing() as run:
            for row in read("SELECT key, name, split FROM sources"):
                run("INSERT OR IGNORE INTO sources VALUES (?, ?, ?)", row)
            query = f"INSERT OR IGNORE INTO samples ({columns}) VALUES ({', '.join('?' * 10)})"
            return sum(run(query, row).rowcount for row in read(f"SELECT {columns} FROM samples"))

    @contextlib.contextmanager
    def _editing(self) -> Iterator[Any]:
        with self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield self._database.execute

    def _update(self, what: str, rows: Iterable[tuple[Any, Any]]) -> None:
        with self._editing():
            self._database.executemany(f"UPDATE {what} = ?", rows)

    def _create(self, name: str, layout: Layout) -> None:
        marks = f"PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {FORMAT_VERSION}"
        with self._editing() as run:
            for statement in f"{marks}; {_SCHEMA}".split(";"):
                run(statement)
            run("INSERT INTO retina VALUES (?, ?)", (name, layout.to_bytes()))

    def _check(self) -> None:
        run = self._database.execute
        if run("PRAGMA application_id").fetchone()[0] != _APPLICATION:
            raise sqlite3.DatabaseError("`retina dataset` did not make it")
        if (version := run("PRAGMA user_version").fetchone()[0]) != FORMAT_VERSION:
            raise sqlite3.DatabaseError(
                f"it has format version {version}, and this release reads {FORMAT_VERSION}"
            )
        self.retina_name, content = run("SELECT name, file FROM retina").fetchone()
        self.layout = Layout.read(io.BytesIO(content), f"the retina in {self.path}")
