"""`check --pid`, on real processes."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from support import linking, standins
from support.shell import GTX_1060, RTX_3090, Report, Shell
from support.tools import CUWHY, compiled, need, own_namespace, write

WAIT = "print(flush=True); input()"
SERVER = """#include <dlfcn.h>
#include <cstdio>
int main(int count, char** words) { if (count > 1) dlopen(words[1], RTLD_LAZY); puts(""); fflush(stdout); getchar(); }
"""
Start = Callable[..., int]


@pytest.fixture
def start(shell: Shell) -> Iterator[Start]:
    """Starts a program that prints a line when it is ready, and ends with its input."""
    shell.add_driver("580.65.06", 13000, RTX_3090)
    started: list[subprocess.Popen[bytes]] = []

    def one(*command: str | Path, cwd: Path = shell.home, **variables: str) -> int:
        pipe = subprocess.PIPE
        started.append(child := subprocess.Popen(command, env=shell.env | variables, cwd=cwd, stdin=pipe, stdout=pipe))
        assert child.stdout and child.stdout.readline()
        return child.pid

    yield one
    for child in started:
        child.communicate(b"\n", timeout=60)


def checked(shell: Shell, pid: int) -> Report:
    done = shell.cuwhy("check", "--pid", str(pid), "--json")
    assert done.returncode in (0, 1), done.stderr
    return Report(json.loads(done.stdout))


def working_python(shell: Shell) -> Path:
    standins.torch("2.9.0+cu126", standins.CU126).unpack(shell.venv("app/venv"))
    return shell.home / "app/venv/bin/python"


def test_it_has_its_own_variables_and_no_other_is_shown(shell: Shell, start: Start) -> None:
    python = working_python(shell)
    hidden = start(python, "-c", WAIT, "--token=xyzzy", CUDA_VISIBLE_DEVICES="", HF_TOKEN="xyzzy")
    report = checked(shell, hidden)
    assert report.problems == ["gpu-hidden"] and "start it again" in report.fix["remarks"][-1]
    assert (report["process"]["pid"], report["process"]["uses_gpu"]) == (hidden, False)
    for form in ("text", "json", "markdown", "html"):
        assert "xyzzy" not in shell.text("check", "--pid", str(hidden), "--format", form, "--verbose")
    sound = start(python, "-c", WAIT)
    shell.env["CUDA_VISIBLE_DEVICES"] = ""
    assert checked(shell, sound).problems == []


def test_its_venv_is_found_however_it_was_started(shell: Shell, start: Start) -> None:
    site = shell.venv("app/venv")
    standins.torch("2.9.0+cpu").unpack(site)
    module = linking.shared(site / "module.so")
    python = shell.home / "app/venv/bin/python"
    for pid in (
        start("venv/bin/python", "-c", WAIT, cwd=shell.home / "app"),
        start("python", "-c", WAIT, PATH=str(python.parent)),
        start("/bin/sh", "-c", f"{python} -c '{WAIT}'; true"),
        start("app/venv/bin/python", "-c", f"import ctypes, os; ctypes.CDLL('{module}'); os.chdir('/'); {WAIT}"),
    ):
        report = checked(shell, pid)
        assert report.problems == ["cpu-only-build"] and report["facts"]["python"]["executable"] == str(python)


def test_a_service_is_judged_by_what_it_has_loaded(shell: Shell, start: Start) -> None:
    server = write(shell.home / "ollama", compiled(SERVER, "c++"))
    server.chmod(0o755)
    backend = write(shell.home / "cuda_v13/libggml-cuda.so", standins.library(content=standins.fatbin("sm_75 sm_86")))
    pid = start(server, backend)
    assert checked(shell, pid)["confirmed"]
    assert checked(shell, start(server, CUDA_VISIBLE_DEVICES="-1")).problems == ["gpu-hidden"]
    shell.add_driver("580.65.06", 13000, GTX_1060)
    assert checked(shell, pid).problems == ["gpu-older-than-build"]


def test_a_container_is_read_from_inside_and_its_gpu_is_seen(shell: Shell, start: Start) -> None:
    python = working_python(shell)
    cpu = shell.venv("image")
    standins.torch("2.9.0+cpu").unpack(cpu)
    mount = need("mount")
    enter = f'{mount} --bind image app/venv; {mount} -t tmpfs none /dev; : >/dev/nvidia0; {python} -c "$0"; true'
    pid = start(*own_namespace(), "--mount", "/bin/sh", "-ec", enter, f"gpu = open('/dev/nvidia0'); {WAIT}")
    report = checked(shell, pid)
    assert report["process"]["uses_gpu"] and report["process"]["holder"] != pid
    assert report.problems == ["cpu-only-build"]
    assert shell.json("--python", python).problems == []


def test_a_service_lacks_the_library_path_of_the_shell(shell: Shell, start: Start) -> None:
    report = checked(shell, start(working_python(shell), "-c", WAIT, LD_LIBRARY_PATH=""))
    assert report.problems == ["driver-missing"]
    assert report.fix["commands"][0].startswith(f"export LD_LIBRARY_PATH={shell.home}/driver")


def test_a_container_that_was_not_given_the_gpu(shell: Shell, start: Start) -> None:
    enter = f'{need("mount")} -t tmpfs none driver; exec {working_python(shell)} -c "$0"'
    pid = start(*own_namespace(), "--mount", "/bin/sh", "-ec", enter, WAIT, container="podman")
    assert checked(shell, pid).problems == ["container-without-gpu"]


def test_one_that_may_not_be_read_is_unknown(shell: Shell, start: Start) -> None:
    pid = start(sys.executable, "-c", f"import ctypes; ctypes.CDLL(None).prctl(4, 0); {WAIT}")
    # Root may read anything, but not from a namespace of its own.
    wrapper = [need("unshare"), "--user"] if os.geteuid() == 0 else []
    report = json.loads(shell.run(*wrapper, CUWHY, "check", "--pid", str(pid), "--json").stdout)
    assert (report["process"], report["findings"], report["confirmed"]) == ({"pid": pid}, [], False)
    assert "permission denied" in report["unknown"][0]["why"]


def test_bad_input_is_refused(shell: Shell) -> None:
    assert "no running process 99999999" in shell.refusal("check", "--pid", "99999999")
    for number in ("ollama", "0", "-1", "1.5", "self", "9" * 30):
        assert "not the number of a process" in shell.refusal("check", f"--pid={number}")
    assert "--pid goes with none" in shell.refusal("check", "--pid", "1", "--env", ".")
