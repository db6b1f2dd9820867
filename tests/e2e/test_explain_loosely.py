"""Failures that are known by their vocabulary, and errors of libraries and tools that people often post."""

import pytest

OLD_PTX = "line 5; fatal   : Unsupported .version 8.4; current version is '8.1'"
DLIB = "Error while calling cudaGetDevice(&id) in file gpu_data.cpp:204. code: 3, reason: initialization error"

# For each cause: a text, and what its fix must hold.
FIXES = {
    "cause-not-in-text": [
        ("Error: Could not initialize CUDA.", "cuwhy check"),
        ("GPU initialization failed", "cuwhy check"),
        ("cusparse error: invalid value", "earlier release"),
        ("nvcc fatal   : Could not open output file 'a.obj'", "cuwhy check --build"),
        ("CMake Error at CMakeLists.txt:20 (message):\n  This part is written for CUDA", "cuwhy check --build"),
        ("Root Cause (first observed failure):", "first error"),
    ],
    "toolkit-mismatch-for-build": [(f"ptxas /tmp/k.ptx, {OLD_PTX}", "TRITON_PTXAS_PATH")],
    "driver-too-old-for-ptx": [(f"ptxas application ptx input, {OLD_PTX}", "update the NVIDIA driver")],
    "driver-call-failed": [(f"Windows 10\nRuntimeError: {DLIB}", "restart")],
    "toolkit-missing": [("CMake Error at CMakeLists.txt:20 (message):\n  CUDA not found", "CUDA Toolkit")],
    "library-missing": [
        ("net.c:3:10: fatal error: cudnn.h: No such file or directory", "libcudnn9-dev"),
        ("net.c:3:10: fatal error: nccl.h: No such file or directory", "libnccl-dev"),
        ("net.c:3:10: fatal error: NvInfer.h: No such file or directory", "libnvinfer-dev"),
    ],
    "out-of-memory": [
        ("Error allocating GPU memory", "smaller"),
        ("[E] Error Code 10: Internal Error (Could not find any implementation for node Conv_3.)", "workspace"),
    ],
    "compiler-missing": [("nvcc -c k.cu -o k.o\ngcc: No such file or directory", "build-essential")],
    "scheduler-gave-no-gpu": [("sbatch: error: Invalid GPU specification.", "sinfo")],
    "no-gpu": [("Radeon RX 6800\nRuntimeError: CUDA error: CUBLAS_STATUS_NOT_SUPPORTED", "ROCm")],
    "gpu-lacks-feature": [('ValueError: Please use "int4" quantization for Turing, Ampere and Ada GPUs.', "int4")],
    "device-permission-denied": [("ERR_NVGPUCTRPERM - The user does not have permission to access", "sudo")],
    "shared-memory-too-small": [("node:7:9 [2] NCCL INFO transport/shm.cc:99 -> 2", "shm")],
    "package-broken": [
        ("ld: libcudakernels.a: relocation R_X86_64_32 is refused; recompile with -fPIC", "-Xcompiler -fPIC"),
        ("Unknown encoder 'hevc_nvenc'", "--enable-nvenc"),
        ("ImportError: cannot import name 'nvrtc' from 'cuda' (unknown location)", "cuda-python<13"),
        ("docker: manifest for nvidia/cuda:10.0-base not found: manifest unknown", "newer tag"),
        ("add.cpp:4:13: error: 'threadIdx' was not declared in this scope", ".cu"),
    ],
}


@pytest.mark.parametrize(("cause", "text", "wanted"), [(cause, *row) for cause, rows in FIXES.items() for row in rows])
def test_a_failure_gets_its_cause_and_its_cure(shell, cause, text, wanted):
    finding = shell.json("explain", input=text)["findings"][0]
    fix = " ".join([finding["fix"]["summary"], *finding["fix"]["commands"], *finding["fix"]["remarks"]])
    assert finding["cause"] == cause and finding["severity"] != "note"
    assert wanted in fix


@pytest.mark.parametrize(
    "text",
    [
        "Using CUDA\nError: the file labels.csv is empty",
        "Failed to open the camera\nUsing GPU 0",
        "CMake Error at CMakeLists.txt:4 (message):\n  Boost is too old",
        "I cannot start training on my GPU yet",
    ],
)
def test_a_failure_of_something_else_is_no_problem(shell, text):
    assert shell.json("explain", input=text).problems == []
