"""The printed commands, pasted into a real shell, with real pip and uv and an index on loopback."""

import re

import pytest

from support import standins
from support.index import serve
from support.shell import BASE_PYTHON, SERIES
from support.standins import companion, cudnn, torch
from support.tools import write

PASCAL = ["--gpu", "GTX 1060", "--driver", "581.57"]
CUDNN_12, CUDNN_13 = cudnn(12, "9.10.2.21"), cudnn(13, "9.13.0.50")


@pytest.fixture
def index(shell, tmp_path):
    with serve(tmp_path / "index") as index:
        for tag, targets, library in (("cu126", standins.CU126, CUDNN_12), ("cu130", standins.CU130, CUDNN_13)):
            build = torch(f"2.9.0+{tag}", targets, requires=(f"{library.name}=={library.version}",))
            index.publish(f"whl/{tag}", build, companion("torchvision", f"0.24.0+{tag}", "==2.9.0"), library)
        index.publish("whl/cpu", torch("2.9.0+cpu"))
        index.publish("simple", CUDNN_12, CUDNN_13, standins.Package("plain", "2.0"))
        index.publish("whl/cu126", standins.Package("plain", "1.0"))
        shell.use_pypi(f"{index.url}/simple")
        shell.env["CUWHY_TORCH_INDEX"] = f"{index.url}/whl"
        yield index


def environment(shell, installer, name="my env"):
    """Returns its interpreter, and the start of a command that installs into it."""
    python = shell.home / name / "bin/python"
    if installer == "pip":
        shell.venv(name, pip=True)
        return python, [python, "-m", "pip", "install"]
    shell.add_uv()
    shell.run("uv", "venv", "--python", BASE_PYTHON, name)
    return python, ["uv", "pip", "install", "--python", python]


def printed_fix(shell, *flags):
    """As it stands in the text report, with its line breaks."""
    return re.search(r"^fix: .*?\n\n(.*?)\n\n", shell.cuwhy(*flags).stdout, re.M | re.S)[1]


def versions(shell, *python):
    script = "import torch, torchvision; print(torch.__version__, torchvision.__version__)"
    return shell.run(*python, "-c", script).stdout.split()


def cudnn_file(python):
    return (python.parents[1] / "lib" / SERIES / "site-packages/nvidia/cudnn/lib/libcudnn.so.9").read_text()


@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize("leftover", [False, True], ids=["clean", "with an overwritten cuDNN 12"])
def test_fix_crosses_cuda_majors(shell, index, installer, leftover):
    bystander = shell.activate("other")
    python, install = environment(shell, installer)
    if leftover:
        shell.run(*install, CUDNN_12.name)
    shell.run(*install, "torch", "torchvision", "--extra-index-url", f"{index.url}/whl/cu130")

    script = printed_fix(shell, "--python", python, *PASCAL)
    assert ("uv pip" in script) == (installer == "uv")
    shell.paste(script)

    assert versions(shell, python) == ["2.9.0+cu126", "0.24.0+cu126"]
    assert cudnn_file(python) == "cu12"
    after = shell.json("--python", python, *PASCAL)
    assert after.problems == []
    assert after.package(CUDNN_13.name) is None
    assert list(bystander.iterdir()) == []
    assert not (shell.cwd / "cuwhy-wheels").exists()


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_failed_download_removes_nothing(shell, index, installer):
    python, install = environment(shell, installer)
    shell.run(*install, "torch", "torchvision", "--extra-index-url", f"{index.url}/whl/cu130")
    next(index.folder.glob("whl/cu126/torchvision/*.whl")).unlink()
    # Without `set -e`, as in a terminal.
    assert shell.paste("set +e\n" + printed_fix(shell, "--python", python, *PASCAL), check=False).returncode != 0
    assert versions(shell, python) == ["2.9.0+cu130", "0.24.0+cu130"]
    assert cudnn_file(python) == "cu13"


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_fix_replaces_a_cpu_build_that_has_no_tag(shell, index, installer):
    python, install = environment(shell, installer)
    index.publish("simple", torch("2.9.0+cpu", from_pypi=True), companion("torchvision", "0.24.0+cpu", from_pypi=True))
    shell.run(*install, "torch", "torchvision")
    report = shell.json("--python", python, *PASCAL)
    assert report.problems == ["cpu-only-build"]
    shell.paste("\n".join(report.fix["commands"]))
    assert versions(shell, python) == ["2.9.0+cu126", "0.24.0+cu126"]


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_fix_replaces_a_source_build_of_the_same_name(shell, index, installer):
    python, install = environment(shell, installer)
    shell.run(*install, torch("2.9.0+cu126", "sm_86 sm_90").wheel(shell.home))
    shell.paste(printed_fix(shell, "--python", python, *PASCAL))
    assert shell.json("--python", python, *PASCAL).package("torch")["cubins"] == standins.CU126.split()


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_fix_puts_back_the_cudnn_that_torch_pins(shell, index, installer):
    python, install = environment(shell, installer)
    shell.run(*install, "torch", "--extra-index-url", f"{index.url}/whl/cu126")
    shell.run(*install, cudnn(12, "9.19.0.56").wheel(shell.home))
    assert shell.json("--python", python, *PASCAL).problems == ["gpu-missing-from-build"]
    shell.paste(printed_fix(shell, "--python", python, *PASCAL))
    assert shell.json("--python", python, *PASCAL).problems == []


