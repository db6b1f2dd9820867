"""`probe`, against a fake driver."""

import subprocess

import pytest

from support.shell import GTX_1060, RTX_3090
from support.standins import CU126, Package, fatbin, library, torch
from support.tools import ROOT, need, write


@pytest.fixture
def shell(shell):
    shell.add_driver("580.65.06", 13000, RTX_3090)
    return shell


def outcomes(report):
    return [(trial.get("framework", trial["gpu"]), trial["step"], trial["passed"]) for trial in report["trials"]]


def test_a_kernel_runs_on_each_gpu_without_a_python_or_a_toolkit(shell):
    shell.add_driver("580.65.06", 13000, RTX_3090, GTX_1060)
    report = shell.json("probe")
    assert report["findings"] == []
    assert outcomes(report) == [("GeForce RTX 3090", "kernel", True), ("GeForce GTX 1060 6GB", "kernel", True)]
    assert shell.text("probe").startswith("ok: a kernel ran on every GPU")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("cuDevicePrimaryCtxRetain:46", "gpu-busy"),
        ("cuDevicePrimaryCtxRetain:2", "out-of-memory"),
        ("cuDevicePrimaryCtxRetain:214", "gpu-hardware-fault"),
        ("cuDevicePrimaryCtxRetain:999", "driver-needs-reload"),
        ("cuModuleLoadData:221", "kernel-failed"),
        ("cuLaunchKernel:1", "kernel-failed"),
        ("cuCtxSynchronize:700", "kernel-failed"),
        ("cuCtxSynchronize:crash", "kernel-failed"),
        ("cuCtxSynchronize:hang", "kernel-failed"),
        ("result:1", "kernel-failed"),
        ("cuInit:hang", "driver-not-responding"),
        ("cuInit:803", "driver-version-mismatch"),
    ],
)
def test_each_failure_is_an_error_with_its_cause(shell, fault, cause):
    shell.env["FAKE_FAULT"] = fault
    report = shell.json("probe", "--timeout", "2")
    assert report.problems == [cause]
    assert report["findings"][0]["severity"] == "error"
    assert not any(trial["passed"] for trial in report["trials"])


def test_one_gpu_that_fails_is_hidden_by_the_fix(shell):
    shell.add_driver("580.65.06", 13000, RTX_3090, GTX_1060)
    shell.env["FAKE_FAULT"] = "cuDevicePrimaryCtxRetain@0a:101"
    report = shell.json("probe")
    assert report.problems == ["unusable-gpu-visible"]
    shell.follow(report.fix)
    assert outcomes(shell.json("probe")) == [("GeForce RTX 3090", "kernel", True)]


def test_without_a_gpu_it_is_an_error(shell):
    shell.env["CUDA_VISIBLE_DEVICES"] = ""
    assert shell.json("probe").problems == ["gpu-hidden"]


def with_torch_that(shell, code):
    site = shell.activate()
    torch("2.7.1+cu126", CU126).unpack(site)
    write(site / "torch/__init__.py", code)


def test_a_frameworks_failure_goes_through_explain(shell):
    with_torch_that(shell, "def ones(*a, **k): raise RuntimeError('CUDA error: out of memory')")
    report = shell.json("probe", "--framework")
    assert outcomes(report)[1:] == [("torch", "matrix-product", False)]
    assert report.problems == ["out-of-memory"]
    assert not list(shell.home.glob("**/__pycache__"))


def test_a_failure_that_no_rule_knows_is_still_an_error(shell):
    with_torch_that(shell, "raise KeyError('strange')")
    report = shell.json("probe", "--framework")
    assert outcomes(report)[1:] == [("torch", "import", False)]
    assert report["findings"][0]["evidence"][0]["text"] == "KeyError: 'strange'"


ANSWERS = """
class Tensor:
    def __getattr__(self, name): return self
    def __call__(self, *a, **k): return self
    def __float__(self): return float(answers.pop(0))
ones = nn = Tensor()
answers = """


def test_results_are_verified(shell):
    with_torch_that(shell, ANSWERS + "[512, 324, 324]")
    write(shell.home / "torch.py", "raise SystemExit('the working folder was searched')")
    assert "in each framework too" in shell.text("probe", "--framework")
    with_torch_that(shell, ANSWERS + "[512, 'nan']")
    report = shell.json("probe", "--framework")
    assert outcomes(report)[1:] == [("torch", "matrix-product", True), ("torch", "convolution", False)]
    assert report.problems == ["kernel-failed"]


