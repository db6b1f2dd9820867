"""What real frameworks load, whole and broken on purpose. Only the driver is a fake."""

from pathlib import Path

import pytest

from support import real
from support.linking import really_loaded, shared
from support.shell import RTX_3090
from support.tools import ROOT

USES = {
    "torch": "import torch; torch.backends.cudnn.version()",
    "tensorflow": "import tensorflow as tf; tf.config.experimental.list_physical_devices('GPU')",
    "jax": "import jax, jax_plugins.xla_cuda12 as plugin\ntry: plugin.initialize()\nexcept RuntimeError: pass",
    "cupy": "from cupy.cuda import nvrtc, cublas, cufft, curand, cusolver, cusparse; nvrtc.getVersion()",
}
WHOLE = ["torch-2.7.1", real.NEWEST, "tensorflow", "jax", "cupy"]


@pytest.fixture
def shell(shell):
    shell.add_driver("595.45.04", 13020, RTX_3090)
    real.use_real_indexes(shell)
    return shell


def python(shell, prefix, code):
    return shell.run(prefix / "bin/python", "-B", "-c", code, check=False)


def assert_maps_agree(shell, prefix, use):
    predicted = {item["name"]: item.get("path") for item in shell.json("--env", prefix)["libraries"]}
    done = python(shell, prefix, use + "\nprint(open('/proc/self/maps').read())")
    assert done.returncode == 0, done.stderr
    mapped = {Path(line.split()[-1]) for line in done.stdout.splitlines() if ".so" in line}
    # cuDNN 8 opens this only for real work.
    predicted.pop("libcudnn_ops_infer.so.8", None)
    assert len(predicted) >= 6
    assert {Path(path).resolve() for path in predicted.values() if path} <= mapped
    missing = {name for name, path in predicted.items() if not path}
    assert not any(file.name.startswith(name) for file in mapped for name in missing)
    # Nothing more may come from a wheel or a toolkit.
    extra = {file for file in mapped if file.name.startswith(("libcu", "libnv", "libnccl"))}
    extra -= {Path(path).resolve() for path in predicted.values() if path}
    assert all(file.parent.name == "driver" for file in extra), extra
    return done


@pytest.mark.parametrize("other", [None, "nvcc-13.2", "cudatoolkit-11.2", "llama.cpp"])
@pytest.mark.parametrize("name", WHOLE)
def test_whole_environments_are_quiet_and_load_what_is_predicted(shell, name, other):
    prefix = real.environment(name)
    if other:
        toolkit = real.environment(other)
        shell.put_on_path(toolkit / "bin")
        shell.put_on_library_path(next(toolkit.glob("targets/*/lib"), toolkit / "lib"))
    report = shell.json("--env", prefix)
    assert report.problems == []
    assert report["confirmed"]
    assert_maps_agree(shell, prefix, USES[name.split("-")[0]])


@pytest.mark.parametrize(
    ("name", "other"), [("tensorflow-2.16", None), ("tensorflow-2.10", "cudatoolkit-11.2")], ids=["wheels", "conda"]
)
def test_tensorflows_quiet_fall_back_is_named_and_cured(shell, name, other):
    prefix = real.environment(name)
    if other:
        (shell.home / "cuda-11.2").symlink_to(real.environment(other))
    report = shell.json("--env", prefix)
    assert report.problems == ["library-missing"]
    assert "Skipping registering GPU" in python(shell, prefix, USES["tensorflow"]).stderr
    shell.follow(report.fix)
    assert shell.json("--env", prefix).problems == []
    assert "Skipping registering GPU" not in assert_maps_agree(shell, prefix, USES["tensorflow"]).stderr


def assert_cured(shell, prefix, cause, code, error):
    report = shell.json("--env", prefix)
    assert report.problems[0] == cause
    assert error in python(shell, prefix, code).stderr
    shell.follow(report.fix)
    done = python(shell, prefix, code)
    assert done.returncode == 0, done.stderr
    assert shell.json("--env", prefix).problems == []


@pytest.fixture
def torch(shell):
    return real.make("torch-2.7.1", shell.home / "env")


def test_a_removed_wheel(shell, torch):
    real.uv_pip(torch, "uninstall", "nvidia-cusparselt-cu12")
    assert_cured(shell, torch, "library-missing", "import torch", "libcusparseLt.so.0")


def test_a_wheel_whose_files_went_with_anothers(shell, torch):
    next(torch.glob("lib/*/site-packages/cusparselt/lib/libcusparseLt.so.0")).unlink()
    assert_cured(shell, torch, "library-missing", "import torch", "libcusparseLt.so.0")


def test_a_wheel_that_another_has_overwritten(shell, torch):
    real.uv_pip(torch, "install", "--no-deps", "nvidia-cudnn-cu11==9.5.1.17")
    report = shell.json("--env", torch)
    assert report.problems == ["library-shadowed"]
    assert "nvidia-cudnn-cu11 has overwritten nvidia-cudnn-cu12" in report["findings"][0]["summary"]
    shell.follow(report.fix)
    assert shell.json("--env", torch).problems == []


def test_an_older_nvjitlink_on_the_path(shell):
    shell.put_on_library_path(real.wheel_folder("nvidia-nvjitlink-cu12==12.1.105"))
    assert_cured(shell, real.environment("torch-2.5.1"), "library-shadowed", "import torch", "__nvJitLink")


