"""The release binaries: on glibc 2.17, on Arm under qemu, and against real Windows wheels."""

import os
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from support import oracles, real
from support.shell import RTX_3090
from support.tools import CUWHY, ROOT, UV, need, write

CROSS = Path(os.environ.get("CUWHY_CROSS_CACHE", Path.home() / ".cache/cuwhy/cross"))
GPU = ["--gpu", "3090", "--driver", "581.57"]


def sysroot(arch):
    return CROSS / f"gcc-{arch}/{arch}-conda-linux-gnu/sysroot"


def run_stories(program):
    """Those with a fake driver are left out: it is built for this machine's processor and C library."""
    chosen = ["tests/e2e/test_stories.py", "tests/e2e/test_explain.py"]
    chosen += ["-k", "not driver and not three_cuda and not from_another_machine"]
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *chosen], cwd=ROOT, env=os.environ | {"CUWHY": str(program)}, check=True
    )


@pytest.mark.parametrize("binary", ["linux-x86_64/cuwhy", "linux-aarch64/cuwhy", "windows/cuwhy.exe"])
def test_size(binary):
    assert (ROOT / "build" / binary).stat().st_size < 10_000_000


@pytest.mark.parametrize("arch", ["x86_64", "aarch64"])
def test_only_an_old_glibc_is_needed(arch):
    listing = subprocess.check_output(["readelf", "-dV", ROOT / f"build/linux-{arch}/cuwhy"], text=True)
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", listing)) <= 17
    assert not re.search(r"RPATH|RUNPATH|libstdc|libgcc|libz", listing)


def test_stories_on_glibc_2_17(shell, tmp_path):
    program = shutil.copy(ROOT / "build/linux-x86_64/cuwhy", tmp_path)
    old = sysroot("x86_64") / "lib64"
    subprocess.run(
        [
            need("patchelf"),
            "--set-interpreter",
            old / "ld-linux-x86-64.so.2",
            "--force-rpath",
            "--set-rpath",
            old,
            program,
        ],
        check=True,
    )
    assert '"glibc": "2.17"' in shell.run(program, "--json", check=False).stdout
    run_stories(program)


def test_stories_on_arm(shell, tmp_path):
    line = f'exec {need("qemu-aarch64")} -L {sysroot("aarch64")} {ROOT}/build/linux-aarch64/cuwhy "$@"'
    program = write(tmp_path / "cuwhy", f"#!/bin/sh\n{line}\n")
    program.chmod(0o755)
    assert '"arch": "aarch64"' in shell.run(program, "--json", check=False).stdout
    run_stories(program)


def install(wine, *requirements):
    """Into a venv of a real Windows Python, with the dependencies that Windows would get."""
    site = wine.home / "venv/Lib/site-packages"
    if not site.exists():
        wine.wine(real.environment("windows-python") / "python.exe", "-m", "venv", "--without-pip", "venv")
        wine.put_on_path(f"{wine.HOME}\\venv\\Scripts")
    platform = ["--python-platform", "windows", "--python-version", "3.11"]
    subprocess.run([UV, "pip", "install", "-q", *platform, "--target", site, *requirements], check=True)
    return site


def python_says(wine, code):
    done = wine.wine(f"{wine.HOME}\\venv\\Scripts\\python.exe", "-X", "utf8", "-c", code, check=False)
    return done.stdout + done.stderr


def test_pypis_torch_and_its_error_126(wine):
    site = install(wine, "torch==2.9.0")
    wine.add_driver("581.57", 13000, RTX_3090)
    assert wine.json().problems == ["cpu-only-build"]
    assert "WinError" not in python_says(wine, "import torch")

    (site / "torch/lib/libiomp5md.dll").unlink()
    error = python_says(wine, "import torch")
    assert "[WinError 126]" in error
    assert "libiomp5md" not in error
    assert (
        wine.json("explain", "--here", input=error).finding("library-missing")["summary"]
        == "PyTorch cannot find libiomp5md.dll"
    )


