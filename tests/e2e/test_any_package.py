"""Packages that have no reader of their own, known and unknown, as small stand-ins."""

import shutil

import pytest

from support.linking import rpath, shared
from support.standins import CU126, CU130, Package, companion, fatbin, library, torch
from support.tools import write

CUDA_12 = ("libcudart.so.12", "libcublas.so.12")


@pytest.fixture
def site(shell):
    shell.add_uv()
    return shell.activate()


def check(shell, gpu="3090", driver="580.65.06"):
    return shell.json("--gpu", gpu, "--driver", driver)


def blamed(report):
    return [(f["cause"], f["severity"], f.get("package")) for f in report["findings"] if f["severity"] != "note"]


def noted(report):
    return [(f["cause"], f.get("package")) for f in report["findings"] if f["severity"] == "note" and "package" in f]


def kernels(targets=CU126, needs=()):
    return library(content=fatbin(targets), needs=needs)


def package(name, files, version="1.0", requires=(), init=""):
    folder = name.split("-")[0]
    files = {f"{folder}/{path}": data for path, data in (files | {"__init__.py": init}).items()}
    return Package(name, version, files, requires)


def wheel(shell, part, *names, cuda=12):
    files = {f"nvidia/{part.replace('-', '_')}/lib/{name}": shared(shell.home / name).read_bytes() for name in names}
    return Package(f"nvidia-{part}-cu{cuda}", f"{cuda}.8.0", files)


def add_torch(shell, site, version="2.10.0+cu128", cuda=12):
    """One that loads its CUDA libraries from the wheels."""
    names = (f"libcudart.so.{cuda}", f"libcublas.so.{cuda}")
    wheel(shell, "cublas", *names, cuda=cuda).unpack(site)
    stand_in = torch(version, CU130)
    module = shared(shell.home / "_C.so", needs=names, flags=rpath("$ORIGIN/../nvidia/cublas/lib"))
    stand_in.files["torch/_C.abi3.so"] = module.read_bytes()
    stand_in.unpack(site)


def add_compiler(shell):
    (shell.bin / "gcc").symlink_to(shutil.which("gcc"))


def vllm(cuda=13, needs_torch="2.14.0"):
    code = kernels(CU130, ("libc10.so", f"libcudart.so.{cuda}"))
    return package("vllm", {"_C.abi3.so": code}, "0.35.0", (f"torch=={needs_torch}",))


def test_faster_whisper_lacks_cublas_and_its_onnx_runtime_is_not_blamed(shell, site):
    strings = library(".rodata", b"\0libcublas.so.12\0")
    package("ctranslate2", {"_ext.so": kernels(), "strings.so": strings}, "4.6.0").unpack(site)
    package("onnxruntime", {}, "1.22.0").unpack(site)
    Package("faster-whisper", "1.2.0", {"faster_whisper/__init__.py": ""}, ("ctranslate2", "onnxruntime")).unpack(site)
    report = check(shell)
    assert blamed(report) == [("library-missing", "error", "ctranslate2")]
    assert "libcublas.so.12" in report["findings"][0]["summary"]

    wheel(shell, "cublas", "libcublas.so.12").unpack(site)
    report = check(shell)
    assert blamed(report) == [("library-missing", "error", "ctranslate2")]
    shell.follow(report.fix)
    assert check(shell)["confirmed"]
    assert "ok: CTranslate2 4.6.0 fits" in shell.text("--gpu", "3090", "--driver", "580")


def test_code_is_judged_against_the_gpu(shell, site):
    package("faiss-gpu-cu12", {"_swigfaiss.so": kernels("sm_70 sm_80")}, "1.14.1").unpack(site)
    assert check(shell)["confirmed"]
    assert blamed(check(shell, "5090")) == [("gpu-newer-than-build", "error", "faiss-gpu-cu12")]
    add_torch(shell, site)
    assert blamed(check(shell, "5090")) == [("gpu-newer-than-build", "error", "faiss-gpu-cu12")]
    assert "PyTorch 2.10.0+cu128, Faiss 1.14.1" in shell.text("--gpu", "3090", "--driver", "580")


def test_the_code_of_a_part_counts_for_the_whole(shell, site):
    package("cudf-cu12", {}, "25.10.0", ("libcudf-cu12==25.10.*",)).unpack(site)
    package("libcudf-cu12", {"lib64/libcudf.so": kernels("sm_70 sm_80 compute_90")}, "25.10.0").unpack(site)
    assert blamed(check(shell, "GTX 1080")) == [("gpu-older-than-build", "error", "cudf-cu12")]
    assert check(shell).problems == []