def with_package(site, name, folder, code):
    files = {f"{folder}/__init__.py": code, f"{folder}/kernels.so": library(content=fatbin(CU126))}
    Package(name, "3.0.0", files).unpack(site)


def with_working_torch(shell):
    with_torch_that(shell, ANSWERS + "[512, 324, 324]")
    return shell.activate()


FAISS = """
import os
class Index:
    def __getattr__(self, name): return self
    def __call__(self, *a): return self
    def __getitem__(self, place): return self
    def __float__(self): return 512.0
IndexFlatIP = StandardGpuResources = index_cpu_to_gpu = Index()
open("left-behind", "w").close()
with open(os.environ["HOME"] + "/seen", "a") as seen: print(os.environ["CUDA_VISIBLE_DEVICES"], file=seen)
"""


def test_another_package_works_on_one_gpu_of_each_model(shell):
    shell.add_driver("580.65.06", 13000, GTX_1060.replace("|0a|", "|0b|"), GTX_1060, RTX_3090)
    shell.env["CUDA_VISIBLE_DEVICES"] = "2,1,0"
    site = shell.activate()
    with_package(site, "faiss-gpu-cu12", "faiss", FAISS)
    write(site / "numpy.py", "def ones(*a): pass")
    assert outcomes(shell.json("probe", "--framework"))[3:] == [("faiss-gpu-cu12", "matrix-product", True)] * 2
    assert (shell.home / "seen").read_text().split() == ["2", "1"]
    assert not (shell.home / "left-behind").exists()


def test_a_gpu_package_that_fails_beside_a_framework_is_an_error(shell):
    with_package(with_working_torch(shell), "faiss-gpu", "faiss", "raise KeyError('strange')")
    report = shell.json("probe", "--framework")
    assert outcomes(report)[-1] == ("faiss-gpu", "import", False)
    assert report.problems == ["kernel-failed"]


def test_one_that_is_mostly_used_on_the_cpu_is_an_error_only_when_alone(shell):
    with_package(shell.activate(), "xgboost", "xgboost", "raise KeyError('strange')")
    assert shell.json("probe", "--framework").problems == ["kernel-failed"]
    with_working_torch(shell)
    report = shell.json("probe", "--framework")
    assert report.problems == [] and all(trial["passed"] for trial in report["trials"])
    assert "XGBoost failed" in report["findings"][-1]["summary"]


@pytest.mark.parametrize(("name", "folder"), [("faiss-cpu", "faiss"), ("numba", "numba")])
def test_a_dependency_for_the_cpu_is_not_imported(shell, name, folder):
    Package(name, "1.0", {f"{folder}/__init__.py": "raise KeyError('strange')"}).unpack(with_working_torch(shell))
    report = shell.json("probe", "--framework")
    assert report["findings"] == [] and {trial[0] for trial in outcomes(report)[1:]} == {"torch"}


def test_a_catalog_folder_cannot_have_anything_imported(shell):
    with_package(with_working_torch(shell), "labsim", "labsim", "raise KeyError('strange')")
    write(shell.home / "site/packages/labsim.toml", 'imports = ["labsim"]')
    write(shell.home / "site/packages/faiss.toml", 'distributions = ["labsim"]\nimports = ["labsim"]')
    shell.env["CUWHY_CATALOG"] = str(shell.home / "site")
    report = shell.json("probe", "--framework")
    assert report.problems == [] and {trial[0] for trial in outcomes(report)[1:]} == {"torch"}


def test_it_is_the_confirming_step_of_a_fix(shell):
    torch("2.7.1+cpu").unpack(shell.venv())
    python = shell.home / "venv/bin/python"
    assert shell.json("--python", python).fix["confirm"] == f"cuwhy probe --framework --python {python}"
    shell.env["FAKE_FAULT"] = "cuInit:999"
    assert shell.json().fix["confirm"] == "cuwhy probe"


@pytest.mark.parametrize("target", ["sm_75", "sm_90", "sm_120"])
def test_ptxas_accepts_the_kernel(tmp_path, target):
    kernel = ROOT / "src/act/probe/kernel.ptx"
    subprocess.run([need("ptxas"), f"-arch={target}", kernel, "-o", tmp_path / "cubin"], check=True)
    assert b"fill" in (tmp_path / "cubin").read_bytes()