def test_onnxruntime_and_its_wheels(wine):
    install(wine, "onnxruntime-gpu==1.23.2")
    # As ONNX Runtime loads them.
    load = (
        "import ctypes, sysconfig; f = sysconfig.get_path('platlib') + r'\\onnxruntime\\capi\\onnxruntime_providers_'"
    )
    load += "; [ctypes.WinDLL(f + name, winmode=8) for name in ('shared.dll', 'cuda.dll')]; print('loaded')"
    summary = wine.json(*GPU).finding("library-missing")["summary"]
    assert summary.endswith("cublasLt64_12.dll, cublas64_12.dll, cufft64_11.dll, cudart64_12.dll, cudnn64_9.dll")
    assert "Could not find module" in python_says(wine, load)

    site = install(wine, "onnxruntime-gpu[cuda,cudnn]==1.23.2")
    assert "preload_dlls()" in wine.json(*GPU).finding("library-missing")["summary"]
    for folder in site.glob("nvidia/*/bin"):
        wine.put_on_path(f"{wine.HOME}\\venv\\Lib\\site-packages\\nvidia\\{folder.parent.name}\\bin")
    assert "library-missing" not in [finding["cause"] for finding in wine.json(*GPU)["findings"]]
    assert "Could not find module" not in python_says(wine, load)


def test_cupy_and_its_nvrtc(wine):
    install(wine, "cupy-cuda12x==14.3.0")
    load = "from cuda.pathfinder import load_nvidia_dynamic_lib as load; print(load('nvrtc').abs_path)"
    report = wine.json(*GPU)
    assert report.problems == ["library-missing"]
    assert "nvrtc64_120_0.dll" in report["findings"][0]["summary"]
    assert "DynamicLibNotFoundError" in python_says(wine, load)

    install(wine, "nvidia-cuda-nvrtc-cu12")
    report = wine.json(*GPU)
    assert report.problems == []
    assert python_says(wine, load).strip() in [library.get("path") for library in report["libraries"]]


def listed_by_cuobjdump(dll, scratch):
    """On Linux it reads no DLL. So it is given the DLL's section, without the padding between its containers."""
    subprocess.run(["x86_64-w64-mingw32-objcopy", "-O", "binary", "--only-section=.nv_fatb", dll, scratch], check=True)
    section, containers, end = scratch.read_bytes(), [], 0
    while (start := section.find(b"\x50\xed\x55\xba", end)) >= 0:
        end = start + sum(struct.unpack_from("<HQ", section, start + 6))
        containers.append(section[start:end])
    scratch.write_bytes(b"".join(containers))
    releases = [need("cuobjdump"), real.environment("cuobjdump-12") / "bin/cuobjdump"]
    return oracles.cuobjdump_entries(scratch, *releases) if containers else {}


def test_scan_agrees_with_cuobjdump(wine, tmp_path):
    site = install(
        wine, "--no-deps", "cupy-cuda12x==14.3.0", "onnxruntime-gpu==1.23.2", "nvidia-cufft-cu12", "nvidia-curand-cu12"
    )
    scanned = {file["path"].replace("\\", "/"): file for file in wine.json("scan", "venv")["files"]}
    assert len(scanned) >= 4
    for path in [*site.rglob("*.dll"), *site.rglob("*.pyd")]:
        found = scanned.get(str(path.relative_to(wine.home)), {"cubins": {}, "ptx": {}})
        assert oracles.scanned_entries(found) == listed_by_cuobjdump(path, tmp_path / "code.fatbin"), path


def test_powershell_runs_the_lines_and_completes(shell):
    toolkit = write(shell.home / "it's $x 学習/version.txt", "CUDA Version 11.8.0").parent
    shell.env |= {"CUDA_PATH": str(toolkit), "POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    shell.env |= {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    (shell.bin / "cuwhy").symlink_to(CUWHY)
    shell.put_on_path("/usr/bin")
    script = "cuwhy env --cuda 11.8 | Invoke-Expression; $env:CUDA_HOME\n"
    script += "cuwhy completions powershell | Out-String | Invoke-Expression\n"
    script += "foreach ($t in 'cuwhy ex', 'cuwhy pick --lang k') {"
    script += " (TabExpansion2 $t $t.Length).CompletionMatches.CompletionText }"
    said = shell.run(real.environment("powershell") / "bin/pwsh", "-NoProfile", "-Command", script).stdout
    assert said.splitlines() == [str(toolkit), "explain", "ko"]
