"""pytorch-builds.tsv, from PyTorch's own index and from PyPI. No row is ever removed."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from packaging.version import Version

from . import tags
from .context import Context
from .evidence import SOURCE, Evidence, arch_cells, doubt, settle
from .index import PLATFORM_TAGS, WINDOWS, Releases, Wheel
from .requirements import required
from .table import NONE, UNKNOWN, BadTable, Row, Table, items, joined, numbers

INDEX_SOURCE = "torch-index"
VARIANT = r"cpu|cu\d+"
BINDINGS = r"torch/lib/(libtorch_python\.so|torch_python\.dll)"
FIRST_TO_REBUILD = Version("2.0")
"""Older releases are closed, and their wheels are tagged and laid out in other ways."""
LEAST_GLIBC = "2.17"
"""What the wheels tagged manylinux1 or plain linux really need."""


def newest_python(table: Table) -> tags.Python:
    known = [python for row in table.rows for python in tags.cell_pythons(row["python"])]
    if not known:
        raise BadTable(f"{table.path}: no row names a Python")
    return max(known)


def builds(releases: Releases) -> Iterator[tuple[Version, list[Wheel]]]:
    for version, files in releases.items():
        yield from ((version, files[each]) for each in PLATFORM_TAGS if each in files and version >= FIRST_TO_REBUILD)


def variant_of(context: Context, wheel: Wheel) -> str:
    text = context.reader.text(wheel, r"torch/version\.py")
    match = re.search(r"""^cuda\b[^=\n]*= *['"](\d+)\.(\d+)""", text, re.MULTILINE)
    return f"cu{match[1]}{match[2]}" if match else "cpu"


def inside(context: Context, wheel: Wheel) -> dict[str, str]:
    variant = variant_of(context, wheel)
    if variant == "cpu":
        return {"variant": variant, "cubins": NONE, "ptx": NONE}
    reader = context.reader
    targets = [target for member in reader.members(wheel, BINDINGS) for target in reader.arch_list(wheel, member)]
    cells = {"variant": variant} | (arch_cells(targets) if targets else {})
    for name, specifier in required(reader, wheel).items():
        if name.startswith("nvidia-cudnn") and (pin := re.fullmatch(r"==(\d+\.\d+\.\d+)[.\d]*", str(specifier))):
            cells["cudnn"] = pin[1]
    return cells


def new_row(context: Context, table: Table, wheel: Wheel, variant: str, source: str) -> Row:
    row = table.blank(version=wheel.version.public, variant=variant, platform=wheel.platform, source=source)
    row |= {"released": UNKNOWN, "local_tag": f"+{variant}", "status": "stable", "where": "index"}
    row["wheel_tag"] = max(tag.platform for tag in wheel.tags)
    if variant != "cpu":
        in_wheels = any(name.startswith("nvidia-") for name in required(context.reader, wheel))
        row |= dict.fromkeys(("cubins", "ptx", "cudnn"), UNKNOWN) | {"cuda_libs": "wheels" if in_wheels else "bundled"}
    return row


def listed(context: Context, wheels: list[Wheel]) -> dict[str, str]:
    threaded = sorted(tags.pythons(wheels, context.newest_python, free_threaded=True))
    glibc = NONE if wheels[0].platform == WINDOWS else max(LEAST_GLIBC, tags.glibc_cell(wheels), key=numbers)
    return {
        "python": tags.python_cell(tags.pythons(wheels, context.newest_python)),
        "python_free_threaded": joined([f"{major}.{minor}t" for major, minor in threaded]),
        "min_glibc": glibc,
    }


def find(rows: list[Row], **cells: str) -> Row | None:
    return next((row for row in rows if cells.items() <= row.items()), None)


def check(context: Context, table: Table, row: Row, wheel: Wheel, source: str, *, newest: bool) -> None:
    doubtful = UNKNOWN in (row["cubins"], row["ptx"]) or {"cubins", "ptx"} & {*items(row["unconfirmed_columns"])}
    if newest or doubtful or context.every_wheel:
        context.judge.weigh(table.label(row), row, Evidence(inside(context, wheel), wheel), source)


def from_index(context: Context, table: Table, variant: str) -> None:
    rows = [dict(row) for row in table.rows]
    releases = context.torch_index.releases(f"{variant}/torch")
    for version, files in builds(releases):
        wheels = [wheel for wheel in files if wheel.version.local == variant]
        if not wheels:
            continue
        row = find(rows, version=str(version), variant=variant, platform=wheels[0].platform)
        if not row:
            row = new_row(context, table, wheels[-1], variant, INDEX_SOURCE)
            doubt(row, "status")
            rows.append(row)
        where = joined([*items(row["where"]), "index"])
        settle(row, listed(context, wheels) | {"where": where}, INDEX_SOURCE)
        check(context, table, row, wheels[-1], INDEX_SOURCE, newest=version == max(releases))
    table.replace(table.rows, rows)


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


def from_pypi(context: Context, table: Table) -> None:
    rows = [dict(row) for row in table.rows]
    releases = context.pypi.releases("torch")
    for version, wheels in builds(releases):
        wheel = wheels[-1]
        key = {"version": str(version), "platform": wheel.platform}
        row = find([row for row in rows if "pypi-default" in items(row["where"])], **key)
        if not row:
            variant = variant_of(context, wheel)
            row = find(rows, **key, variant=variant)
            if not row:
                row = new_row(context, table, wheel, variant, SOURCE)
                doubt(row, "where")
                rows.append(row)
            row["where"] = joined(["pypi-default", *items(row["where"])])
            settle(row, {"status": "stable"})
        add_pypi_pythons(context, row, wheels)
        check(context, table, row, wheel, SOURCE, newest=version == max(releases))
        if day := min(each.link.uploaded for each in wheels):
            for sibling in (each for each in rows if each["version"] == str(version)):
                if sibling["released"] == UNKNOWN and re.fullmatch(VARIANT, sibling["variant"]):
                    settle(sibling, {"released": day})
    table.replace(table.rows, rows)


def variants(context: Context, table: Table) -> list[str]:
    folders = [urlsplit(link.url).path.rstrip("/").rpartition("/")[2] for link in context.torch_index.links("")]
    known = [row["variant"] for row in table.rows if Version(row["version"]) >= FIRST_TO_REBUILD]
    return sorted({name for name in folders + known if re.fullmatch(VARIANT, name)})


def rebuild(context: Context, table: Table) -> None:
    with context.attempt("PyTorch's index"):
        for variant in variants(context, table):
            with context.attempt(f"torch {variant}"):
                from_index(context, table, variant)
    with context.attempt("torch on PyPI"):
        from_pypi(context, table)
