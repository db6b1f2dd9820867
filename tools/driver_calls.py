"""Print data/cases/driver-calls.toml: `python -m tools.driver_calls HEADER...`, each a cudaTypedefs.h.

CUDA 13 dropped the oldest calls from its header, so give one of CUDA 12 too.
"""

import csv
import re
import sys
import textwrap
from collections import defaultdict
from pathlib import Path

BRANCHES = Path(__file__).resolve().parents[1] / "data/driver-branches.tsv"
# Every driver still in use has the calls up to this release, so they are not told apart.
OLDEST = (8, 0)

Release = tuple[int, int]


def first_releases(headers: str) -> dict[str, Release]:
    """By the name that libcuda exports: a call's second form ends in _v2, and so on."""
    forms: dict[str, set[int]] = defaultdict(set)
    for name, number in re.findall(r"\*\s*PFN_(cu\w+?)_v(\d{4,5})\)", headers):
        forms[name].add(int(number))
    return {
        name + (f"_v{place}" if place > 1 else ""): (number // 1000, number % 1000 // 10)
        for name, numbers in forms.items()
        for place, number in enumerate(sorted(numbers), 1)
    }


def first_branch(release: Release) -> str:
    with BRANCHES.open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if " only" not in row["note"]]
    return next(row["branch"] for row in rows if tuple(map(int, row["max_cuda"].split("."))) >= release)


def cases(headers: str) -> str:
    calls: dict[Release, list[str]] = defaultdict(list)
    for name, release in sorted(first_releases(headers).items()):
        calls[max(release, OLDEST)].append(f'"{name}",')
    text = (
        "# The CUDA release and the driver branch that first had each call of libcuda. Made by tools/driver_calls.py.\n"
    )
    for release in sorted(calls):
        names = textwrap.indent(textwrap.fill(" ".join(calls[release]), 116), "    ")
        values = f'needed_cuda = "{release[0]}.{release[1]}", needed_branch = "{first_branch(release)}"'
        text += f"\n[[case]]\nwhen.driver_call = [\n{names}\n]\nvalues = {{ {values} }}\n"
    return text


if __name__ == "__main__":
    print(cases("".join(Path(name).read_text() for name in sys.argv[1:])), end="")
