"""framework-builds.tsv: a row is cut wherever its releases differ."""

import itertools
from collections import defaultdict
from collections.abc import Iterator

from packaging.version import Version

from . import framework_wheels, tags
from .context import Context
from .evidence import Evidence, doubt, settle
from .framework_releases import Release, assign, covers, new_packages
from .table import NONE, UNKNOWN, Row, Table, items, joined, numbers

INHERITED = ("cuda", "cudnn", "min_cc", "cubins", "ptx")
FIRST_PYTHON_OF_NUMPY_2 = (3, 9)
Run = list[Release]


def runs(context: Context, row: Row, releases: Run) -> Iterator[tuple[Run, Evidence]]:
    """Reads both ends of each stretch that is listed alike, and what is between them only if they differ."""

    def evidence(release: Release) -> Evidence:
        return Evidence(framework_wheels.READERS[row["framework"]](context.reader, release.wheel), release.wheel)

    for _, group in itertools.groupby(releases, lambda release: (release.listed, covers(row, release.version))):
        alike = list(group)
        if not context.every_wheel and evidence(alike[0]) == evidence(alike[-1]):
            yield alike, evidence(alike[-1])
        else:
            yield from ((list(run), said) for said, run in itertools.groupby(alike, evidence))


def numpy_limit(context: Context, framework: str, run: Run) -> str:
    at_risk = [
        release
        for release in (run[0], run[-1])
        if release.version < framework_wheels.FIRST_FOR_NUMPY_2[framework]
        and any(python >= FIRST_PYTHON_OF_NUMPY_2 for python in tags.cell_pythons(release.listed["python"]))
    ]
    silent = any(framework_wheels.admits_numpy_2(context.reader, release.wheel) for release in at_risk)
    return "numpy<2" if silent else NONE


def bound(row: Row, version: Version, neighbour: Version | None) -> str:
    """As `2.19` where the row is written so and no other run has a part of 2.19."""
    whole_minor = len(numbers(row["last_version"])) == 2 and (
        not neighbour or neighbour.release[:2] != version.release[:2]
    )
    return f"{version.major}.{version.minor}" if whole_minor else version.base_version


def cut(context: Context, table: Table, row: Row, releases: Run) -> Iterator[Row]:
    found = list(runs(context, row, releases))
    for place, (run, evidence) in enumerate(found):
        before = found[place - 1][0][-1].version if place else None
        after = found[place + 1][0][0].version if place + 1 < len(found) else None
        is_heir = not covers(row, run[0].version)
        new = dict(row)
        if is_heir and not before:
            yield row | {"releases": NONE}
        if is_heir or before:
            new["first_version"] = bound(row, run[0].version, before)
        if is_heir or (after and covers(row, after)):
            new["last_version"] = bound(row, run[-1].version, after)
        if numbers(new["last_version"]) < numbers(new["first_version"]):
            new["last_version"] = run[-1].version.base_version
        if is_heir:
            named = ("cuda",) if row["framework"] == "cupy" else ()
            doubt(new, *(column for column in INHERITED if row[column] not in (NONE, UNKNOWN) and column not in named))
        listed = {"releases": joined([str(release.version) for release in run])} | run[0].listed
        settle(new, listed | {"numpy_limit": numpy_limit(context, row["framework"], run)})
        context.judge.weigh(table.label(row), new, evidence)
        yield new


def merged(pieces: Iterator[Row]) -> Iterator[Row]:
    def substance(row: Row) -> Row:
        return row | dict.fromkeys(("first_version", "last_version", "releases"), "")

    for _, group in itertools.groupby(pieces, substance):
        alike = list(group)
        releases = [version for row in alike for version in items(row["releases"])]
        yield alike[0] | {"last_version": alike[-1]["last_version"], "releases": joined(releases)}


def rebuild_package(context: Context, table: Table, rows: list[Row]) -> None:
    members: dict[str, Run] = defaultdict(list)
    for owner, release in assign(context, rows):
        if owner:
            members[table.label(owner)].append(release)
    rebuilt: list[Row] = []
    for row in rows:
        releases = members[table.label(row)]
        rebuilt += merged(cut(context, table, row, releases)) if releases else [row | {"releases": NONE}]
    table.replace(rows, rebuilt)


def rebuild(context: Context, table: Table) -> None:
    for framework in filter(context.wants, framework_wheels.READERS):
        rows = [row for row in table.rows if row["framework"] == framework]
        for package in dict.fromkeys(row["package"] for row in rows):
            with context.attempt(package):
                rebuild_package(context, table, [row for row in rows if row["package"] == package])
        with context.attempt(f"the next CUDA of {framework}"):
            for package in new_packages(context, framework, rows) if rows else ():
                context.notes.append(f"{package} is on PyPI: give it a first row in {table.path.name}")
