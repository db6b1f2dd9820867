"""addon-builds.tsv: the packages that are compiled against PyTorch or loaded beside it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from packaging.version import Version

from . import tags
from .context import Context
from .evidence import SOURCE, Evidence, code_cells, doubt, oldest_capability, settle
from .index import LINUX, PLATFORM_TAGS, Wheel
from .requirements import range_text, required
from .table import NONE, UNKNOWN, Row, Table, joined

Cells = dict[str, str]
ANY_TORCH = ">=0"


@dataclass(frozen=True)
class Addon:
    package: str
    first: Version
    platforms: tuple[str, ...]
    code: str
    """Its main compiled files. A group in the pattern is a CUDA version with a row of its own."""


ADDONS = (
    Addon("bitsandbytes", Version("0.45.0"), (*PLATFORM_TAGS,), r"bitsandbytes/libbitsandbytes_cuda(\d+)\.(?:so|dll)"),
    Addon("vllm", Version("0.5.0"), (LINUX,), r"vllm/_C(?:_stable_libtorch)?\.[^/]*so"),
    Addon("xformers", Version("0.0.22"), (*PLATFORM_TAGS,), r"xformers/_C\.(?:so|pyd)"),
)


def with_pin(name: str, versions: str) -> str:
    return name + versions if re.fullmatch(r"==[\d.]+", versions) else name


def declared(context: Context, wheel: Wheel) -> Cells:
    needs = required(context.reader, wheel)
    return {
        "torch": (range_text(needs["torch"]) or ANY_TORCH) if "torch" in needs else NONE,
        "companions": joined(
            [with_pin(name, range_text(needs[name])) for name in ("torchvision", "torchaudio") if name in needs]
        ),
    }


def libraries(context: Context, addon: Addon, wheel: Wheel) -> dict[str, list[str]]:
    """The compiled files by the CUDA in their names, which is "" for most packages."""
    found: dict[str, list[str]] = {}
    for member in context.reader.members(wheel, addon.code):
        match = re.fullmatch(addon.code, member)
        found.setdefault(f"{match[1][:-1]}.{match[1][-1]}" if match and match.groups() else "", []).append(member)
    return found


def compiled(context: Context, wheel: Wheel, members: list[str], cuda: str) -> Cells:
    files = [context.reader.code(wheel, member) for member in members]
    cells = code_cells(files)
    if cells:
        cells["min_cc"] = oldest_capability(cells)
    linked = [code.libraries["cudart"].partition(".")[0] for code in files if "cudart" in code.libraries]
    if not cuda and not linked:
        linked = re.findall(r'"cuda":\s*(\d+)\d\d\b', context.reader.text(wheel, r"xformers/cpp_lib\.json"))
    return cells | ({"cuda": linked[0]} if linked and not cuda else {})


def package_rows(context: Context, table: Table, addon: Addon, old: list[Row]) -> Iterator[Row]:
    """From the newest release down, so that an unread wheel has a neighbour with the same torch."""
    neighbours: dict[tuple[str, str, str], Row] = {}
    for version, files in reversed(context.pypi.releases(addon.package).items()):
        for platform in (each for each in addon.platforms if each in files and version >= addon.first):
            wheel = files[platform][-1]
            key = {"package": addon.package, "version": str(version), "platform": platform}
            listed = {
                "python": tags.python_cell(tags.pythons(files[platform], context.newest_python)),
                "min_glibc": tags.glibc_cell(files[platform]),
            }
            said = declared(context, wheel)
            for cuda, members in libraries(context, addon, wheel).items():
                known = [row for row in old if key.items() <= row.items() and cuda in ("", row["cuda"])]
                unread = dict.fromkeys(("torch", "companions", "min_cc", "cubins", "ptx"), UNKNOWN)
                fresh = table.blank(**key, **unread, cuda=cuda or UNKNOWN, where="pypi", source=SOURCE)
                row = dict(known[0]) if known else fresh
                settle(row, listed)
                neighbour = neighbours.setdefault((platform, said["torch"], cuda), row)
                read = neighbour is row or context.every_wheel
                cells = said | (compiled(context, wheel, members, cuda) if read else {})
                context.judge.weigh(table.label(row), row, Evidence(cells, wheel))
                for column in ("cuda", "min_cc"):
                    if row[column] == UNKNOWN != neighbour[column]:
                        row[column] = neighbour[column]
                        doubt(row, column)
                yield row


def rebuild(context: Context, table: Table) -> None:
    for addon in (addon for addon in ADDONS if context.wants(addon.package)):
        old = [row for row in table.rows if row["package"] == addon.package and row["where"] == "pypi"]
        with context.attempt(addon.package):
            table.replace(old, list(package_rows(context, table, addon, old)))
