"""Turns Python values into a command line, and asks the program."""

import json
import os
import traceback
from typing import Any, Dict, List, Optional, Tuple

from ._errors import Error, UsageError
from ._program import output_of

REPEATABLE = ("gpu", "ignore")


def word(name: str, value: object) -> str:
    if isinstance(value, os.PathLike):
        value = os.fsdecode(value)
    # No float: 3.10 would become 3.1.
    if isinstance(value, bool) or not isinstance(value, (str, int)):
        raise TypeError(f"{name} must be a string, not {type(value).__name__}")
    # After "--flag=", the program would take the next word for the value.
    if value == "" or "\0" in str(value):
        raise UsageError(f"{name} cannot be {value!r}")
    return str(value)


def flags(**options: object) -> List[str]:
    """Each value is joined to its flag, so that none can be taken for a flag itself."""
    result = []
    for name, given in options.items():
        if given is not None:
            values = given if name in REPEATABLE and isinstance(given, (list, tuple)) else [given]
            result += [f"--{name.replace('_', '-')}={word(name, value)}" for value in values]
    return result


def as_input(error: object, frames: Optional[int] = None) -> bytes:
    if isinstance(error, BaseException):
        error = "".join(traceback.format_exception(type(error), error, error.__traceback__, limit=frames))
    if isinstance(error, str):
        # A NUL would make it a binary file.
        return error.replace("\0", " ").encode("utf-8", "backslashreplace")
    if isinstance(error, bytes):
        return error
    raise TypeError(f"explain() takes a text or an exception, not {type(error).__name__}")


def ask(command: str, arguments: List[str], standard_input: bytes = b"") -> Tuple[Dict[str, Any], str]:
    """The JSON, and the report as a terminal shows it. One run gives both, so they tell of the same moment."""
    output = output_of([command, "--json", "--color=always", *arguments], standard_input)
    try:
        answer: Dict[str, Any] = json.loads(output)
    except ValueError:
        raise Error(f"the program's answer is not JSON: {output[:80]!r}") from None
    if "text" not in answer:
        raise Error("the program is older than this package. Install cuwhy again, or unset CUWHY_BINARY")
    return answer, answer.pop("text")
