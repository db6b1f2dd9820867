"""Which releases of a framework PyPI has, and which row each belongs to."""

from collections.abc import Iterator
from dataclasses import dataclass

from packaging.version import Version

from . import tags, web
from .context import Context
from .framework_wheels import onnxruntime_cuda_major
from .index import ARM, LINUX, PLATFORM_TAGS, WINDOWS, Wheel
from .table import NONE, Row, joined, numbers

TENSORFLOW_LEFT_WINDOWS = Version("2.11")


@dataclass(frozen=True)
class Release:
    version: Version
    wheel: Wheel
    listed: dict[str, str]


def major(row: Row) -> str:
    return row["cuda"].partition(".")[0]


def covers(row: Row, version: Version) -> bool:
    first, last = numbers(row["first_version"]), numbers(row["last_version"])
    return first <= list(version.release) and not is_beyond(version, last)


def is_beyond(version: Version, last: list[int]) -> bool:
    """A last version of two numbers has all its patches."""
    return list(version.release[:2] if len(last) == 2 else version.release) > last


def lacks_cuda(framework: str, version: Version, platform: str) -> bool:
    return framework == "tensorflow" and (
        platform == ARM or (platform == WINDOWS and version >= TENSORFLOW_LEFT_WINDOWS)
    )


def releases(context: Context, framework: str, packages: list[str]) -> Iterator[Release]:
    """Those for which all these packages have a wheel. The first package is the one to read."""
    listings = [context.pypi.releases(package) for package in packages]
    for version in listings[0]:
        files = [listing.get(version, {}) for listing in listings]
        platforms = [
            platform
            for platform in PLATFORM_TAGS
            if all(platform in each or "any" in each for each in files) and not lacks_cuda(framework, version, platform)
        ]
        if LINUX not in platforms:
            continue
        linux = [each.get(LINUX) or each["any"] for each in files]
        pythons = set.intersection(*(tags.pythons(wheels, context.newest_python) for wheels in linux))
        listed = {
            "python": tags.python_cell(pythons),
            "platforms": joined(platforms),
            "min_glibc": tags.glibc_cell(wheel for wheels in linux for wheel in wheels),
        }
        yield Release(version, linux[0][-1], listed)


def row_for(rows: list[Row], version: Version) -> Row | None:
    """A release after the end of a run is the heir of that run's row."""
    earlier = [row for row in rows if numbers(row["first_version"]) <= list(version.release)]
    return earlier[-1] if earlier else None


def assign(context: Context, rows: list[Row]) -> Iterator[tuple[Row | None, Release]]:
    """The rows are those of one package, in order."""
    framework, package = rows[0]["framework"], rows[0]["package"]
    if framework == "jax":
        plugged = [row for row in rows if row["extra"] != NONE]
        for cuda in dict.fromkeys(map(major, plugged)):
            line = [row for row in plugged if major(row) == cuda]
            packages = [f"jax-cuda{cuda}-plugin", f"jax-cuda{cuda}-pjrt", "jaxlib", "jax"]
            yield from ((row_for(line, each.version), each) for each in releases(context, framework, packages))
        return
    for release in releases(context, framework, [package]):
        if package == "tensorflow-gpu" and not any(covers(row, release.version) for row in rows):
            continue  # From 2.1, it is a second name for tensorflow.
        line = [row for row in rows if covers(row, release.version)]
        if framework == "onnxruntime" and len(line) != 1:
            cuda = onnxruntime_cuda_major(context.reader, release.wheel)
            # The first release for a new CUDA is the heir of the newest row.
            line = [row for row in rows if major(row) == cuda] or rows
        yield row_for(line or rows, release.version), release


def new_packages(context: Context, framework: str, rows: list[Row]) -> Iterator[str]:
    """CuPy and JAX take a new name for each CUDA major."""
    name = {"cupy": "cupy-cuda{}x", "jax": "jax-cuda{}-plugin"}.get(framework)
    if name:
        package = name.format(max(int(major(row)) for row in rows) + 1)
        try:
            if context.pypi.releases(package):
                yield package
        except web.Absent:
            return
