"""A missing library, missing code or a refused install gets the step that cures it, in the terms of the text."""

import pytest

from support.texts import HINTS, NO_KERNEL

NOT_THERE = ": cannot open shared object file: No such file or directory\n"
NO_VERSION = "ERROR: Could not find a version that satisfies the requirement"
TF_LOADER = "W tensorflow/stream_executor/platform/default/dso_loader.cc:59] Could not load dynamic library"
NO_TF_GPU = "Cannot dlopen some GPU libraries.\n"
CPU_BUILD = "AssertionError: Torch not compiled with CUDA enabled\n"
ORT = "[ONNXRuntimeError] : 1 : FAIL : Failed to load library libonnxruntime_providers_cuda.so with error: "
SITE = "/srv/v/lib/python3.12/site-packages"
OLD_LIST = """\
NVIDIA GeForce RTX 3090 with CUDA capability sm_86 is not compatible with the current PyTorch installation.
The current PyTorch install supports CUDA capabilities sm_37 sm_50 sm_60 sm_70.
"""


def frame(path):
    return f'  File "{path}", line 9, in forward\n'


# The text; its cause; what the fix must hold; and what it must not.
LIBRARIES = {
    "cudnn for speech": (
        "Unable to load any of {libcudnn_ops.so.9.1.0, libcudnn_ops.so.9}\n",
        ["nvidia-cudnn-cu12==9.*", 'export LD_LIBRARY_PATH="$(python -c', "nvidia.cublas.lib"],
        [],
    ),
    "the text's own site": (
        frame(f"{SITE}/faster_whisper/transcribe.py") + "RuntimeError: Library libcublas.so.12 is not found",
        ["/srv/v/bin/python -m pip install nvidia-cublas-cu12", f"{SITE}/nvidia/cudnn/lib"],
        ["python -c"],
    ),
    "cmd": (
        "C:\\work>python go.py\nRuntimeError: Library cublas64_12.dll is not found or cannot be loaded",
        ["nvidia-cublas-cu12", "for /f", "nvidia.cublas.bin"],
        ["export", "$env"],
    ),
    "old ctranslate2": (
        frame(f"{SITE}/whisperx/asr.py") + "Could not load library libcudnn_ops_infer.so.8.",
        ["ctranslate2==4."],
        [],
    ),
    "torch's own": (
        "torch 2.5.1+cu124\n"
        + f'  File "{SITE}/torch/__init__.py", line 3, in _load_global_deps\nOSError: libcudnn.so.9{NOT_THERE}',
        ["--force-reinstall torch==2.5.1+cu124"],
        ["LD_LIBRARY_PATH"],
    ),
    "old tensorflow": (
        f"{TF_LOADER} 'cudart64_101.dll'\n{NO_TF_GPU}",
        ["CUDA 10.1 Toolkit and cuDNN 7.6", "CUDA\\v10.1\\bin"],
        ["and-cuda"],
    ),
    "a name that two majors have": (f"{TF_LOADER} 'cusolver64_10.dll'\n{NO_TF_GPU}", ["CUDA 11.0 Toolkit"], []),
    "tensorflow in conda": (
        f"conda activate tf\n{TF_LOADER} 'libcudart.so.10.1'\n{NO_TF_GPU}",
        ["conda install --yes -c conda-forge cudatoolkit=10.1 cudnn=7", "LD_LIBRARY_PATH"],
        [],
    ),
    "onnxruntime of a known release": (
        f"Python 3.12, onnxruntime-gpu 1.22.0, driver 550.120\n{ORT}libcublasLt.so.12{NOT_THERE}",
        ["onnxruntime-gpu[cuda,cudnn]==1.22.0", "preload_dlls()"],
        [],
    ),
    "onnxruntime for CUDA 13": (f"{ORT}libcublasLt.so.13{NOT_THERE}", ["onnxruntime-gpu[cuda,cudnn]", "<1.27"], []),
    "onnxruntime from Java": (
        f"{ORT}libcublas.so.11{NOT_THERE}  at ai.onnxruntime.OrtSession.run(Native Method)",
        ["CUDA 11.8 Toolkit and cuDNN 8", "LD_LIBRARY_PATH="],
        ["pip", "probe --framework"],
    ),
    "a C++ program": (
        f"./solver: error while loading shared libraries: libcufft.so.11{NOT_THERE}",
        ["CUDA 12.9 Toolkit"],
        ["pip", "probe --framework"],
    ),
    "bitsandbytes": (
        "torch 2.2.2\nRuntimeError: CUDA Setup failed despite GPU being available.",
        ["--upgrade bitsandbytes torch==2.2.2"],
        [],
    ),
    "tensorrt": (f"ImportError: libnvinfer.so.8{NOT_THERE}", ["TensorRT 8", "LD_LIBRARY_PATH"], ["Toolkit"]),
    "a program's own sentence": (
        "fatal: can't locate the required library 'cufft64_10.dll'",
        ["CUDA 11.8 Toolkit"],
        [],
    ),
    "a part of cuDNN 9": ("Invalid handle. Cannot load symbol cudnnCreate", ["nvidia-cudnn-cu12==9.*"], []),
    "a DLL with no name": (
        "ImportError: DLL load failed: The specified module could not be found.\n"
        "Failed to load the native TensorFlow runtime.",
        ["vc_redist", "cuDNN"],
        ["export"],
    ),
    "zlib": ("Could not locate zlibwapi.dll. Please make sure it is in your library path!", ["zlib.dll"], []),
    "nvrtc's own part": (
        "RuntimeError: nvrtc: error: failed to open libnvrtc-builtins.so.13.0.",
        ["nvidia-cuda-nvrtc", "nvidia.cu13.lib"],
        [],
    ),
}
OTHERS = {
    "story 1 with no driver": (OLD_LIST + NO_KERNEL, "gpu-newer-than-build", ["torch==1.12.1+cu11"], []),
    "story 1 with no list either": ("RTX 3090\n" + NO_KERNEL, "gpu-newer-than-build", ["+cu118"], ["torch==1."]),
    "every PyTorch of that Python has the GPU": (
        "RTX 3090\n" + frame(f"{SITE}/torch/nn/modules/module.py") + NO_KERNEL,
        "gpu-missing-from-build",
        ["ARCH_LIST=8.6"],
        ["torch=="],
    ),
    "an old release fails inside cuDNN": (
        "RTX 3080, torch 1.4.0\nRuntimeError: cuDNN error: CUDNN_STATUS_MAPPING_ERROR",
        "gpu-newer-than-build",
        ["+cu11"],
        [],
    ),
    "an application whose Python is not named": (
        "ComfyUI\nGTX 1060, pytorch version: 2.8.0+cu128\n" + NO_KERNEL,
        "gpu-older-than-build",
        ["+cu126", "python_embeded"],
        [],
    ),
    "an index that ended before this Python": (
        "Python 3.14.0\n"
        f"Looking in indexes: https://download.pytorch.org/whl/cu121\n{NO_VERSION} torch (from versions: none)",
        "wheel-not-for-python",
        ["whl/cu126"],
        ["venv"],
    ),
    "conda's torch": (
        "pytorch 1.12.1 py3.9_cuda10.2_cudnn7.6.5_0\nRTX 3090\n"
        + frame("/home/a/miniconda3/envs/w/lib/python3.9/site-packages/torch/nn/functional.py")
        + NO_KERNEL,
        "gpu-newer-than-build",
        ["conda install --yes --prefix /home/a/miniconda3/envs/w", "cudatoolkit=11.", "torchvision"],
        ["pip install"],
    ),
    "nothing but a CPU build": (CPU_BUILD, "cpu-only-build", ["--index-url", "torchvision==", "GPU is not known"], []),
    "a Jetson": (
        "Jetson Orin Nano, torch 2.5.1+cu124\n" + NO_KERNEL,
        "gpu-missing-from-build",
        ["JetPack"],
        ["pip install"],
    ),
    "a GPU that needs the newest driver anyway": (
        "NVIDIA GB10 with CUDA capability sm_121 is not compatible with the current PyTorch installation.",
        "gpu-newer-than-build",
        ["cu13"],
        [],
    ),
    "the newest cuDNN on Pascal": (
        "GTX 1060, tensorflow 2.19.0\nUNKNOWN: CUDNN_STATUS_EXECUTION_FAILED",
        "gpu-missing-from-build",
        ["nvidia-cudnn-cu12==9.10"],
        [],
    ),
    "the wrong index and a later Python": (
        f"{NO_VERSION} torch==1.7.1+cu110 (from versions: 2.2.0, 2.2.1)",
        "wheel-index-missing",
        ["Python 3.9", "torch_stable.html"],
        [],
    ),
    "PyTorch's attention from old PTX": (
        "RTX 5080\nFATAL: this function is for sm80, but was built for sm370",
        "gpu-newer-than-build",
        ["cu128"],
        [],
    ),
    "an unknown program on Ampere": (
        "RTX A5000\nCUDA error: no kernel image is available",
        "gpu-missing-from-build",
        ["ARCHITECTURES=86"],
        [],
    ),
    "two toolkits": ("Error compiling program: builtins: link error", "library-shadowed", ["one toolkit"], []),
    "no GPU named": (NO_KERNEL, "gpu-newer-than-build", ["cuwhy pick torch", "cu128"], ["pip install"]),
    "Kepler": ("Tesla K40m\n" + NO_KERNEL, "gpu-older-than-build", ["torch==1.", "a newer GPU"], []),
    "a program with PyTorch inside": (
        "Tesla K40m\n[12:00:01.123] [error] CUDA error: no kernel image is available\n" + HINTS,
        "gpu-older-than-build",
        ["a newer GPU"],
        ["pip"],
    ),
    "Turing needs CUDA 10": (
        "RTX 2080 Ti, torch 0.4.0\nRuntimeError: CuDNN error: CUDNN_STATUS_EXECUTION_FAILED",
        "gpu-newer-than-build",
        ["CUDA 10."],
        [],
    ),
    "an extension's words": (
        "GTX 1080 Ti\nRuntimeError: CUDA error: invalid device function",
        "gpu-missing-from-build",
        ["ARCH_LIST=6.1"],
        ["torch=="],
    ),
    "an index that never was": (
        f"--index-url https://download.pytorch.org/whl/cu122\n{NO_VERSION} torch (from versions: none)",
        "wheel-not-published",
        ["whl/cu124"],
        [],
    ),
    "conda without a driver": (
        "nothing provides __cuda needed by jaxlib-0.4",
        "wheel-not-published",
        ["CONDA_OVERRIDE_CUDA"],
        [],
    ),
    "no device in WSL": (
        "WSL2\nCall to cuInit results in CUDA_ERROR_NO_DEVICE",
        "library-shadowed",
        ["/usr/lib/wsl/lib"],
        ["apt install"],
    ),
    "cuFFT on Ada": (
        "RTX 4090, torch 1.13.1\nRuntimeError: cuFFT error: CUFFT_INTERNAL_ERROR",
        "gpu-newer-than-build",
        ["+cu118"],
        [],
    ),
    "vLLM with no GPU named": (
        "vLLM API server version 0.4.1\n" + NO_KERNEL,
        "gpu-newer-than-build",
        ["compute_cap"],
        ["pip install"],
    ),
    "a companion beside an unknown release": (
        "RuntimeError: Detected that PyTorch and TorchAudio were compiled with different CUDA versions. "
        "PyTorch has CUDA version 12.1 whereas TorchAudio has CUDA version 11.8.",
        "package-cuda-mismatch",
        ["--no-deps", "whl/cu121"],
        [" torch=="],
    ),
    "the old C++ ABI": (
        "torch 2.6.0+cu126\nImportError: /a/vllm/_C.so: undefined symbol: _ZN3c105ErrorC2ENS_14SourceLocationESs",
        "extension-abi-mismatch",
        ["torch==2.6.0+cu124"],
        [],
    ),
    "uv": ("$ uv run go.py\nRTX 4060, torch 2.5.1+cpu\n" + CPU_BUILD, "cpu-only-build", ["uv pip install"], []),
    "a portable application": (
        "RTX 4060, torch 2.5.1+cpu\n" + frame("D:\\ComfyUI_windows_portable\\ComfyUI\\main.py") + CPU_BUILD,
        "cpu-only-build",
        ["D:\\ComfyUI_windows_portable\\python_embeded\\python.exe -m pip", "torchvision==0.20.1+cu124 torchaudio"],
        [],
    ),
    "an application's companion": (
        "RTX 4060, torch 2.5.1+cpu\n" + frame("E:\\b\\.venv\\Lib\\site-packages\\ultralytics\\x.py") + CPU_BUILD,
        "cpu-only-build",
        ["E:\\b\\.venv\\Scripts\\python.exe -m pip install torch==2.5.1+cu124 torchvision==0.20.1+cu124"],
        [],
    ),
    "a launcher's venv": (
        f'venv "D:\\s\\venv\\Scripts\\Python.exe"\nPython 3.12.4\n{NO_VERSION} torch==2.0.1+cu118 '
        "(from versions: 2.2.0+cu118)\nPress any key to continue . . .\n",
        "wheel-not-for-python",
        ["py -3.11 -m venv D:\\s\\venv", "torch==2.0.1+cu118"],
        ["$?"],
    ),
    "flash-attn": (
        "RTX 5080, torch 2.8.0+cu128\n" + frame(f"{SITE}/flash_attn/flash_attn_interface.py") + NO_KERNEL,
        "gpu-missing-from-build",
        ["FLASH_ATTN_CUDA_ARCHS=120", "--no-build-isolation", "sdpa"],
        ["TORCH_CUDA_ARCH_LIST", "probe"],
    ),
    "another extension": (
        "RTX 3090\n" + frame(f"{SITE}/detectron2/layers/roi_align.py") + NO_KERNEL,
        "gpu-missing-from-build",
        ["export TORCH_CUDA_ARCH_LIST=8.6", "--force-reinstall"],
        ["torch=="],
    ),
    "every PyTorch has Turing": ("Tesla T4\n" + NO_KERNEL, "gpu-missing-from-build", ["ARCH_LIST=7.5"], ["torch=="]),
    "llama.cpp": (
        "Device 0: GeForce GTX 1080, compute capability 6.1\nllama_model_loader: loaded\n"
        "ggml was not compiled with any CUDA arch <= 610",
        "gpu-missing-from-build",
        ["-DCMAKE_CUDA_ARCHITECTURES=61", "CUDA 12.9 or older"],
        ["TORCH", "pip", "probe --framework"],
    ),
    "onnxruntime on Pascal": (
        "GTX 1060\n[ONNXRuntimeError] : 1 : FAIL : CUDA error: no kernel image is available for execution",
        "gpu-missing-from-build",
        ["onnxruntime-gpu[cuda,cudnn]"],
        ["torch"],
    ),
    "an engine of another GPU": (
        "[TRT] [E] The engine plan file is generated on an incompatible device, expecting compute 8.6 got compute 7.5",
        "gpu-missing-from-build",
        ["trtexec"],
        [],
    ),
    "an old cuDNN": (
        "Loaded runtime CuDNN library: 9.1.0 but source was compiled with: 9.3.0.",
        "library-shadowed",
        ["nvidia-cudnn-cu12", ">=9.3"],
        [],
    ),
    "an old TensorFlow": (
        f"{NO_VERSION} tensorflow==1.15.0 (from versions: 2.8.0, 2.9.0)",
        "wheel-not-for-python",
        ["Python 3.7"],
        [],
    ),
    "conda's toolkit": (
        "PackagesNotFoundError: The following packages are not available from current channels:\n - cudatoolkit=12.1",
        "wheel-not-published",
        ["cuda-toolkit=12.1"],
        [],
    ),
}
CASES = {name: (text, "library-missing", *words) for name, (text, *words) in LIBRARIES.items()} | OTHERS


