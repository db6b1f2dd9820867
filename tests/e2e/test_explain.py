"""From a pasted text to its cause and its fix."""

import pytest

from support import texts
from support.shell import GTX_1060
from support.texts import HINTS, NO_KERNEL
from support.tools import ROOT, write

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
        "RuntimeError: FlashAttention only supports Ampere GPUs or newer.",
        "FlashAttention 2 is installed",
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


def explain(shell, text, *flags):
    return shell.json("explain", *flags, input=text)


@pytest.mark.parametrize(("cause", "text", "near_miss"), CASES, ids=[case[0] for case in CASES])
def test_cause_and_near_miss(shell, cause, text, near_miss):
    assert explain(shell, text).problems[0] == cause
    findings = explain(shell, near_miss)["findings"]
    assert cause not in [finding["cause"] for finding in findings if finding["certainty"] != "possible"]


@pytest.mark.parametrize(
    ("note", "text"),
    [
        ("harmless-message", "Unable to register cuDNN factory: Attempting to register factory for plugin cuDNN"),
        ("harmless-message", "TF-TRT Warning: Could not find TensorRT"),
        ("not-a-cuda-problem", "Expected all tensors to be on the same device, but found at least two devices"),
        ("cuda-versions-differ", texts.nvidia_smi("535.104.05", "12.2", "Tesla T4") + texts.nvcc("11.8")),
    ],
)
def test_what_needs_no_repair_is_a_note(shell, note, text):
    report = explain(shell, text)
    assert (report.problems, report.notes) == ([], [note])


@pytest.mark.parametrize(
    "text",
    [
        "PyTorch version: 2.1.2+cu118\nIs debug build: False\nCUDA used to build PyTorch: 11.8\n",
        "Package     Version\n----------- -------\npytorch-lightning 1.9.0\ntorch       2.1.2+cu118\n",
        "numpy==1.26.4\ntorch==2.1.2+cu118\ntorchmetrics==1.3.0\n",
        "# Name   Version   Build  Channel\npytorch  2.1.2  py3.10_cuda11.8_cudnn8.7.0_0  pytorch\n",
        "Downloading torch-2.1.2%2Bcu118-cp310-cp310-linux_x86_64.whl\n",
        "pytorch2.1.2 cuda11.8で動かしています",
    ],
    ids=["collect_env", "pip list", "pip freeze", "conda list", "wheel", "prose"],
)
def test_the_build_is_read_from(shell, text):
    torch = explain(shell, text).package("torch")
    assert (torch["version"], torch["cuda"]) == ("2.1.2", "11.8")


@pytest.mark.parametrize(
    "text",
    [
        texts.nvidia_smi("515.65.01", "11.7", "GeForce RTX 3090"),
        "GPU 0: NVIDIA GeForce RTX 3090 (UUID: GPU-1234)",
        'Device 0: "NVIDIA GeForce RTX 3090"\n  CUDA Capability Major/Minor version number:    8.6',
        "  Device 0: NVIDIA GeForce RTX 3090, compute capability 8.6, VMM: yes",
        "Device: cuda:0 NVIDIA GeForce RTX 3090 : cudaMallocAsync",
        "RTX3090로 학습합니다",
        "a server with 8xA40",
    ],
    ids=["nvidia-smi", "nvidia-smi -L", "deviceQuery", "llama.cpp", "ComfyUI", "prose", "a count"],
)
def test_the_gpu_is_read_from(shell, text):
    assert [gpu["compute_capability"] for gpu in explain(shell, text)["facts"]["gpus"]] == ["8.6"]


def test_a_text_from_another_machine_is_pointed_out(shell):
    shell.add_driver("535.104.05", 12020, GTX_1060)
    assert "text-differs-from-machine" in explain(shell, texts.NEW_GPU, "--here").notes
    assert "text-differs-from-machine" not in explain(shell, "GTX 1060\n" + NO_KERNEL, "--here").notes


def test_story_new_gpu_and_old_build(shell):
    report = explain(shell, texts.NEW_GPU)
    assert report.problems == ["gpu-newer-than-build"]
    assert report.installs == ["torch 1.12.1+cu116"]
    assert "nvcc says 10.1, and that plays no part" in shell.text("explain", input=texts.NEW_GPU)


def test_story_a_bug_that_looks_like_a_broken_set_up(shell):
    report = explain(shell, texts.BAD_LABEL)
    assert report.problems == ["device-side-assert"]
    assert report.fix["commands"] == ["cuwhy run --cpu -- python train.py"]
    text = shell.text("explain", input=texts.BAD_LABEL)
    assert "train.py, line 88" in text
    assert "pip install" not in text


def test_story_old_gpu_and_new_build(shell):
    report = explain(shell, texts.OLD_GPU)
    assert report.problems == ["gpu-older-than-build"]
    assert report.installs == ["torch 2.9.0+cu126"]
    assert report["facts"]["os"]["family"] == "windows"


def test_story_an_install_that_fails(shell):
    report = explain(shell, texts.FAILED_INSTALL)
    assert report.problems == ["wheel-index-missing", "wheel-not-for-python"]
    assert report.installs == ["torch 1.10.1+cu113", "torchvision 0.11.2+cu113", "torchaudio 0.10.1+cu113"]
    assert [row["cuda"] for row in report["cuda_versions"]] == ["11.5", "11.3", "11.3"]
    assert not [gpu for gpu in report["facts"].get("gpus", []) if "compute_capability" in gpu]


