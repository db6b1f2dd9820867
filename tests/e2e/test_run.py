"""`run` behaves as its command does, and explains what real programs print."""

import json
import os
import pty
import signal
import subprocess

import pytest

from support import standins, texts
from support.index import serve
from support.processes import eventually, running_with
from support.shell import BASE_PYTHON, RTX_3090, Report
from support.tools import CUWHY, need, write


def run(shell, script, *flags, **options):
    return shell.cuwhy("run", *flags, "--", "/bin/sh", "-c", script, **options)


def explained(shell, *command):
    done = shell.cuwhy("run", "--json", "--output", "why.json", "--", *command)
    assert done.returncode != 0, done
    return Report(json.loads((shell.cwd / "why.json").read_text()))


def test_success_adds_nothing(shell):
    done = run(shell, 'read line; echo "$line"; echo "CUDA error: out of memory" >&2', input="typed\n")
    assert (done.returncode, done.stdout, done.stderr) == (0, "typed\n", "CUDA error: out of memory\n")


def test_failure_keeps_its_status_and_standard_output_and_runs_once(shell):
    shell.add_driver("535.104.05", 12020, RTX_3090)
    done = run(shell, 'echo once >>count; echo out; echo "CUDA error: out of memory" >&2; exit 7')
    assert (done.returncode, done.stdout) == (7, "out\n")
    assert done.stderr.startswith("CUDA error: out of memory\n\nerror[out-of-memory]")
    assert (shell.cwd / "count").read_text() == "once\n"


def test_another_failure_is_not_blamed_on_the_machine(shell):
    done = run(shell, "echo 'KeyError: 1' >&2; exit 1")
    assert "nothing recognised" in done.stderr
    assert "error[" not in done.stderr


def test_a_command_that_cannot_start(shell):
    assert shell.cuwhy("run", "--", "nowhere").returncode == 127
    assert shell.cuwhy("run", "--", write(shell.home / "plain")).returncode == 126
    assert "name the command" in shell.refusal("run")


def test_the_commands_flags_are_its_own(shell):
    assert shell.cuwhy("run", "--", "/bin/echo", "--json", "--cpu", "--", "a b").stdout == "--json --cpu -- a b\n"


def test_death_by_a_signal_is_passed_on(shell):
    assert run(shell, "kill -TERM $$").returncode == -signal.SIGTERM


def test_output_comes_at_once_and_a_signal_reaches_the_command(shell):
    script = "trap 'exit 9' TERM; printf ready >&2; while :; do /bin/sleep 0.05; done"
    with subprocess.Popen(
        [CUWHY, "run", "--", "/bin/sh", "-c", script], env=shell.env, stderr=subprocess.PIPE
    ) as child:
        assert child.stderr.read(5) == b"ready"
        child.terminate()
        assert child.wait(60) == 9