@pytest.mark.parametrize(("text", "cause", "wanted", "unwanted"), CASES.values(), ids=CASES)
def test_the_fix(shell, text, cause, wanted, unwanted):
    report = shell.json("explain", input=text)
    fix = report.fix
    said = " ".join([fix["summary"], *fix["commands"], *fix["remarks"], fix.get("confirm", "")])
    assert report.problems[0] == cause
    assert [words for words in wanted if words not in said] == [], said
    assert [words for words in unwanted if words in said] == [], said


def test_the_printed_line_puts_the_wheels_on_the_path(shell):
    site = shell.activate()
    for part in ("cudnn", "cublas"):
        (site / "nvidia" / part / "lib").mkdir(parents=True)
    line = shell.json("explain", input=LIBRARIES["cudnn for speech"][0]).fix["commands"][-1]
    done = shell.run("/bin/sh", "-c", f'LD_LIBRARY_PATH=/mine; {line}; echo "$LD_LIBRARY_PATH"')
    assert done.stdout.strip() == f"{site}/nvidia/cudnn/lib:{site}/nvidia/cublas/lib:/mine"


def test_two_fixes_are_given_in_turn(shell):
    text = shell.text("explain", input=OLD_LIST + NO_KERNEL + f"ImportError: libnvinfer.so.8{NOT_THERE}")
    assert text.index("torch==") < text.index("Do that first") < text.index("TensorRT 8")
    assert "Do that first" not in shell.text("explain", input=OLD_LIST + NO_KERNEL)
