"""Each cause fires on a text that shows it, and stays quiet on a near miss."""

import pytest

from support.texts import HINTS, NO_KERNEL

NOT_FOUND = "ERROR: Could not find a version that satisfies the requirement"
NO_DEVICE = "RuntimeError: No CUDA GPUs are available\n"
NO_DRIVER = "RuntimeError: Found no NVIDIA driver on your system.\n"
CPU_BUILD = "AssertionError: Torch not compiled with CUDA enabled\n"
START = "RuntimeError: Unexpected error from cudaGetDeviceCount(). Did you run some cuda functions before? Error"
UNKNOWN = (
    "CUDA initialization: CUDA unknown error - this may be due to an incorrectly set up environment, e.g. changing "
    "env variable CUDA_VISIBLE_DEVICES after program start. Setting the available devices to be zero.\n"
)
NVCC = "nvcc fatal   : Unsupported gpu architecture"
MIG = (
    "|   0  A100-SXM4-40GB  On | 00000000:07:00.0 Off |  On |\n"
    "| N/A 32C P0 69W / 400W | 0MiB / 40536MiB | N/A Default |\n"
)

# The cause; a text that shows it; and a text much like it that does not.
CASES = [
    ("platform-unsupported", CPU_BUILD + "On my MacBook Pro.", CPU_BUILD + "On Windows 11."),
    ("cpu-only-build", CPU_BUILD, "torch 2.5.1+cu124\n" + NO_DEVICE),
    ("no-gpu", NO_DRIVER + "My GPU is an AMD Radeon RX 6600.", NO_DRIVER + "My GPU is an RTX 3060."),
    ("no-gpu", NO_DRIVER + "GPUはAMDです。", NO_DRIVER + "CPUはAMD、GPUはRTX 3060です。"),
    (
        "driver-missing",
        "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.",
        "NVIDIA-SMI 550.54.14",
    ),
    (
        "driver-dropped-gpu",
        "NVRM: The NVIDIA GeForce GT 710 GPU installed in this system is\nNVRM:  supported through the "
        "NVIDIA 470.xx Legacy drivers.",
        "GeForce GT 710, driver 470.256.02",
    ),
    (
        "driver-needs-open-module",
        "NVRM: installed in this system requires use of the NVIDIA open kernel modules.",
        "NVRM: loading NVIDIA UNIX Open Kernel Module for x86_64  570.86.16",
    ),
    (
        "driver-needs-proprietary-module",
        "NVRM: installed in this system is not supported by open nvidia.ko because it does not include",
        "I use the open nvidia.ko",
    ),
    (
        "driver-needs-reload",
        UNKNOWN + "It starts after every suspend and resume.",
        "CUDA works after suspend and resume.",
    ),
    (
        "driver-version-mismatch",
        "Failed to initialize NVML: Driver/library version mismatch",
        "Failed to initialize NVML: Driver Not Loaded",
    ),
    ("fabric-manager-down", f"{START} 802: system not yet initialized", f"{START} 101: invalid device ordinal"),
    (
        "forward-compat-unsupported",
        f"{START} 804: forward compatibility was attempted on non supported HW",
        f"{START} 802: system not yet initialized",
    ),
    (
        "gpu-hardware-fault",
        "NVRM: Xid (PCI:0000:01:00): 79, pid=1, GPU has fallen off the bus.",
        "NVRM: Xid (PCI:0000:01:00): 31, pid=1, MMU Fault",
    ),
    ("stub-driver-loaded", f"{START} 34: CUDA driver is a stub library", "-L/usr/local/cuda/lib64/stubs -lcuda"),
    ("vgpu-not-ready", "CUDA error: device doesn't have valid Grid license", "License Status : Licensed"),
    (
        "container-without-gpu",
        'docker: Error response from daemon: could not select device driver "" with capabilities: [[gpu]].',
        "docker run --gpus all ubuntu nvidia-smi",
    ),
    (
        "device-permission-denied",
        "Failed to initialize NVML: Insufficient Permissions",
        "PermissionError: [Errno 13] Permission denied: 'model.pt'",
    ),
    (
        "gpu-busy",
        "RuntimeError: CUDA error: all CUDA-capable devices are busy or unavailable",
        "the server is busy or unavailable",
    ),
    ("gpu-hidden", 'export CUDA_VISIBLE_DEVICES=""\n' + NO_DEVICE, UNKNOWN),
    (
        "invalid-device-ordinal",
        "RuntimeError: CUDA error: invalid device ordinal",
        "RuntimeError: CUDA error: invalid argument",
    ),
    (
        "mig-without-instance",
        "no CUDA capable devices found!\n" + MIG + "|  |  |  Enabled |",
        "no CUDA capable devices found!\n" + MIG + "|  |  |  Disabled |",
    ),
    ("gpu-newer-than-build", "RTX 5080, torch 2.6.0+cu124\n" + NO_KERNEL, "RTX 4080, torch 2.6.0+cu124\n" + NO_KERNEL),
    (
        "gpu-older-than-build",
        "GTX 1080 Ti\n- 2.8.0+cu128\n" + NO_KERNEL,
        "GTX 1080 Ti, torch 2.8.0+cu126\n" + NO_KERNEL,
    ),
    (
        "gpu-newer-than-build",
        "tensorflow 1.15, RTX 3090: Blas GEMM launch failed",
        "tensorflow 2.8, CUDA 10.1, RTX 3090: Blas GEMM launch failed",
    ),
    (
        "gpu-newer-than-build",
        "RTX 2080 Ti, pytorch 1.0.0, cuda 9.0: CUDNN_STATUS_EXECUTION_FAILED",
        "RTX 2080 Ti, pytorch 1.0.0, cuda 10.0: CUDNN_STATUS_EXECUTION_FAILED",
    ),
    (
        "no-gpu",
        NO_DEVICE + "This is a CPU-only machine.",
        "torch.cuda.is_available() is False. If you are running on a CPU-only machine, please use torch.load",
    ),
    (
        "gpu-missing-from-build",
        "ggml was not compiled with any CUDA arch <= 520",
        "ggml was compiled with CUDA",
    ),
    (
        "wrong-vendor-build",
        "RuntimeError: No HIP GPUs are available\nI have an RTX 3060 and torch 2.4.0+rocm6.1",
        NO_DEVICE + "I have an RTX 3060",
    ),
    (
        "driver-too-old",
        "The NVIDIA driver on your system is too old (found version 11040).",
        "Driver Version: 535.104.05, torch 2.5.1+cu124",
    ),
    ("driver-too-old-for-ptx", "CUDA error: the provided PTX was compiled with an unsupported toolchain.", NO_KERNEL),
    (
        "index-lacks-dependency",
        f"Looking in indexes: https://download.pytorch.org/whl/cu124\n{NOT_FOUND} gradio (from versions: none)",
        f"{NOT_FOUND} gradio (from versions: none)",
    ),
    (
        "wheel-index-missing",
        f"{NOT_FOUND} torch==2.1.2+cu121 (from versions: 2.0.1, 2.1.2, 2.2.0)",
        f"{NOT_FOUND} torch==2.1.2+cu124 (from versions: 2.1.2+cu118, 2.1.2+cu121, 2.4.0+cu124)",
    ),
    (
        "wheel-not-for-python",
        f"Python 3.12.1\n{NOT_FOUND} torch==2.0.1 (from versions: 2.2.0, 2.2.1)",
        f"{NOT_FOUND} left-pad==2.0.1 (from versions: 2.2.0)",
    ),
    (
        "wheel-not-published",
        f"{NOT_FOUND} torch==2.1.2+cu124 (from versions: 2.1.2+cu118, 2.1.2+cu121, 2.4.0+cu124)",
        f"{NOT_FOUND} torch==2.1.2+cu121 (from versions: 2.0.1, 2.1.2, 2.2.0)",
    ),
    (
        "extension-abi-mismatch",
        "ImportError: /v/lib/python3.10/site-packages/flash_attn_2_cuda.cpython-310-x86_64-linux-gnu.so: "
        "undefined symbol: _ZN3c104cuda9SetDeviceEi",
        "ImportError: /usr/lib/libgdal.so: undefined symbol: TIFFReadRGBATile",
    ),
    (
        "package-cuda-mismatch",
        "Detected that PyTorch and torchvision were compiled with different CUDA major versions. PyTorch "
        "has CUDA Version=12.1 and torchvision has CUDA Version=11.8.",
        "torch 2.1.0+cu121, torchvision 0.16.0+cu121",
    ),
    (
        "library-missing",
        "ImportError: libcudart.so.11.0: cannot open shared object file: No such file or directory",
        "ImportError: libGL.so.1: cannot open shared object file: No such file or directory",
    ),
    (
        "library-shadowed",
        "ImportError: /v/nvidia/cusparse/lib/libcusparse.so.12: undefined symbol: "
        "__nvJitLinkAddData_12_1, version libnvJitLink.so.12",
        "ImportError: /lib/libstdc++.so.6: version `GLIBCXX_3.4.29' not found",
    ),
    (
        "host-compiler-unsupported",
        "error: #error -- unsupported GNU version! gcc versions later than 11 are not supported!",
        "gcc version 13.2.0",
    ),
    ("toolkit-dropped-gpu", f"{NVCC} 'compute_35'", f"{NVCC} 'compute_120'"),
    ("toolkit-too-old-for-gpu", f"{NVCC} 'compute_120'", f"{NVCC} 'compute_35'"),
    (
        "toolkit-mismatch-for-build",
        "The detected CUDA version (12.1) mismatches the version that was used to compile PyTorch (11.8).",
        "The detected CUDA version (12.4) has a minor version mismatch with the version that was used to "
        "compile PyTorch (12.1).",
    ),
    (
        "toolkit-missing",
        "OSError: CUDA_HOME environment variable is not set. Please set it to your CUDA install root.",
        "export CUDA_HOME=/usr/local/cuda",
    ),
    (
        "cuda-init-after-fork",
        "RuntimeError: Cannot re-initialize CUDA in forked subprocess.",
        "DataLoader(num_workers=4)",
    ),
    ("device-side-assert", "RuntimeError: CUDA error: device-side assert triggered\n" + HINTS, NO_KERNEL + HINTS),
    (
        "illegal-memory-access",
        "RuntimeError: CUDA error: an illegal memory access was encountered\n" + HINTS,
        "Illegal instruction (core dumped)",
    ),
    (
        "out-of-memory",
        "RuntimeError: CUDA error: out of memory",
        "RuntimeError: DefaultCPUAllocator: not enough memory: you tried to allocate 9 bytes.",
    ),
]


@pytest.mark.parametrize(("cause", "text", "near_miss"), CASES, ids=[case[0] for case in CASES])
def test_cause_and_near_miss(shell, cause, text, near_miss):
    assert shell.json("explain", input=text).problems[0] == cause
    findings = shell.json("explain", input=near_miss)["findings"]
    assert cause not in [finding["cause"] for finding in findings if finding["certainty"] != "possible"]


@pytest.mark.parametrize("edge", [32 << 10, 504 << 10], ids=["piece", "block"])
def test_a_text_reads_the_same_across_an_edge_inside_a_long_log(shell, edge):
    """A paste is searched by keywords, and a log in pieces, with all the patterns at once."""

    def reading(text):
        report = shell.json("explain", input=text)
        return report.verdict, [symptom["id"] for symptom in report["facts"].get("symptoms", [])]

    filler = "step 1 loss 0.5\n"
    for _, text, _ in CASES:
        before = filler * ((edge - len(text) // 2) // len(filler))
        assert reading(before + text + "\n" + filler * 1500) == reading(filler + text), text