def test_vllm_beside_another_torch(shell, site):
    add_compiler(shell)
    add_torch(shell, site)
    vllm().unpack(site)
    report = check(shell)
    assert blamed(report) == [("package-cuda-mismatch", "error", "vllm")]
    assert report["findings"][0]["summary"].endswith("requires torch==2.14.0, and 2.10.0+cu128 is installed")
    vllm(cuda=12, needs_torch="2.10.1").unpack(site)
    assert check(shell)["confirmed"]


def test_an_old_driver_is_not_cured_by_a_torch_that_vllm_cannot_load_with(shell, site):
    add_compiler(shell)
    add_torch(shell, site, "2.14.0+cu130", 13)
    vllm().unpack(site)
    assert check(shell)["confirmed"]
    report = check(shell, driver="570.86.10")
    assert report.problems == ["driver-too-old"]
    installed = [item["package"] for item in report.fix.get("install", [])]
    assert "torch" not in installed or "vllm" in installed, report.fix


def test_vllm_needs_a_c_compiler_and_plain_torch_does_not(shell, site):
    add_torch(shell, site, "2.14.0+cu130", 13)
    package("triton", {}, "3.8.0").unpack(site)
    assert check(shell).problems == []
    vllm().unpack(site)
    assert blamed(check(shell)) == [("compiler-missing", "error", "vllm")]
    add_compiler(shell)
    assert check(shell).problems == []
    shell.env["CC"] = "/nowhere/cc"
    assert check(shell).fix["commands"] == ["unset CC"]


def system_with(shell, installed):
    """An Ubuntu with gcc, and the flags that examine it."""
    root = shell.home / "root"
    write(root / "etc/os-release", "ID=ubuntu\n")
    for name in ("usr/bin/python3.12", "usr/bin/gcc", "usr/lib/python3.12/os.py"):
        write(root / name, "")
    installed.unpack(root / "usr/lib/python3.12/site-packages")
    return root, ("--root", root, "--python", "/usr/bin/python3.12", "--gpu", "3090", "--driver", "580")


def test_python_h_is_looked_for_beside_the_interpreter(shell):
    root, flags = system_with(shell, package("triton", {}, "3.8.0"))
    report = shell.json(*flags)
    assert report.problems == ["compiler-missing"]
    assert report.fix["commands"][-1] == "sudo apt install build-essential python3.12-dev"
    write(root / "usr/include/python3.12/Python.h", "")
    assert shell.json(*flags).problems == []


@pytest.mark.parametrize(
    ("text", "causes"),
    [
        ("RuntimeError: Failed to find C compiler. Please specify via CC environment variable.", ["compiler-missing"]),
        ("/tmp/tmp0a1b2c3d/main.c:5:10: fatal error: Python.h: No such file or directory", ["compiler-missing"]),
        ("psutil/_psutil_common.c:9:10: fatal error: Python.h: No such file or directory", []),
    ],
)
def test_a_missing_compiler_in_a_text(shell, text, causes):
    assert shell.json("explain", "-", input=text).problems == causes


def test_an_unknown_package_is_judged_by_the_loader_and_the_driver(shell, site):
    package("labsim", {"_core.so": kernels(needs=CUDA_12)}).unpack(site)
    assert blamed(check(shell)) == [("library-missing", "error", "labsim")]
    wheel(shell, "cublas", *CUDA_12).unpack(site)
    shell.follow(check(shell).fix)
    assert check(shell)["confirmed"]
    assert blamed(check(shell, driver="470.82.01")) == [("driver-too-old", "error", "labsim")]


def test_the_wheels_that_it_requires_count_as_found(shell, site):
    package("labsim", {"_core.so": kernels(needs=CUDA_12)}, requires=("nvidia-cublas-cu12",)).unpack(site)
    wheel(shell, "cublas", *CUDA_12).unpack(site)
    assert check(shell)["confirmed"]
    (site / "nvidia/cublas/lib/libcublas.so.12").unlink()
    report = check(shell)
    assert blamed(report) == [("library-missing", "error", "labsim")]
    assert "nvidia-cublas-cu12==12.8.0" in report.fix["summary"]


def test_a_library_of_its_own_that_is_gone(shell, site):
    module = shared(shell.home / "m.so", needs=["libsim.so"], flags=rpath("$ORIGIN/../labsim.libs")).read_bytes()
    files = {"labsim/_core.so": module, "labsim/_more.so": kernels(), "labsim.libs/libsim.so": kernels()}
    Package("labsim", "1.0", files | {"labsim/__init__.py": "from . import _core\n"}).unpack(site)
    assert check(shell)["confirmed"]
    (site / "labsim.libs/libsim.so").unlink()
    assert "labsim==1.0" in check(shell).fix["summary"]


