"""What the rebuilding of every package shares, and how a wheel's word is weighed against a cell."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from . import tags, web
from .index import Index, Wheel
from .table import UNKNOWN, Row, Table, items, joined, label
from .wheels import Reader

SOURCE = "pypi-wheels"


def doubts(row: Row) -> list[str]:
    return items(row["unconfirmed_columns"])


def set_doubts(row: Row, columns: list[str]) -> None:
    row["unconfirmed_columns"] = joined(columns)
    sources = [key for key in items(row["source"]) if key != "unconfirmed"]
    row["source"] = joined(sources + ["unconfirmed"] * bool(columns))


def doubt(row: Row, *columns: str) -> None:
    set_doubts(row, [*doubts(row), *columns])


def settle(row: Row, cells: Row, source: str = SOURCE) -> None:
    for column, value in cells.items():
        if row[column] != value or column in doubts(row):
            row[column] = value
            row["source"] = joined([*items(row["source"]), source])
            set_doubts(row, [other for other in doubts(row) if other != column])


@dataclass
class Context:
    table: Table
    pypi: Index
    torch_index: Index
    reader: Reader
    newest_python: tags.Python
    every_wheel: bool
    trust_wheels: bool
    notes: list[str] = field(default_factory=list)
    contradictions: list[str] = field(default_factory=list)

    def listed(self, *files: list[Wheel]) -> Row:
        """What follows from the names of the files. Each list is of one distribution, and all are needed."""
        pythons = set.intersection(*(tags.pythons(wheels, self.newest_python) for wheels in files))
        return {"python": tags.python_cell(pythons), "min_glibc": tags.glibc_cell(w for each in files for w in each)}

    def weigh(self, row: Row, cells: Row, wheel: Wheel, source: str = SOURCE) -> None:
        name = label(row)
        for column, value in cells.items():
            held = row[column]
            if column in ("cuda", "cudnn") and held.startswith(f"{value}."):
                continue  # The row knows more digits than the wheel shows.
            if held not in (value, UNKNOWN) and column not in doubts(row):
                self.contradictions.append(f"{name}: {column} is {held}, but {wheel.name} has {value}")
                if not self.trust_wheels:
                    continue
            settle(row, {column: value}, source)

    @contextlib.contextmanager
    def attempt(self, subject: str, rows: list[Row]) -> Iterator[list[Row]]:
        """The body changes a copy of the rows, so that a failure leaves them whole."""
        draft = [dict(row) for row in rows]
        try:
            yield draft
            self.table.replace(rows, draft)
        except web.Unreachable as error:
            self.notes.append(f"{subject}: rows left as they are; could not read {error}")