def test_a_framework_that_loads_its_own_nvjitlink_first_is_quiet(shell):
    prefix = real.environment("torch-2.7.1")
    shell.put_on_library_path(real.wheel_folder("nvidia-nvjitlink-cu12==12.1.105"))
    assert shell.json("--env", prefix).problems == []
    assert_maps_agree(shell, prefix, USES["torch"])


def test_an_older_cudnn_on_the_path(shell):
    shell.put_on_library_path(real.wheel_folder("nvidia-cudnn-cu12==9.1.0.70"))
    assert_cured(shell, real.environment("torch-2.7.1"), "library-shadowed", USES["torch"], "version incompatibility")


def test_a_cudnn_that_takes_its_own_parts_first_is_quiet(shell):
    shell.put_on_library_path(real.wheel_folder("nvidia-cudnn-cu13==9.12.0.46"))
    assert shell.json("--env", real.environment(real.NEWEST)).problems == []
    assert_maps_agree(shell, real.environment(real.NEWEST), USES["torch"])


def test_a_torchvision_for_another_torch(shell, torch):
    real.uv_pip(torch, "install", "--no-deps", "torchvision==0.20.1")
    assert_cured(shell, torch, "package-cuda-mismatch", "import torchvision", "torchvision::nms")


def test_an_xformers_for_another_torch(shell, torch):
    real.uv_pip(torch, "install", "--no-deps", "xformers==0.0.28.post3")
    code = "import torch, xformers; torch.ops.load_library(xformers.__path__[0] + '/_C.so')"
    assert_cured(shell, torch, "extension-abi-mismatch", code, "undefined symbol")


def test_onnxruntime_over_onnxruntime_gpu(shell):
    prefix = real.make("onnxruntime", shell.home / "env")
    assert shell.json("--env", prefix).problems == []
    real.uv_pip(prefix, "install", "onnxruntime==1.23.2")
    code = "import onnxruntime; assert 'CUDAExecutionProvider' in onnxruntime.get_available_providers()"
    assert_cured(shell, prefix, "cpu-only-build", code, "AssertionError")


def test_jax_without_its_plugin(shell):
    prefix = real.make("jax", shell.home / "env")
    real.uv_pip(prefix, "uninstall", "jax-cuda12-plugin", "jax-cuda12-pjrt")
    assert_cured(shell, prefix, "cpu-only-build", "import jax_cuda12_plugin", "ModuleNotFoundError")


def test_cupy_without_a_toolkit(shell):
    prefix = real.environment("cupy-13")
    assert shell.json("--env", prefix).problems == ["library-missing"]
    assert "libnvrtc.so.12" in python(shell, prefix, "from cupy.cuda import nvrtc; nvrtc.getVersion()").stderr


def test_llama_cpp(shell):
    program = real.environment("llama.cpp") / "bin/llama-cli"
    report = shell.json("--program", program)
    assert report["confirmed"]
    loaded = set(really_loaded(program, shell.env, shell.cwd))
    assert {Path(item["path"]).resolve() for item in report["libraries"]} == loaded
    assert shell.json("--program", program, "--gpu", "1080").problems == ["gpu-older-than-build"]


def test_story_5(shell):
    """No toolkit of that age can be had, so libraries of the right names stand in for it."""
    prefix = real.environment("tensorflow-0.12")
    shell.add_driver("375.26", 8000, "GeForce GTX 1070|6|1|02|1b81", "GeForce GT 610|2|1|01|104a")
    toolkit = shell.home / "cuda-8.0"
    for name in ("cudart", "cublas", "cufft", "curand"):
        shared(toolkit / f"lib64/lib{name}.so.8.0")
    shared(toolkit / "lib64/libcudnn.so.5")
    shared(toolkit / "extras/CUPTI/lib64/libcupti.so.8.0")
    (toolkit / "version.txt").write_text("CUDA Version 8.0.44")

    report = shell.json("--env", prefix)
    assert [(f["cause"], f["severity"]) for f in report["findings"][:2]] == [
        ("unusable-gpu-visible", "error"),
        ("library-missing", "error"),
    ]
    assert report.fix["set"]["CUDA_VISIBLE_DEVICES"].startswith("GPU-02")
    assert "libcudart.so.8.0" in python(shell, prefix, "import tensorflow").stderr


@pytest.mark.parametrize(
    ("name", "steps"),
    [("torch-1.12.1", 3), (real.NEWEST, 3), ("tensorflow", 3), ("tensorflow-1.15", 3), ("jax", 3), ("onnxruntime", 2)],
)
def test_the_probes_steps_give_their_sums_on_the_cpu(shell, name, steps):
    shell.env.pop("LD_LIBRARY_PATH")
    script = ROOT / "src/act/probe/framework.py"
    output = shell.run(real.environment(name) / "bin/python", "-B", script, name.split("-")[0], "cpu").stdout
    assert output.count("cuwhy-passed") == steps


@pytest.mark.parametrize("name", ["torch-2.7.1", "tensorflow", "jax", "cupy", "onnxruntime"])
def test_no_framework_passes_the_probe_by_falling_back_to_the_cpu(shell, name):
    report = shell.json("probe", "--framework", "--env", real.environment(name))
    assert [trial["passed"] for trial in report["trials"]] == [True, False]
    assert report.problems
