"""Error codes in any program's words, texts that lack their cause, and the frameworks' own mistakes."""

import pytest

THIN = "cause-not-in-text"
CODE = "cuda-error-code"
LAUNCH = "kernel-launch-invalid"
ACCESS = "illegal-memory-access"
CHILD = "torch.distributed.elastic.multiprocessing.errors.ChildFailedError:\n"
CHECKPOINT = "RuntimeError: Attempting to deserialize object on a CUDA device but torch.cuda.is_available() is False.\n"
YOLO = "ValueError: Invalid CUDA 'device=gpu' requested. Use 'device=cpu'\n\ntorch.cuda.is_available(): "
ASSERTION = "Loss.cu:250: forward: block: [0,0,0], thread: [3,0,0] Assertion `{}` failed."

# A text, its cause, what the fix must hold, and what it must not.
CASES = [
    ("GPUassert: invalid argument step.cu 41", CODE, "compute-sanitizer", "python"),
    ("step.cu:41: copy gave 'invalid argument'", CODE, "CUDA_LAUNCH_BLOCKING", "install"),
    ("cudaMalloc failed: 2", "out-of-memory", "", "install"),
    ("Error in grid.cu line 12: out of memory", "out-of-memory", "", "install"),
    ("cuCtxSynchronize returned error 700", ACCESS, "compute-sanitizer", "python"),
    ("Cuda failure: 77", ACCESS, "compute-sanitizer", "python"),
    ("CUDA error 4 at net.cu:90: unspecified launch failure", ACCESS, "overclocking", "install"),
    ("OSError: (External) CUDA error(719), unspecified launch failure.", ACCESS, "CUDA_LAUNCH_BLOCKING", "install"),
    ("CUDA initialization failure with error: 35", "driver-too-old", "driver", "batch"),
    ("cuBLAS error 3 at mul.cu:7", "out-of-memory", "", "install"),
    ("Check failed: status == CUDNN_STATUS_SUCCESS (3 vs. 0)", CODE, "shape", "install"),
    ("RuntimeError: cuDNN error: CUDNN_STATUS_NOT_SUPPORTED.", CODE, ".contiguous()", "install"),
    ("RuntimeError: CUDA error: CUBLAS_STATUS_INVALID_VALUE", CODE, "unset LD_LIBRARY_PATH", "install"),
    ("cublas runtime error : the GPU program failed to execute", CODE, "CUDA_LAUNCH_BLOCKING", "install"),
    ("kernel failed: the launch timed out and was terminated", CODE, "TdrDelay", "install"),
    ("LogicError: cuFuncSetBlockShape failed: invalid resource handle", CODE, "autoprimaryctx", "install"),
    ("CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED", CODE, "CUDA graphs off", "install"),
    ("RuntimeError: CUDA error: invalid configuration argument", LAUNCH, "empty", "install"),
    ("cuda runtime error (7)", LAUNCH, "fewer threads", "install"),
    ("out of resource: shared memory, Required: 131072, Hardware limit: 101376.", LAUNCH, "num_stages", "install"),
    ("THCudaCheck FAIL file=Module.cpp line=51 error=2 : out of memory", "out-of-memory", "", "install"),
    ("[ERROR] the renderer has lost its GPU context", THIN, "cuwhy check", "install"),
    ("NVIDIA GeForce RTX 3060\nSegmentation fault (core dumped)", THIN, "gdb", "install"),
    ("XlaRuntimeError: FAILED_PRECONDITION: DNN library initialization failed.", THIN, "PREALLOCATE", "torch"),
    ("cuda execution failed with error 2", "out-of-memory", "batch", "install"),
    ("RuntimeError: ops/cuda/scatter.cu 126", THIN, "CUDA_LAUNCH_BLOCKING", "install"),
    ("device = cuda\nRestarting kernel...", THIN, "terminal", "install"),
    ("render on GPU 0: job failed", THIN, "whole output", "install"),
    ("argument --execution-providers: invalid choice: 'cuda' (choose from 'cpu')", "cpu-only-build", "-gpu", "torch"),
    ('Traceback (most recent call last):\n  File "ops/cuda/load.py", line 7, in load', THIN, "last line", "install"),
    ("'CMAKE_ARGS' is not recognized as an internal or external command", "cpu-only-build", "$env:CMAKE_ARGS", "torch"),
    ("ld: cannot find -lopencv_cudaarithm", "cpu-only-build", "WITH_CUDA=ON", "torch"),
    ("Error: this copy of Solver was built without GPU support", "cpu-only-build", "USE_CUDA", "torch"),
    ("Assertion `cur_target >= 0 && cur_target < n_classes' failed.", "device-side-assert", "num_classes", "install"),
    ("RTX 4090\nRuntimeError: cuFFT error: CUFFT_INTERNAL_ERROR", "gpu-newer-than-build", "torch", "batch"),
    (CHILD, THIN, "first error", "install"),
    ("RuntimeError: DataLoader worker (pid(s) 7) exited unexpectedly", THIN, "num_workers=0", "install"),
    ("Error: llama runner process has terminated: exit status 2", THIN, "journalctl -u ollama", "python"),
    ("torch.cuda.is_available() returns False", THIN, "torch.version.cuda", "pip install"),
    ("Num GPUs Available: 0", THIN, "is_built_with_cuda", "torch"),
    ("bash: nvidia-smi: command not found", THIN, "lspci", "install"),
    ("RuntimeError: the solver could not prepare its GPU buffers", THIN, "cuwhy check", "install"),
    (CHECKPOINT, "gpu-checkpoint-without-gpu", 'map_location="cpu"', "install"),
    (CHECKPOINT + "NVIDIA GeForce RTX 3060", THIN, "torch.version.cuda", "map_location"),
    ("ValueError: unsupported device cuda:1", "bad-device-argument", "device_index", "install"),
    ("RuntimeError: Invalid device string: 'cuda:0,1'", "bad-device-argument", "CUDA_VISIBLE_DEVICES", "install"),
    (YOLO + "True", "bad-device-argument", "device=0", "install"),
    (YOLO + "False", THIN, "torch.version.cuda", "device=0"),
    (ASSERTION.format("t >= 0 && t < n_classes"), "device-side-assert", "num_classes", "install"),
    (ASSERTION.format("srcIndex < srcSelectDimSize"), "device-side-assert", "resize_token_embeddings", "install"),
    ("CUDA Tree Learner was not enabled in this build.", "cpu-only-build", "USE_CUDA=ON", "torch"),
    ("module 'faiss' has no attribute 'StandardGpuResources'", "cpu-only-build", "faiss-gpu", "torch"),
    (
        "Cannot use GPU because you have installed CPU version PaddlePaddle.",
        "cpu-only-build",
        "paddlepaddle-gpu",
        "torch",
    ),
]


