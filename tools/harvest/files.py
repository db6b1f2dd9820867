"""The files of a program, wherever they are kept."""

import subprocess
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

Wanted = Callable[[str], bool]
Files = Iterator[tuple[str, bytes]]


def in_wheel(path: Path, wanted: Wanted) -> Files:
    with zipfile.ZipFile(path) as wheel:
        for name in filter(wanted, wheel.namelist()):
            yield name, wheel.read(name)


def in_bare_repository(path: Path, wanted: Wanted) -> Files:
    git = ["git", "--git-dir", str(path)]
    names = subprocess.check_output([*git, "ls-tree", "-rz", "--name-only", "HEAD"], text=True).split("\0")
    for name in filter(wanted, names):
        # A partial clone lacks its largest files.
        yield name, subprocess.run([*git, "cat-file", "blob", f"HEAD:{name}"], capture_output=True, check=False).stdout


def in_folder(path: Path, wanted: Wanted) -> Files:
    for file in sorted(path.rglob("*")):
        name = file.relative_to(path).as_posix()
        if wanted(name) and file.is_file():
            yield name, file.read_bytes()


def files_of(path: Path, wanted: Wanted) -> Files:
    """Each wanted file's name and content."""
    if (path / "HEAD").is_file() and (path / "objects").is_dir():
        return in_bare_repository(path, wanted)
    if path.is_dir():
        return in_folder(path, wanted)
    if zipfile.is_zipfile(path):
        return in_wheel(path, wanted)
    return iter([(path.name, path.read_bytes())])