def test_an_extension_gets_its_libraries_from_torch(shell, site):
    add_torch(shell, site)
    package("fastops", {"_C.so": kernels(needs=("libc10.so", *CUDA_12))}).unpack(site)
    assert check(shell)["findings"] == []
    package("fastops", {"_C.so": kernels(needs=("libc10.so", "libcudart.so.11.0"))}).unpack(site)
    assert blamed(check(shell)) == [("package-cuda-mismatch", "error", "fastops")]
    shell.put_on_library_path(shared(shell.home / "cuda/libcudart.so.11.0").parent)
    assert check(shell).problems == []


def test_what_a_package_passes_over_is_no_fault(shell, site):
    add_torch(shell, site)
    old = kernels("sm_50", ("libc10.so", "libcudart.so.11.0"))
    files = {"libops_cu11.so": old, "libops_cu12.so": kernels(needs=("libc10.so", *CUDA_12))}
    extras = {"tests/libcheck.so": old, "plugins/libfft.so": kernels(needs=(*CUDA_12, "libcufft.so.99"))}
    package("fastops", files | extras).unpack(site)
    assert check(shell).problems == []


def test_a_name_among_its_strings_proves_no_need(shell, site):
    files = {"_core.so": library(".rodata", b"\0libcublas.so.12\0", needs=("libcuda.so.1",))}
    package("labsim", files).unpack(site)
    report = check(shell)
    assert (report.problems, noted(report)) == ([], [("library-missing", "labsim")])
    package("labsim", files, requires=("nvidia-cublas-cu12",)).unpack(site)
    assert blamed(check(shell)) == [("library-missing", "error", "labsim")]


def test_a_package_that_is_mostly_used_on_the_cpu_is_a_note_beside_a_framework(shell, site):
    package("xgboost", {"lib/libxgboost.so": kernels("sm_70 sm_80")}, "2.0.3").unpack(site)
    assert blamed(check(shell, "5090")) == [("gpu-newer-than-build", "error", "xgboost")]
    add_torch(shell, site)
    report = check(shell, "5090")
    assert (report.problems, noted(report)) == ([], [("gpu-newer-than-build", "xgboost")])
    torch("2.10.0+cpu").unpack(site)
    assert check(shell).problems == ["cpu-only-build"]


def test_a_dependency_that_loads_anywhere_is_a_note_beside_a_framework(shell, site):
    add_torch(shell, site)
    package("meshes", {"_core.so": kernels("sm_70 sm_80")}).unpack(site)
    assert check(shell, "5090").problems == ["gpu-newer-than-build"]
    package("viewer", {}, requires=("meshes",)).unpack(site)
    assert check(shell, "5090").problems == []


def test_a_requirement_of_pure_python_is_a_note_and_a_missing_torch_an_error(shell, site):
    add_compiler(shell)
    package("unsloth", {}, "2026.1.1", ("torch>=2.4,<2.9",)).unpack(site)
    assert blamed(check(shell)) == [("package-cuda-mismatch", "error", "unsloth")]
    add_torch(shell, site)
    report = check(shell)
    assert (report.problems, noted(report)) == ([], [("package-cuda-mismatch", "unsloth")])


def test_a_module_for_the_gpu_beside_those_for_the_cpu_is_optional(shell, site):
    files = {"gpu/_cuda.so": kernels(needs=("libcublas.so.11",)), "cpu/_solver.so": library(".rodata")}
    package("recommender", files).unpack(site)
    assert check(shell).problems == ["library-missing"]
    add_torch(shell, site)
    assert check(shell).problems == []
    package("recommender", files, init="from .gpu import _cuda\n").unpack(site)
    assert check(shell).problems == ["library-missing"]


def test_a_backend_that_is_opened_by_name_is_optional_only_among_others(shell, site):
    add_torch(shell, site)
    files = {"libmodel-cuda.so": kernels(needs=("libcublas.so.11",))}
    package("chat", files).unpack(site)
    assert check(shell).problems == ["library-missing"]
    package("chat", files | {"libmodel-vulkan.so": library(".rodata")}).unpack(site)
    report = check(shell)
    assert (report.problems, noted(report)) == ([], [("library-missing", "chat")])


def test_a_library_that_only_an_extra_installs(shell, site):
    files = {"_core.so": kernels(needs=("libpool.so",))}
    package("labsim", files, requires=('pool-cu12; extra == "gpu"',)).unpack(site)
    report = check(shell)
    assert report["findings"][0]["summary"] == "labsim cannot find libpool.so"
    assert "labsim[gpu]==1.0" in report.fix["commands"][0]
    package("libpool-cu13", {}).unpack(site)
    assert check(shell).problems == []


