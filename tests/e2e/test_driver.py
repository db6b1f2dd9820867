"""The driver's libraries, with a fake in place of the GPU."""

import subprocess
from pathlib import Path

import pytest

from support import standins
from support.shell import GTX_1060, RTX_3090
from support.tools import NVIDIA, ROOT


def driven(report):
    return {gpu["name"]: gpu for gpu in report["facts"]["gpus"] if "uuid" in gpu}


def test_declarations_agree_with_nvidias_headers():
    command = ["c++", "-std=c++20", "-fsyntax-only", f"-I{NVIDIA}/include", f"-I{ROOT}/src"]
    done = subprocess.run([*command, ROOT / "tests/fakes/declarations.cpp"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("fault", ["", "cuDeviceGetUuid:801", "cuDeviceGetPCIBusId:801"])
def test_views_are_joined_by_uuid_or_address_and_not_by_index(shell, fault):
    shell.add_driver("535.104.05", 12020, RTX_3090, GTX_1060)
    shell.env["FAKE_FAULT"] = fault
    report = shell.json()
    assert (report["facts"]["driver"]["version"], report["facts"]["driver"]["cuda"]) == ("535.104.05", "12.2")
    keys = ("compute_capability", "pci_address", "pci_id", "cuda_ordinal")
    assert {name: [gpu[key] for key in keys] for name, gpu in driven(report).items()} == {
        "GeForce GTX 1060 6GB": ["6.1", "0000:0a:00.0", "1c03", 1],
        "GeForce RTX 3090": ["8.6", "0000:2b:00.0", "2204", 0],
    }
    assert report.problems == []


def test_libcuda_alone_is_enough(shell):
    standins.torch("2.9.0+cu130", standins.CU130).unpack(shell.activate())
    shell.add_driver("", 12020, RTX_3090, libraries=["libcuda.so.1"])
    assert shell.json().problems == ["driver-too-old"]


def test_a_hidden_old_gpu_is_no_problem(shell):
    standins.torch("2.9.0+cu130", standins.CU130).unpack(shell.activate())
    shell.add_driver("580.65.06", 13000, RTX_3090, GTX_1060)
    report = shell.json()
    assert (report.problems, report["findings"][0]["severity"]) == (["unusable-gpu-visible"], "warning")
    assert report.fix["set"] == {"CUDA_VISIBLE_DEVICES": driven(report)["GeForce RTX 3090"]["uuid"]}
    shell.env |= report.fix["set"]
    assert shell.json().problems == []
    shell.env["CUDA_VISIBLE_DEVICES"] = "1"
    assert shell.json().problems == ["gpu-older-than-build"]
    shell.env["CUDA_VISIBLE_DEVICES"] = "2"
    assert shell.json().problems == ["gpu-hidden"]


@pytest.mark.parametrize("fault", ["cuInit:hang", "cuInit:crash", "cuDeviceGet:hang", "nvmlInit:hang"])
def test_a_stuck_driver_is_a_fact_and_the_check_goes_on(shell, fault):
    standins.torch("1.12.1+cu102", standins.CU102).unpack(shell.activate())
    shell.add_driver("535.104.05", 12020, RTX_3090)
    shell.env["FAKE_FAULT"] = fault
    assert shell.json("--timeout", "0.8").problems == ["gpu-newer-than-build", "driver-not-responding"]

    def belongs_to_this_test(process):
        try:
            return str(shell.home).encode() in (process / "environ").read_bytes()
        except OSError:
            return False

    assert not [process for process in Path("/proc").glob("[0-9]*") if belongs_to_this_test(process)]


def test_a_long_wait_is_announced(shell):
    shell.add_driver("535.104.05", 12020, RTX_3090)
    shell.env["FAKE_FAULT"] = "cuInit:hang"
    done = shell.cuwhy("--timeout", "1.2")
    assert (done.returncode, done.stderr) == (0, "waiting for the driver...\n")


def test_a_refusal_is_never_called_healthy(shell):
    shell.add_driver("535.104.05", 12020, RTX_3090)
    shell.env["FAKE_FAULT"] = "cuInit:304"
    assert shell.json().problems == ["driver-call-failed"]
    assert "cuInit gave error 304" in shell.text()


def test_flags_replace_the_gpus_or_only_the_driver(shell):
    shell.add_driver("535.104.05", 12020, RTX_3090)
    shell.env["CUDA_VISIBLE_DEVICES"] = ""
    supposed = shell.json("--gpu", "T4")
    assert supposed.problems == []
    assert supposed["facts"]["gpus"] == [{"name": "Tesla T4", "compute_capability": "7.5", "source": "--gpu"}]
    assert "driver" not in supposed["facts"]
    del shell.env["CUDA_VISIBLE_DEVICES"]
    other_driver = shell.json("--driver", "32.0.15.8157")
    assert other_driver["facts"]["driver"] == {"version": "581.57", "source": "--driver"}
    assert list(driven(other_driver)) == ["GeForce RTX 3090"]