def test_fix_for_a_companion_leaves_torch_alone(shell, index):
    python, install = environment(shell, "pip")
    own = torch("2.9.0+cu126", standins.CU126, from_pypi=True)
    shell.run(*install, own.wheel(shell.home), companion("torchvision", "0.24.0+cu130").wheel(shell.home))
    assert shell.json("--python", python, *PASCAL).problems == ["package-cuda-mismatch"]
    assert "Uninstalling torch-" not in shell.paste(printed_fix(shell, "--python", python, *PASCAL)).stdout
    assert versions(shell, python) == ["2.9.0+cu126", "0.24.0+cu126"]


def test_fix_stays_in_the_user_site(shell, index):
    shell.use_base_python()
    shell.run("python3", "-m", "pip", "install", "--user", "torch", "torchvision", "-i", f"{index.url}/whl/cu130")
    shell.paste(printed_fix(shell, *PASCAL))
    assert versions(shell, "python3") == ["2.9.0+cu126", "0.24.0+cu126"]
    assert shell.json(*PASCAL).package("torch")["site"] == "user"


def test_fix_gets_past_a_copy_on_pythonpath(shell, index):
    python, _ = environment(shell, "pip")
    torch("2.9.0+cu130", standins.CU130).unpack(shell.home / "vendored")
    shell.env["PYTHONPATH"] = f"{shell.home}/mine:{shell.home}/vendored"
    check = f"'{python}' -c 'import os, torch; print(torch.__version__, os.environ[\"PYTHONPATH\"])'"
    done = shell.paste(printed_fix(shell, "--python", python, *PASCAL) + "\n" + check)
    assert done.stdout.splitlines()[-1] == f"2.9.0+cu126 {shell.home}/mine"


@pytest.mark.parametrize("torch_is_in", ["dependencies", "a group"])
def test_fix_survives_the_next_uv_run(shell, index, torch_is_in):
    shell.add_uv()
    shell.env["UV_PYTHON"] = str(BASE_PYTHON)
    needs = '["torch>=2", "torchvision", "plain"]'
    lists = f"dependencies = {needs}" if torch_is_in == "dependencies" else f"[dependency-groups]\ndev = {needs}"
    project = write(
        shell.home / "project/pyproject.toml",
        f"""[project]\nname = "demo"\nversion = "1"\nrequires-python = ">=3.10"\n{lists}\n
[tool.uv.sources]\ntorch = {{ index = "old" }}\ntorchvision = {{ index = "old" }}\n
[[tool.uv.index]]\nname = "old"\nurl = "{index.url}/whl/cu130"\nexplicit = true""",
    ).parent
    uv_run = ["uv", "run", "--project", project, "python"]
    assert versions(shell, *uv_run) == ["2.9.0+cu130", "0.24.0+cu130"]

    shell.paste(printed_fix(shell, "--env", project / ".venv", *PASCAL))
    assert versions(shell, *uv_run) == ["2.9.0+cu126", "0.24.0+cu126"]
    shell.run("uv", "sync", "--locked", "--project", project)
    assert cudnn_file(project / ".venv/bin/python") == "cu12"
    assert shell.json("--env", project / ".venv", *PASCAL).problems == []
    # The new index serves PyTorch only, so other packages do not fall back to its older copies.
    assert list(project.glob(".venv/lib/*/site-packages/plain-2.0.dist-info"))


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_pick_installs_into_an_empty_environment(shell, index, installer):
    python, _ = environment(shell, installer)
    shell.paste("\n".join(shell.json("pick", "torch==2.9.0", "torchvision", "--python", python, *PASCAL)["commands"]))
    assert versions(shell, python) == ["2.9.0+cu126", "0.24.0+cu126"]


def test_old_release_without_a_tag_is_not_taken_for_its_siblings(shell, index):
    python, _ = environment(shell, "pip")
    wheels = [torch(v, cuda=c).wheel(index.folder / "whl") for v, c in (("1.7.1", "10.2"), ("1.7.1+cu92", "9.2"))]
    write(index.folder / "whl/torch_stable.html", "".join(f'<a href="{w.name}">{w.name}</a>' for w in wheels))
    torch("1.7.1+cpu").unpack(python.parents[1] / "lib" / SERIES / "site-packages")
    flags = ["--python", python, "--python-version", "3.8", "--gpu", "GTX 1060", "--driver", "440.33"]
    shell.paste(printed_fix(shell, *flags))
    assert shell.json(*flags).package("torch")["cuda"] == "10.2"
