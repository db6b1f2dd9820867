"""`check --all`, the folder's other Pythons in a plain `check`, and `--env .`."""

import json
from pathlib import Path

import pytest

from support import standins, windows
from support.shell import GTX_1060, SERIES, Shell
from support.tools import write

OLD = "gpu-older-than-build"
MENTION = "other-environment-broken"
GOOD = standins.torch("2.7.1+cu126", "sm_50 sm_60 sm_70 sm_80 sm_90")
BROKEN = standins.torch("2.8.0+cu128", "sm_70 sm_80 sm_90 sm_120")


@pytest.fixture
def project(shell: Shell) -> Shell:
    """A shell whose own Python works, in an empty project."""
    shell.add_driver("580.65.06", 13000, GTX_1060)
    GOOD.unpack(shell.activate("shells"))
    shell.cwd = shell.home / "project"
    shell.cwd.mkdir()
    return shell


def broken(shell: Shell, name: str) -> str:
    BROKEN.unpack(shell.venv(name))
    return str(shell.home / name / "bin/python")


def kernel(shell: Shell, name: str, python: str, **more: object) -> None:
    spec = {"argv": [python, "-m", "ipykernel_launcher"], "language": "python", **more}
    write(shell.home / f".local/share/jupyter/kernels/{name}/kernel.json", json.dumps(spec))


def problems(shell: Shell, *flags: str | Path) -> dict[str, list[str]]:
    environments = shell.json("check", "--all", *flags)["environments"]
    return {e["name"]: [f["cause"] for f in e["findings"] if f["severity"] != "note"] for e in environments}


def test_each_tools_pythons_have_a_line(project: Shell) -> None:
    at_home = [
        "miniconda3/envs/old",
        ".pyenv/versions/3.11.9",
        ".local/share/uv/tools/whisper",
        ".cache/pypoetry/virtualenvs/app-AbCd12_3-py3.11",
        "Downloads/stable-diffusion-webui/venv",
    ]
    for name in [*at_home, "project/services/api/env311", "far/away"]:
        broken(project, name)
    kernel(project, "thesis", str(project.home / "far/away/bin/python"))
    project.venv("project/.venv")
    write(
        project.cwd / ".vscode/settings.json",
        '{\n// "python.defaultInterpreterPath": "x",\n"python.defaultInterpreterPath": "${workspaceFolder}/.venv",}',
    )
    found = problems(project)
    expected = {f"~/{name}": [OLD] for name in at_home} | {
        "./services/api/env311": [OLD],
        "~/far/away (Jupyter: thesis)": [OLD],
        "./.venv (VS Code)": [],
        "~/shells": [],
    }
    assert {name: causes for name, causes in found.items() if name[0] != "/"} == expected
    lines = [" ".join(line.split()) for line in project.cuwhy("check", "--all").stdout.splitlines()]
    assert "ok torch 2.7.1+cu126 ~/shells" in lines
    assert f"error[{OLD}] torch 2.8.0+cu128 ~/far/away (Jupyter: thesis)" in lines
    assert "no GPU package ./.venv (VS Code)" in lines
    assert str(project.home) not in project.text("check", "--all", "--format", "markdown")


def test_the_status_is_0_when_none_is_broken(project: Shell) -> None:
    assert project.cuwhy("check", "--all").returncode == 0
    broken(project, "project/venv")
    assert project.cuwhy("check", "--all").returncode == 1
    assert project.cuwhy("check", "--all", "--ignore", OLD).returncode == 0
    assert project.cuwhy("check", "--all", "--gpu", "4090").returncode == 0


def test_a_fault_of_the_machine_is_told_once(project: Shell) -> None:
    GOOD.unpack(project.venv("project/venv"))
    project.env["CUDA_VISIBLE_DEVICES"] = ""
    assert project.json("check", "--all").problems == ["gpu-hidden"]
    assert problems(project)["./venv"] == ["gpu-hidden"]
    assert MENTION not in project.json().notes


def test_a_kernel_is_judged_under_its_own_variables(project: Shell) -> None:
    kernel(
        project, "hidden", str(project.home / "shells/bin/python"), env={"CUDA_VISIBLE_DEVICES": "7", "KEY": "xyzzy"}
    )
    found = problems(project)
    assert (found["~/shells"], found["~/shells (Jupyter: hidden)"]) == ([], ["gpu-hidden"])
    assert "xyzzy" not in project.text("check", "--all", "--json")


