"""Which torch would be imported: cuwhy's reading of the files against the interpreter's own answer."""

import os

import pytest

from support import standins
from support.oracles import FIND_TORCH
from support.shell import BASE_PYTHON, SERIES
from support.standins import torch
from support.tools import write

GPU = ["--gpu", "3090"]


def place(folder, version):
    torch(version).unpack(folder)
    return folder


def user_site(shell):
    return shell.home / ".local/lib" / SERIES / "site-packages"


def found(shell, *flags, python="python"):
    """The version that cuwhy finds, having checked its folder with the interpreter."""
    package = shell.json(*GPU, *flags).package("torch")
    truth = shell.run(python, "-c", FIND_TORCH).stdout.strip()
    if package is None:
        assert truth == ""
        return None
    assert f"'{package['version']}'" in (shell.home / truth / "version.py").read_text()
    return package["version"]


@pytest.mark.parametrize("options", [[], ["--copies"]])
def test_a_venv_does_not_see_the_user_site(shell, options):
    shell.put_on_path(shell.home / "venv/bin")
    site = shell.venv("venv", *options)
    place(user_site(shell), "2.0.1")
    assert found(shell) is None
    place(site, "2.0.2")
    assert found(shell) == "2.0.2"


def test_order_of_the_search(shell):
    shell.put_on_path(shell.home / "venv/bin")
    site = shell.venv("venv", "--system-site-packages")
    place(user_site(shell), "2.0.1")
    assert found(shell) == "2.0.1"
    write(site / "project.pth", f"# a comment\r\n\r\n{place(shell.home / 'source', '2.0.2')}\r\n")
    assert found(shell) == "2.0.2"
    place(site, "2.0.3")
    assert found(shell) == "2.0.3"
    place(shell.home / "vendored", "2.0.4")
    shell.env["PYTHONPATH"] = "/nowhere:vendored"
    assert found(shell) == "2.0.4"


def test_variables_move_and_hide_the_user_site(shell):
    (shell.bin / "python").symlink_to(BASE_PYTHON)
    place(user_site(shell), "2.0.1")
    place(shell.home / "base/lib" / SERIES / "site-packages", "2.0.2")
    assert found(shell) == "2.0.1"
    shell.env["PYTHONUSERBASE"] = str(shell.home / "base")
    assert found(shell) == "2.0.2"
    shell.env["PYTHONNOUSERSITE"] = "1"
    assert found(shell) not in ("2.0.1", "2.0.2")


def test_what_an_uninstall_left_behind_is_passed_over(shell):
    site = shell.activate()
    write(site / "torch/lib/leftover.so")
    write(site / "torch-2.0.0.dist-info/METADATA")
    assert found(shell) is None
    write(site / "z.pth", str(place(shell.home / "source", "2.0.2")))
    assert found(shell) == "2.0.2"


def test_editable_install_by_a_finder(shell):
    site = shell.activate()
    source = place(shell.home / "source", "2.5.0a0")
    finder = f"""
import importlib.util, sys
MAPPING: dict[str, str] = {{'functorch': '/elsewhere', 'torch': '{source}/torch'}}
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, MAPPING[name] + '/__init__.py') if name in MAPPING else None
def install(): sys.meta_path.append(Finder)
"""
    write(site / "__editable___torch_finder.py", finder)
    write(site / "__editable__.torch.pth", "import __editable___torch_finder; __editable___torch_finder.install()")
    assert found(shell) == "2.5.0a0"
    place(site, "2.0.1")
    assert found(shell) == "2.0.1"


def test_nothing_of_the_environment_is_run(shell):
    site = shell.activate()
    place(site, "2.0.1")
    trap = f"import os; os.mkdir('{shell.home}/ran')"
    for name in ("trap.pth", "sitecustomize.py", "torch/__init__.py"):
        write(site / name, trap)
    write(shell.bin / "wrapper", f'#!/bin/sh\nexec {shell.home}/venv/bin/python "$@"\n').chmod(0o755)
    for flags in ([], ["--python", "wrapper"]):
        assert shell.json(*GPU, *flags).package("torch")["version"] == "2.0.1"
    assert not (shell.home / "ran").exists()


def test_pyenv_shims_are_followed_without_running_them(shell):
    root = shell.home / ".pyenv"
    for version in ("3.9.2", "3.9.18", "3.12.1"):
        series = "python" + version.rpartition(".")[0]
        write(root / "versions" / version / "bin" / series).chmod(0o755)
        (root / "versions" / version / "bin/python").symlink_to(series)
        write(root / "versions" / version / "lib" / series / "os.py")
    write(root / "shims/python", f'#!/bin/sh\nexit 1\nexport PYENV_ROOT="{root}"\n').chmod(0o755)
    shell.put_on_path(root / "shims")

    def chosen():
        return shell.json(*GPU)["facts"]["python"]["executable"].split("/")[-3]

    write(root / "version", "3.12.1\n")
    assert chosen() == "3.12.1"
    write(shell.home / ".python-version", "\ufeff# ours\r\n3.9\r\n")
    shell.cwd = write(shell.home / "a/b/file").parent
    assert chosen() == "3.9.18"
    shell.env["PYENV_VERSION"] = "3.9.2:3.12.1"
    assert chosen() == "3.9.2"


