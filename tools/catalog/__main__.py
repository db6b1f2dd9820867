"""The command line."""

import argparse
import os
import sys
from pathlib import Path

from . import addons, companions, framework_wheels, frameworks, pytorch
from .context import Context
from .evidence import Judge
from .index import Index
from .table import LAYOUTS, BadTable, Table, write_together
from .wheels import Reader, ScannerFailed

ROOT = Path(__file__).resolve().parents[2]
NAMES = sorted(["torch", *framework_wheels.READERS, *(addon.package for addon in addons.ADDONS)])


def address(text: str) -> str:
    if not text.startswith(("http://", "https://")):
        raise argparse.ArgumentTypeError(f"{text} is not an http or https address")
    return text


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m tools.catalog", description="Rebuild the frameworks' tables.")
    add = parser.add_argument
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "cuwhy-catalog")
    add("--write", action="store_true", help="change the tables; without it, only show the difference")
    add("--only", action="append", default=[], choices=NAMES, help="just this one; repeatable")
    add("--every-wheel", action="store_true", help="read the GPU code of every release, not of a sample")
    add("--trust-wheels", action="store_true", help="let a wheel overrule a confirmed cell")
    add("--pypi", metavar="URL", type=address, default="https://pypi.org/simple", help="default: %(default)s")
    add(
        "--torch-index",
        metavar="URL",
        type=address,
        default="https://download.pytorch.org/whl",
        help="default: %(default)s",
    )
    add("--data", metavar="DIR", type=Path, default=ROOT / "data", help="the folder of the tables")
    add("--cache", metavar="DIR", type=Path, default=cache, help="where what was read from wheels is kept")
    add("--cuwhy", metavar="FILE", default=os.environ.get("CUWHY", str(ROOT / "build/cuwhy")), help="the scanner")
    return parser.parse_args()


def rebuild(options: argparse.Namespace, tables: dict[str, Table]) -> Context:
    builds = tables["pytorch-builds"]
    context = Context(
        pypi=Index(options.pypi),
        torch_index=Index(options.torch_index),
        reader=Reader(options.cache, options.cuwhy),
        judge=Judge(options.trust_wheels),
        newest_python=pytorch.newest_python(builds),
        only=options.only,
        every_wheel=options.every_wheel,
    )
    if context.wants("torch"):
        pytorch.rebuild(context, builds)
        companions.rebuild(context, tables["pytorch-companions"], builds)
        context.newest_python = pytorch.newest_python(builds)
    frameworks.rebuild(context, tables["framework-builds"])
    addons.rebuild(context, tables["addon-builds"])
    return context


def run(options: argparse.Namespace) -> int:
    tables = {name: Table(options.data, name) for name in LAYOUTS}
    context = rebuild(options, tables)
    changes = {table: lines for table in tables.values() if (lines := list(table.changes()))}
    for line in (line for lines in changes.values() for line in lines):
        print(line)
    for note in context.notes:
        print(f"note: {note}")
    contradictions = dict.fromkeys(context.judge.contradictions)
    for contradiction in contradictions:
        print(f"{'overruled' if options.trust_wheels else 'error'}: {contradiction}")
    if contradictions and not options.trust_wheels:
        print("Nothing was written. Correct these cells, or take the wheels' values with --trust-wheels.")
        return 1
    texts = {table.path: table.text() for table in changes}
    if options.write:
        write_together(texts)
    count = sum(map(len, changes.values()))
    print(
        f"Rows that differ: {count}. {'Written' if options.write else 'Add --write to keep them'}."
        if count
        else "No difference."
    )
    return 0


def main() -> int:
    try:
        return run(parse_arguments())
    except (BadTable, ScannerFailed, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