def test_story_one_old_gpu_spoils_the_machine(shell):
    report = explain(shell, texts.SECOND_CARD)
    assert (report.problems, report.notes) == (["unusable-gpu-visible"], ["harmless-message"])
    assert report.fix["set"] == {"CUDA_VISIBLE_DEVICES": "0"}


def test_the_state_that_failed_is_judged_and_not_the_repair(shell):
    repair = "$ pip install torch==1.12.1+cu116\nSuccessfully installed torch-1.12.1+cu116\nNow it works.\n"
    report = explain(shell, texts.NEW_GPU + repair)
    assert report.problems == ["gpu-newer-than-build"]
    assert report.package("torch")["variant"] == "cu102"


def test_the_first_failure_among_ranks_is_told_once(shell):
    log = "".join(f"[rank{rank}]: RuntimeError: CUDA error: out of memory\n" for rank in range(8))
    report = explain(shell, "starting\n" + log + "[rank9]: NCCL error: unhandled cuda error\n")
    assert report.problems == ["out-of-memory"]
    assert [report["facts"]["symptoms"][0][key] for key in ("line", "count")] == [2, 8]


def test_doubt_ranks_candidates_and_names_what_settles_it(shell):
    findings = explain(shell, "torch.cuda.is_available() returns False")["findings"]
    assert len(findings) > 1
    assert {finding["certainty"] for finding in findings} == {"possible"}
    assert findings[0]["settled_by"] == "cuwhy"


def test_error_35_may_also_mean_no_driver(shell):
    text = "CUDA driver version is insufficient for CUDA runtime version\n"
    assert explain(shell, text).problems[:2] == ["driver-too-old", "driver-missing"]
    assert explain(shell, text + texts.nvidia_smi("470.57.02", "11.4", "Tesla T4")).problems == ["driver-too-old"]


def test_the_library_behind_the_one_that_complains_is_named(shell):
    text = "WSL2: Could not load library libcudnn_cnn_infer.so.8. Error: libcuda.so: cannot open shared object file"
    assert "LD_LIBRARY_PATH=/usr/lib/wsl/lib" in explain(shell, text).fix["commands"][0]


def test_flags_give_what_the_text_leaves_out(shell):
    assert explain(shell, "torch 2.6.0+cu124\n" + NO_KERNEL, "--gpu", "5090").problems == ["gpu-newer-than-build"]


@pytest.mark.parametrize("text", ["", "KeyError: 'name'\n", HINTS], ids=["empty", "python", "boilerplate"])
def test_nothing_recognised(shell, text):
    done = shell.cuwhy("explain", input=text)
    assert done.returncode == 0
    assert "nothing recognised" in done.stdout


@pytest.mark.parametrize("name", texts.HEALTHY)
def test_a_healthy_log_gets_no_alarm(shell, name):
    assert explain(shell, texts.HEALTHY[name]).problems == []


def test_a_working_machine_gets_no_alarm(shell):
    text = texts.nvidia_smi("535.104.05", "12.2", "NVIDIA RTX A5000") + texts.nvcc("11.8") + "torch 2.5.1+cu124\n"
    assert explain(shell, text).problems == []


@pytest.mark.parametrize(
    ("assertion", "words"),
    [
        ("t >= 0 && t < n_classes", "class label"),
        ("srcIndex < srcSelectDimSize", "embedding"),
        ("input_val >= zero && input_val <= one", "outside 0 to 1"),
        ('idx_dim >= 0 && idx_dim < index_size && "index out of bounds"', "gather"),
    ],
)
def test_the_kernels_assertion_is_read(shell, assertion, words):
    text = f"Loss.cu:250: kernel: block: [0,0,0], thread: [3,0,0] Assertion `{assertion}` failed.\n"
    assert words in shell.text("explain", input=text)


@pytest.mark.parametrize(
    ("numbers", "words"),
    [
        (("1.10 GiB", "15.20 GiB", "7.00 GiB"), "pieces"),
        (("200.00 MiB", "3.10 GiB", "100.00 MiB"), "other"),
        (("300.00 MiB", "22.80 GiB", "100.00 MiB"), "more memory"),
    ],
)
def test_out_of_memory_is_told_apart_by_its_numbers(shell, numbers, words):
    assert words in explain(shell, texts.out_of_memory(*numbers))["findings"][0]["summary"]


@pytest.mark.parametrize("text", ["cudaErrorLaunchOutOfResources", "cuda runtime error (701)"])
def test_any_error_code_gets_its_meaning(shell, text):
    assert explain(shell, text).notes == ["cuda-error-code"]
    assert "too many resources requested for launch" in shell.text("explain", input=text)


def test_the_stored_sample_of_a_sites_wordings_still_opens(shell):
    flags = ["--catalog", ROOT / "tests/samples/catalog-1"]
    assert explain(shell, "labrun: card is full", *flags).problems == ["out-of-memory"]
    assert "the lab's card is asleep" in shell.text("explain", *flags, input="cudaErrorLabCardAsleep")


def test_a_sites_bad_pattern_is_named(shell):
    write(shell.home / "site/signatures.tsv", "symptom\tkind\tpattern\nout-of-memory\tfailure\tfull(\n")
    assert "full(" in shell.refusal("explain", "--catalog", "site", input="text")
