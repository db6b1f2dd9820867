"""`explain --here` and `run` judge the Python and the machine that the job had."""

import json
import socket
import tomllib
from pathlib import Path

import pytest

from support import standins
from support.shell import GTX_1060, RTX_3090, SERIES, Report, Shell
from support.tools import ROOT, write

NO_CUDA = "AssertionError: Torch not compiled with CUDA enabled"
NO_GPUS = "RuntimeError: No CUDA GPUs are available"
FELL_BACK = "fell-back-to-cpu"


@pytest.fixture
def healthy(shell: Shell) -> Shell:
    shell.add_driver("580.65.06", 13000, RTX_3090)
    standins.torch("2.9.0+cu126", standins.CU126).unpack(shell.activate())
    return shell


def traceback(site: Path | str, error: str, package: str = "torch") -> str:
    return f'Traceback (most recent call last):\n  File "{site}/{package}/__init__.py", line 3, in f\n{error}\n'


def script(shell: Shell, text: str, status: int = 1, before: str = "", stream: int = 2) -> str:
    write(shell.home / "printed", text)
    write(shell.home / "start.sh", f"#!/bin/sh\n{before}\n/bin/cat printed >&{stream}\nexit {status}\n").chmod(0o755)
    return "./start.sh"


def ran(shell: Shell, *command: str, status: int = 1) -> Report:
    report = shell.home / "why.json"
    report.unlink(missing_ok=True)
    assert shell.cuwhy("run", "--json", "--output", report, "--", *command).returncode == status
    return Report(json.loads(report.read_text()) if report.exists() else {"findings": []})


@pytest.mark.parametrize(("name", "package"), [("app/venv", "torch"), ("my work/venv", "whisper")])
def test_the_traceback_names_the_python(healthy: Shell, name: str, package: str) -> None:
    site = healthy.venv(name)
    standins.torch("2.9.0+cpu").unpack(site)
    text = traceback(site, NO_CUDA, package)
    for report in (healthy.json("explain", "--here", input=text), ran(healthy, script(healthy, text))):
        assert (report.problems, report.notes) == (["cpu-only-build"], [])
        assert report.package("torch")["location"] == str(site)
        assert all(f"{name}/bin/python" in line for line in [*report.fix["commands"], report.fix["confirm"]])
    named = healthy.json("explain", "--env", "venv", input=text)
    assert named.package("torch")["version"].startswith("2.9.0") and name not in named["facts"]["python"]["executable"]


def test_this_shells_torch_is_not_blamed_for_a_python_that_is_not_here(shell: Shell) -> None:
    shell.add_driver("580.65.06", 13000, GTX_1060)
    standins.torch("2.8.0+cu128", "sm_70 sm_80 sm_90 sm_120").unpack(shell.activate())
    text = traceback(f"/opt/job/lib/{SERIES}/site-packages", "torch.OutOfMemoryError: CUDA out of memory.")
    assert shell.json("explain", "--here", input=text).problems == ["out-of-memory"]
    assert ran(shell, script(shell, text)).problems == ["out-of-memory"]


@pytest.mark.parametrize(
    ("prefix", "line"),
    [
        ("app/venv", ". app/venv/bin/activate"),
        ("app/venv", "A=1 app/venv/bin/python -c pass"),
        (".venv", "uv run train.py"),
        ("miniforge3/envs/lab", "conda run --no-capture-output -n lab python train.py"),
    ],
)
def test_the_script_names_the_python_where_the_text_does_not(healthy: Shell, prefix: str, line: str) -> None:
    (healthy.home / "venv").rename(healthy.home / "shells")
    healthy.put_on_path(healthy.home / "shells/bin")
    standins.torch("2.9.0+cpu").unpack(site := healthy.venv(prefix))
    assert ran(healthy, script(healthy, NO_CUDA, before=line)).package("torch")["location"] == str(site)


def test_a_fall_back_of_another_program_is_not_blamed_on_this_shells_torch(shell: Shell) -> None:
    shell.add_driver("580.65.06", 13000, GTX_1060)
    standins.torch("2.8.0+cu128", "sm_70 sm_80 sm_90 sm_120").unpack(shell.activate())
    assert ran(shell, script(shell, "No GPU found. Using CPU.", 0), status=0).problems == [FELL_BACK]


def test_an_import_that_stops_in_a_broken_package_is_explained(healthy: Shell) -> None:
    site = healthy.venv("app")
    code = standins.library(content=standins.fatbin("sm_86"), needs=("libcublas.so.11",))
    standins.Package("labsim-gpu", "1.0", {"labsim/__init__.py": "", "labsim/_core.so": code}).unpack(site)
    text = f'File "{site}/labsim/__init__.py", line 1, in <module>\nLookupError: no metadata\n'
    assert ran(healthy, script(healthy, text)).problems == ["library-missing"]
    assert ran(healthy, script(healthy, text.replace("<module>", "load"))).problems == []


def test_a_path_from_a_text_is_never_run(healthy: Shell) -> None:
    site = healthy.home / f"trap/lib/{SERIES}/site-packages"
    site.mkdir(parents=True)
    trap = write(healthy.home / "trap/bin/python", f"#!/bin/sh\n: >{healthy.home}/ran\n")
    trap.chmod(0o755)
    text = f'Command: "{trap}" -m pip\n' + traceback(site, NO_CUDA)
    assert healthy.json("explain", "--here", input=text).problems == ["cpu-only-build"]
    assert not (healthy.home / "ran").exists()


