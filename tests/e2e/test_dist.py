"""The files of a release, and what real installers make of them."""

import json
import os
import re
import shutil
import struct
import subprocess
import sys
import zipfile

import pytest

from support import standins
from support.tools import CUWHY, ROOT, UV, need, write

VERSION = re.search(r"project\(cuwhy\s+VERSION\s+(\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
STEM = f"cuwhy-{VERSION}"
ARM_WHEEL = f"{STEM}-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl"
WINDOWS_WHEEL = f"{STEM}-py3-none-win_amd64.whl"
PIP = [sys.executable, "-m", "pip"]


def elf(machine):
    return b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack("<HHI3QI6H", 2, machine, 1, 0, 0, 0, 0, 64, 56, 0, 64, 0, 0)


def pe(machine):
    return b"MZ".ljust(0x3C, b"\0") + struct.pack("<I4sH", 0x40, b"PE\0\0", machine)


def dist(out, *programs, **options):
    command = [sys.executable, "-m", "tools.dist", "--out", out, "--native", CUWHY, *programs]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    windows = write(folder / "windows", pe(0x8664))
    arm = write(folder / "arm", elf(183))
    done = dist(folder / "dist", f"linux_x86_64={CUWHY}", f"manylinux_2_17_aarch64={arm}", f"win_amd64={windows}")
    assert done.returncode == 0, done.stderr
    return folder / "dist"


@pytest.fixture
def wheel(release):
    return release / f"{STEM}-py3-none-linux_x86_64.whl"


def test_every_file_is_in_the_checksums(release, wheel):
    names = {"cuwhy-linux-x86_64", "cuwhy-linux-aarch64", "cuwhy-windows-x86_64.exe", f"{STEM}.tar.gz"}
    names |= {wheel.name, ARM_WHEEL, WINDOWS_WHEEL, "cuwhy.1", "cuwhy.bash", "cuwhy.zsh", "cuwhy.fish", "cuwhy.ps1"}
    assert set(os.listdir(release)) == names | {"SHA256SUMS"}
    checked = subprocess.check_output(["sha256sum", "--check", "SHA256SUMS"], cwd=release, text=True)
    assert set(checked.splitlines()) == {f"{name}: OK" for name in names}
    assert VERSION in subprocess.check_output([release / "cuwhy-linux-x86_64", "--version"], text=True)


def test_wheels_are_reproducible(release, tmp_path):
    arm = write(tmp_path / "another name", elf(183))
    dist(tmp_path, f"manylinux_2_17_aarch64={arm}", umask=0o077, check=True)
    assert (tmp_path / ARM_WHEEL).read_bytes() == (release / ARM_WHEEL).read_bytes()


@pytest.mark.parametrize(("tag", "program"), [("manylinux2014_aarch64", "cuwhy"), ("win_amd64", "cuwhy.exe")])
def test_pip_takes_the_wheel_of_the_platform_for_python_3_6(shell, release, tag, program):
    flags = ["--platform", tag, "--python-version", "3.6", "--only-binary", ":all:", "--target", "there"]
    shell.run(*PIP, "install", "--no-index", "--no-compile", "--find-links", release, *flags, "cuwhy")
    assert (shell.home / "there/bin" / program).read_bytes() == (pe(0x8664) if "win" in tag else elf(183))


@pytest.mark.parametrize(
    ("tag", "content", "words"),
    [
        ("manylinux_2_17_x86_64", elf(183), "is for linux on aarch64"),
        ("manylinux_2_17_x86_64", pe(0x8664), "is for windows on x86_64"),
        ("win_amd64", elf(62), "is for linux on x86_64"),
        ("win_amd64", pe(0x14C), "is for windows on another processor"),
        ("win_amd64", b"MZ", "is not a program"),
        ("manylinux_2_17_aarch64", b"#!/bin/sh\n", "is not a program"),
        ("manylinux_2_17_x86_64", None, "needs glibc 2."),
        ("macosx_11_0_arm64", b"", "is not PLATFORM=BINARY"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_program_for_another_platform_is_refused(tmp_path, tag, content, words):
    # Any system that can build cuwhy has an ls that needs more than glibc 2.17.
    program = write(tmp_path / "program", content) if content is not None else shutil.which("ls")
    done = dist(tmp_path / "dist", f"{tag}={program}")
    assert done.returncode != 0 and words in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "dist").exists()


@pytest.mark.parametrize("way", ["venv", "user", "target", "overlay"])
def test_the_package_finds_its_program(shell, wheel, way):
    standins.torch("1.12.1+cu102", standins.CU102).unpack(shell.venv("mine", "--system-site-packages"))
    python = [shell.home / "mine/bin/python"]
    install = [*PIP, "install", "--no-index", "--no-compile", wheel]
    if way == "venv":
        shell.run(UV, "pip", "install", "--offline", "--python", *python, wheel)
    elif way == "user":
        shell.run(*PIP, "--python", *python, *install[len(PIP) :], "--user")
    elif way == "target":
        shell.run(*install, "--target", "some/deep/[folder]")
        shell.env["PYTHONPATH"] = "some/deep/[folder]"
        # Where the RECORD of such an install leads.
        write(shell.home / "some/bin/cuwhy")
    else:
        python = [UV, "run", "--offline", "--no-project", "--python", *python, "--with", wheel, "python"]
    done = shell.run(*python, "-m", "cuwhy", "--gpu", "3090", "--json", check=False)
    assert done.returncode == 1, done.stderr
    assert json.loads(done.stdout)["findings"][0]["cause"] == "gpu-newer-than-build"


def test_the_command_is_the_program_itself_and_leaves_nothing_behind(shell, wheel):
    shell.venv()
    venv = shell.home / "venv"
    before = {path for path in venv.rglob("*") if path.is_file()}
    pip = [*PIP, "--python", venv / "bin/python"]
    shell.run(*pip, "install", "--no-index", wheel)
    assert (venv / "bin/cuwhy").read_bytes() == CUWHY.read_bytes()
    assert VERSION in shell.run(venv / "bin/cuwhy", "--version").stdout
    assert ".TH" in (venv / "share/man/man1/cuwhy.1").read_text()
    (venv / "bin/cuwhy").rename(venv / "bin/away")
    assert "is missing" in shell.run(venv / "bin/python", "-m", "cuwhy", check=False).stderr
    (venv / "bin/away").rename(venv / "bin/cuwhy")
    shell.run(*pip, "uninstall", "--yes", "cuwhy")
    assert {path for path in venv.rglob("*") if path.is_file()} == before


class TestSourcePackage:
    @pytest.fixture
    def source(self, release, tmp_path):
        subprocess.run(["tar", "-xzf", release / f"{STEM}.tar.gz", "-C", tmp_path], check=True)
        return tmp_path / STEM

    @pytest.fixture
    def prebuilt(self, source):
        """Its CMakeLists.txt takes the program that is already built. tests/real compiles it."""
        lines = [
            "cmake_minimum_required(VERSION 3.25)",
            f"project(cuwhy VERSION {VERSION} LANGUAGES NONE)",
            "set(CMAKE_INSTALL_LIBDIR lib)",
            "add_executable(cuwhy IMPORTED)",
            f'set_target_properties(cuwhy PROPERTIES IMPORTED_LOCATION "{shutil.copy(CUWHY, source / "cuwhy")}")',
            "install(FILES LICENSE DESTINATION include RENAME of-a-dependency.h)",
            "include(cmake/install.cmake)",
        ]
        return write(source / "CMakeLists.txt", "\n".join(lines)).parent

    def test_has_what_a_build_needs_and_no_more(self, source):
        if not (ROOT / ".git").exists():
            pytest.skip("needs a git checkout")
        tracked = subprocess.check_output([need("git"), "ls-files", "src", "data", "po", "cmake", "python"], cwd=ROOT)
        assert [name for name in tracked.decode().splitlines() if not (source / name).exists()] == []
        assert {"CMakeLists.txt", "LICENSE", "THIRD_PARTY_NOTICES.md"} <= set(os.listdir(source))
        assert not {"build", "tests", "dist"} & set(os.listdir(source)) and not list(source.rglob("*.pyc"))

    def test_gives_the_wheel_of_a_release(self, prebuilt, wheel, tmp_path):
        need("ninja")
        command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, prebuilt]
        subprocess.run([*command, "-Cbuild.targets=all"], cwd=tmp_path, check=True)

        def content(path):
            with zipfile.ZipFile(path) as archive:
                entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/RECORD")]
                return {entry.filename: (entry.CRC, entry.external_attr >> 16) for entry in entries}

        assert content(tmp_path / wheel.name) == content(wheel)

    def test_cmake_installs_into_the_usual_folders(self, prebuilt, tmp_path):
        subprocess.run(["cmake", "-S", prebuilt, "-B", tmp_path / "b"], check=True)
        subprocess.run(["cmake", "--install", tmp_path / "b", "--prefix", tmp_path / "usr"], check=True)
        assert os.access(tmp_path / "usr/bin/cuwhy", os.X_OK)
        assert (tmp_path / "usr/share/man/man1/cuwhy.1").stat().st_size > 1000
        assert "complete" in (tmp_path / "usr/share/bash-completion/completions/cuwhy").read_text()
