"""PyTorch, from its own index and from PyPI, and what each release goes with. No row is ever removed."""

import functools
import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from . import tags
from .context import SOURCE, Context, doubt, doubts, settle
from .index import LINUX, PLATFORM_TAGS, WINDOWS, Releases, Wheel
from .layouts import layout_of, torch_variant
from .table import NONE, UNKNOWN, BadTable, Row, Table, find, items, joined, numbers

INDEX_SOURCE = "torch-index"
VARIANT = r"cpu|cu\d+"
COMPANIONS = ("torchvision", "torchaudio", "triton", "xformers")
FIRST_TO_REBUILD = Version("2.0")
"""Older releases are closed, and their wheels are tagged and laid out in other ways."""
LEAST_GLIBC = "2.17"
"""What the wheels tagged manylinux1 or plain linux really need."""


def newest_python(table: Table) -> tags.Python:
    known = [python for row in table.of("torch") for python in tags.cell_pythons(row["python"])]
    if not known:
        raise BadTable(f"{table.path}: no row of torch names a Python")
    return max(known)


def builds(releases: Releases) -> Iterator[tuple[Version, list[Wheel]]]:
    for version, files in releases.items():
        yield from ((version, files[each]) for each in PLATFORM_TAGS if each in files and version >= FIRST_TO_REBUILD)


def new_row(context: Context, rows: list[Row], wheel: Wheel, variant: str, source: str) -> Row:
    row = context.table.blank(package="torch", version=wheel.version.public, variant=variant, platform=wheel.platform)
    row |= {"released": UNKNOWN, "local_tag": f"+{variant}", "status": "stable", "where": "index", "source": source}
    row["wheel_tag"] = max(tag.platform for tag in wheel.tags)
    if siblings := [other for other in rows if other["version"] == row["version"]]:
        sibling = find(siblings, variant=variant) or siblings[0]
        row["goes_with"] = sibling["goes_with"]
        row["requires"] = (find(siblings, platform=wheel.platform) or row)["requires"]
    if variant != "cpu":
        in_wheels = any(name.startswith("nvidia-") for name in context.reader.required(wheel))
        row |= {"cuda": f"{variant[2:-1]}.{variant[-1]}", "cuda_libs": "wheels" if in_wheels else "bundled"}
        row |= dict.fromkeys(("cubins", "ptx", "cudnn"), UNKNOWN)
    rows.append(row)
    return row


def listed(context: Context, wheels: list[Wheel]) -> Row:
    cells = context.listed(wheels)
    threaded = sorted(tags.pythons(wheels, context.newest_python, free_threaded=True))
    return cells | {
        "python_free_threaded": joined([f"{major}.{minor}t" for major, minor in threaded]),
        "min_glibc": NONE if wheels[0].platform == WINDOWS else max(LEAST_GLIBC, cells["min_glibc"], key=numbers),
    }


def check(context: Context, row: Row, wheel: Wheel, source: str, *, newest: bool) -> None:
    doubtful = UNKNOWN in (row["cubins"], row["ptx"]) or {"cubins", "ptx"} & {*doubts(row)}
    if newest or doubtful or context.every_wheel:
        context.weigh(row, layout_of("torch").read(context.reader, wheel, row), wheel, source)


def from_index(context: Context, rows: list[Row], variant: str) -> None:
    releases = context.torch_index.releases(f"{variant}/torch")
    for version, files in builds(releases):
        wheels = [wheel for wheel in files if wheel.version.local == variant]
        if not wheels:
            continue
        row = find(rows, version=str(version), variant=variant, platform=wheels[0].platform)
        if not row:
            row = new_row(context, rows, wheels[-1], variant, INDEX_SOURCE)
            doubt(row, "status")
        settle(row, listed(context, wheels) | {"where": joined([*items(row["where"]), "index"])}, INDEX_SOURCE)
        check(context, row, wheels[-1], INDEX_SOURCE, newest=version == max(releases))


