"""The cells that follow from a listing alone: Pythons and glibc."""

import itertools
import re
from collections.abc import Iterable

from packaging.tags import Tag

from .index import Wheel
from .table import NONE, items, joined, numbers

Python = tuple[int, int]
LEGACY_GLIBC = {"manylinux1": (2, 5), "manylinux2010": (2, 12), "manylinux2014": (2, 17)}


def is_free_threaded(tag: Tag) -> bool:
    return re.fullmatch(r"cp\d+t", tag.abi) is not None


def tag_pythons(tag: Tag, newest: Python) -> list[Python]:
    match = re.fullmatch(r"(cp|py)(\d)(\d*)", tag.interpreter)
    if not match:
        return []
    major, minor = int(match[2]), int(match[3] or 0)
    open_ended = major == newest[0] and (tag.abi == "abi3" or match[1] == "py")
    return [(major, each) for each in range(minor, (newest[1] if open_ended else minor) + 1)]


def pythons(wheels: Iterable[Wheel], newest: Python, *, free_threaded: bool = False) -> set[Python]:
    return {
        (major, minor)
        for wheel in wheels
        for tag in wheel.tags
        if is_free_threaded(tag) == free_threaded
        for major, minor in tag_pythons(tag, newest)
        if any(f"{major}.{minor}.{patch}" in wheel.requires_python for patch in (0, 99))
    }


def python_cell(versions: set[Python]) -> str:
    ranges = []
    for _, run in itertools.groupby(enumerate(sorted(versions)), lambda pair: (pair[1][0], pair[1][1] - pair[0])):
        names = [f"{major}.{minor}" for _, (major, minor) in run]
        ranges.append(names[0] if len(names) == 1 else f"{names[0]}-{names[-1]}")
    return joined(ranges)


def cell_pythons(cell: str) -> set[Python]:
    ranges = map(numbers, items(cell))
    return {(ends[0], minor) for ends in ranges for minor in range(ends[1], ends[-1] + 1)}


def tag_glibc(tag: Tag) -> tuple[int, int] | None:
    match = re.match(r"manylinux_(\d+)_(\d+)_", tag.platform)
    return (int(match[1]), int(match[2])) if match else LEGACY_GLIBC.get(tag.platform.partition("_")[0])


def glibc_cell(wheels: Iterable[Wheel]) -> str:
    """The oldest glibc on which pip finds a wheel of each of these packages for each Python."""
    least: dict[tuple[str, str, str], tuple[int, int]] = {}
    for wheel in wheels:
        for tag in wheel.tags:
            if glibc := tag_glibc(tag):
                key = (wheel.name.partition("-")[0], tag.interpreter, tag.abi)
                least[key] = min(glibc, least.get(key, glibc))
    return "{}.{}".format(*max(least.values())) if least else NONE
