"""Three real releases of nvcc, the real libcuda without a GPU, and the toolkit's stub."""

import pytest

from support import real
from support.shell import RTX_3090
from support.tools import CUWHY, ROOT, write

RELEASES = ["12.1", "12.9", "13.2"]
CAPABILITIES = ["3.7", "5.2", "6.1", "7.0", "7.5", "8.9", "9.0", "10.0", "10.3", "12.0", "12.1"]


def nvcc_accepts(shell, prefix, *flags):
    source = write(shell.home / "kernel.cu", "__global__ void kernel() {}")
    return shell.run(prefix / "bin/nvcc", *flags, "-E", source, check=False).returncode == 0


@pytest.fixture(params=RELEASES)
def toolkit(request, shell):
    prefix = real.environment(f"nvcc-{request.param}")
    shell.env |= {"CUDA_HOME": str(prefix), "PATH": f"{shell.bin}:/usr/bin:/bin"}
    shell.activate()
    return prefix


def test_verdicts_on_architectures(shell, toolkit):
    for capability in CAPABILITIES:
        accepted = nvcc_accepts(shell, toolkit, "-arch=sm_" + capability.replace(".", ""))
        assert (shell.json("--build", "--gpu", capability).problems == []) == accepted, capability


def test_verdicts_on_host_compilers(shell, toolkit):
    verdicts = set()
    for compiler in ["/usr/bin/gcc", *real.environment("gcc-14").glob("bin/*-conda-linux-gnu-gcc"), "clang-19"]:
        shell.env["CC"] = str(compiler)
        accepted = nvcc_accepts(shell, toolkit, "-ccbin", compiler)
        assert shell.json("--build", "--gpu", "3090").problems == ([] if accepted else ["host-compiler-unsupported"])
        verdicts.add(accepted)
    assert verdicts == ({True, False} if toolkit.name.endswith("12.1") else {True})


@pytest.mark.parametrize("name", ["torch-2.7.1", real.NEWEST])
def test_verdicts_on_the_framework_equal_torchs_own(shell, toolkit, name):
    prefix = real.environment(name)
    real.uv_pip(prefix, "install", "setuptools")
    code = f"from torch.utils import cpp_extension as c; c.CUDA_HOME = {str(toolkit)!r}\n"
    code += "c._check_cuda_version('g++', c.TorchVersion('12'))"
    done = shell.run(prefix / "bin/python", "-B", "-c", code, check=False)
    assert done.returncode == 0 or "mismatches" in done.stderr, done.stderr
    problems = shell.json("--build", "--gpu", "3090", "--env", prefix).problems
    assert problems == (["toolkit-mismatch-for-build"] if done.returncode else [])


def test_ptxas_accepts_the_probes_kernel(shell, toolkit):
    oldest, newest = {"12.1": ("50", "90"), "12.9": ("50", "121"), "13.2": ("75", "121")}[toolkit.name[5:]]
    for target in (oldest, newest):
        shell.run(toolkit / "bin/ptxas", f"-arch=sm_{target}", ROOT / "src/act/probe/kernel.ptx", "-o", target)
        assert b"fill" in (shell.home / target).read_bytes()


def test_ptxas_accepts_the_probes_kernel_for_kepler(shell):
    ptxas = real.wheel_folder("nvidia-cuda-nvcc-cu11==11.8.89", "bin") / "ptxas"
    shell.run(ptxas, "-arch=sm_35", ROOT / "src/act/probe/kernel.ptx", "-o", "cubin")
    assert b"fill" in (shell.home / "cubin").read_bytes()


def test_story_4_two_toolkits(shell):
    old, new = real.environment("nvcc-12.1"), real.environment("nvcc-12.9")
    write(shell.home / ".conda/environments.txt", f"{new}\n")
    (shell.bin / "cuwhy").symlink_to(CUWHY)
    shell.put_on_path(old / "bin")
    shell.add_driver("575.57.08", 12090, RTX_3090)
    rows = shell.json()["cuda_versions"]
    assert [(row["of"], row["cuda"]) for row in rows[:2]] == [("driver", "12.9"), ("toolkit", "12.1")]
    printed = shell.paste('eval "$(cuwhy env --cuda 12.9)"; nvcc --version; echo "$PATH"').stdout
    assert "release 12.9" in printed
    assert str(old) not in printed


@pytest.mark.parametrize("command", ["check", "probe"])
def test_the_real_libcuda_without_a_gpu(shell, command):
    shell.put_on_library_path(real.environment("libcuda") / "cuda-compat")
    report = shell.json(command)
    assert report["facts"]["driver"]["cuda"] == "13.2"
    assert report["facts"]["driver"]["libcuda"] == {"outcome": "refused", "function": "cuInit", "code": 100}
    assert report.problems == ["no-gpu"]


def test_the_toolkits_stub(shell):
    stub = next(real.environment("driver-stub").glob("targets/*/lib/stubs/libcuda.so"))
    shell.add_driver("580.65.06", 13000, RTX_3090)
    shell.put_on_library_path(stub.parent)
    assert shell.json().problems == []
    (shell.bin / "libcuda.so.1").symlink_to(stub)
    shell.put_on_library_path(shell.bin)
    report = shell.json()
    assert report.problems == ["stub-driver-loaded"]
    shell.follow(report.fix)
    assert shell.json().problems == []
