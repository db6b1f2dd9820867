"""TensorFlow, JAX, CuPy and ONNX Runtime in `check`, and PyTorch's libraries, as small stand-ins."""

import pytest

from support.linking import rpath, runpath, shared
from support.shell import RTX_3090
from support.standins import CU126, Package, fatbin, library, torch
from support.tools import compiled, write

CUDA_8 = ["libcudart.so.8.0", "libcublas.so.8.0", "libcufft.so.8.0", "libcurand.so.8.0", "libcudnn.so.5"]


@pytest.fixture
def shell(shell):
    shell.add_uv()
    return shell


def steps(report):
    """The verb and the last word of each command that changes the environment."""
    return [(line.split()[2], line.split()[-1]) for line in report.fix["commands"] if "cuwhy-wheels" not in line]


def tensorflow(version, name="tensorflow", **build):
    files = {"tensorflow/__init__.py": "", "tensorflow/python/platform/build_info.py": f"build_info = {build!r}\n"}
    return Package(name, version, files)


def add_jax(site, version, plugin=None, cuda=12):
    for name in ("jax", "jaxlib"):
        Package(name, version, {f"{name}/__init__.py": ""}).unpack(site)
    if plugin:
        Package(f"jax-cuda{cuda}-plugin", plugin).unpack(site)


def check(shell, gpu="3090", driver="580.65.06"):
    return shell.json("--gpu", gpu, "--driver", driver)


def test_story_5(shell):
    site = shell.activate()
    core = shared(shell.home / "core.so", needs=CUDA_8[:1]).read_bytes()
    files = {"tensorflow/__init__.py": "", "tensorflow/python/_pywrap_tensorflow.so": core}
    Package("tensorflow-gpu", "0.12.1", files).unpack(site)
    shell.add_driver("375.26", 8000, "GeForce GTX 1070|6|1|02|1b81", "GeForce GT 610|2|1|01|104a")
    toolkit = shell.home / "cuda-8.0"
    write(toolkit / "version.txt", "CUDA Version 8.0.44")
    for name in [*(f"lib64/{name}" for name in CUDA_8), "extras/CUPTI/lib64/libcupti.so.8.0"]:
        shared(toolkit / name)

    report = shell.json()
    assert report.problems == ["unusable-gpu-visible", "library-missing"]
    assert report["findings"][0]["severity"] == "error"
    assert all(name in report["findings"][1]["summary"] for name in [*CUDA_8, "libcupti.so.8.0"])
    for finding in report["findings"][:2]:
        shell.follow(finding["fix"])
    assert shell.env["CUDA_VISIBLE_DEVICES"].startswith("GPU-02")
    assert shell.env["CUDA_HOME"] == str(toolkit)
    assert shell.env["LD_LIBRARY_PATH"].startswith(f"{toolkit}/lib64:{toolkit}/extras/CUPTI/lib64:")
    assert shell.json().problems == []

    (toolkit / "extras/CUPTI/lib64/libcupti.so.8.0").unlink()
    assert shell.json().problems == []


def test_tensorflow_is_judged_by_its_own_list(shell):
    capabilities = ["sm_60", "sm_70", "compute_80"]
    build = {"cuda_compute_capabilities": capabilities, "cuda_version": "12.5.1", "is_cuda_build": True}
    tensorflow("2.19.0", **build).unpack(shell.activate())
    assert check(shell)["confirmed"]
    assert check(shell, "H100").problems == []
    assert check(shell, "5090").problems == ["gpu-newer-than-build"]
    report = check(shell, "GTX 980")
    assert report.problems == ["gpu-older-than-build"]
    assert "tensorflow[and-cuda]==2.16.2" in report.fix["commands"][0]
    report = check(shell, driver="470.82.01")
    assert report.problems == ["driver-too-old"]
    assert "tensorflow[and-cuda]==2.14.1" in report.fix["commands"][0]


def test_tensorflow_cpu_is_replaced_by_the_same_release(shell):
    tensorflow("2.19.1", "tensorflow-cpu", is_cuda_build=False).unpack(shell.activate())
    report = check(shell)
    assert report.problems == ["cpu-only-build"]
    assert steps(report) == [("uninstall", "tensorflow-cpu"), ("install", "'tensorflow[and-cuda]==2.19.1'")]


def test_a_cpu_build_beside_a_cuda_build_is_a_note(shell):
    site = shell.activate()
    torch("2.7.1+cpu").unpack(site)
    add_jax(site, "0.6.2", "0.6.2")
    Package("onnxruntime", "1.23.2", {"onnxruntime/__init__.py": ""}).unpack(site)
    report = check(shell)
    assert (report.problems, report.notes) == ([], ["cpu-only-build"] * 2)
    assert shell.text("--gpu", "3090").startswith("ok: JAX 0.6.2")


@pytest.mark.parametrize(("gpu", "last_word"), [("3090", "'jax[cuda12]==0.6.2'"), ("1080", "'nvidia-cudnn-cu12<9.11'")])
def test_jax_without_a_plugin(shell, gpu, last_word):
    add_jax(shell.activate(), "0.6.2")
    report = check(shell, gpu)
    assert report.problems == ["cpu-only-build"]
    assert report.fix["commands"][0].endswith(last_word)