def test_what_a_file_names_is_never_run(project: Shell) -> None:
    wrapper = write(project.cwd / "tools/python", f"#!/bin/sh\n: >{project.home}/ran\n")
    wrapper.chmod(0o755)
    write(project.cwd / ".vscode/settings.json", json.dumps({"python.defaultInterpreterPath": str(wrapper)}))
    kernel(project, "wrapped", str(wrapper))
    kernel(project, "gone", "/nowhere/bin/python")
    for number, damaged in enumerate(["{", "[]", '{"argv": []}', '{"argv": [1], "env": 2}']):
        write(project.home / f".local/share/jupyter/kernels/{number}/kernel.json", damaged)
    reasons = " ".join(unknown["why"] for unknown in project.json("check", "--all")["unknown"])
    assert "kernel gone starts /nowhere/bin/python" in reasons and "kernel wrapped" in reasons
    assert MENTION not in project.json().notes
    assert "not a Python environment" in project.refusal("--env", ".")
    assert not (project.home / "ran").exists()


def test_the_walk_has_an_end(project: Shell) -> None:
    (project.cwd / "loop").symlink_to(".")
    for number in range(21_000):
        write(project.cwd / f"data/{number % 30}/{number}")
    assert "too many files" in project.json("check", "--all")["unknown"][0]["why"]


def test_the_layouts_of_windows(shell: Shell) -> None:
    drive, user = shell.home / "c", shell.home / "c/Users/kim"
    write(drive / "Windows/System32/kernel32.dll")
    windows.python(drive / "Python312")
    windows.python(user / "miniconda3/envs/old")
    windows.python(user / "Desktop/sd.webui/system/python")
    windows.venv(user / "AppData/Local/pypoetry/Cache/virtualenvs/app-AbCd12_3-py3.12", r"C:\Python312")
    windows.venv(user / "AppData/hidden", r"C:\Python312")
    spec = {"argv": [r"C:\Users\kim\AppData\hidden\Scripts\python.exe"]}
    write(user / "AppData/Roaming/jupyter/kernels/nb/kernel.json", json.dumps(spec))
    windows.torch("2.9.0+cpu").unpack(windows.python(user / "Downloads/ComfyUI_windows_portable/python_embeded"))
    assert problems(shell, "--root", drive, "--gpu", "3090") == {
        r"C:\Python312\python.exe": [],
        r"C:\Users\kim\miniconda3\envs\old\python.exe": [],
        r"C:\Users\kim\Desktop\sd.webui\system\python\python.exe": [],
        r"C:\Users\kim\AppData\Local\pypoetry\Cache\virtualenvs\app-AbCd12_3-py3.12": [],
        r"C:\Users\kim\AppData\hidden (Jupyter: nb)": [],
        r"C:\Users\kim\Downloads\ComfyUI_windows_portable\python_embeded\python.exe": ["cpu-only-build"],
    }


@pytest.mark.parametrize("place", ["project/venv", "project/my-env", "chosen", "project/notebooks/kernel"])
def test_check_mentions_a_broken_python_of_this_folder(project: Shell, place: str) -> None:
    python = broken(project, place)
    if place == "chosen":
        write(project.cwd / ".vscode/settings.json", json.dumps({"python.defaultInterpreterPath": python}))
    if "kernel" in place:
        kernel(project, "nb", python)
    report = project.json()
    assert report["confirmed"] and report.notes.count(MENTION) == 1
    assert report.finding(MENTION)["fix"]["commands"] == [f"cuwhy --python {python}"]
    assert str(project.home) not in project.cuwhy("snapshot").stdout
    assert project.json("--python", python).problems == [OLD]
    assert MENTION not in project.json("--env", project.home / "shells").notes


def test_check_is_silent_about_the_sound_the_empty_and_the_distant(project: Shell) -> None:
    GOOD.unpack(project.venv("project/venv"))
    project.venv("project/.venv")
    kernel(project, "other-work", broken(project, "elsewhere"))
    assert MENTION not in project.json().notes


@pytest.mark.parametrize(
    "place", ["project/.venv", "project/myenv", f".cache/pypoetry/virtualenvs/my-app-AbCd12_3-py{SERIES[6:]}"]
)
def test_env_finds_the_projects(project: Shell, place: str) -> None:
    write(project.cwd / "pyproject.toml", '[project]\nname = "My_App"\n')
    write(project.cwd / "poetry.lock")
    python = broken(project, place)
    assert project.json("--env", ".")["facts"]["python"]["executable"] == python


def test_env_does_not_guess_among_several(project: Shell) -> None:
    pythons = [broken(project, f"project/{name}") for name in ("one", "two")]
    assert all(python in project.refusal("--env", ".") for python in pythons)
    assert "--all goes with none" in project.refusal("check", "--all", "--env", "one")
