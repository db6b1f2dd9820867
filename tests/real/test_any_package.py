"""GPU packages beyond the frameworks, whole and broken on purpose. The truth is the real import, or `scan`."""

import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from support import real
from support.shell import GTX_1060, RTX_3090, Report, Shell
from support.tools import ROOT

GPUS = {
    "1060": GTX_1060,
    "V100": "Tesla V100-SXM2-16GB|7|0|2b|1db1",
    "3090": RTX_3090,
    "H100": "NVIDIA H100 80GB HBM3|9|0|2b|2330",
    "5090": "NVIDIA GeForce RTX 5090|12|0|2b|2b85",
}
NO_CODE = {"gpu-older-than-build", "gpu-newer-than-build", "gpu-missing-from-build"}
TRITON_BUILDS_A_MODULE = """
from triton.runtime.build import compile_module_from_src
compile_module_from_src('''#include <Python.h>
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "empty"};
PyMODINIT_FUNC PyInit_empty(void) { return PyModule_Create(&module); }''', "empty")
"""


class Install(NamedTuple):
    use: str  # loads what work on a GPU would load
    kernels: str = ""  # the file that has its GPU code, where one does


WITH_A_FILE = {
    # CTranslate2 opens cuBLAS by this name at its first product, which needs a real GPU.
    "faster-whisper": Install(
        "import ctypes, faster_whisper; ctypes.CDLL('libcublas.so.12')", "ctranslate2.libs/libctranslate2*"
    ),
    "faiss": Install("from faiss import StandardGpuResources", "faiss_gpu_cu12.libs/libfaiss*"),
    "numba": Install("from numba import cuda; cuda.compile_ptx(lambda: None, (), cc=(8, 6))"),
    "xgboost": Install("import xgboost; assert xgboost.build_info()['USE_CUDA']", "xgboost/lib/libxgboost.so"),
    "cudf": Install("import libcudf; libcudf.load_library(); import pylibcudf", "libcudf/lib64/libcudf.so"),
    "spconv": Install("import spconv.core_cc", "spconv/core_cc*.so"),
    "kernels": Install("import deepspeed, sageattention" + TRITON_BUILDS_A_MODULE),
    "sglang": Install("import sgl_kernel, flashinfer"),
    "vllm": Install("import vllm._C_stable_libtorch, flashinfer"),
    # unsloth itself refuses to be imported without a real GPU.
    "unsloth": Install("import torchao, xformers.ops"),
}
WITHOUT_A_FILE = {
    "warp": Install("import warp; warp.init()", "warp/bin/warp.so"),
    "catboost": Install("import catboost", "catboost/_catboost.so"),
    # Its own kernels are PTX for any GPU, so those of cuStateVec decide.
    "lightning-gpu": Install("import pennylane_lightning.lightning_gpu_ops", "cuquantum/lib/libcustatevec.so.1"),
    "dali": Install("import nvidia.dali", "nvidia/dali/libdali_operators.so"),
    "qiskit-aer": Install("import qiskit_aer.backends.controller_wrappers", "qiskit_aer/backends/controller*.so"),
}
INSTALLS = WITH_A_FILE | WITHOUT_A_FILE
WITH_KERNELS = [name for name, install in INSTALLS.items() if install.kernels]


@pytest.fixture
def shell(shell: Shell) -> Shell:
    shell.add_driver("580.65.06", 13000, RTX_3090)
    shell.add_uv()
    real.add_compiler(shell)
    real.use_real_indexes(shell)
    return shell


def installed(prefix: Path, pattern: str) -> Path:
    return next(prefix.glob(f"lib/python3.*/site-packages/{pattern}"))


def as_its_manual_says(shell: Shell, name: str) -> Path:
    prefix = real.environment(name)
    if name == "faster-whisper":
        shell.put_on_library_path(installed(prefix, "nvidia/cublas/lib"), installed(prefix, "nvidia/cudnn/lib"))
    return prefix


