"""What verbs put out: warnings, and files that are either whole or untouched."""

from __future__ import annotations

import contextlib
import os
import secrets
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from tqdm import tqdm


def warn(text: str) -> None:
    """Tell the user of something that was passed over, clear of any progress bar."""
    tqdm.write(f"Warning: {text}".encode(errors="backslashreplace").decode(), sys.stderr)


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any long work, a path that cannot be written or that is an input."""
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder: name a file to write")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise ValueError(f"{path} is also an input, and would be overwritten")
    folder = path.resolve().parent
    if not os.access(path if path.exists() else folder, os.W_OK):
        reason = "permission is denied" if folder.is_dir() else f"there is no folder {folder}"
        raise OSError(f"cannot write {path}: {reason}")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path, which replaces `path` if all goes well."""
    if path.exists() and not path.is_file():  # a pipe or a terminal
        yield path
        return
    path = path.resolve()
    temporary = path.with_name(f".{secrets.token_hex(4)}{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_output(path: Path, content: bytes) -> None:
    """Replace a file's content in one step."""
    with replacing(path) as temporary:
        temporary.write_bytes(content)
