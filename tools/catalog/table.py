"""A table of data/: reading, ordering, comparing and writing it."""

import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

Row = dict[str, str]
NONE, UNKNOWN = "-", "?"


class BadTable(Exception):
    """A table cannot be read, or would not hold together."""


def numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]


def items(cell: str) -> list[str]:
    return [] if cell in (NONE, UNKNOWN) else cell.split(",")


def joined(values: list[str]) -> str:
    return ",".join(dict.fromkeys(values)) or NONE


@dataclass(frozen=True)
class Layout:
    key: tuple[str, ...]
    order: Callable[[Row], tuple[object, ...]]


LAYOUTS = {
    "addon-builds": Layout(
        ("package", "version", "platform", "cuda"),
        lambda row: (row["package"], Version(row["version"]), row["platform"], numbers(row["cuda"])),
    ),
    "framework-builds": Layout(
        ("package", "first_version", "cuda"),
        lambda row: (row["framework"], numbers(row["first_version"]), numbers(row["cuda"]), row["package"]),
    ),
    "pytorch-builds": Layout(
        ("version", "variant", "platform"),
        lambda row: (numbers(row["version"]), numbers(row["variant"]), row["variant"], row["platform"]),
    ),
    "pytorch-companions": Layout(("torch", "variant"), lambda row: (numbers(row["torch"]), row["variant"])),
}


class Table:
    def __init__(self, folder: Path, name: str) -> None:
        self.path, self.layout = folder / f"{name}.tsv", LAYOUTS[name]
        try:
            header, *lines = self.path.read_text(encoding="utf-8-sig").splitlines() or [""]
        except (OSError, UnicodeError) as error:
            raise BadTable(f"{self.path}: {error}") from error
        self.columns = header.split("\t")
        self.rows: list[Row] = []
        for number, line in enumerate(lines, start=2):
            try:
                self.rows.append(dict(zip(self.columns, line.split("\t"), strict=True)))
                self.layout.order(self.rows[-1])
            except (ValueError, KeyError) as error:
                raise BadTable(f"{self.path}:{number}: not a row of this table") from error
        self.before = {self.label(row): dict(row) for row in self.rows}

    def label(self, row: Row) -> str:
        return f"{self.path.name}: {' '.join(row[column] for column in self.layout.key)}"

    def blank(self, **cells: str) -> Row:
        return dict.fromkeys(self.columns, NONE) | cells

    def replace(self, old: list[Row], new: list[Row]) -> None:
        self.rows = sorted([row for row in self.rows if row not in old] + new, key=self.layout.order)

    def changes(self) -> Iterator[str]:
        after = {self.label(row): row for row in self.rows}
        yield from (f"- {label}" for label in self.before if label not in after)
        for label, row in after.items():
            old = self.before.get(label)
            if old is None:
                rest = (column for column in self.columns if column not in self.layout.key and row[column] != NONE)
                yield f"+ {label}: " + " ".join(f"{column}={row[column]}" for column in rest)
            elif old != row:
                changed = (column for column in self.columns if old[column] != row[column])
                yield f"~ {label}: " + "; ".join(f"{column} {old[column]} -> {row[column]}" for column in changed)

    def text(self) -> str:
        for one, other in itertools.pairwise(self.rows):
            if self.layout.order(one) == self.layout.order(other):
                raise BadTable(f"{self.label(one)}: two rows have this key")
        lines = [self.columns, *([row[column] for column in self.columns] for row in self.rows)]
        return "".join("\t".join(line) + "\n" for line in lines)


def write_together(texts: dict[Path, str]) -> None:
    """No table is replaced until every one has been written out in full."""
    drafts = {path: path.with_name(f".{path.name}.new") for path in texts}
    try:
        for path, draft in drafts.items():
            draft.write_text(texts[path], encoding="utf-8", newline="\n")
        for path, draft in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts.values():
            if draft.is_file():
                draft.unlink()
