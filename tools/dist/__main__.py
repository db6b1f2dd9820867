"""The command line."""

import argparse
import hashlib
import os
import shutil
import sys
import tempfile
from pathlib import Path

from . import packages
from .platforms import PLATFORMS, Refused, require_fit
from .printed import printed_by

# 2020-01-01. The backend and `wheel` date their entries by SOURCE_DATE_EPOCH.
FIXED_DATE = "1577836800"


def tagged_program(text: str) -> tuple[str, Path]:
    tag, _, path = text.partition("=")
    if tag not in PLATFORMS or not path:
        raise argparse.ArgumentTypeError(f"{text} is not PLATFORM=BINARY, with one of {', '.join(PLATFORMS)}")
    return tag, Path(path)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m tools.dist", description="Make the files of a release.")
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="where they go")
    add("--native", type=Path, required=True, metavar="BINARY", help="one that runs here, for the man page")
    add("programs", type=tagged_program, nargs="+", metavar="PLATFORM=BINARY", help=", ".join(PLATFORMS))
    return parser.parse_args()


def make_release(programs: list[tuple[str, Path]], native: Path, scratch: Path) -> list[Path]:
    if len({PLATFORMS[tag].file_name for tag, _ in programs}) < len(programs):
        raise Refused("two programs are for the same system and processor")
    for tag, program in programs:
        require_fit(program, tag)
    printed = printed_by(native)

    base = packages.wheel_without_program(scratch)
    files = [packages.source_package(scratch)]
    for tag, program in programs:
        bare = scratch / PLATFORMS[tag].file_name
        shutil.copyfile(program, bare)
        bare.chmod(0o755)
        files += [bare, packages.platform_wheel(base, tag, program, printed, scratch)]
    for file in printed:
        (scratch / file.name).write_bytes(file.content)
        files.append(scratch / file.name)

    sums = scratch / "SHA256SUMS"
    sums.write_text("".join(f"{hashlib.sha256(f.read_bytes()).hexdigest()}  {f.name}\n" for f in sorted(files)))
    return [*sorted(files), sums]


def main() -> int:
    arguments = parse_arguments()
    os.environ.setdefault("SOURCE_DATE_EPOCH", FIXED_DATE)
    try:
        # Nothing reaches --out until all is made.
        with tempfile.TemporaryDirectory() as scratch:
            files = make_release(arguments.programs, arguments.native, Path(scratch))
            arguments.out.mkdir(parents=True, exist_ok=True)
            for file in files:
                print(shutil.move(file, arguments.out / file.name))
    except (Refused, OSError) as error:
        print(f"dist: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