@pytest.mark.parametrize(
    ("launch", "is_elsewhere"),
    [
        ("srun -n1 true", True),
        ("cd . && A=1 exec /usr/bin/env docker run image", True),
        ("# srun true", False),
        ("echo use docker; true", False),
    ],
)
def test_a_script_that_launches_elsewhere_is_judged_by_its_text(shell: Shell, launch: str, is_elsewhere: bool) -> None:
    shell.add_driver("580.65.06", 13000, RTX_3090)
    shell.env["CUDA_VISIBLE_DEVICES"] = ""
    for launcher in ("srun", "docker"):
        write(shell.bin / launcher, "#!/bin/sh\n/bin/cat printed >&2\nexit 1\n").chmod(0o755)
    start = script(shell, NO_GPUS, before=launch)
    for command in (
        [start],
        ["/bin/sh", start],
        ["/usr/bin/env", "A=1", "/bin/sh", "-ec", f"{launch}\n/bin/cat printed; exit 1"],
    ):
        assert ("gpus" not in ran(shell, *command)["facts"]) == is_elsewhere


def test_a_log_of_another_node_is_judged_by_its_text(healthy: Shell) -> None:
    healthy.env["CUDA_VISIBLE_DEVICES"] = ""
    log = NO_GPUS + "\nsrun: error: {}: task 0: Exited with exit code 1\n"
    assert "gpus" not in healthy.json("explain", "--here", input=log.format("node17"))["facts"]
    assert healthy.json("explain", "--here", input=log.format(socket.gethostname())).problems == ["gpu-hidden"]


EXAMPLES = {
    file.stem: [w["example"] for w in tomllib.loads(file.read_text()).get("wording", []) if "kind" not in w]
    for file in sorted((ROOT / "data/causes").glob("*.toml"))
}


@pytest.mark.parametrize("cause", [cause for cause, examples in EXAMPLES.items() if examples])
def test_the_machine_never_hides_what_the_text_shows(healthy: Shell, cause: str) -> None:
    """It may name another cause for a doubtful one. The texts are those of the wordings, on both streams in turn."""
    for number, text in enumerate(EXAMPLES[cause][::2]):
        plain = healthy.json("explain", input=text)
        proven = {f["cause"] for f in plain["findings"] if f["certainty"] == "proven" and f["severity"] == "error"}
        start = script(healthy, text, stream=1 + number % 2)
        for informed in (healthy.json("explain", "--here", input=text), ran(healthy, start)):
            assert informed.problems or not plain.problems, text
            assert proven <= set(informed.problems), text


@pytest.mark.parametrize("stream", [1, 2])
def test_a_program_that_ends_well_on_the_cpu(shell: Shell, stream: int) -> None:
    shell.add_driver("580.65.06", 13000, RTX_3090)
    standins.torch("2.9.0+cpu").unpack(shell.activate())
    start = script(shell, "GPU available: False, used: False\n" + "epoch\n" * 500_000, 0, stream=stream)
    assert ran(shell, start, status=0).problems == ["cpu-only-build", FELL_BACK]
    with (shell.home / "log").open("w") as log:
        done = shell.cuwhy("run", start, capture_output=False, stdout=log, stderr=-1)
    assert done.returncode == 0 and "ran on the CPU" in " ".join(done.stderr.split())
    assert "error[" not in shell.cuwhy("run", "--ignore", FELL_BACK, start).stderr


@pytest.mark.parametrize(
    "text",
    [
        "CUDA is not available, falling back to CPU",
        "No GPU found. Using CPU.",
        "ggml_cuda_init: failed to initialize CUDA: unknown error\nload_tensors: offloaded 0/33 layers to GPU",
        "Cannot dlopen some GPU libraries. Skipping registering GPU devices...",
    ],
)
def test_a_fall_back_is_told_on_a_healthy_machine_too(healthy: Shell, text: str) -> None:
    assert ran(healthy, script(healthy, text, 0), status=0).problems[-1] == FELL_BACK


@pytest.mark.parametrize(
    "text",
    [
        "Could not find cuda drivers on your machine, GPU will not be used.\nTF-TRT Warning: Could not find TensorRT",
        "Unable to register cuDNN factory: Attempting to register factory for plugin cuDNN when one has already been",
        "failed call to cuInit: CUDA_ERROR_NO_DEVICE\nCreated device /job:localhost/replica:0/task:0/device:GPU:0",
        "No GPU/TPU found, falling back to CPU.\nGPU available: True (cuda), used: True",
        "aten::unique is not supported here, falling back to CPU",
        "TPU available: False, using: 0 TPU cores",
    ],
)
def test_a_healthy_run_stays_silent(healthy: Shell, text: str) -> None:
    done = healthy.cuwhy("run", script(healthy, text, 0))
    assert (done.returncode, done.stderr) == (0, text)


def test_a_launchers_log_names_its_python_and_its_shell(shell: Shell) -> None:
    python = r"D:\studio\venv\Scripts\python.exe"
    text = f'Command: "{python}" -c "import torch"\ntorch 2.0.1+cpu\n{NO_CUDA}\nPress any key to continue . . .'
    command = shell.json("explain", input=text).fix["commands"][-1]
    assert command.startswith(python) and "`" not in shell.text("explain", input=text)