def add_pypi_pythons(context: Context, row: Row, wheels: list[Wheel]) -> None:
    """A row's Pythons are those of the index, which can have more than PyPI."""
    cells = listed(context, wheels)
    on_pypi = tags.cell_pythons(cells["python"])
    everywhere = on_pypi | tags.cell_pythons(row["python"])
    threaded = sorted(items(row["python_free_threaded"]) + items(cells["python_free_threaded"]), key=numbers)
    index_only = sorted(everywhere - on_pypi)
    if len(index_only) > 1:
        context.notes.append(f"{wheels[-1].name}: PyPI lacks several Pythons, and index_only_python holds one")
    widened = {
        "python": tags.python_cell(everywhere),
        "index_only_python": tags.python_cell({*index_only[:1]}),
        "python_free_threaded": joined(threaded),
        "min_glibc": max(row["min_glibc"], cells["min_glibc"], key=numbers),
    }
    settle(row, {column: value for column, value in widened.items() if value != row[column]})


def from_pypi(context: Context, rows: list[Row]) -> None:
    releases = context.pypi.releases("torch")
    for version, wheels in builds(releases):
        wheel = wheels[-1]
        key = {"version": str(version), "platform": wheel.platform}
        row = find([row for row in rows if "pypi" in items(row["where"])], **key)
        if not row:
            variant = torch_variant(context.reader, wheel)
            row = find(rows, **key, variant=variant)
            if not row:
                row = new_row(context, rows, wheel, variant, SOURCE)
                doubt(row, "where")
            row["where"] = joined(["pypi", *items(row["where"])])
            settle(row, {"status": "stable"})
        add_pypi_pythons(context, row, wheels)
        check(context, row, wheel, SOURCE, newest=version == max(releases))
        if day := min(each.link.uploaded for each in wheels):
            for sibling in (each for each in rows if each["version"] == str(version)):
                if sibling["released"] == UNKNOWN and re.fullmatch(VARIANT, sibling["variant"]):
                    settle(sibling, {"released": day})


def add_companions(context: Context, rows: list[Row]) -> None:
    """A companion that a row names must admit it. One that it lacks is the newest that does."""
    required = functools.cache(context.reader.required)

    @functools.cache
    def wheels_of(package: str) -> dict[str, Wheel]:
        releases = reversed(context.pypi.releases(package).items())
        return {str(version): files[LINUX][-1] for version, files in releases if LINUX in files}

    def tie(torch: str, package: str, wheel: Wheel) -> tuple[SpecifierSet | None, Wheel]:
        """The range that ties the two, and the wheel that states it: torch names its triton, the others their torch."""
        owner = wheels_of("torch").get(torch) if package == "triton" else wheel
        return (required(owner).get("triton" if package == "triton" else "torch"), owner) if owner else (None, wheel)

    def fits(torch: str, package: str, wheel: Wheel) -> bool | None:
        """None where no wheel says. An xformers that admits later releases was still compiled for only one."""
        allowed, _ = tie(torch, package, wheel)
        if not allowed:
            return None
        if (wheel.version if package == "triton" else torch) not in allowed:
            return False
        is_named = any([*numbers(clause.version), 0][:3] == numbers(torch) for clause in allowed)
        return package != "xformers" or is_named or None

    for row in (row for row in rows if Version(row["version"]) >= FIRST_TO_REBUILD):
        torch = row["version"]
        for package in COMPANIONS:
            pins = dict(re.findall(r"(\S+)==(\S+)", row["goes_with"]))
            named = wheels_of(package).get(pins.get(package, ""))
            if package in pins and (not named or fits(torch, package, named) is not False):
                continue
            pins[package] = next((v for v, wheel in wheels_of(package).items() if fits(torch, package, wheel)), "")
            cells = {"goes_with": " ".join(f"{name}=={pin}" for name, pin in pins.items() if pin) or NONE}
            if named:
                context.weigh(row, cells, tie(torch, package, named)[1])
            elif pins[package]:
                settle(row, cells)


def variants(context: Context) -> list[str]:
    folders = [urlsplit(link.url).path.rstrip("/").rpartition("/")[2] for link in context.torch_index.links("")]
    known = [row["variant"] for row in context.table.of("torch") if Version(row["version"]) >= FIRST_TO_REBUILD]
    return sorted({name for name in folders + known if re.fullmatch(VARIANT, name)})


def rebuild(context: Context) -> None:
    with context.attempt("PyTorch's index", []):
        for variant in variants(context):
            with context.attempt(f"torch {variant}", context.table.of("torch")) as rows:
                from_index(context, rows, variant)
    for subject, step in (("torch on PyPI", from_pypi), ("torch's companions", add_companions)):
        with context.attempt(subject, context.table.of("torch")) as rows:
            step(context, rows)
    context.newest_python = newest_python(context.table)
