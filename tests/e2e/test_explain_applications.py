"""A full GPU, a feature that it lacks and a run on the CPU, each answered in the application's own terms."""

import pytest

FULL = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 64.00 MiB.\n"
COMFYUI = 'File "D:\\ComfyUI\\execution.py", line 151, in execute\n'
PORTABLE = "D:\\art>.\\python_embeded\\python.exe -s ComfyUI\\main.py --windows-standalone-build\n"
WEB_UI = "Launching Web UI with arguments: --api\n"
VLLM = "INFO Initializing a V1 LLM engine\n"
NO_KERNEL = "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"
NO_XFORMERS = "NotImplementedError: No operator found for `memory_efficient_attention_forward` with inputs:\n"
TAKEN = "ValueError: Free memory on device ({}/24.0 GiB) on startup is less than desired GPU memory utilization (0.9)."
PIECES = (
    "CUDA out of memory. Tried to allocate 6.00 GiB. GPU 0 has a total capacity of 24.00 GiB of which 4.00 GiB is "
    "free. Of the allocated memory 14.00 GiB is allocated by PyTorch, and 5.00 GiB is reserved by PyTorch but "
    "unallocated.\n"
)

# For each cause: a text, what its fix must have, and what it must not.
ANSWERS = {
    "out-of-memory": [
        ("Error: llama runner process has terminated: CUDA error: out of memory", "num_ctx|num_gpu|OVERHEAD", "batch"),
        ("ollama run big\noffloaded 40/41 layers to GPU\nCUDA error: out of memory", "num_gpu 30", "-ngl"),
        ("load_tensors: offloaded 32/65 layers to GPU\nunable to allocate CUDA0 buffer", "-ngl 24", "num_ctx"),
        ("from llama_cpp import Llama\nunable to allocate CUDA0 buffer", "n_gpu_layers|n_ctx", "-ngl"),
        ("big:70b 0123456789ab 42 GB 48%/52% CPU/GPU 4 minutes from now", "num_ctx", "driver"),
        (
            "larger than the available KV cache memory (2.1 GiB). The estimated maximum model length is 17200.",
            "--max-model-len 17200",
            "4096",
        ),
        (TAKEN.format("18.0"), "--gpu-memory-utilization 0.73", "max-model-len"),
        (TAKEN.format("1.5"), "nvidia-smi", "utilization 0."),
        ("--gpu-memory-utilization 0.98\nNo available memory for the cache blocks.", "--max-model-len", "0.95"),
        (VLLM + "line 9, in create_weights\n" + FULL, "quantised|--tensor-parallel-size", "max-model-len"),
        (VLLM + "Model loading took 5 GiB\n" + FULL, "--gpu-memory-utilization 0.8", "AWQ"),
        ("Scheduler hit an exception\n" + FULL, "--mem-fraction-static 0.7", "gpu-memory-utilization"),
        (COMFYUI + FULL, "main.py --lowvram --reserve-vram", "medvram"),
        (COMFYUI + "Set vram state to: LOW_VRAM\n" + FULL, "resolution", "--lowvram"),
        (WEB_UI + FULL, "COMMANDLINE_ARGS|--medvram", "--lowvram"),
        (WEB_UI.replace("--api", "--medvram") + FULL, "with --lowvram", "add --medvram"),
        ("from ultralytics import YOLO\n" + FULL, "batch=4", "quantised"),
        ("Loading checkpoint shards\ntrainer.train()\n" + FULL, "per_device_train_batch_size=1", "load_in_4bit"),
        ("Allocate too much memory for the GPU memory pool, assigned 8000 MB", "gpu_mem=500", "batch"),
        ("Tesla P100\nERROR: out of memory in src/grid.h at line 7", "smaller|nvidia-smi", "no_grad"),
        (PIECES, "expandable_segments", "nvidia-smi"),
        ("export PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True\n" + PIECES, "smaller batch", "expandable"),
    ],
    "gpu-lacks-feature": [
        (PORTABLE + "RuntimeError: CUDA error: operation not supported", "python_embeded|--disable-cuda-malloc", "pip"),
        ("Bfloat16 is only supported on GPUs with compute capability of at least 8.0.", "--dtype half", "install"),
        ("Tesla T4\nRuntimeError: cutlassF: no kernel found to launch!", "torch.float16", "install"),
        ("RuntimeError: FlashAttention only supports Ampere GPUs or newer.", "sdpa", "compile"),
        ('Tesla V100\nFile "/v/site-packages/flash_attn/ops.py", line 5, in f\n' + NO_KERNEL, "sdpa", "ARCH_LIST"),
        (COMFYUI + NO_XFORMERS, "--disable-xformers", "--opt-sdp"),
        (WEB_UI + NO_XFORMERS, "--opt-sdp-attention", "ComfyUI"),
        (COMFYUI + "type fp8e4nv not supported in this architecture", "fp8_e5m2", "AWQ"),
        ("Requested float16 compute type, but the target device or backend do not support", "int8", "install"),
        ("RTX 5070\nRuntimeError: cuBLAS failed with status CUBLAS_STATUS_NOT_SUPPORTED", "float16", "load_in_4bit"),
        ("[TM][ERROR] CUDA runtime error: operation not supported", "--backend pytorch", "ALLOC_CONF"),
    ],
    "gpu-not-requested": [
        ("load_tensors: offloaded 0/29 layers to GPU", "-ngl 99", "install"),
        ("from llama_cpp import Llama\nload_tensors: offloaded 0/29 layers to GPU", "n_gpu_layers=-1", "-ngl"),
    ],
    "cpu-only-build": [('RTX 3060\nmsg="Dynamic LLM libraries" runners=[cpu]', "lib/ollama", "CMake")],
    "fell-back-to-cpu": [
        ("Applied providers: ['CPUExecutionProvider']", "onnxruntime-gpu|preload_dlls", "driver"),
        ("RuntimeError: \"addmm_impl_cpu_\" not implemented for 'Half'", '.to("cuda")|float32', "install"),
        ("RTX 4060\nsmall:8b 0123456789ab 5.4 GB 100% CPU 4 minutes from now", "OLLAMA_DEBUG", "install"),
        ('OLLAMA_LLM_LIBRARY:cuda\nmsg="kv cache" device=CPU', "unset OLLAMA_LLM_LIBRARY", "OLLAMA_DEBUG"),
        ("GTX 1080\nCould not initialize CUDA, falling back to CPU", "cuwhy check", "install"),
    ],
    "cpu-lacks-instructions": [
        ('msg="CPU does not have minimum vector extensions, GPU inference disabled"', "host|Ollama", "driver"),
        ("Jetson Nano\nIllegal instruction (core dumped)", "OPENBLAS_CORETYPE", "AVX"),
    ],
    "wrong-results-on-gpu": [
        ("NansException: A tensor with all NaNs was produced in VAE.", "--no-half-vae", "--precision"),
        ("Tesla T4\nRuntimeError: probability tensor contains either `inf`, `nan`", "float32", "bfloat16"),
    ],
}