def failure(shell: Shell, prefix: Path, code: str) -> str:
    """What the code prints as it fails. NVIDIA's stub stands in for the driver, since it has every symbol."""
    stub = next(real.environment("driver-stub").glob("targets/*/lib/stubs/libcuda.so"))
    done = shell.run("/usr/bin/env", f"LD_PRELOAD={stub}", prefix / "bin/python", "-B", "-c", code, check=False)
    return "" if done.returncode == 0 else done.stderr or f"status {done.returncode}"


def errors(report: Report) -> list[str]:
    return [finding["cause"] for finding in report["findings"] if finding["severity"] == "error"]


def assert_predicted_and_cured(shell: Shell, prefix: Path, code: str, error: str) -> None:
    assert error in failure(shell, prefix, code)
    report = shell.json("--env", prefix)
    assert errors(report), "not predicted"
    assert report["findings"][0].get("fix", {}).get("commands"), "no command"
    shell.follow(report.fix)
    assert failure(shell, prefix, code) == "", report.fix["commands"]
    assert shell.json("--env", prefix).problems == []


@pytest.mark.parametrize("name", INSTALLS)
def test_a_whole_install_loads(shell: Shell, name: str) -> None:
    assert failure(shell, as_its_manual_says(shell, name), INSTALLS[name].use) == ""


@pytest.mark.parametrize("name", INSTALLS)
def test_a_whole_install_is_quiet(shell: Shell, name: str) -> None:
    report = shell.json("--env", as_its_manual_says(shell, name))
    assert (report.problems, report["confirmed"]) == ([], True)
    assert "no-framework" not in report.notes


@pytest.mark.parametrize("gpu", ["H100", "5090"])
@pytest.mark.parametrize("name", ["numba", "kernels", "sglang", "vllm", "unsloth"])
def test_an_application_is_quiet_on_newer_gpus(shell: Shell, name: str, gpu: str) -> None:
    shell.add_driver("580.65.06", 13000, GPUS[gpu])
    assert shell.json("--env", real.environment(name)).problems == []


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize("name", WITH_KERNELS)
def test_the_verdict_on_a_gpu_is_that_of_scan(shell: Shell, name: str, gpu: str) -> None:
    shell.add_driver("580.65.06", 13000, GPUS[gpu])
    prefix = as_its_manual_says(shell, name)
    scanned = shell.json("scan", installed(prefix, INSTALLS[name].kernels), "--gpu", gpu, "--driver", "580.65.06")
    assert scanned["files"]
    report = shell.json("--env", prefix)
    assert "no-framework" not in report.notes
    assert set(errors(report)) == set(errors(scanned)) <= NO_CODE


@pytest.mark.parametrize("name", ["faster-whisper", "faiss", "cudf", "spconv", "lightning-gpu", "dali", "qiskit-aer"])
def test_a_build_for_cuda_12_needs_a_driver_for_it(shell: Shell, name: str) -> None:
    shell.add_driver("470.256.02", 11040, RTX_3090)
    assert "driver-too-old" in errors(shell.json("--env", as_its_manual_says(shell, name)))


def test_xgboost_for_a_newer_cuda_than_the_drivers(shell: Shell) -> None:
    shell.add_driver("570.133.07", 12080, RTX_3090)
    code = "import xgboost; assert xgboost.build_info()['CUDA_VERSION'][0] == 12"
    assert_predicted_and_cured(shell, real.linked_copy("xgboost", shell.home / "env"), code, "AssertionError")


def test_vllm_for_a_newer_cuda_than_the_drivers(shell: Shell) -> None:
    shell.add_driver("570.133.07", 12080, RTX_3090)
    code = "import torch; assert torch.version.cuda.startswith('12.'); import vllm._C"
    assert_predicted_and_cured(shell, real.linked_copy("vllm", shell.home / "env"), code, "AssertionError")


def test_the_faiss_that_is_offered_for_a_new_gpu_has_code_for_it(shell: Shell) -> None:
    shell.add_driver("580.65.06", 13000, GPUS["5090"])
    prefix = real.linked_copy("faiss", shell.home / "env")
    shell.follow(shell.json("--env", prefix).fix)
    assert failure(shell, prefix, INSTALLS["faiss"].use) == ""
    scanned = shell.json("scan", installed(prefix, "faiss*/libfaiss*"), "--gpu", "5090")
    assert scanned["files"]
    assert scanned.problems == shell.json("--env", prefix).problems == []


