"""A package with a row for each release and platform, from its first row on."""

import re

from packaging.version import Version

from .context import SOURCE, Context, doubt, settle
from .index import PLATFORM_TAGS, Wheel
from .layouts import layout_of
from .table import NONE, UNKNOWN, Row, distribution, find

READ = ("cuda", "min_cc", "cubins", "ptx")


def requires(context: Context, wheel: Wheel, platform: str, follows: tuple[str, ...]) -> list[str]:
    """Its torch, with the lower bound first; torch's companions, with a version only where it is pinned; and those of
    `follows` that it ties to a release which the table has."""
    needs = context.reader.required(wheel, platform)
    ranges = {name: sorted(map(str, needs[name]), key=lambda clause: (clause[0] != ">", clause)) for name in needs}
    names: list[str] = [name for name in ("torch", "torchvision", "torchaudio") if name in needs]
    names += [name for name in follows if needs.get(name) and any(needs[name].filter(context.table.releases(name)))]
    words = [name + ",".join(ranges[name]) for name in names]
    return [re.sub(r"^(torch(?:vision|audio))(?!==[\d.]+$).*", r"\1", word) for word in words]


def rebuild(context: Context, rows: list[Row]) -> None:
    """From the newest release down, so that an unread wheel has a neighbour with the same torch."""
    old, layout = rows.copy(), layout_of(rows[0]["package"])
    first = min(Version(row["version"]) for row in old)
    neighbours: dict[tuple[str, ...], Row] = {}
    rows.clear()
    for version, files in reversed(context.pypi.releases(distribution(old[0])).items()):
        for platform in PLATFORM_TAGS:
            if platform not in files or version < first or not layout.has_cuda(version, platform):
                continue
            wheel = files[platform][-1]
            needs = requires(context, wheel, platform, layout.follows)
            for cuda in layout.libraries(context.reader, wheel):
                key = {"version": str(version), "platform": platform} | ({"cuda": cuda} if cuda else {})
                fresh = {column: old[0][column] for column in ("package", "distribution", "where")}
                fresh |= dict.fromkeys((*READ, "requires"), UNKNOWN) | key
                row = find(old, **key) or context.table.blank(**fresh, source=SOURCE)
                settle(row, context.listed(files[platform]))
                neighbour = neighbours.setdefault((platform, cuda, *needs[:1]), row)
                cells = layout.read(context.reader, wheel, row, cuda) if neighbour is row or context.every_wheel else {}
                context.weigh(row, {"requires": " ".join(needs) or NONE} | cells, wheel)
                for column in ("cuda", "min_cc"):
                    if row[column] == UNKNOWN != neighbour[column]:
                        row[column] = neighbour[column]
                        doubt(row, column)
                rows.append(row)
