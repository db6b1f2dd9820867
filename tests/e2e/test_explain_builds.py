"""Failed builds, and extensions that do not fit their PyTorch."""

import pytest

NVCC_12_1 = "Cuda compilation tools, release 12.1, V12.1.105\n"
NO_HOME = "OSError: CUDA_HOME environment variable is not set. Please set it to your CUDA install root."
NINJA = "\nninja: build stopped: subcommand failed.\nRuntimeError: Error compiling objects for extension"
DIFFERS = "The detected CUDA version (12.6) mismatches the version that was used to compile PyTorch (11.8)."
SYMBOL = ".so: undefined symbol: _ZN3c104cuda9SetDeviceEi"
NO_NVCC = "CMake Error at CMakeLists.txt:2 (project):\n  No CMAKE_CUDA_COMPILER could be found."
STUDIO = "host_config.h(153): fatal error C1189: #error: -- unsupported Microsoft Visual Studio version!"
UNKNOWN = "nvcc fatal : Unsupported gpu architecture"

# For each cause: a text, what its fix must hold, and what it must not.
FIXES = {
    "toolkit-missing": [
        (f"torch 2.5.1+cu124\n{NO_HOME}", "sudo sh cuda_12.4.1_550.54.15_linux.run --silent --toolkit", "conda create"),
        (f"torch 2.5.1+cu124 in /opt/conda/lib\n{NO_HOME}", "conda install -c conda-forge cuda-toolkit=12.4", "sudo"),
        (f"Windows, torch 2.5.1+cu124\n{NO_HOME}", r"CUDA\v12.4", "export"),
        ("AssertionError: CUDA_HOME not found", "cuda-toolkit-archive", "pip"),
        (NO_HOME, "print(torch.version.cuda)", "wget"),
        ("make: /usr/local/cuda/bin/nvcc: No such file or directory", "nvidia-smi", "torch"),
        ("CUDAContext.h:6:10: fatal error: cusparse.h: No such file or directory" + NINJA, "cuda-toolkit", "CPATH"),
        (
            "Searched for CUDA in:\n  /usr/local/cuda-11.2\nlibdevice not found at ./libdevice.10.bc",
            "find / -name libdevice.10.bc",
            "cuda-11.2",
        ),
    ],
    "toolkit-not-on-path": [
        ("Could not find CUDA.\n$ which nvcc\n/opt/cuda/bin/nvcc", "CUDA_PATH=/opt/cuda", "wget"),
        (NO_NVCC, "export CUDACXX=/usr/local/cuda/bin/nvcc", "pip"),
        (NVCC_12_1 + NO_HOME, "export CUDA_HOME=/usr/local/cuda", "wget"),
        ("No such file or directory: ':/opt/cuda-12/bin/nvcc'", "export CUDA_HOME=/opt/cuda-12", "install"),
        ("C:/Program Files/CMake\n  No CUDA toolset found.", "MSBuildExtensions", "export"),
        ("main.c:1:10: fatal error: cuda_runtime.h: No such file or directory", "CPATH=/usr/local/cuda/include", "pip"),
        ("c++ -L/opt/conda/lib64 -lcudart\nld: cannot find -lcudart", "LIBRARY_PATH=/opt/conda/lib$", "LD_LIBRARY"),
        ("/usr/bin/ld: cannot find -lcuda: No such file or directory", "lib64/stubs", "export LD_"),
        ("main.cpp:(.text+0x2e): undefined reference to `cublasCreate_v2'", "-lcublas", "pip"),
    ],
    "toolkit-mismatch-for-build": [
        (DIFFERS + '\nconda environment "lab"', "conda install -c nvidia/label/cuda-11.8.0 cuda-toolkit", "/usr/local"),
        (DIFFERS, "needs gcc 11 or older", "cuda_12"),
        ("ImportError: _C.so: undefined symbol: __cudaPopCallConfiguration", "torch", "LD_LIBRARY_PATH"),
    ],
    "toolkit-unsupported-by-source": [
        ("CMake Error at a.cmake:4 (message): Demo needs CUDA 12.1 or newer.", "-DCMAKE_CUDA_COMPILER", "pip"),
        ("nvcc error : 'cicc' died due to signal 11", "newer CUDA Toolkit", "MAX_JOBS"),
        ("warp.cu(9): error: texture is not a template" + NINJA, "cuda_11.8.0", "cuda_12"),
        ("RTX 5090\nwarp.cu(9): error: texture is not a template", "newer release of this source", "wget"),
        ("torch 2.4.0+cu121\nfatal error: cuda_fp8.h: No such file or directory", "cuda_12.1", "cuda_11"),
        ("RuntimeError: FlashAttention is only supported on CUDA 11.6 and above.", "cuda_11.8", "cuda_12"),
        ('knn.cu(90): error: identifier "FLT_MAX" is undefined' + NINJA, "#include <float.h>", "wget"),
        ("conv.c:1:2: error: 'CUDNN_CONVOLUTION_FWD_PREFER_FASTEST' undeclared", "CUDNN=0", "pip"),
        (NVCC_12_1 + 'a.cu(4): error: identifier "cusolverDemo" is undefined' + NINJA, "README", "wget"),
    ],
    "toolkit-too-old-for-gpu": [
        (f"{UNKNOWN} 'compute_89'", "TORCH_CUDA_ARCH_LIST=8.6", "driver that"),
        (f"RTX 3060\n{UNKNOWN} 'compute_120'", "export TORCH_CUDA_ARCH_LIST=8.6", "wget"),
        ("ValueError: Unknown CUDA arch (8.9) or GPU not supported", "8.6+PTX", "wget"),
        (f"/usr/lib/python2.7/dist-packages\n{UNKNOWN} 'compute_70'", "nvcc", "no longer"),
    ],
    "host-compiler-unsupported": [
        ("unsupported GNU version! gcc versions later than 12 are not", "sudo apt install gcc-12 g++-12", "pip"),
        ("Fedora 40\nunsupported GNU version! gcc versions later than 13 are not", "-ccbin g++-13", "apt"),
        ("g++ (13.2.0) is greater than the maximum required version by CUDA 11.8.", "CXX=g++-11", "g++-13"),
        ("std_function.h:435:145: error: parameter packs not expanded with '...':", "g++-10", "g++-11"),
        (STUDIO + " Only the versions between 2017 and 2022 (inclusive)", "12.4", "g++"),
        (STUDIO + " Only the versions between 2013 and 2017 (inclusive)", "Visual Studio 2017", "g++"),
    ],
    "compiler-missing": [
        ("nvcc fatal : Cannot find compiler 'cl.exe' in PATH", "x64 Native Tools", "apt"),
        ('ext.cu(5): fatal error C1083: Datei nicht gefunden: "cstdint": No such file' + NINJA, "vcvars64", "apt"),
        ("RuntimeError: Ninja is required to load C++ extensions", "pip install ninja", "build-essential"),
        ("cuda_utils.c:14: error: include file 'Python.h' not found", "include and libs", "apt"),
        ("RuntimeError: Failed to find C compiler. Please specify via CC", "apt install build-essential", "cuda"),
    ],
    "extension-abi-mismatch": [
        ("roi.cu:5:10: fatal error: THC/THC.h: No such file or directory" + NINJA, "ATen/cuda/CUDAContext.h", "wget"),
        ("ops.cpp:2:9: error: 'demo' is not a member of 'at'" + NINJA, "PyTorch that its README", "THC"),
        ("dcn.cpp:6:3: error: 'AT_CHECK' was not declared in this scope", "TORCH_CHECK", "THC"),
        ("ImportError: /src/detectron2/_C" + SYMBOL, "--no-deps .", "--no-deps detectron2"),
        ("ImportError: /v/site-packages/mmcv/_ext" + SYMBOL, "--no-deps mmcv", "torch=="),
        (
            "torch 2.6.0+cu126\n/app/vllm/_C.abi3.so: undefined symbol: _ZN3c105ErrorC2ENS_14SourceLocationESs",
            "torch==2.6.0+cu124",
            "--no-build-isolation",
        ),
    ],
    "package-cuda-mismatch": [
        (
            "torch 2.5.1\nImportError: cannot import name 'triton_key' from 'triton.compiler'",
            "triton==3.1.0",
            "torch==",
        ),
        ("ModuleNotFoundError: No module named 'triton.ops'", "bitsandbytes", "torch=="),
        ("AttributeError: module 'torch' has no attribute 'float8_e4m3fn'", "install torch", "triton"),
        (
            "PyTorch and TorchAudio were compiled with different CUDA versions. PyTorch has CUDA version 12.1 whereas "
            "TorchAudio has CUDA version 11.8.",
            "--no-deps",
            " torch==",
        ),
    ],
    "torch-compile-limited": [
        ("Windows, torch 2.7.1+cu128\nCannot find a working triton installation.", "triton-windows==3.3", "apt"),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'ldconfig'", "/sbin", "install"),
    ],
    "package-broken": [
        ("ImportError: libtorch_cpu.so: undefined symbol: iJIT_NotifyEvent", "mkl=2024.0", "torch=="),
        ("nvcc fatal : redefinition of argument 'std'", "-std twice", "install"),
        ("fatal error: glm/glm.hpp: No such file or directory" + NINJA, "git submodule update", "pip install"),
    ],
    "build-architecture-not-set": [
        ("RTX 4090\n    arch_list[-1] += '+PTX'\nIndexError: list index out of range", "ARCH_LIST=8.9+PTX", "--gpus"),
    ],
    "extension-not-built": [
        ("ImportError: cannot import name 'roi_ext' from 'lab.ops'", "--no-deps .", "torch=="),
        ("ModuleNotFoundError: No module named 'amp_C'", "APEX_CUDA_EXT=1", "--no-deps apex"),
        ("RuntimeError: nms_impl: implementation for device cuda:0 not found.", "FORCE_CUDA=1", "torch=="),
    ],
    "cause-not-in-text": [
        ("cargo build --features cuda\nerror: failed to run custom build command for `demo`", "--- stderr", "pip"),
        (NINJA, "cuwhy check --build", "install"),
        ("ERROR: Failed building wheel for flash-attn", "flash-attention/releases", "sudo"),
    ],
    "slow-source-build": [("Building wheel for flash-attn (setup.py) ... -", "MAX_JOBS", "sudo")],
}


