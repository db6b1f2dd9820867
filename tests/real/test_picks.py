"""Picks and fixes against PyPI and conda-forge themselves."""

import os
import shutil
from pathlib import Path

import pytest

from support import real
from support.tools import UV

PICKS = [
    ("torch torchvision torchaudio", "4090", "580.65", "3.12"),
    ("torch==2.2.2 torchvision", "1080", "535.1", "3.10"),
    ("torch triton", "H100", "580.65", "3.13"),
    ("torch==2.8.0 xformers bitsandbytes", "3090", "570.1", "3.11"),
    ("vllm", "H100", "580.65", "3.12"),
    ("vllm<0.20", "A100", "570.1", "3.12"),
    ("vllm==0.6.3", "T4", "535.1", "3.10"),
    ("tensorflow", "4090", "580.65", "3.12"),
    ("tensorflow", "1080", "580.65", "3.11"),
    ("tensorflow", "GTX 980", "535.1", "3.10"),
    ("tensorflow<2.11", "T4", "470.256", "3.9"),
    ("tensorflow torch==2.8.0", "3090", "570.1", "3.12"),
    ("jax", "5090", "580.65", "3.13"),
    ("jax", "V100", "580.65", "3.12"),
    ("jax", "3090", "550.54", "3.10"),
    ("jax torch", "H100", "580.65", "3.12"),
    ("cupy", "5090", "580.65", "3.12"),
    ("cupy", "K80", "470.256", "3.9"),
    ("cupy torch", "4090", "580.65", "3.12"),
    ("onnxruntime", "4090", "580.65", "3.12"),
    ("onnxruntime", "1080", "580.65", "3.12"),
    ("onnxruntime torch", "3090", "580.65", "3.12"),
    ("onnxruntime cupy jax", "3090", "550.54", "3.12"),
    ("faster-whisper", "3090", "580.65", "3.12"),
    ("faiss", "5090", "580.65", "3.12"),
    ("numba", "3090", "570.1", "3.12"),
    ("xgboost", "3090", "570.1", "3.12"),
    ("cudf", "3090", "570.1", "3.12"),
    ("sglang", "H100", "580.65", "3.12"),
    ("sglang", "H100", "570.1", "3.12"),
    ("flashinfer", "4090", "580.65", "3.12"),
    ("unsloth", "4090", "580.65", "3.12"),
    ("torchao torchcodec sageattention transformers", "4090", "580.65", "3.12"),
]


@pytest.fixture
def shell(shell):
    real.use_real_indexes(shell)
    shell.add_uv()
    return shell


def environment(shell, python):
    shell.activate(python=real.python(python))
    return shell.home / "venv/bin/python"


@pytest.mark.parametrize(("words", "gpu", "driver", "python"), PICKS)
def test_picks_resolve(shell, words, gpu, driver, python):
    environment(shell, python)
    (command,) = shell.json("pick", *words.split(), "--gpu", gpu, "--driver", driver)["commands"]
    assert "download.pytorch.org" not in command
    assert "Would install" in shell.paste(command + " --dry-run").stderr


@pytest.mark.parametrize(
    ("words", "gpu", "code"),
    [
        ("torch==2.7.1 torchvision xformers", "T4", "import torchvision, xformers"),
        ("tensorflow", "1080", "import tensorflow"),
        ("jax<=0.10.2", "V100", "import jax"),
        ("cupy", "3090", "from cupy.cuda import cublas"),
        ("onnxruntime", "3090", "import onnxruntime; onnxruntime.preload_dlls()"),
    ],
)
def test_picks_install_and_pass_check(shell, words, gpu, code):
    python = environment(shell, "3.11")
    flags = ["--gpu", gpu, "--driver", "570.86"]
    report = shell.json("pick", *words.split(), *flags)
    assert report["picks"]
    shell.follow(report)
    assert shell.json(*flags).problems == []
    shell.run(python, "-B", "-c", code)


def packages(shell, python):
    return shell.run(UV, "pip", "freeze", "--python", python).stdout


def assert_repaired_and_restored(shell, python, flags, cause, code, listing=packages):
    before = listing(shell, python)
    assert shell.json(*flags).problems == [cause]
    report = shell.json("fix", "--yes", *flags, timeout=1500)
    assert (report["outcome"], report.problems) == ("applied", [])
    repaired = shell.run(python, "-B", "-c", code).stdout
    shell.paste(report["plan"]["undo"] + " --yes")
    assert listing(shell, python) == before
    assert shell.json(*flags).problems == [cause]
    return repaired, shell.run(python, "-B", "-c", code).stdout


def test_fix_goes_from_cuda_13_to_12_and_back_with_uv(shell, tmp_path):
    python = environment(shell, "3.12")
    real.uv_pip(shell.home / "venv", "install", "torch==2.16.0")
    code = "import torch; print(torch.version.cuda[:2], torch.backends.cudnn.version() // 100)"
    flags = ["--gpu", "T4", "--driver", "550.54", "--catalog", real.only_pypi(tmp_path / "catalog")]
    assert assert_repaired_and_restored(shell, python, flags, "driver-too-old", code) == ("12 910\n", "13 928\n")


def test_fix_in_a_venv_with_pip(shell):
    prefix = shell.home / "venv"
    shell.activate(python=real.python("3.11"), pip=True)
    shell.paste("pip install onnxruntime==1.23.2")
    code = "import onnxruntime; print('CUDAExecutionProvider' in onnxruntime.get_available_providers())"
    flags = ["--gpu", "3090", "--driver", "570.86"]
    results = assert_repaired_and_restored(shell, prefix / "bin/python", flags, "cpu-only-build", code)
    assert results == ("True\n", "False\n")


def test_fix_in_a_conda_environment(shell):
    tool, prefix = Path(real.conda_tool()), shell.home / "conda"
    shell.put_on_path(tool.parent)
    shell.env["MAMBA_ROOT_PREFIX"] = os.environ.get("MAMBA_ROOT_PREFIX", str(real.CACHE / "mamba"))
    specs = ["-c", "conda-forge", "python=3.13", "pytorch=2.10.0=cpu*"]
    shell.run(tool, "create", "-y", "-p", prefix, *specs, timeout=1500)
    shell.put_on_path(prefix / "bin")
    results = assert_repaired_and_restored(
        shell,
        prefix / "bin/python",
        ["--gpu", "3090", "--driver", "575.57"],
        "cpu-only-build",
        "import torch; print(torch.version.cuda)",
        lambda *_: sorted(path.name for path in prefix.glob("conda-meta/*.json")),
    )
    assert results == ("12.9\n", "None\n")
    shutil.rmtree(prefix)