@pytest.mark.parametrize(("text", "cause", "wanted", "unwanted"), CASES)
def test_the_first_finding_and_its_fix(shell, text, cause, wanted, unwanted):
    finding = shell.json("explain", input=text)["findings"][0]
    fix = " ".join([finding["fix"]["summary"], *finding["fix"]["commands"], *finding["fix"].get("remarks", [])])
    assert finding["cause"] == cause
    assert wanted in fix and unwanted not in fix


@pytest.mark.parametrize(
    "text",
    [
        "CUDA errors: 0",
        "RuntimeError: cannot open /data/cuda/notes.txt",
        "AttributeError: module 'numba.cuda' has no attribute 'foo'",
        "UserWarning: User provided device_type of 'cuda', but CUDA is not available. Disabling",
        "info: viewer built without CUDA support",
        "graph.py:7: UserWarning: Plan failed with a cudnnException: " + "x " * 60 + "CUDNN_STATUS_NOT_SUPPORTED",
        "Segmentation fault (core dumped)",
        "[ERROR] cannot read /data/gpu/list.txt",
        "cuda error 12:30:01 none today",
        "cudaMalloc failed 3 times in last week's test",
        "write /data/cuda/out.bin: invalid argument",
        "pynvml.NVMLError_NotSupported: Not Supported",
        "-- CUFFT_LIBRARY_PATH is /usr/lib",
        "ValueError: no such column\n" + CHILD,
        "RuntimeError: Expected all tensors to be on the same device, but found cuda:0 and cpu!\n" + CHILD,
    ],
)
def test_what_is_no_failure_of_the_gpu_gives_no_problem(shell, text):
    assert shell.json("explain", input=text).problems == []


def test_a_known_cause_takes_the_place_of_the_launchers_last_line(shell):
    assert shell.json("explain", input="RuntimeError: CUDA out of memory.\n" + CHILD).problems == ["out-of-memory"]