def test_torch_in_another_environment_is_pointed_out(shell):
    shell.activate()
    assert "no-framework" in shell.json(*GPU).notes
    place(shell.venv(".venv"), "2.0.1")
    report = shell.json(*GPU)
    assert (report.problems, report.notes) == ([], ["installed-for-other-python"])
    assert report.fix["commands"] == [f"cuwhy --python {shell.home}/.venv/bin/python"]


def test_pip_of_the_same_environment_is_not_remarked_on(shell):
    torch("2.7.1+cu126", standins.CU126).unpack(shell.activate("an env with spaces", pip=True))
    assert shell.json(*GPU).notes == []
    shell.venv("second")
    write(shell.home / "first/pip", f"#!{shell.home}/second/bin/python\n").chmod(0o755)
    shell.put_on_path(shell.home / "first")
    assert shell.json(*GPU).notes == ["pip-for-other-python"]


def test_no_python_is_a_note(shell):
    report = shell.json(*GPU)
    assert report.problems == []
    assert "python" not in report["facts"]
    assert not report["confirmed"]


DAMAGE = {
    "truncated": lambda path: os.truncate(path, path.stat().st_size // 2),
    "emptied": lambda path: os.truncate(path, 0),
    "a pipe": lambda path: (path.unlink(), os.mkfifo(path)),
    "a loop": lambda path: (path.unlink(), path.symlink_to(path.name)),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", ["lib/libtorch_python.so", "lib/libtorch_cuda.so", "version.py"])
def test_a_damaged_file_is_an_unknown_and_never_a_cpu_build(shell, name, damage):
    site = shell.activate()
    torch("2.7.1+cu126", standins.CU126).unpack(site)
    DAMAGE[damage](site / "torch" / name)
    report = shell.json(*GPU)
    assert report.problems == []
    assert any(name in unknown["why"] for unknown in report["unknown"])
    assert not report["confirmed"]
    assert shell.json("--gpu", "5090").problems == ["gpu-newer-than-build"]


def test_architectures_come_from_the_kernels_when_no_list_is_found(shell):
    site = shell.activate()
    torch("2.8.0a0+git1234", "sm_86", cuda="12.4").unpack(site)
    write(site / "torch/lib/libtorch_python.so", standins.library(".rodata", b"nothing"))
    containers = standins.fatbin("sm_80 sm_86") * 2 + standins.fatbin("sm_80 sm_86 sm_120")
    write(site / "torch/lib/libtorch_cuda.so", standins.library(content=containers))
    assert shell.json(*GPU).package("torch")["cubins"] == ["sm_80", "sm_86"]


def test_extensions_and_cublas_are_read_from_their_files(shell):
    site = shell.activate()
    torch("2.7.1+cu126", standins.CU126).unpack(site)
    standins.extension("fast_attention", standins.fatbin("sm_80"), standins.fatbin("sm_90a")).unpack(site)
    # Not PyTorch's: it neither links to it nor requires it.
    standins.Package("other", "1", {"other/k.so": standins.library(content=standins.fatbin("sm_50"))}).unpack(site)
    assert shell.json(*GPU).problems == []
    assert shell.json("--gpu", "T4")["findings"][0]["summary"] == "fast-attention has no code for your Tesla T4"

    write(site / "nvidia/cublas/lib/libcublas.so.12", standins.library(content=standins.fatbin("sm_90")))
    assert "cuBLAS" in shell.json(*GPU)["findings"][0]["summary"]


def test_conda_is_repaired_with_conda(shell):
    prefix = shell.home / "conda"
    write(prefix / "bin/python3.12").chmod(0o755)
    (prefix / "bin/python").symlink_to("python3.12")
    write(prefix / "lib/python3.12/os.py")
    site = prefix / "lib/python3.12/site-packages"
    torch("2.10.0", standins.CU126, cuda="12.9").unpack(site, installer="conda")
    write(prefix / "conda-meta/pytorch-2.10.0-cuda129_mkl_py312_h1_303.json", '{"channel": "conda-forge"}')
    write(prefix / "conda-meta/libcudnn-9.19.0.56-h1_0.json")
    write(prefix / "conda-meta/history", "# cmd: /opt/bin/mamba create -p x\n")
    assert shell.json("--env", prefix, *GPU).problems == []
    assert shell.json("--env", prefix, "--gpu", "V100").fix["commands"][-1] == (
        f"mamba install --yes --prefix {prefix} --channel conda-forge 'pytorch=2.10.0=cuda129*' libcudnn=9.10"
    )
    write(site / "torch-2.10.0.dist-info/INSTALLER", "pip\n")
    assert shell.json("--env", prefix, *GPU).package("torch")["installer"] == "pip"


def test_pytorchs_conda_channel_is_kept(shell):
    prefix = shell.home / "conda"
    write(prefix / "bin/python3.11").chmod(0o755)
    (prefix / "bin/python").symlink_to("python3.11")
    write(prefix / "lib/python3.11/os.py")
    torch("2.1.2").unpack(prefix / "lib/python3.11/site-packages", installer="conda")
    write(prefix / "conda-meta/pytorch-2.1.2-py3.11_cpu_0.json", '{"channel": "pytorch"}')
    write(prefix / "conda-meta/cpuonly-2.0-0.json")
    assert shell.json("--env", prefix, "--gpu", "T4", "--driver", "535.104.05").fix["commands"] == [
        f"conda remove --force --yes --prefix {prefix} cpuonly",
        f"conda install --yes --prefix {prefix} --channel pytorch --channel nvidia"
        " 'pytorch=2.1.2=*cuda12.1*' pytorch-cuda=12.1",
    ]
