"""`python -m cuwhy`: the cuwhy program, aimed at the interpreter that runs this."""

import os
import signal
import subprocess
import sys

from ._errors import Error
from ._program import environment, find_program


def main() -> int:
    command = [find_program(), *sys.argv[1:]]
    if sys.platform == "win32":
        # Windows has no exec. Ctrl-C reaches the program too, which decides what it means.
        signal.signal(signal.SIGINT, lambda *_: None)
        status = subprocess.call(command, env=environment())
        # A crash's status has its top bit set, and sys.exit takes a signed number.
        return status - 2**32 if status >= 2**31 else status
    # Python ignores these, and exec would hand that on to the command of `cuwhy run`.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execve(command[0], command, environment())


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Error, OSError) as error:
        print(f"cuwhy: {error}", file=sys.stderr)
        sys.exit(2)
