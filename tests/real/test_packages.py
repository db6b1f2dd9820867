"""Each way to install cuwhy, in a new environment outside the checkout. Each must solve story 1."""

import json
import platform
import subprocess
import sys

import pytest
from tools.dist.platforms import platform_of

from support import real, standins
from support.shell import BASE_PYTHON, Report
from support.tools import CUWHY, ROOT, UV

NEWEST = "3.15"
# The first that knows manylinux2014.
OLDEST_PIP = "pip==19.3"


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """A release's own, when CUWHY names a release's program."""
    out = tmp_path_factory.mktemp("dist")
    tag = ("manylinux_2_17_" if platform_of(CUWHY).newest_glibc <= (2, 17) else "linux_") + platform.machine()
    command = [sys.executable, "-m", "tools.dist", "--out", out, "--native", CUWHY, f"{tag}={CUWHY}"]
    subprocess.run(command, cwd=ROOT, check=True)
    return next(out.glob("*.whl"))


def old_build(shell, name, **options):
    """A venv with story 1's packages. Returns its interpreter."""
    site = shell.venv(name, **options)
    standins.torch("1.12.1+cu102", standins.CU102, from_pypi=True).unpack(site)
    standins.companion("torchvision", "0.13.1+cu102", "==1.12.1", from_pypi=True).unpack(site)
    return shell.home / name / "bin/python"


def assert_solves_story_1(shell, python, *command):
    done = shell.run(*command, "--gpu", "3090", "--python-version", "3.8", "--json", check=False)
    assert done.returncode == 1, done.stderr
    report = Report(json.loads(done.stdout))
    assert report.problems == ["gpu-newer-than-build"]
    assert report.installs == ["torch 1.12.1+cu116", "torchvision 0.13.1+cu116"]
    assert report.fix["commands"][-1].startswith(f"{python} -m pip install")


def assert_every_entrance_works(shell, python):
    shell.activate("anaconda")
    assert_solves_story_1(shell, python, python, "-m", "cuwhy")
    script = "import cuwhy; r = cuwhy.check(gpu=3090); r._repr_html_(); print(r.findings[0].cause, r.ok)"
    assert shell.run(python, "-W", "error", "-c", script).stdout == "gpu-newer-than-build False\n"
    shell.put_on_path(python.parent)
    assert_solves_story_1(shell, python, "cuwhy")


@pytest.mark.parametrize("series", ["3.6", NEWEST])
def test_wheel(shell, wheel, series):
    python = old_build(shell, "venv", pip=True, python=real.python(series))
    if series == "3.6":
        real.uv_pip(python.parents[1], "install", OLDEST_PIP)
    shell.run(python, "-m", "pip", "install", "--no-index", wheel)
    assert_every_entrance_works(shell, python)


def test_wheel_in_conda(shell, wheel):
    prefix = shell.home / "conda"
    create = [real.conda_tool(), "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", f"python={NEWEST}", "pip"]
    subprocess.run(create, check=True)
    shell.run(prefix / "bin/python", "-m", "pip", "install", "--no-index", wheel)
    done = shell.run(prefix / "bin/python", "-m", "cuwhy", "--gpu", "T4", "--json")
    python = json.loads(done.stdout)["facts"]["python"]
    assert (python["kind"], python["prefix"]) == ("conda", str(prefix))


@pytest.mark.parametrize("way", ["pipx run", "pipx install", "uvx", "uv tool install"])
def test_a_tool_runner_examines_the_users_environment(shell, wheel, way):
    python = old_build(shell, "venv")
    shell.put_on_path(python.parent)
    # uv makes its environments from a Python that is in no venv, and pipx fetches a pip for its own.
    (shell.bin / "python3").symlink_to(BASE_PYTHON)
    if way.startswith("pipx"):
        real.use_real_indexes(shell)
        shell.env["UV_PYTHON_DOWNLOADS"] = "never"
    pipx = [sys.executable, "-m", "pipx"]
    command = [shell.home / ".local/bin/cuwhy"]
    if way == "pipx run":
        command = [*pipx, "run", "--spec", wheel, "cuwhy"]
    elif way == "uvx":
        command = [UV.with_name("uvx"), "--from", wheel, "cuwhy"]
    else:
        shell.run(*(pipx if way == "pipx install" else [UV, "tool"]), "install", wheel)
    assert_solves_story_1(shell, python, *command)


def test_git_url(shell):
    """It compiles the last commit, which takes minutes."""
    python = old_build(shell, "venv", pip=True)
    install = [python, "-m", "pip", "install", f"git+{ROOT.as_uri()}"]
    subprocess.run(install, cwd=shell.home, check=True)
    assert_every_entrance_works(shell, python)
    assert (python.parents[1] / "share/man/man1/cuwhy.1").exists()
