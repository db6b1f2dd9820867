"""The man page and the completions, which the program prints itself."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from .platforms import Refused

# The name of each in a release, and its place under a prefix. cmake/install.cmake has the same places.
KINDS = {
    "man": ("cuwhy.1", "share/man/man1/cuwhy.1"),
    "bash": ("cuwhy.bash", "share/bash-completion/completions/cuwhy"),
    "zsh": ("cuwhy.zsh", "share/zsh/site-functions/_cuwhy"),
    "fish": ("cuwhy.fish", "share/fish/vendor_completions.d/cuwhy.fish"),
    "powershell": ("cuwhy.ps1", "share/cuwhy/cuwhy.ps1"),
}


@dataclass(frozen=True)
class Printed:
    name: str
    place: str
    content: bytes


def printed_by(program: Path) -> list[Printed]:
    files = []
    for kind, (name, place) in KINDS.items():
        done = subprocess.run([program.absolute(), "completions", kind, "--lang", "en"], capture_output=True)
        if done.returncode != 0 or not done.stdout:
            raise Refused(f"`{program} completions {kind}` failed: {done.stderr.decode(errors='replace').strip()}")
        files.append(Printed(name, place, done.stdout))
    return files