def test_jax_with_a_plugin_of_another_release(shell):
    add_jax(shell.activate(), "0.6.2", "0.6.0")
    report = check(shell)
    assert report.problems == ["package-cuda-mismatch"]
    assert report.fix["commands"][0].endswith("'jax[cuda12]==0.6.2'")


def test_jax_for_a_newer_cuda_than_the_driver(shell):
    add_jax(shell.activate(), "0.9.0", "0.9.0", cuda=13)
    assert check(shell).problems == []
    report = check(shell, driver="550.54.14")
    assert report.problems == ["driver-too-old"]
    assert steps(report) == [("uninstall", "jax-cuda13-plugin"), ("install", "'jax[cuda12]==0.9.0'")]


def test_cupy_for_a_cuda_that_has_dropped_the_gpu(shell):
    Package("cupy-cuda13x", "14.2.0", {"cupy/__init__.py": ""}).unpack(shell.activate())
    assert check(shell)["confirmed"]
    report = check(shell, "1080")
    assert report.problems == ["gpu-older-than-build"]
    assert steps(report) == [("uninstall", "cupy-cuda13x"), ("install", "'cupy-cuda12x[ctk]==14.2.0'")]


@pytest.mark.parametrize("last", ["onnxruntime", "onnxruntime-gpu"])
def test_of_two_onnxruntimes_the_last_one_counts(shell, last):
    site = shell.activate()
    for name in sorted(["onnxruntime", "onnxruntime-gpu"], key=lambda name: name == last):
        files = {"onnxruntime/__init__.py": "", "onnxruntime/capi/onnxruntime_pybind11_state.so": name}
        Package(name, "1.23.2", files).unpack(site)
    assert check(shell).problems == (["cpu-only-build"] if last == "onnxruntime" else [])


def test_a_release_after_the_catalog_is_only_a_note(shell):
    add_jax(shell.activate(), "7.0.0", "7.0.0")
    report = check(shell)
    assert (report.problems, report.notes) == ([], ["newer-than-catalog"])


@pytest.fixture
def site(shell):
    """A PyTorch whose module needs a wheel's cuSPARSE, which needs a wheel's nvJitLink."""
    site = shell.activate()
    shell.add_driver("580.65.06", 13000, RTX_3090)
    torch("2.7.1+cu126", CU126, requires=["nvidia-cudnn-cu12==9.5.1.17"]).unpack(site)
    link = shared(site / "nvidia/nvjitlink/lib/libnvJitLink.so.77", defines=["recent"])
    beside = runpath("$ORIGIN/../../nvjitlink/lib")
    sparse = shared(site / "nvidia/cusparse/lib/libcusparse.so.77", uses=["recent"], against=link, flags=beside)
    Package("nvidia-cusparse-cu12", "12.5", {str(sparse.relative_to(site)): sparse.read_bytes()}).unpack(site)
    shared(site / "torch/_C.cpython.so", needs=[sparse.name], flags=rpath("$ORIGIN/../nvidia/cusparse/lib"))
    shared(site / "torch/lib/libtorch_global_deps.so")
    return site


def test_a_frameworks_own_preloading_is_followed(shell, site):
    assert shell.json()["confirmed"]
    shell.put_on_library_path(shared(shell.home / "old/libnvJitLink.so.77").parent)
    assert shell.json().problems == ["library-shadowed"]
    write(site / "torch/__init__.py", '_preload_cuda_deps("nvjitlink", "libnvJitLink.so.*[0-9]")\n')
    assert shell.json().problems == []


def test_a_wheel_that_is_listed_without_its_files_is_installed_again(shell, site):
    (site / "nvidia/cusparse/lib/libcusparse.so.77").unlink()
    assert shell.json().fix["commands"][0].endswith("--force-reinstall --no-deps nvidia-cusparse-cu12==12.5")
    next(site.glob("nvidia_cusparse*")).rename(site / "gone")
    assert shell.json().fix["commands"][0].endswith("torch==2.7.1+cu126")


def test_an_import_that_fails_is_told_without_a_gpu_too(shell, site):
    (site / "nvidia/cusparse/lib/libcusparse.so.77").unlink()
    shell.env["FAKE_FAULT"] = "cuInit:34"
    assert shell.json().problems == ["stub-driver-loaded", "library-missing"]


@pytest.mark.parametrize(("symbol", "problems"), [("_ZN3c104kept", []), ("_ZN3c104gone", ["extension-abi-mismatch"])])
def test_an_extensions_symbols(shell, site, symbol, problems):
    shared(site / "torch/lib/libc10.so", defines=["_ZN3c104kept"])
    code = ",".join(map(str, fatbin("sm_86")))
    source = f'__attribute__((used, section(".nv_fatbin"), aligned(8))) static const unsigned char code[] = {{{code}}};'
    source += f'extern "C" int {symbol}(), elsewhere(); int use() {{ return {symbol}() + elsewhere(); }}'
    files = {"ops/__init__.py": "", "ops/_C.so": compiled(source, "c++", "-shared", "-fPIC"), "ops/x.so": library()}
    Package("ops", "1.0", files, ("torch",)).unpack(site)
    assert shell.json().problems == problems
