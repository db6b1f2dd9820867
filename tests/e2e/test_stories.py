"""The users' stories, from the machine. tests/real has the same ones on real wheels."""

import pytest

from support import standins
from support.shell import GTX_1060, RTX_3090, SERIES
from support.tools import write


@pytest.mark.parametrize("through", ["flags", "driver"])
def test_new_gpu_and_old_build(shell, through):
    shell.use_base_python()
    user_site = shell.home / ".local/lib" / SERIES / "site-packages"
    standins.torch("1.12.1+cu102", standins.CU102, from_pypi=True).unpack(user_site)
    standins.companion("torchvision", "0.13.1+cu102", "==1.12.1", from_pypi=True).unpack(user_site)
    shell.venv("anaconda")
    write(shell.bin / "pip", f"#!{shell.home}/anaconda/bin/python\n").chmod(0o755)
    write(shell.home / "cuda/version.txt", "CUDA Version 10.1.243\n")
    write(shell.home / "cuda/bin/nvcc").chmod(0o755)
    shell.put_on_path(shell.home / "cuda/bin")
    flags = ["--python-version", "3.8", "--arch", "x86_64"]
    if through == "flags":
        flags += ["--gpu", "3090"]
    else:
        shell.add_driver("515.65.01", 11070, RTX_3090)

    report = shell.json(*flags)
    assert report.problems == ["gpu-newer-than-build"]
    assert report["findings"][0]["certainty"] == "proven"
    assert report.installs == ["torch 1.12.1+cu116", "torchvision 0.13.1+cu116"]
    assert report.fix["commands"] == [
        f"{shell.bin}/python3 -m pip install --user torch==1.12.1+cu116 torchvision==0.13.1+cu116"
        " --index-url https://download.pytorch.org/whl/cu116"
    ]
    text = shell.text(*flags)
    assert "nvcc says 10.1, and that plays no part" in text
    assert f'"pip" in this shell installs into another Python, {shell.home}/anaconda/bin/python' in text


@pytest.mark.parametrize("through", ["flags", "driver"])
def test_old_gpu_and_new_build(shell, through):
    standins.torch("2.9.0+cu130", standins.CU130).unpack(shell.activate())
    flags = ["--python-version", "3.12", "--arch", "x86_64"]
    if through == "flags":
        flags += ["--gpu", "GTX 1060", "--driver", "581.57"]
    else:
        shell.add_driver("581.57", 13000, GTX_1060)

    report = shell.json(*flags)
    assert report.problems == ["gpu-older-than-build"]
    # The cu126 wheels need glibc 2.28.
    is_old_system = report["facts"]["os"]["glibc"] == "2.17"
    assert report.installs == ["torch 2.6.0+cu124" if is_old_system else "torch 2.9.0+cu126"]
    text = shell.text(*flags)
    assert '"CUDA Version: 13.0" in nvidia-smi describes the driver, not your GPU. Keep the driver' in text
    assert "You do not need to install a CUDA Toolkit" in text
    assert "is_available() can still say True" in text


def test_old_gpu_is_right_the_first_time(shell):
    text = shell.text("pick", "torch", "--gpu", "GTX 1060", "--os", "windows", "--python-version", "3.12")
    assert "torch==2.14.1+cu126" in text
    assert "assumed to be branch 580" in text
    assert "from 527.41 to branch 580" in text


def test_three_cuda_versions_stand_in_one_table(shell):
    standins.torch("1.10.1+cu113", standins.CU116).unpack(shell.activate())
    write(shell.home / "old/version.txt", "CUDA Version 10.2.89\n")
    write(
        shell.home / "old/include/cudnn.h", "#define CUDNN_MAJOR 7\n#define CUDNN_MINOR 6\n#define CUDNN_PATCHLEVEL 5\n"
    )
    write(shell.home / "old/bin/nvcc").chmod(0o755)
    (shell.bin / "nvcc").symlink_to(shell.home / "old/bin/nvcc")
    write(shell.home / "new/version.json", '{"cuda": {"name": "CUDA SDK", "version": "11.3.1"}}')
    shell.env["CUDA_HOME"] = str(shell.home / "new")
    shell.add_driver("495.29.05", 11050, RTX_3090)

    report = shell.json()
    rows = [row for row in report["cuda_versions"] if row.get("path", str(shell.home)).startswith(str(shell.home))]
    assert [(row["of"], row["cuda"], row.get("cudnn")) for row in rows] == [
        ("driver", "11.5", None),
        ("toolkit", "10.2", "7.6.5"),
        ("toolkit", "11.3", None),
        ("framework", "11.3", "8.2.0"),
    ]
    assert report.problems == []
    assert "11.3 PyTorch what PyTorch was built with: this is the one that matters" in shell.text()
