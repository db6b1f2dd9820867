"""The source package and the wheels. The build backend writes all metadata, from pyproject.toml."""

import stat
from email import message_from_bytes
from pathlib import Path
from typing import Literal
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import pyproject_hooks
from build import ProjectBuilder
from wheel.wheelfile import WheelFile  # type: ignore[import-untyped]

from .platforms import PLATFORMS
from .printed import Printed

ROOT = Path(__file__).resolve().parents[2]


def _build(kind: Literal["sdist", "wheel"], folder: Path, settings: dict[str, str]) -> Path:
    builder = ProjectBuilder(ROOT, runner=pyproject_hooks.quiet_subprocess_runner)
    return Path(builder.build(kind, folder, settings))


def source_package(folder: Path) -> Path:
    return _build("sdist", folder, {})


def wheel_without_program(folder: Path) -> Path:
    return _build("wheel", folder, {"wheel.cmake": "false"})


def _retagged(description: bytes, tags: list[str]) -> bytes:
    fields = message_from_bytes(description)
    fields.replace_header("Root-Is-Purelib", "false")
    del fields["Tag"]
    for tag in tags:
        fields["Tag"] = f"py3-none-{tag}"
    return fields.as_bytes()


def platform_wheel(base: Path, tag: str, program: Path, printed: list[Printed], folder: Path) -> Path:
    """`base`, with the program as its script."""
    platform = PLATFORMS[tag]
    tags = sorted(filter(None, [tag, platform.old_tag]))
    stem = "-".join(base.name.split("-")[:2])
    with ZipFile(base) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
        date = archive.infolist()[0].date_time
    script = f"{stem}.data/scripts/cuwhy{platform.suffix}"
    files[script] = program.read_bytes()
    files |= {f"{stem}.data/data/{file.place}": file.content for file in printed}
    files[f"{stem}.dist-info/WHEEL"] = _retagged(files[f"{stem}.dist-info/WHEEL"], tags)
    del files[f"{stem}.dist-info/RECORD"]

    path = folder / f"{stem}-py3-none-{'.'.join(tags)}.whl"
    with WheelFile(path, "w") as wheel:
        for name in sorted(files, key=lambda name: (".dist-info/" in name, name)):
            entry = ZipInfo(name, date)
            entry.external_attr = (stat.S_IFREG | (0o755 if name == script else 0o644)) << 16
            wheel.writestr(entry, files[name], ZIP_DEFLATED)
    return path
