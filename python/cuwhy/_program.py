"""Finds and runs the native program."""

import csv
import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Dict, Iterator, List

from ._errors import Error, UsageError

NAME = "cuwhy.exe" if sys.platform == "win32" else "cuwhy"
# Before anything can change the current folder.
SITE = Path(os.path.abspath(__file__)).parents[1]
WRONG_USAGE = 2
# Without it, Windows opens a console for a caller that has none.
CREATE_NO_WINDOW = 0x08000000 if sys.platform == "win32" else 0


def _places() -> Iterator[str]:
    """Never PATH: the cuwhy there may be another release."""
    # `pip install --target` moves the scripts here, after it has written RECORD.
    yield str(SITE / "bin" / NAME)
    for record in SITE.glob("cuwhy-*.dist-info/RECORD"):
        for row in csv.reader(record.read_text(encoding="utf-8").splitlines()):
            # The file of bash's completions has the program's name.
            if row and os.path.basename(row[0]) == NAME and Path(row[0]).parent.name != "completions":
                yield os.path.normpath(SITE / row[0])
    # A distribution's package has no RECORD.
    yield os.path.join(sysconfig.get_path("scripts"), NAME)


def find_program() -> str:
    chosen = os.environ.get("CUWHY_BINARY")
    if chosen:
        if not os.path.isfile(chosen):
            raise Error(f"CUWHY_BINARY is {chosen}, and there is no such file")
        return os.path.abspath(chosen)
    for place in _places():
        if os.path.isfile(place):
            return place
    raise Error(
        f"the program {NAME} that belongs to {SITE / 'cuwhy'} is missing. "
        "Install cuwhy again, or set CUWHY_BINARY to the program's path"
    )


def environment() -> Dict[str, str]:
    """Makes this interpreter the default for --python. An embedded one may not know its own path."""
    return dict(os.environ, CUWHY_PYTHON=sys.executable) if sys.executable else dict(os.environ)


def output_of(arguments: List[str], standard_input: bytes) -> str:
    program = find_program()
    try:
        done = subprocess.run(
            [program, *arguments],
            input=standard_input,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=dict(environment(), CUWHY_JSON_TEXT="1"),
            creationflags=CREATE_NO_WINDOW,
        )
    except OSError as error:
        raise Error(f"{program} cannot be started: {error.strerror}") from error
    if done.returncode in (0, 1) and done.stdout:
        return _decoded(done.stdout)
    complaint = _decoded(done.stderr).strip()
    if done.returncode == WRONG_USAGE:
        raise UsageError(complaint)
    raise Error(f"{program} ended with status {done.returncode} and no report. {complaint}".strip())


def _decoded(output: bytes) -> str:
    return output.decode("utf-8", "replace").replace("\r\n", "\n")