COUNTER = """
import os, signal, sys, time
heard = []
signal.signal(int(sys.argv[1]), lambda *_: heard.append(1))
if sys.argv[2:]:
    os.setsid()
print(os.getpid(), flush=True)
while not heard:
    time.sleep(0.01)
time.sleep(0.3)
sys.exit(len(heard))
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGALRM, signal.SIGXCPU])
@pytest.mark.parametrize(("send", "flags"), [(os.kill, []), (os.killpg, []), (os.killpg, ["apart"])])
def test_each_signal_arrives_once(shell, number, send, flags):
    command = [CUWHY, "run", "--", BASE_PYTHON, "-c", COUNTER, str(int(number)), *flags]
    with subprocess.Popen(command, env=shell.env, stdout=subprocess.PIPE, start_new_session=True) as cuwhy:
        cuwhy.stdout.readline()
        send(cuwhy.pid, number)
        assert cuwhy.wait(60) == 1


def test_killing_it_kills_the_command(shell):
    with subprocess.Popen(
        [CUWHY, "run", "--", BASE_PYTHON, "-c", COUNTER, "2"],
        env=shell.env | {"MARK": str(shell.home)},
        stdout=subprocess.PIPE,
    ) as cuwhy:
        cuwhy.stdout.readline()
        cuwhy.kill()
    assert eventually(lambda: not running_with(f"MARK={shell.home}"))


TAKING_TURNS = "i=0; while [ $i -lt 300 ]; do echo out$i; echo error$i >&2; i=$((i+1)); done"


@pytest.mark.parametrize("place", [">log 2>&1", ">>log 2>>log", "2>&1 | cat >log"])
def test_the_streams_keep_their_order_in_one_place(shell, place):
    shell.paste(f"{CUWHY} run -- sh -c '{TAKING_TURNS}' {place}")
    assert (shell.home / "log").read_text() == "".join(f"out{i}\nerror{i}\n" for i in range(300))


@pytest.mark.parametrize("place", [">log 2>&1", ">log", ">>old", "| cat"])
def test_an_error_on_standard_output_is_seen(shell, place):
    shell.add_driver("535.104.05", 12020, RTX_3090)
    write(shell.home / "old", texts.BAD_LABEL)
    shell.paste(f"{CUWHY} run --json --output why -- sh -c 'echo CUDA error: out of memory; exit 1' {place}", False)
    assert Report(json.loads((shell.home / "why").read_text())).problems == ["out-of-memory"]


def test_a_file_stays_a_file_and_a_closed_pipe_is_felt(shell):
    shell.paste(f"{CUWHY} run -- test -f /dev/stdout >log")
    assert shell.paste(f"{CUWHY} run -- yes | head -1; echo ${{PIPESTATUS[0]}}").stdout == "y\n141\n"


def test_the_modes_that_it_sets_reach_the_real_terminal():
    screen, terminal = pty.openpty()
    program = "import os, tty; tty.setcbreak(1); os.write(1, b'?'); exit(os.read(0, 1) != b'k')"
    command = [CUWHY, "run", "--", BASE_PYTHON, "-c", program]
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal) as cuwhy:
        assert os.read(screen, 1) == b"?"
        os.write(screen, b"k")
        assert cuwhy.wait(60) == 0
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize(
    ("launcher", "error", "cause"),
    [
        ("srun", "RuntimeError: CUDA error: out of memory", "out-of-memory"),
        ("docker", texts.NO_DEVICE_DRIVER, "container-without-gpu"),
    ],
)
def test_what_runs_elsewhere_is_judged_by_its_text(shell, launcher, error, cause):
    write(shell.bin / launcher, f"#!/bin/sh\necho '{error}' >&2\nexit 1\n").chmod(0o755)
    assert explained(shell, launcher, "--host=other").problems == [cause]


def test_an_engines_error_is_explained_on_a_healthy_host(shell):
    shell.add_driver("535.104.05", 12020, RTX_3090)
    assert shell.json("explain", "--here", input=texts.NO_DEVICE_DRIVER).problems == ["container-without-gpu"]


def test_a_child_left_behind_does_not_hold_it_up(shell):
    os.mkfifo(shell.home / "gate")
    with open(shell.home / "errors", "w") as errors:
        done = subprocess.run(
            [CUWHY, "run", "--", "/bin/sh", "-c", "read x <gate &"], cwd=shell.home, stderr=errors, timeout=60
        )
    write(shell.home / "gate", "\n")
    assert done.returncode == 0


def test_a_terminal_stays_a_terminal(shell):
    screen, terminal = pty.openpty()
    script = r"test -t 2 && printf '\033[31m1\r2\n' >&2"
    assert subprocess.run([CUWHY, "run", "--", "/bin/sh", "-c", script], stderr=terminal, timeout=60).returncode == 0
    assert os.read(screen, 100) == b"\x1b[31m1\r2\r\n"
    os.close(screen)
    os.close(terminal)


def test_sync_makes_launches_blocking(shell):
    assert run(shell, "echo $CUDA_LAUNCH_BLOCKING", "--sync").stdout == "1\n"
    assert run(shell, "echo $CUDA_LAUNCH_BLOCKING").stdout == "\n"


def test_cpu_keeps_sitecustomize_and_leaves_nothing_behind(shell):
    write(shell.home / "own/sitecustomize.py", "print('mine')")
    (shell.home / "tmp").mkdir()
    shell.env |= {"PYTHONPATH": str(shell.home / "own"), "TMPDIR": str(shell.home / "tmp")}
    done = shell.cuwhy("run", "--cpu", "--", BASE_PYTHON, "-c", "raise IndexError('Target 10 is out of bounds.')")
    assert (done.returncode, done.stdout) == (1, "mine\n")
    assert "error[device-side-assert]" in done.stderr and "checkpoints" in done.stderr
    assert "gpu-hidden" not in done.stderr and "no-gpu" not in done.stderr
    assert list((shell.home / "tmp").iterdir()) == []


def test_the_machine_settles_what_the_text_cannot(shell):
    standins.torch("1.12.1+cu102", standins.CU102).unpack(shell.venv())
    shell.add_driver("515.65.01", 11070, RTX_3090)
    report = explained(shell, "venv/bin/python", "-c", f"exit({texts.NO_KERNEL!r})")
    assert (report.problems, report["findings"][0]["certainty"]) == (["gpu-newer-than-build"], "proven")
    assert shell.json("explain", "--here", "--env", "venv", input=texts.NO_KERNEL).problems == report.problems


def test_an_error_that_only_the_command_line_has_is_none(shell):
    done = shell.cuwhy("run", "--", "/bin/grep", "CUDA out of memory", "/dev/null")
    assert (done.returncode, "nothing recognised" in done.stderr) == (1, True)


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_story_an_install_that_fails(shell, tmp_path, installer):
    shell.activate(pip=True)
    shell.add_uv()
    shell.add_driver("535.104.05", 12020, RTX_3090)
    command = ["python", "-m", "pip", "install"] if installer == "pip" else ["uv", "pip", "install", "-p", "venv"]
    with serve(tmp_path / "index") as index:
        index.publish("simple", standins.Package("torch", "2.7.1"))
        shell.use_pypi(f"{index.url}/simple")
        report = explained(shell, *command, "torch==2.7.1+cu126")
    assert report.problems == ["wheel-index-missing"]
    assert report.installs == ["torch 2.7.1+cu126"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-arch=sm_35"], "toolkit-dropped-gpu"),
        (["-gencode=arch=compute_35,code=sm_35"], "toolkit-dropped-gpu"),
        (["-arch=sm_190"], "toolkit-too-old-for-gpu"),
        (["-Xcompiler=-U__GNUC__,-D__GNUC__=99"], "host-compiler-unsupported"),
    ],
)
def test_nvcc_refuses(shell, flags, cause):
    shell.put_on_path("/usr/bin")
    done = shell.run(need("nvcc"), *flags, "-c", write(shell.home / "k.cu"), check=False)
    assert shell.json("explain", input=done.stderr).problems[0] == cause


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (34, "stub-driver-loaded"),
        (802, "fabric-manager-down"),
        (803, "driver-version-mismatch"),
        (804, "forward-compat-unsupported"),
    ],
)
def test_check_reads_the_drivers_code_by_the_same_rules(shell, code, cause):
    shell.add_driver("535.104.05", 12020, RTX_3090)
    shell.env["FAKE_FAULT"] = f"cuInit:{code}"
    assert shell.json().problems == [cause]
