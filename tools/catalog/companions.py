"""pytorch-companions.tsv: a row for each release of torch, whose companions admit it."""

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from .context import Context
from .evidence import SOURCE, Evidence
from .index import LINUX, Wheel
from .pytorch import FIRST_TO_REBUILD
from .requirements import required
from .table import NONE, UNKNOWN, Row, Table

COMPANIONS = ("torchvision", "torchaudio", "triton", "xformers")


def linux_wheels(context: Context, package: str) -> dict[str, Wheel]:
    """Newest first."""
    releases = reversed(context.pypi.releases(package).items())
    return {str(version): files[LINUX][-1] for version, files in releases if LINUX in files}


def demand(context: Context, torch: str, package: str, wheel: Wheel) -> tuple[SpecifierSet | None, Wheel]:
    """The range that ties the two, and the wheel that states it: torch names its triton, the others their torch."""
    if package != "triton":
        return required(context.reader, wheel).get("torch"), wheel
    owner = linux_wheels(context, "torch").get(torch)
    return (required(context.reader, owner).get("triton"), owner) if owner else (None, wheel)


def fits(context: Context, torch: str, package: str, wheel: Wheel) -> bool | None:
    """None where no wheel says."""
    allowed, _ = demand(context, torch, package, wheel)
    return (wheel.version if package == "triton" else torch) in allowed if allowed else None


def rebuilt(context: Context, table: Table, old: Row) -> Row:
    row, torch = dict(old), old["torch"]
    for package in COMPANIONS:
        wheels = linux_wheels(context, package)
        named = wheels.get(row[package])
        if row[package] != UNKNOWN and (not named or fits(context, torch, package, named) is not False):
            continue
        best = next((wheel for wheel in wheels.values() if fits(context, torch, package, wheel)), None)
        if witness := named or best:
            cells = {package: str(best.version) if best else NONE}
            context.judge.weigh(table.label(row), row, Evidence(cells, demand(context, torch, package, witness)[1]))
    return row


def rebuild(context: Context, table: Table, builds: Table) -> None:
    missing = {row["version"] for row in builds.rows} - {row["torch"] for row in table.rows}
    unknown = dict.fromkeys(COMPANIONS, UNKNOWN)
    table.replace([], [table.blank(torch=torch, source=SOURCE, **unknown) for torch in missing])
    old = [row for row in table.rows if Version(row["torch"]) >= FIRST_TO_REBUILD]
    with context.attempt("torch's companions"):
        table.replace(old, [rebuilt(context, table, row) for row in old])
