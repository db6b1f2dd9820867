"""From a pasted text to its cause and its fix."""

import pytest

from support import texts
from support.shell import GTX_1060
from support.texts import HINTS, NO_KERNEL
from support.tools import ROOT, write


def explain(shell, text, *flags):
    return shell.json("explain", *flags, input=text)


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
    assert findings[0]["settled_by"] == "cuwhy check"


def test_error_35_may_also_mean_no_driver(shell):
    text = "CUDA driver version is insufficient for CUDA runtime version\n"
    alone = explain(shell, text)
    assert alone.fix["commands"] == ["nvidia-smi"] and "there is no driver" in alone.fix["remarks"][-1]
    assert explain(shell, text + texts.nvidia_smi("470.57.02", "11.4", "Tesla T4")).problems == ["driver-too-old"]


def test_the_library_behind_the_one_that_complains_is_named(shell):
    text = "WSL2: Could not load library libcudnn_cnn_infer.so.8. Error: libcuda.so: cannot open shared object file"
    assert "LD_LIBRARY_PATH=/usr/lib/wsl/lib" in explain(shell, text).fix["commands"][0]


def test_flags_give_what_the_text_leaves_out(shell):
    assert explain(shell, "torch 2.6.0+cu124\n" + NO_KERNEL, "--gpu", "5090").problems == ["gpu-newer-than-build"]


def test_pytorchs_hints_name_no_cause(shell):
    assert explain(shell, HINTS).problems == ["cause-not-in-text"]


@pytest.mark.parametrize("text", ["", "KeyError: 'name'\n"], ids=["empty", "python"])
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


@pytest.mark.parametrize("text", ["cudaErrorCudartUnloading", "cuda runtime error (29)"])
def test_any_error_code_gets_its_meaning(shell, text):
    assert explain(shell, text).notes == ["cuda-error-code"]
    assert "driver shutting down" in shell.text("explain", input=text)


def test_the_stored_sample_of_a_sites_wordings_still_opens(shell):
    flags = ["--catalog", ROOT / "tests/samples/catalog-1"]
    assert explain(shell, "labrun: card is full", *flags).problems == ["out-of-memory"]
    assert "the lab's card is asleep" in shell.text("explain", *flags, input="cudaErrorLabCardAsleep")


def test_a_sites_bad_pattern_is_named(shell):
    write(shell.home / "site/signatures.tsv", "symptom\tkind\tpattern\nout-of-memory\tfailure\tfull(\n")
    assert "full(" in shell.refusal("explain", "--catalog", "site", input="text")
