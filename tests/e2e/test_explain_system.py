"""Texts about what lies below the packages: containers, WSL, the driver and the installers."""

import subprocess
import sys

import pytest

from support.tools import ROOT

NO_DRIVER = "RuntimeError: Found no NVIDIA driver on your system."
NO_LIBCUDA = "ImportError: libcuda.so.1: cannot open shared object file: No such file or directory"
NO_ENGINE = 'Error response from daemon: could not select device driver "nvidia" with capabilities: [[gpu]]'
SMI_FAILED = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."
INSUFFICIENT = "CUDA driver version is insufficient for CUDA runtime version"
MISMATCH = "Failed to initialize NVML: Driver/library version mismatch"
CLI = "nvidia-container-cli: "
RESTART_DOCKER = "systemctl restart docker"
LINUX_DRIVER = "install nvidia-driver"

# For each cause: a text, what its fix must hold, and what it must not.
TEXTS = {
    "container-without-gpu": [
        (NO_ENGINE, "apt install nvidia-container-toolkit", LINUX_DRIVER),
        (f"C:\\app> docker compose up\n{NO_ENGINE}", "Docker Desktop", "sudo"),
        (f"$ docker compose up\n{NO_DRIVER}", "driver: nvidia", LINUX_DRIVER),
        (f"$ podman run app\n{NO_DRIVER}", "--device nvidia.com/gpu=all", "--gpus"),
        (f"$ kubectl logs app\n{NO_LIBCUDA}", "resources.limits", "--gpus"),
        (f"$ singularity exec app.sif python a.py\n{NO_DRIVER}", "--nv", "docker"),
        (f"Step 4/9 : RUN python setup.py install\n{NO_DRIVER}", "TORCH_CUDA_ARCH_LIST", "--gpus"),
        (f"$ docker run --gpus all app\n{NO_LIBCUDA}", "NVIDIA_DRIVER_CAPABILITIES", "Add --gpus"),
        (f'  File "/app/main.py", line 3, in <module>\n{NO_DRIVER}', "--gpus all", LINUX_DRIVER),
        ("$ docker run --rm app\nNo GPUs found", "--gpus all", LINUX_DRIVER),
        (f"Jetson Xavier\n{CLI}initialization error: driver error: failed to process request", "l4t", "modprobe"),
        ("$ podman run --device nvidia.com/gpu=all app\ncrun: mount failed: OCI runtime error", "runc", "cdi"),
        ("$ kubectl logs plugin\nFailed to initialize NVML", "--set-as-default", RESTART_DOCKER),
        ("cannot set both Count and DeviceIDs on device request", "quotes", "apt"),
        ("Error: unresolvable CDI devices nvidia.com/gpu=0", "cdi generate", RESTART_DOCKER),
        ("Error: stat nvidia.com/gpu=0: no such file or directory", "Podman to 4.1", RESTART_DOCKER),
        ("crun: cannot stat `/usr/lib64/libcuda.so.560.35.03`: No such file", "cdi generate", RESTART_DOCKER),
        (f"{CLI}mount error: failed to add device rules: operation not permitted", "no-cgroups", "apt"),
        (f"{CLI}device error: 3: unknown device: unknown", "nvidia-smi -L", "apt"),
        (
            f"{CLI}initialization error: load library failed: libnvidia-ml.so.1: cannot open shared object file",
            "docker context",
            "apt",
        ),
        ('failed to get sandbox runtime: no runtime for "nvidia" is configured', "=containerd", RESTART_DOCKER),
        ("root@0123456789ab:/# nvidia-smi\nFailed to initialize NVML: Unknown Error", "cgroupfs", "apt"),
        (
            "Cannot load libnvidia-encode.so.1\nThe minimum required Nvidia driver for nvenc is 520.56.06 or newer",
            "NVIDIA_DRIVER_CAPABILITIES=all",
            "update",
        ),
    ],
    "container-toolkit-too-old": [
        ("ggml_cuda_init: failed to initialize CUDA: named symbol not found", "Docker Desktop to 4.31", "apt"),
        (f"{CLI}container error: cgroup subsystem devices not found: unknown.", "--only-upgrade", "cgroups"),
        ("unknown flag: --gpus", "19.03", "apt"),
    ],
    "driver-install-in-container": [
        (f"{CLI}mount error: file creation failed: /x/libcuda.so.1: file exists", "from the image", RESTART_DOCKER),
    ],
    "wsl-cannot-reach-gpu": [
        (f"me@pc:/mnt/c/work$ nvidia-smi\n{SMI_FAILED}", "wsl --update", "modprobe"),
        (f"WSL2\n{CLI}initialization error: driver error: failed to process request", "21H2", "docker context"),
        (f"Linux pc 4.4.0-19041-Microsoft, WSL\n{SMI_FAILED}", "--set-version", "modprobe"),
        ("FATAL: Module nvidia not found in directory /lib/modules/5.15.90.1-microsoft-standard-WSL2", "wsl", "dkms"),
        (f"{CLI}initialization error: WSL environment detected but no adapters were found", "wsl --update", "apt"),
    ],
    "driver-missing": [
        (NO_LIBCUDA, "nvidia-smi", LINUX_DRIVER),
        ("Unable to load DLL 'nvcuda': The specified module could not be found.", "nvidia-smi", "sudo"),
        ("The kernel module failed to load, because it was not signed by a key that is trusted", "mokutil", "modprobe"),
        (SMI_FAILED, "modprobe nvidia", LINUX_DRIVER),
        (f"$ docker run --gpus all app\n{CLI}initialization error: nvml error: driver not loaded", "host", "--gpus"),
        ("modprobe: FATAL: Module nvidia not found in directory /lib/modules/6.8.0", "dkms autoinstall", "modprobe"),
        ("$ modprobe nvidia\nERROR: could not insert 'nvidia': No such device", "journalctl", "sudo modprobe"),
    ],
    "no-gpu": [
        (f'  File "/content/a.py", line 1, in <module>\n{NO_DRIVER}', "Change runtime type", LINUX_DRIVER),
        (f"AMD Radeon RX 6600\n{NO_DRIVER}", "ROCm", LINUX_DRIVER),
    ],
    "driver-too-old": [
        ("ImportError: a.so: undefined symbol: cuTensorMapEncodeTiled", "525 or newer", "torch"),
        ("ImportError: a.so: undefined symbol: cuGetProcAddress_v2", "525 or newer", "torch"),
        (f"C:\\app\\run.exe, GTX 1660\n{INSUFFICIENT}", "in Windows", "sudo"),
        (INSUFFICIENT, "nvidia-smi", "sudo"),
        ("FatalError: render needs an NVIDIA driver >= 535", "535 or newer", "torch"),
        (f"Ubuntu 22.04, RTX 3060, Driver Version: 470.82.01\n{INSUFFICIENT}", "nvidia-driver-580", "Windows"),
        (f"Jetson Orin\n{INSUFFICIENT}", "JetPack", "nvidia.com/drivers"),
        ("The minimum required Nvidia driver for nvenc is 570.0 or newer", "570 or newer", "CUDA 13"),
    ],
    "driver-too-old-for-ptx": [("Error loading CUDA module: CUDA_ERROR_INVALID_PTX (218)", "newest driver", "torch")],
    "driver-not-responding": [("C:\\app\\run.py\nRuntimeError: CUDA error: unknown error", "TdrDelay", "modprobe")],
    "gpu-switched-off": [(f"$ prime-select query\nintel\n{SMI_FAILED}", "on-demand", "modprobe")],
    "platform-unsupported": [
        (
            "ERROR: Could not find a version that satisfies the requirement triton (from versions: none)",
            "triton-windows",
            "wsl --install",
        )
    ],
    "gpu-hardware-fault": [("|ERR!  ERR! ERR!   1W / N/A | 0MiB / 40960MiB | ERR! Default |", "--gpu-reset", "apt")],
    "stub-driver-loaded": [
        ("cuda_utils.so: undefined symbol: cuModuleGetFunction", "TRITON_LIBCUDA_PATH", "update"),
        ("Driver Version: 570.86.10 CUDA Version: 12.8\nundefined symbol: cuGreenCtxCreate", "stubs", "update"),
    ],
    "driver-version-mismatch": [
        (MISMATCH, "restart the machine", "initramfs"),
        (f"I have rebooted twice.\n{MISMATCH}", "update-initramfs", "restart the machine"),
        (
            "$ docker run app\nError 803: system has unsupported display driver / cuda driver combination",
            "compat",
            "apt",
        ),
    ],
    "driver-module-build-failed": [
        ("ERROR: Unable to find the kernel source tree for the currently running kernel.", "linux-headers", "older"),
        (
            "DKMS make.log for nvidia-550.54.14\nunrecognized command-line option '-ftrivial-auto-var-init=zero'",
            "gcc-12",
            "older kernel",
        ),
        ("make[2]: *** [Makefile:10: /var/lib/dkms/nvidia/470.82/build] Error 2", "older kernel", "ubuntu-drivers"),
    ],
    "driver-installer-blocked": [
        ("ERROR: You appear to be running an X server; please exit X", "multi-user.target", "nouveau"),
        ("ERROR: The Nouveau kernel driver is currently in use by your system.", "blacklist nouveau", "multi-user"),
    ],
    "driver-package-conflict": [
        (" cuda : Depends: cuda-12-1 (>= 12.1.0) but it is not going to be installed", "cuda-toolkit-12-1", "purge"),
        (" nvidia-driver-550 : Depends: nvidia-dkms-550 but it is not going to be installed", "one source", "force"),
    ],
    "toolkit-installer-failed": [
        ("Installation failed. See log at /var/log/cuda-installer.log for details.", "--toolkit", "--override"),
        (" tensorrt : Depends: libnvinfer8 (= 8.2.5-1) but 8.4.1-1 is to be installed", "=VERSION", "purge"),
        ("Failed to verify gcc version. See log at /var/log/cuda-installer.log", "--override", "--toolkit"),
        ("the public key is not available: NO_PUBKEY A4B469963BF863CC", "3bf863cc", "--toolkit"),
    ],
}

