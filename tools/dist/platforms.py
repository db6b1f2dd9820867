"""The platforms of a release, and whether a program is fit for one."""

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerNeedSection

ELF_PROCESSORS = {"EM_X86_64": "x86_64", "EM_AARCH64": "aarch64"}
PE_PROCESSORS = {0x8664: "x86_64", 0xAA64: "aarch64"}


class Refused(Exception):
    pass


@dataclass(frozen=True)
class Platform:
    system: str
    processor: str
    newest_glibc: tuple[int, ...] | None = None
    # pip before 20.3 knows only this name.
    old_tag: str | None = None

    @property
    def suffix(self) -> str:
        return ".exe" if self.system == "windows" else ""

    @property
    def file_name(self) -> str:
        return f"cuwhy-{self.system}-{self.processor}{self.suffix}"


PLATFORMS = {
    "manylinux_2_17_x86_64": Platform("linux", "x86_64", (2, 17), "manylinux2014_x86_64"),
    "manylinux_2_17_aarch64": Platform("linux", "aarch64", (2, 17), "manylinux2014_aarch64"),
    "win_amd64": Platform("windows", "x86_64"),
    # For an ordinary build: these promise nothing about other machines.
    "linux_x86_64": Platform("linux", "x86_64"),
    "linux_aarch64": Platform("linux", "aarch64"),
}


def _read_elf(file: BinaryIO) -> Platform:
    elf = ELFFile(file)
    names = [
        version.name
        for section in elf.iter_sections()
        if isinstance(section, GNUVerNeedSection)
        for _, versions in section.iter_versions()
        for version in versions
    ]
    releases = [tuple(map(int, n.removeprefix("GLIBC_").split("."))) for n in names if n.startswith("GLIBC_2.")]
    return Platform("linux", ELF_PROCESSORS.get(elf["e_machine"], "another processor"), max(releases, default=None))


def _read_pe(content: bytes) -> Platform | None:
    (header,) = struct.unpack_from("<I", content, 0x3C)
    signature, machine = struct.unpack_from("<4sH", content, header)
    return Platform("windows", PE_PROCESSORS.get(machine, "another processor")) if signature == b"PE\0\0" else None


def platform_of(program: Path) -> Platform | None:
    content = program.read_bytes()
    try:
        if content.startswith(b"MZ"):
            return _read_pe(content)
        with program.open("rb") as file:
            return _read_elf(file)
    except (ELFError, struct.error):
        return None


def require_fit(program: Path, tag: str) -> None:
    wanted, found = PLATFORMS[tag], platform_of(program)
    if found is None:
        raise Refused(f"{program} is not a program for Linux or Windows")
    if (found.system, found.processor) != (wanted.system, wanted.processor):
        raise Refused(f"{program} is for {found.system} on {found.processor}, not for {tag}")
    if found.newest_glibc and wanted.newest_glibc and found.newest_glibc > wanted.newest_glibc:
        raise Refused(f"{program} needs glibc {'.'.join(map(str, found.newest_glibc))}, which is too new for {tag}")
