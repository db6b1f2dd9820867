"""What people really install gets no error and no warning on the GPUs that they really have."""

import pytest

from support import real


@pytest.mark.parametrize(
    "gpu",
    [
        "NVIDIA GeForce RTX 3090|8|6|2b|2204",
        "NVIDIA GeForce RTX 4090|8|9|2b|2684",
        "NVIDIA A100-SXM4-80GB|8|0|2b|20b2",
        "Tesla T4|7|5|2b|1eb8",
    ],
)
@pytest.mark.parametrize("application", ["unsloth", "vllm", "comfyui"])
def test_a_plain_install_is_quiet(shell, application, gpu):
    shell.add_driver("580.65.06", 13000, gpu)
    real.add_compiler(shell)
    report = shell.json("--env", real.environment(application))
    assert (report.problems, report["confirmed"]) == ([], True)
