"""Real Podman and crun, with a hand-written spec: what they print, and what cuwhy finds on the same host."""

import json
import shlex
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from support.container_hosts import spec
from support.shell import RTX_3090, Report, Shell
from support.tools import CUWHY, compiled, need, write

Run = Callable[..., subprocess.CompletedProcess[str]]


@pytest.fixture
def on_host(shell: Shell) -> Run:
    """Runs a command with a /run of its own, whose folder cdi is that of the test's home."""
    need("podman")
    need("crun")
    if Path("/etc/cdi").exists():
        pytest.skip("needs a machine with no CDI specs of its own")
    shell.add_driver("550.127.08", 12040, RTX_3090)
    shell.env["PATH"] += ":/usr/bin:/usr/sbin:/bin"
    write(shell.home / "image/true", compiled("int main() {}", "c++", "-static")).chmod(0o755)
    (shell.home / "cdi").mkdir()
    mounts = "for folder in /run /dev/shm /var/lib; do mount -t tmpfs none $folder; done"
    # Podman writes in /var/lib whatever it is told. Its version is in dpkg's list there.
    mounts = f"exec 3</var/lib/dpkg/status; {mounts}; mkdir /var/lib/dpkg; cat <&3 >/var/lib/dpkg/status"
    script = f'{mounts}; cp -r {shlex.quote(str(shell.home / "cdi"))} /run; exec "$@"'

    def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
        return shell.run(need("unshare"), "--mount", "--net", "sh", "-ec", script, "sh", *command, check=False)

    if (tried := run("podman", "--storage-driver=vfs", "--events-backend=none", "ps")).returncode != 0:
        pytest.skip(f"Podman does not run here: {tried.stderr}")
    return run


def podman(shell: Shell, *flags: str) -> list[str | Path]:
    engine = ["podman", "--storage-driver=vfs", "--runtime=crun", "--cgroup-manager=cgroupfs", "--events-backend=none"]
    alone = ["--rm", "--network=none", "--cgroups=disabled", "--ulimit=nofile=1024", "--ulimit=nproc=1024"]
    return [*engine, "run", *alone, *flags, "--rootfs", shell.home / "image", "/true"]


def need_containers(shell: Shell, on_host: Run) -> None:
    """Podman judges a spec by itself. The mounts are left to crun, which refuses some machines."""
    if (plain := on_host(*podman(shell))).returncode != 0:
        pytest.skip(f"no container starts here: {plain.stderr}")


def sound(shell: Shell, node: str = "/dev/null", schema: str = "0.5.0") -> str:
    return spec(str(write(shell.home / "libcuda.so.550.127.08"))[1:], node, schema)


FAULTS = {
    "no spec": (lambda _shell: {}, "unresolvable CDI devices", "nvidia-container-toolkit"),
    "library gone": (
        lambda _shell: {"nvidia.yaml": spec("usr/lib64/libEGL_nvidia.so.550.54.14", "/dev/null")},
        "libEGL_nvidia.so.550.54.14",
        "--output=/var/run/cdi/nvidia.yaml",
    ),
    "node gone": (
        lambda shell: {"nvidia.yaml": sound(shell, node="/dev/dri/renderD199")},
        "failed to stat CDI host device",
        "--output=/var/run/cdi/nvidia.yaml",
    ),
    "two specs": (
        lambda shell: {"gpu.yaml": sound(shell), "nvidia.yaml": sound(shell)},
        "unresolvable CDI devices",
        "gpu.yaml.disabled",
    ),
    "spec too new": (
        lambda shell: {"nvidia.yaml": sound(shell, schema="0.7.0")},
        "unresolvable CDI devices",
        "no-additional-gids-for-device-nodes",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_message_and_the_host_agree(shell: Shell, on_host: Run, fault: str) -> None:
    specs, message, cure = FAULTS[fault]
    if fault == "spec too new" and not shell.run("podman", "--version").stdout.split()[-1].startswith("4."):
        pytest.skip("needs Podman 4")
    if fault == "library gone":
        need_containers(shell, on_host)
    for name, text in specs(shell).items():
        write(shell.home / "cdi" / name, text)
    command = podman(shell, "--device", "nvidia.com/gpu=all")
    printed = on_host(*command).stderr
    assert message in printed
    assert shell.json("explain", input=printed).problems == ["container-without-gpu"]
    checked = Report(json.loads(on_host(CUWHY, "check", "--containers", "--json").stdout))
    assert any(cure in json.dumps(finding["fix"]) for finding in checked["findings"])
    assert cure in on_host(CUWHY, "run", "--", *command).stderr


def test_a_sound_spec_is_taken_and_is_not_blamed(shell: Shell, on_host: Run) -> None:
    write(shell.home / "cdi/nvidia.yaml", sound(shell))
    with_gpu, without = on_host(*podman(shell, "--device", "nvidia.com/gpu=all")), on_host(*podman(shell))
    assert (with_gpu.returncode, with_gpu.stderr) == (without.returncode, without.stderr)
    checked = Report(json.loads(on_host(CUWHY, "check", "--containers", "--json").stdout))
    assert checked.problems == []