def test_the_five_have_no_file() -> None:
    files = "".join(file.read_text() for file in (ROOT / "data/packages").iterdir()).lower()
    assert not [name for name in ("warp-lang", "catboost", "pennylane", "nvidia-dali", "qiskit") if name in files]


@pytest.mark.parametrize(
    ("name", "wheel", "error"),
    [
        ("faster-whisper", "nvidia-cublas-cu12", "libcublas.so.12"),
        ("faiss", "nvidia-cublas-cu12", "cublas"),
        ("cudf", "nvidia-libnvcomp-cu12", "libcudf.so"),
        ("cudf", "nvidia-nvjitlink-cu12", "libcudf.so"),
        ("spconv", "cumm-cu126", "cumm"),
        ("lightning-gpu", "nvidia-cublas-cu12", "libcublas"),
        ("lightning-gpu", "custatevec-cu12", "libcustatevec.so.1"),
        ("qiskit-aer", "nvidia-cusolver-cu12", "libcusolver.so.11"),
        ("qiskit-aer", "cutensor-cu12", "libcutensor.so.2"),
    ],
)
def test_a_removed_wheel(shell: Shell, name: str, wheel: str, error: str) -> None:
    prefix = real.linked_copy(name, shell.home / "env")
    real.uv_pip(prefix, "uninstall", wheel)
    assert_predicted_and_cured(shell, prefix, INSTALLS[name].use, error)


@pytest.mark.parametrize(
    ("name", "library"),
    [("faiss", "libcudart.so.12"), ("cudf", "libnvrtc.so.12"), ("lightning-gpu", "libcudart.so.12")],
)
def test_a_library_that_is_gone_from_its_wheel(shell: Shell, name: str, library: str) -> None:
    prefix = real.linked_copy(name, shell.home / "env")
    installed(prefix, f"nvidia/*/lib/{library}").unlink()
    assert_predicted_and_cured(shell, prefix, INSTALLS[name].use, "libcud")


@pytest.mark.parametrize(
    ("name", "wheel"),
    [("xgboost", "nvidia-nccl-cu13"), ("faster-whisper", "nvidia-cudnn-cu12"), ("dali", "nvidia-nvtiff-cu12")],
)
def test_a_wheel_that_ordinary_work_does_without_is_no_error(shell: Shell, name: str, wheel: str) -> None:
    prefix = real.linked_copy(name, shell.home / "env")
    real.uv_pip(prefix, "uninstall", wheel)
    shell.put_on_library_path(*prefix.glob("lib/*/site-packages/nvidia/cublas/lib"))
    assert failure(shell, prefix, INSTALLS[name].use) == ""
    assert errors(shell.json("--env", prefix)) == []


def test_faster_whisper_does_not_look_in_the_wheels(shell: Shell) -> None:
    prefix = real.linked_copy("faster-whisper", shell.home / "env")
    assert_predicted_and_cured(shell, prefix, INSTALLS["faster-whisper"].use, "libcublas.so.12")


def test_faster_whisper_beside_a_torch_for_another_cuda(shell: Shell) -> None:
    prefix = real.linked_copy(real.NEWEST, shell.home / "env")
    real.uv_pip(prefix, "install", "faster-whisper")
    assert_predicted_and_cured(shell, prefix, "import torch; " + INSTALLS["faster-whisper"].use, "libcublas.so.12")


def test_faster_whisper_uses_the_cublas_that_torch_has_loaded(shell: Shell) -> None:
    prefix = real.linked_copy("torch-2.10.0", shell.home / "env")
    real.uv_pip(prefix, "install", "faster-whisper")
    assert failure(shell, prefix, "import torch; " + INSTALLS["faster-whisper"].use) == ""
    assert errors(shell.json("--env", prefix)) == []


