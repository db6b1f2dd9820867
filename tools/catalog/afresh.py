"""A package that has a recipe. Its rows are made afresh from PyPI, as runs of the releases that are alike."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from packaging.version import Version

from .context import SOURCE, Context, set_doubts
from .index import Wheel
from .layouts import code_cells, oldest_target
from .recipes import Recipe
from .releases import requires
from .table import NONE, Row, joined, numbers
from .tags import cell_pythons, python_cell

T = TypeVar("T")
REQUESTS_AT_ONCE = 4
FIRST_GPU_OF_CUDA = {"13": "7.5"}
OLDEST_PYTHON = (3, 8)
"""For a package that names none: that of PyTorch 2."""


@dataclass(frozen=True)
class Release:
    """On one platform."""

    version: Version
    files: list[Wheel]
    needs: list[str]
    holder: Wheel


def by_halves(things: Sequence[T], read: Callable[[T], Row]) -> list[Row]:
    """What `read` gives for each. Those between two that are alike are taken to be so too, and are not read."""
    if len(things) <= 2:
        return [read(thing) for thing in things]
    if (first := read(things[0])) == read(things[-1]):
        return [first] * len(things)
    middle = len(things) // 2
    return by_halves(things[: middle + 1], read)[:-1] + by_halves(things[middle:], read)


def holder_of(context: Context, recipe: Recipe, wheel: Wheel, platform: str) -> Wheel | None:
    """The wheel that an install would take the compiled code from. None if PyPI lacks it."""
    if not recipe.holder:
        return wheel
    for name, allowed in context.reader.required(wheel, platform).items():
        if re.fullmatch(recipe.holder, name):
            listed = reversed(context.pypi.releases(name).items())
            return next((on[platform][-1] for version, on in listed if version in allowed and platform in on), None)
    return None


def is_waiting(context: Context, recipe: Recipe, wheel: Wheel, platform: str) -> bool:
    needs = context.reader.required(wheel, platform) if recipe.waits_for else {}
    return any(name in needs and not any(needs[name].filter(context.pypi.releases(name))) for name in recipe.waits_for)


def releases(context: Context, recipe: Recipe, name: str, platform: str) -> list[Release]:
    def release(version: Version, by_platform: dict[str, list[Wheel]]) -> Release | None:
        files = by_platform.get(platform) or by_platform.get("any")
        if not files or version < Version(recipe.first) or is_waiting(context, recipe, files[-1], platform):
            return None
        needs = recipe.needs(context, files[-1])
        if not recipe.sdist:
            needs += requires(context, files[-1], platform, recipe.follows)
        holder = holder_of(context, recipe, files[-1], platform)
        knows_its_torch = any(re.match(r"torch[<>=~]", need) for need in needs)
        return (
            Release(version, files, needs, holder) if holder and (knows_its_torch or not recipe.tied_to_torch) else None
        )

    listing = (context.pypi.sources if recipe.sdist else context.pypi.releases)(recipe.listed_as.format(name))
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        return [each for each in pool.map(release, listing, listing.values()) if each]


def compiled(context: Context, recipe: Recipe, wheel: Wheel) -> Row:
    files = [context.reader.code(wheel, member) for member in context.reader.members(wheel, recipe.code)]
    cells = code_cells(files)
    majors = [code.libraries["cublas"].partition(".")[0] for code in files if "cublas" in code.libraries]
    # With its runtime linked in, only the names of other libraries tell its CUDA.
    majors += re.findall(r"nvidia-\S+-cu(\d\d)\b", " ".join(context.reader.required(wheel)))
    return ({"cuda": majors[0]} if majors else {}) | cells


def builds(context: Context, recipe: Recipe, name: str, release: Release, code: Row) -> Iterator[Row]:
    """The cells of one release: a set of them for each CUDA that it can be installed for."""
    named = re.search(r"-cu(\d\d)\d?$", name)
    cells = code | ({"cuda": named[1]} if named else {})
    needs = list(release.needs)
    if recipe.code and not {"cuda", "cubins"} <= cells.keys() and not recipe.may_lack_code:
        return
    if recipe.opens_libraries:
        needs.append(f"nvidia-cublas-cu{cells['cuda']}")
        needs += [f"nvidia-cudnn-cu{cells['cuda']}=={cells['cudnn']}.*"] if "cudnn" in cells else []
    else:
        cells.pop("cudnn", None)
    cells |= context.listed(release.files) | {"requires": " ".join(needs) or NONE}
    pythons = cell_pythons(cells["python"])
    cells["python"] = python_cell({each for each in pythons if OLDEST_PYTHON <= each <= (recipe.last_python or each)})
    choices = [cells]
    if recipe.extras:
        majors = re.findall(r"^Provides-Extra: cu(\d\d)\s*$", context.reader.metadata(release.holder), re.MULTILINE)
        choices = [cells | {"cuda": major, "extra": f"cu{major}"} for major in majors]
    for choice in choices:
        by_toolkit = FIRST_GPU_OF_CUDA.get(choice.get("cuda", ""), "0")
        floor = max(recipe.oldest_gpu, by_toolkit, oldest_target(choice), key=numbers)
        libraries = recipe.cuda_libs if "cuda" in choice else NONE
        yield choice | {"min_cc": NONE if floor == "0" else floor, "cuda_libs": libraries}


def on_each_platform(context: Context, recipe: Recipe, name: str) -> Iterator[tuple[Version, str, Row]]:
    def read(release: Release) -> Row:
        return compiled(context, recipe, release.holder) if recipe.code else {}

    of_the_first: dict[Version, Row] = {}
    for platform in recipe.platforms + recipe.alike:
        found = releases(context, recipe, name, platform)
        if platform in recipe.alike:
            codes = [of_the_first.get(release.version, {}) for release in found]
        elif context.every_wheel or recipe.may_lack_code:
            codes = [read(release) for release in found]
        else:
            codes = by_halves(found, read)
        for release, code in zip(found, codes, strict=True):
            of_the_first.setdefault(release.version, code)
            yield from ((release.version, platform, cells) for cells in builds(context, recipe, name, release, code))


def lines(context: Context, recipe: Recipe, name: str) -> list[dict[Version, Row]]:
    """Platforms share a release's cells where only glibc differs. Each CUDA and first platform then has a line."""
    found: dict[tuple[str, str], dict[Version, Row]] = defaultdict(dict)
    for version, platform, cells in on_each_platform(context, recipe, name):
        its_own = {"platform": platform, "min_glibc": cells["min_glibc"]}
        others = (line[version] for line in found.values() if version in line)
        if twin := next((other for other in others if other | its_own == cells | its_own), None):
            twin["platform"] += f",{platform}"
        else:
            found[cells.get("cuda", NONE), platform][version] = cells | its_own
    return list(found.values())


def rebuild(context: Context, package: str, recipe: Recipe) -> None:
    with context.attempt(package, context.table.of(package)) as rows:
        rows.clear()
        for name in recipe.distributions or (package,):
            for line in lines(context, recipe, name):
                for cells, run in itertools.groupby(sorted(line), line.__getitem__):
                    versions = list(run)
                    row = context.table.blank(package=package, where=recipe.sdist or "pypi", source=SOURCE) | cells
                    row |= {"version": str(versions[0]), "last_version": versions[-1].base_version}
                    row |= {
                        "releases": joined([*map(str, versions)]),
                        "distribution": NONE if name == package else name,
                    }
                    set_doubts(row, list(recipe.doubts))
                    rows.append(row)