@pytest.mark.parametrize(
    ("cause", "text", "wanted", "unwanted"), [(cause, *row) for cause, rows in ANSWERS.items() for row in rows]
)
def test_the_fix_is_in_the_applications_terms(shell, cause, text, wanted, unwanted):
    finding = shell.json("explain", input=text)["findings"][0]
    fix = finding["fix"]
    said = " ".join([fix["summary"], *fix["commands"], *fix["remarks"], *fix.get("file", {}).get("lines", [])])
    assert finding["cause"] == cause
    assert [word for word in wanted.split("|") if word not in said] == []
    assert unwanted not in said


@pytest.mark.parametrize(
    "text",
    [
        "ollama serve\nload_tensors: offloaded 20/33 layers to GPU",
        "GPU available: True (cuda), used: False",
        'msg="Dynamic LLM libraries" runners=[cpu]',
        "Device: cuda:0 NVIDIA GeForce RTX 4090 : cudaMallocAsync\nUsing sage attention",
    ],
)
def test_what_a_working_program_prints_is_no_problem(shell, text):
    assert shell.json("explain", input=text).problems == []


def test_run_adds_the_flags_to_the_users_own_command(shell):
    server = shell.home / "vllm"
    server.write_text("#!/bin/sh\necho 'No available memory for the cache blocks.' >&2\nexit 1\n")
    server.chmod(0o755)
    done = shell.cuwhy("run", "--", server, "serve", "demo", "--max-model-len", "90000")
    assert "serve demo --gpu-memory-utilization 0.95 --max-model-len 4096" in done.stderr


def test_llama_cpp_with_cuda_that_failed_to_start_is_no_cpu_build(shell):
    text = (
        "ggml_cuda_init: failed to initialize CUDA: no CUDA-capable device is detected\n"
        "warning: one possible reason is that llama.cpp was compiled without GPU support\n"
    )
    problems = shell.json("explain", input=text).problems
    assert problems and "cpu-only-build" not in problems


def test_triton_is_given_the_variable_that_it_reads_for_the_newest_gpus(shell):
    text = "ptxas-blackwell fatal : Value 'sm_110a' is not defined for option 'gpu-name'"
    assert "TRITON_PTXAS_BLACKWELL_PATH=" in shell.cuwhy("explain", input=text).stdout