@pytest.mark.parametrize(
    ("name", "wheel", "error"),
    [("faiss", "nvidia-cublas", "nvidia-cublas-cu12"), ("qiskit-aer", "nvidia-cuda-runtime", "libcudart.so.12")],
)
def test_a_wheel_of_another_cuda(shell: Shell, name: str, wheel: str, error: str) -> None:
    prefix = real.linked_copy(name, shell.home / "env")
    real.uv_pip(prefix, "uninstall", f"{wheel}-cu12")
    release = installed(real.environment("vllm"), f"{wheel.replace('-', '_')}-13.*").stem.partition("-")[2]
    real.uv_pip(prefix, "install", "--no-deps", f"{wheel}=={release}")
    assert_predicted_and_cured(shell, prefix, INSTALLS[name].use, error)


def test_a_backend_that_a_package_does_without_is_no_error_beside_torch(shell: Shell) -> None:
    prefix = real.linked_copy(real.NEWEST, shell.home / "env")
    real.uv_pip(prefix, "install", "gpt4all==2.8.2")
    assert failure(shell, prefix, "import torch, gpt4all") == ""
    assert errors(shell.json("--env", prefix)) == []


def test_a_package_whose_gpu_module_does_not_load_is_not_called_fit(shell: Shell) -> None:
    """It links RMM, which only its extra installs."""
    prefix = real.environment("implicit")
    assert "ImportError" in failure(shell, prefix, "import implicit.gpu._cuda")
    assert not shell.text("--env", prefix).startswith("ok: implicit")


@pytest.mark.parametrize("name", ["vllm", "sglang"])
def test_another_torch(shell: Shell, name: str) -> None:
    prefix = real.linked_copy(name, shell.home / "env")
    real.uv_pip(prefix, "install", "torch==2.10.0")
    assert_predicted_and_cured(shell, prefix, INSTALLS[name].use + ", torchvision", "undefined symbol")


@pytest.mark.parametrize("name", ["vllm", "unsloth"])
def test_triton_without_a_c_compiler(shell: Shell, name: str) -> None:
    """The fix needs root, so the test gives the compiler back in its place."""
    prefix = real.environment(name)
    shutil.move(shell.bin / "gcc", shell.home)
    assert "Failed to find C compiler" in failure(shell, prefix, TRITON_BUILDS_A_MODULE)
    assert errors(shell.json("--env", prefix)) == ["compiler-missing"]
    shutil.move(shell.home / "gcc", shell.bin)
    assert failure(shell, prefix, TRITON_BUILDS_A_MODULE) == ""
    assert shell.json("--env", prefix).problems == []


def test_all_tells_the_broken_python_from_the_whole_one(shell: Shell) -> None:
    whole, broken = (real.linked_copy("faiss", shell.home / name) for name in ("whole", "broken"))
    real.uv_pip(broken, "uninstall", "nvidia-cuda-runtime-cu12")
    found = {Path(one["python"]).parents[1]: one for one in shell.json("check", "--all")["environments"]}
    for prefix, fails in ((whole, False), (broken, True)):
        assert bool(failure(shell, prefix, INSTALLS["faiss"].use)) == bool(errors(found[prefix])) == fails


@pytest.mark.parametrize("has_path", [False, True])
def test_a_running_program_is_judged_by_its_own_library_path(shell: Shell, has_path: bool) -> None:
    prefix = real.environment("faster-whisper")
    without = dict(shell.env)
    as_its_manual_says(shell, "faster-whisper")
    # cuwhy itself gets the other setting.
    its_own, shell.env = (shell.env, without) if has_path else (without, shell.env)
    code = f"try: {INSTALLS['faster-whisper'].use}; print(True)\nexcept OSError: print(False)\ninput()"
    command = [prefix / "bin/python", "-Buc", code]
    with subprocess.Popen(command, env=its_own, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as program:
        assert program.stdout and program.stdout.readline() == f"{has_path}\n"
        done = shell.cuwhy("check", "--pid", str(program.pid))
        program.communicate("\n")
    assert (done.returncode, "libcublas.so.12" in done.stdout) == (int(not has_path), not has_path)
