"""What a wheel says about a cell, and what follows for the row."""

from collections import Counter
from dataclasses import dataclass, field

from .index import Wheel
from .table import NONE, UNKNOWN, Row, items, joined, numbers
from .wheels import Code

SOURCE = "pypi-wheels"
VERSION_COLUMNS = ("cuda", "cudnn")
STRAY_SHARE = 0.25


@dataclass(frozen=True)
class Evidence:
    """Equal for wheels that say the same."""

    cells: dict[str, str]
    wheel: Wheel = field(compare=False)


def doubts(row: Row) -> list[str]:
    return items(row["unconfirmed_columns"])


def set_doubts(row: Row, columns: list[str]) -> None:
    row["unconfirmed_columns"] = joined(columns)
    sources = [key for key in items(row["source"]) if key != "unconfirmed"]
    row["source"] = joined(sources + ["unconfirmed"] * bool(columns))


def doubt(row: Row, *columns: str) -> None:
    set_doubts(row, [*doubts(row), *columns])


def settle(row: Row, cells: dict[str, str], source: str = SOURCE) -> None:
    for column, value in cells.items():
        if row[column] != value or column in doubts(row):
            row[column] = value
            row["source"] = joined([*items(row["source"]), source])
            set_doubts(row, [other for other in doubts(row) if other != column])


class Judge:
    def __init__(self, trust_wheels: bool) -> None:
        self.trust_wheels = trust_wheels
        self.contradictions: list[str] = []

    def weigh(self, label: str, row: Row, evidence: Evidence, source: str = SOURCE) -> None:
        for column, value in evidence.cells.items():
            held = row[column]
            if column in VERSION_COLUMNS and held.startswith(f"{value}."):
                continue  # The row knows more digits than the wheel shows.
            if held not in (value, UNKNOWN) and column not in doubts(row):
                self.contradictions.append(f"{label}: {column} is {held}, but {evidence.wheel.name} has {value}")
                if not self.trust_wheels:
                    continue
            settle(row, {column: value}, source)


def target_list(targets: list[str]) -> str:
    return joined(sorted(targets, key=lambda name: (numbers(name), name)))


def capability(target: str) -> str:
    return "{}.{}".format(*divmod(numbers(target)[0], 10))


def arch_cells(targets: list[str]) -> dict[str, str]:
    cubins = [target for target in targets if target.startswith("sm_")]
    return {"cubins": target_list(cubins), "ptx": target_list([target for target in targets if target not in cubins])}


def code_cells(files: list[Code]) -> dict[str, str]:
    """Without the oldest targets that only a few kernels have: nvcc's default, or a linked library's."""
    counts: Counter[str] = Counter()
    for code in files:
        counts.update(code.cubins | code.ptx)
    if not counts:
        return {}
    usual = [target for target, count in counts.items() if count >= STRAY_SHARE * max(counts.values())]
    floor = min(map(numbers, usual))
    return arch_cells([target for target in counts if numbers(target) >= floor])


def oldest_capability(cells: dict[str, str]) -> str:
    targets = items(cells["cubins"]) + items(cells["ptx"])
    return capability(min(targets, key=numbers)) if targets else NONE