def test_a_library_in_another_wheel_that_it_requires(shell, site):
    files = {"_core.so": kernels(needs=("libcutensor.so.2", "libpacker.so.5"))}
    package("labsim", files, requires=("tensors-cu12", "libpacker-cu12")).unpack(site)
    package("tensors-cu12", {"lib/libcutensor.so.2": shared(shell.home / "libcutensor.so.2").read_bytes()}).unpack(site)
    assert check(shell)["findings"][0]["summary"] == "labsim cannot find libpacker.so.5"
    package("libpacker-cu12", {}).unpack(site)
    assert check(shell)["confirmed"]


def test_a_part_that_is_not_installed(shell, site):
    package("spconv-cu126", {"core.so": kernels()}, "2.3.8", ("cumm-cu126>=0.7",)).unpack(site)
    assert blamed(check(shell)) == [("package-cuda-mismatch", "error", "spconv-cu126")]
    package("cumm-cu126", {}, "0.7.11").unpack(site)
    assert check(shell)["confirmed"]


def test_what_an_engine_brings_for_other_gpus_is_a_note(shell, site):
    add_compiler(shell)
    add_torch(shell, site)
    package("experts", {"_C.so": kernels("sm_90", ("libc10.so",))}).unpack(site)
    assert check(shell).problems == ["gpu-missing-from-build"]
    package("sglang", {}, "0.5.0", ("experts", "torch")).unpack(site)
    assert check(shell).problems == []


def test_nvcc_that_a_package_starts_as_it_runs(shell):
    root, flags = system_with(shell, package("flashinfer-python", {}, "0.5.0"))
    report = shell.json(*flags)
    assert (report.problems, noted(report)) == ([], [("toolkit-missing", "flashinfer-python")])
    write(root / "usr/local/cuda/version.txt", "CUDA Version 12.8.0")
    write(root / "usr/local/cuda/bin/nvcc", "")
    assert noted(shell.json(*flags)) == []


def test_a_broken_pin_of_an_engine_is_the_one_finding(shell, site):
    add_compiler(shell)
    add_torch(shell, site)
    companion("torchvision", "0.29.0", "==2.14.0").unpack(site)
    assert blamed(check(shell)) == [("package-cuda-mismatch", "error", "torchvision")]
    package("sglang", {}, "0.5.0", ("torch==2.14.0", "torchvision")).unpack(site)
    report = check(shell)
    assert blamed(report) == [("package-cuda-mismatch", "error", "sglang")]
    assert report.installs[0].startswith("torch 2.14.0")


def test_a_wheel_of_libraries_answers_only_for_its_code(shell, site):
    package("states-cu12", {"lib/libstates.so.1": kernels("sm_80")}).unpack(site)
    package("labsim", {"_core.abi3.so": kernels()}, requires=("states-cu12",)).unpack(site)
    assert blamed(check(shell, driver="470.82.01")) == [("driver-too-old", "error", "labsim")]
    assert blamed(check(shell, "GTX 1080")) == [("gpu-older-than-build", "error", "states-cu12")]


def test_a_package_of_nvidias_is_told_from_its_wheels_of_libraries(shell, site):
    Package("nvidia-loader-cuda120", "1.0", {"nvidia/loader/libloader.so": kernels("sm_80")}).unpack(site)
    assert check(shell, "GTX 1080").problems == []
    Package("nvidia-loader-cuda120", "1.0", {"nvidia/loader/ops.abi3.so": kernels("sm_80")}).unpack(site)
    assert check(shell, "GTX 1080").problems == ["gpu-older-than-build"]


def test_a_gpu_that_nothing_can_use_is_reported_once(shell, site):
    package("labsim", {"_core.so": kernels("sm_80")}).unpack(site)
    flags = ("--gpu", "3090", "--gpu", "GTX 1080", "--driver", "580")
    assert blamed(shell.json(*flags)) == [("unusable-gpu-visible", "warning", "labsim")]
    add_torch(shell, site)
    assert blamed(shell.json(*flags)) == [("unusable-gpu-visible", "warning", "torch")]


def test_an_add_on_that_lacks_only_nccl_is_a_note_beside_a_framework(shell, site):
    package("collectives", {"libexchange.so": kernels(needs=("libnccl.so.99",))}).unpack(site)
    assert check(shell).problems == ["library-missing"]
    add_torch(shell, site)
    assert check(shell).problems == []
