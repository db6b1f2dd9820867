"""What cuwhy has not seen is unknown, and what a program can do without is no error."""

import pytest

from support import standins
from support.standins import CU130, Package, fatbin, library
from support.tools import write

CPU_INDEX = "--index-url https://download.pytorch.org/whl/cpu\n"


@pytest.mark.parametrize(
    ("name", "libraries", "problems"),
    [
        ("torchao", ["sm_90a", "sm_100 compute_120"], []),
        ("torchao", ["sm_80 sm_90"], []),
        ("unheard", ["sm_90a", "sm_100"], []),
        ("unheard", ["sm_80 sm_90"], ["gpu-missing-from-build"]),
    ],
)
def test_optional_kernels(shell, name, libraries, problems):
    site = shell.activate()
    standins.torch("2.9.0+cu130", CU130).unpack(site)
    files = {
        f"{name}/_C{n}.so": library(content=fatbin(code), needs=("libc10.so",)) for n, code in enumerate(libraries)
    }
    Package(name, "1.0", files).unpack(site)
    report = shell.json("--gpu", "T4")
    assert (report.problems, report.finding("gpu-missing-from-build")["summary"].count(name)) == (problems, 1)


@pytest.mark.parametrize(
    ("file", "text", "flags", "problems"),
    [
        ("requirements.txt", CPU_INDEX + "torch==2.16.0", [], []),
        ("requirements.txt", CPU_INDEX + "torch==2.16.0+cpu", ["--gpu", "4090"], []),
        ("requirements.txt", CPU_INDEX.replace("cpu", "cu134") + "torch==2.16.0", [], []),
        ("requirements.txt", CPU_INDEX.replace("cpu", "cu140") + "torch", [], []),
        ("requirements.txt", CPU_INDEX.replace("cpu", "cu118") + "torch==2.9.0", [], ["wheel-not-published"]),
        ("requirements.txt", "torch", ["--gpu", "13.0"], []),
        ("Dockerfile", "FROM python:3.16\nRUN pip install torch", [], []),
        ("Dockerfile", "FROM python:3.16\nRUN pip install torch==2.1.0", [], ["wheel-not-for-python"]),
    ],
)
def test_lint_past_the_catalog(shell, file, text, flags, problems):
    report = shell.json("lint", write(shell.home / file, text + "\n"), *flags)
    assert report.problems == problems
    assert problems or report["unknown"]


@pytest.mark.parametrize(
    "words",
    [
        ["torch", "--gpu", "13.0"],
        ["jax", "--gpu", "13.0"],
        ["torch", "--gpu", "4090", "--python-version", "3.16"],
        ["jax[cuda14]", "--gpu", "4090"],
        ["torch==2.16.0+cu140", "--gpu", "4090"],
    ],
    ids=" ".join,
)
def test_pick_past_the_catalog(shell, words):
    report = shell.json("pick", *words)
    assert (report.problems, report.notes) == ([], ["newer-than-catalog"])


def test_no_driver_is_named_for_a_cuda_that_is_not_known(shell):
    standins.torch("2.18.0+cu140", CU130).unpack(shell.activate())
    text = shell.text("--gpu", "4090", "--driver", "620")
    assert "have the driver updated: one for CUDA 14" in text
    assert shell.json("--gpu", "4090", "--driver", "700").problems == []


def test_a_gpu_that_is_not_known_is_not_given_up(shell):
    standins.torch("2.7.1+cu126", standins.CU126).unpack(shell.activate())
    assert "newest PyTorch" in shell.json("--gpu", "13.0").fix["summary"]


DKMS = "Error! Bad return status for module build on kernel: 6.14.0-27-generic (x86_64)\n"


@pytest.mark.parametrize(
    ("text", "branch"),
    [
        (DKMS + "Consult /var/lib/dkms/nvidia/470.256.02/build/make.log for more information.", "470"),
        ("Setting up nvidia-dkms-470 (470.256.02) ...\nLoading new nvidia-470.256.02 DKMS files...\n" + DKMS, "("),
        (DKMS + "Consult /var/lib/dkms/virtualbox/7.0.16/build/make.log for more information.", None),
        ("Module nvidia/580.65.06 already installed\n" + DKMS + "Consult /var/lib/dkms/zfs/2.2/build/make.log", None),
        (DKMS, None),
    ],
)
def test_a_module_that_does_not_build(shell, text, branch):
    report = shell.json("explain", input=text)
    assert report.problems == ["driver-module-build-failed"] * bool(branch)
    assert not branch or (branch in report.fix["summary"] and "newest" not in report.fix["summary"])


FORKED = "Cannot re-initialize CUDA in forked subprocess. To use CUDA with "
CONTEXT = f"""File ~/venv/lib/python3.11/site-packages/torch/cuda/__init__.py:284, in _lazy_init()
    278 if _is_in_bad_fork():
    279     raise RuntimeError(
    280         "{FORKED}"
    281     )
--> 284     raise AssertionError("Torch not compiled with CUDA enabled")
    286     raise RuntimeError("CUDA error: out of memory")
"""


def test_the_lines_that_a_traceback_shows_as_context_were_never_printed(shell):
    error = "AssertionError: Torch not compiled with CUDA enabled"
    assert shell.json("explain", input=CONTEXT + error).problems == ["cpu-only-build"]
    assert shell.json("explain", input=f"280 RuntimeError: {FORKED}").problems == ["cuda-init-after-fork"]
