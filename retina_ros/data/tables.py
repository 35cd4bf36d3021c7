"""CSV files, as spreadsheets save them."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

MAX_BYTES = 200_000_000

_DELIMITERS = ",;\t"
_HEADER_WITHIN = 20  # lines, so that a title may come first


@dataclass(frozen=True)
class Row:
    """One line's cells, stripped, by their columns' names in lower case."""

    place: str  # the file and line, for messages
    cells: dict[str, str]
    delimiter: str

    def text(self, column: str) -> str:
        """Return a cell, which is empty if there is no such column."""
        return self.cells.get(column, "")

    def number(self, column: str, limit: float) -> float:
        """Return a cell's number, which may have a decimal comma, and is smaller than `limit`."""
        text = self.text(column)
        marks = "," if self.delimiter == "," else ".,"
        if re.fullmatch(rf"-?[1-9]\d?[{marks}]\d{{3}}", text):
            raise ValueError(
                f"{self.place}: {column} is '{text}', in which the mark may part thousands or "
                "decimals. Save it with no thousands separator and fewer decimals"
            )
        try:
            if abs(value := float(text.replace(",", "."))) < limit:
                return value
        except ValueError:
            pass
        raise ValueError(
            f"{self.place}: {column} must be a number under {limit:g}, not '{text[:40]}'"
        )


def read_rows(path: Path, required: Sequence[str]) -> Iterator[Row]:
    """Give the rows that are not blank, below a header that names the `required` columns."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is larger than the {MAX_BYTES:,} bytes allowed for a table")
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from None
    try:
        yield from _rows(path, text, required)
    except csv.Error as error:
        raise ValueError(f"{path} is not a usable CSV file: {error}") from None


def _rows(path: Path, text: str, required: Sequence[str]) -> Iterator[Row]:
    for delimiter in _DELIMITERS:
        lines = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        for _, cells in zip(range(_HEADER_WITHIN), lines, strict=False):
            if set(required) <= set(header := [cell.strip().lower() for cell in cells]):
                break
        else:
            continue
        if twice := [name for name in header if name and header.count(name) > 1]:
            raise ValueError(f"{path} has two columns named '{twice[0]}'")
        for cells in lines:
            place, cells = f"{path}, line {lines.line_num}", [cell.strip() for cell in cells]
            if any(cells[len(header) :]):
                raise ValueError(f"{place} has more cells than the header")
            if any(cells) and [cell.lower() for cell in cells] != header:
                yield Row(place, dict(zip(header, cells, strict=False)), delimiter)
        return
    raise ValueError(f"{path} has no header that names the columns {', '.join(required)}")


def as_text(cell: str) -> str:
    """Keep a spreadsheet from taking a name for a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
