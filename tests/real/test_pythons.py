"""Real interpreters of every age, against their own sys.path."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from support import real, standins
from support.oracles import FIND_TORCH
from support.tools import write

ASK = "import json, platform, sys; print(json.dumps([platform.python_version(), sys.path]))"


def agree(shell, python):
    report = shell.json("--python", python, "--gpu", "T4")
    version, path = json.loads(shell.run(python, "-c", ASK).stdout)
    assert version.startswith(report["facts"]["python"]["version"])
    real_paths = lambda paths: list(dict.fromkeys(map(os.path.realpath, paths)))  # noqa: E731
    assert real_paths(report["facts"]["python"]["search_path"]) == real_paths(
        entry for entry in path if entry.endswith("-packages") and os.path.isdir(entry)
    )
    torch = report.package("torch")
    found = os.path.realpath(torch["location"] + "/torch") if torch else ""
    assert found == shell.run(python, "-c", FIND_TORCH).stdout.strip()


@pytest.mark.parametrize("series", [*(f"3.{minor}" for minor in range(5, 16)), "system"])
def test_search_path(shell, series):
    python = Path("/usr/bin/python3") if series == "system" else real.python(series)
    user_site = shell.run(python, "-m", "site", "--user-site").stdout.strip()
    standins.torch("2.0.1").unpack(Path(user_site))
    agree(shell, python)
    # Its meaning changed with 3.7.
    shell.env["PYTHONNOUSERSITE"] = "0"
    agree(shell, python)
    del shell.env["PYTHONNOUSERSITE"]
    for name, options in {"plain": [], "copied": ["--copies"], "open": ["--system-site-packages"]}.items():
        # A copy of conda's interpreter may not find its own library.
        if name == "copied" and python.is_relative_to(real.CACHE):
            continue
        shell.venv(name, *options, python=python)
        agree(shell, shell.home / name / "bin/python")


def test_a_free_threaded_python(shell):
    python = real.conda_environment("python-3.13t", ["python-freethreading=3.13"]) / "bin/python"
    standins.torch("2.7.1").unpack(Path(shell.run(python, "-m", "site", "--user-site").stdout.strip()))
    shell.venv(python=python)
    for one in (python, shell.home / "venv/bin/python"):
        agree(shell, one)
        assert shell.json("--python", one, "--gpu", "T4")["facts"]["python"]["free_threaded"]


def test_real_pyenv_shims(shell):
    shims = Path.home() / ".pyenv/shims"
    if not shims.exists():
        pytest.skip("needs pyenv")
    shell.env["PATH"] = f"{shims}:/usr/bin:/bin"
    write(shell.home / ".python-version", "3.8\n")
    executable = shell.run("python", "-c", "import sys; print(sys.executable)").stdout.strip()
    assert shell.json("--gpu", "T4")["facts"]["python"]["executable"] == executable


def test_conda_can_solve_the_printed_command(shell):
    prefix = real.environment("conda-2.10.0")
    arguments = ["--env", prefix, "--gpu", "GTX 1060", "--driver", "580.65.06"]
    commands = shell.json("pick", "torch", *arguments)["commands"]
    assert "libcudnn=9.10" in commands[-1]
    done = subprocess.run(["bash", "-ec", "\n".join(commands) + " --dry-run"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