@pytest.mark.parametrize(
    ("cause", "text", "wanted", "unwanted"), [(cause, *row) for cause, rows in FIXES.items() for row in rows]
)
def test_a_failed_build_gets_its_cause_and_its_cure(shell, cause, text, wanted, unwanted):
    finding = shell.json("explain", input=text)["findings"][0]
    fix = " ".join([finding["fix"]["summary"], *finding["fix"]["commands"], *finding["fix"]["remarks"]])
    assert finding["cause"] == cause
    assert wanted in fix and unwanted not in fix


def test_a_toolkit_is_installed_before_it_is_selected(shell):
    commands = shell.json("explain", input=DIFFERS)["findings"][0]["fix"]["commands"]
    assert [command.split()[0] for command in commands] == ["wget", "sudo", "export", "export"]


@pytest.mark.parametrize(
    "text",
    [
        "Building wheel for flash-attn (setup.py) ... -",
        "Can't find libdevice directory ${CUDA_DIR}/nvvm/libdevice. This may result in compilation or runtime failures",
        "Internal: Failed to launch ptxas\nRelying on driver to perform ptx compilation.",
        "UserWarning: Error checking compiler version for cl: [WinError 2] The system cannot find the file specified",
        "main.c:1:10: fatal error: Python.h: No such file or directory\nninja: build stopped: subcommand failed.",
        "ModuleNotFoundError: No module named 'packaging'",
        "Could not load an optional part: No module named 'triton'",
        "CUDA extension not installed.",
        "UserWarning: CUDA path could not be detected. Set CUDA_PATH environment variable if CuPy fails to load.",
    ],
)
def test_a_warning_or_a_build_without_gpu_code_is_no_problem(shell, text):
    assert shell.json("explain", input=text).problems == []
