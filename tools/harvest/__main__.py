"""The command line."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from .files import files_of
from .messages import HOLE, is_read, messages_in

ROOT = Path(__file__).resolve().parents[2]
# What a program fills in is unknown, so a message is tried with a number and with a version.
FILLINGS = ("8", "8.0")
# Nearly any complaint about a GPU gets this answer.
LAST_RESORT = "cause-not-in-text"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m tools.harvest", description="List the GPU failures that explain misses."
    )
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="a wheel, a folder, a library or a bare git repository")
    add("--cuwhy", metavar="FILE", default=os.environ.get("CUWHY", str(ROOT / "build/cuwhy")), help="the program")
    return parser.parse_args()


def harvest(paths: list[Path]) -> dict[str, str]:
    """Each message, with the first file that has it."""
    found: dict[str, str] = {}
    for path in paths:
        for name, content in files_of(path, is_read):
            try:
                for message in messages_in(name, content):
                    found.setdefault(message, name)
            except SyntaxError as error:
                print(f"note: {name} was left out: {error.msg}", file=sys.stderr)
    return found


def is_recognised(cuwhy: str, message: str) -> bool:
    for text in dict.fromkeys(message.replace(HOLE, filling) for filling in FILLINGS):
        done = subprocess.run([cuwhy, "explain", "--json", "-"], input=text.encode(), capture_output=True, check=False)
        if done.stdout and any(finding["cause"] != LAST_RESORT for finding in json.loads(done.stdout)["findings"]):
            return True
    return False


def main() -> int:
    options = parse_arguments()
    try:
        messages = harvest(options.paths)
        missed = [message for message in messages if not is_recognised(options.cuwhy, message)]
    except OSError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    for message in missed:
        print(f"{messages[message]}: {message.replace(HOLE, '{}')}")
    print(f"{len(messages) - len(missed)} of {len(messages)} messages are recognised.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
