"""Real frameworks fail for real, and `explain` reads what they print. The machine must have no NVIDIA driver."""

import subprocess
import sys
from pathlib import Path

import pytest

from support import real, texts
from support.tools import CUWHY

needs_no_driver = pytest.mark.skipif(Path("/proc/driver/nvidia").exists(), reason="needs a machine with no driver")
USE_TORCH = "import torch; torch.ones(1).cuda()"


def explained(shell, environment, program):
    done = shell.run(real.environment(environment) / "bin/python", "-c", program, check=False)
    return shell.json("explain", input=done.stdout + done.stderr)


@needs_no_driver
@pytest.mark.parametrize("environment", real.FROM_PYPI)
def test_torch_with_no_driver(shell, environment):
    report = explained(shell, environment, USE_TORCH)
    assert report.problems[:2] == ["driver-missing", "no-gpu"]
    assert report["findings"][0]["certainty"] != "proven"


@needs_no_driver
@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("import tensorflow as tf; tf.config.list_physical_devices('GPU')", "driver-missing"),
        ("import cupy; cupy.cuda.runtime.getDeviceCount()", "driver-missing"),
        ("import jax; jax.devices('cuda')", "cpu-only-build"),
    ],
    ids=["tensorflow", "cupy", "jax"],
)
def test_other_frameworks_with_no_driver(shell, program, cause):
    assert cause in explained(shell, "others", program).problems


@pytest.mark.parametrize("environment", ["torch-2.7.1", real.NEWEST])
def test_the_toolkits_stub_in_place_of_the_driver(shell, environment):
    [stub, *_] = real.environment("driver-stub").glob("**/stubs/libcuda.so")
    (shell.home / "libcuda.so.1").symlink_to(stub)
    shell.env["LD_LIBRARY_PATH"] = str(shell.home)
    assert explained(shell, environment, USE_TORCH).problems == ["stub-driver-loaded"]


def test_a_gigabyte_of_log_takes_little_memory():
    line = "Epoch 3, step 1200: loss 0.2513, lr 0.0001, 41.7 samples/s on cuda:0\n"
    writer = f"import sys\nfor _ in range(1000): sys.stdout.write({line!r} * 16000)\nprint({texts.NO_KERNEL!r})"
    with subprocess.Popen([sys.executable, "-c", writer], stdout=subprocess.PIPE) as log:
        command = ["/usr/bin/time", "-f", "%M", CUWHY, "explain"]
        done = subprocess.run(command, stdin=log.stdout, capture_output=True, text=True)
    assert "line 16000001" in done.stdout
    assert int(done.stderr.split()[-1]) < 50 * 1024