HARMLESS = [
    "W Could not load dynamic library 'libcuda.so.1'; dlerror: libcuda.so.1: cannot open shared object",
    "I cuda_diagnostics.cc:156] kernel driver does not appear to be running on this host (pc)",
    "WARNING Failed to import from vllm._C with ImportError('libcuda.so.1: cannot open shared object file')",
    "No GPUs found",
    "crun: mount failed: OCI runtime error",
    "game.run: Error in MD5 checksums: 1a is different from 2b",
    "AccessDenied: Insufficient permissions to read the bucket",
    "cc: error: unrecognized command-line option '-ftrivial-auto-var-init=zero'",
]


@pytest.mark.parametrize(
    ("cause", "text", "cure", "harm"), [(cause, *row) for cause, rows in TEXTS.items() for row in rows]
)
def test_the_first_finding_has_the_cure(shell, cause, text, cure, harm):
    first = shell.json("explain", input=text)["findings"][0]
    fix = first["fix"]
    advice = " ".join([fix["summary"], *fix.get("commands", []), *fix.get("remarks", [])])
    assert first["cause"] == cause
    assert cure in advice and harm not in advice


@pytest.mark.parametrize("text", HARMLESS)
def test_a_line_that_says_nothing_of_the_driver_gives_no_error(shell, text):
    assert shell.json("explain", input=text).problems == []


def test_the_table_of_calls_is_made_from_the_header(tmp_path):
    header = tmp_path / "cudaTypedefs.h"
    forms = ["cuInit_v2000", "cuLater_v11030", "cuLater_v12040", "cuLater_v12040_ptsz"]
    header.write_text("".join(f"typedef CUresult (CUDAAPI *PFN_{form})(void);\n" for form in forms))
    made = subprocess.check_output([sys.executable, "-m", "tools.driver_calls", header], cwd=ROOT, text=True)
    assert '"cuLater",\n]\nvalues = { needed_cuda = "11.3", needed_branch = "465" }' in made
    assert '"cuLater_v2",\n]\nvalues = { needed_cuda = "12.4", needed_branch = "550" }' in made
