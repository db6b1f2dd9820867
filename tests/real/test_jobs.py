"""Real torchrun jobs with gloo, in network namespaces of their own, with a fault in a random rank."""

import os
import random
import re
import subprocess

import pytest

from support import real
from support.tools import ROOT

SCRIPTS = ROOT / "tests/real/scripts"
SEED = os.environ.get("CUWHY_SEED", "18")
CAUSES = {
    "late": "collective-timeout",
    "killed": "host-out-of-memory",
    "raising": "rank-failed",
    "collective": "collective-mismatch",
    "size": "collective-mismatch",
    "interface": "nodes-cannot-connect",
}
LOOPBACK = ["unshare", "-rn", "sh", "-c", 'ip link set lo up; "$@" >node0.log 2>&1', "sh"]


def launch(folder, place, size, *arguments, wrapper=()):
    (folder / "dumps").mkdir(parents=True)
    torchrun = [real.environment(real.NEWEST) / "bin/python", "-m", "torch.distributed.run"]
    if place == "loopback":
        start, interface = [*LOOPBACK, *wrapper], "lo"
        flags = [f"--nproc-per-node={size}", "--master-addr=127.0.0.1", "--master-port=29500"]
    else:
        start, interface = ["unshare", "-rnu", SCRIPTS / "two-nodes"], "wire0"
        flags = [f"--nproc-per-node={size // 2}", "--nnodes=2", "--node-rank=NODE", "--master-addr=10.9.0.1"]
    env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "GLOO_SOCKET_IFNAME": interface, "TORCH_FR_BUFFER_SIZE": "2000"}
    command = [*start, *torchrun, *flags, SCRIPTS / "faulty_job.py", *map(str, arguments), "dumps"]
    subprocess.run(command, cwd=folder, env=env | {"PYTHONDONTWRITEBYTECODE": "1"}, timeout=400, check=False)
    return sorted(folder.glob("node*.log"))


@pytest.mark.parametrize("place", ["loopback", "namespaces"])
@pytest.mark.parametrize("fault", CAUSES)
def test_the_cause_and_the_rank(shell, tmp_path, fault, place):
    chance = random.Random(f"{SEED} {fault} {place}")
    size = chance.randint(2, 8) if place == "loopback" else 2 * chance.randint(1, 4)
    culprit = chance.randrange(size)
    logs = launch(tmp_path / "job", place, size, fault, culprit, chance.randint(2, 5))

    whole = shell.json("explain", tmp_path / "job")
    assert (whole.problems, whole["findings"][0].get("rank")) == ([CAUSES[fault]], culprit)
    if place == "namespaces":
        assert whole["findings"][0]["host"] == f"node{culprit // (size // 2)}"

    # The logs alone may not tell whose call was the odd one, and must then name nobody.
    finding = shell.json("explain", *logs)["findings"][0]
    if fault in ("collective", "size"):
        assert finding["cause"].startswith("collective-") and finding.get("rank", culprit) == culprit
    else:
        assert (finding["cause"], finding.get("rank")) == (CAUSES[fault], culprit)


@pytest.mark.parametrize("place", ["loopback", "namespaces"])
def test_a_job_that_ends_well(shell, tmp_path, place):
    launch(tmp_path / "job", place, 4, "none", 0, 0)
    assert len(list((tmp_path / "job/dumps").iterdir())) == 4
    report = shell.json("explain", tmp_path / "job")
    assert (report.problems, report["unknown"]) == ([], [])


def test_a_port_that_is_taken(shell, tmp_path):
    holder = "import socket, subprocess, sys; s = socket.create_server(('', 29500)); subprocess.run(sys.argv[1:])"
    python = real.environment(real.NEWEST) / "bin/python"
    launch(tmp_path / "job", "loopback", 2, "none", 0, 0, wrapper=[python, "-c", holder])
    report = shell.json("explain", tmp_path / "job")
    assert report.problems == ["launcher-misconfigured"] and "--master_port" in report.fix["summary"]
    assert "rank" not in report["findings"][0]


@pytest.fixture(scope="module")
def nccl_strings():
    library = real.site_packages(real.NEWEST) / "nvidia/nccl/lib/libnccl.so.2"
    listing = subprocess.run(["strings", "-n", "16", library], capture_output=True, text=True, check=True).stdout
    return [line for line in listing.splitlines() if " " in line]


SEGMENT = ["creating", "/dev/shm/nccl-Ab12", "No space left on device"]


@pytest.mark.parametrize(
    ("words", "texts", "cause"),
    [
        ("Multiple Ranks are using the same GPU", [], "launcher-misconfigured"),
        ("Bootstrap : no socket interface found", [], "nodes-cannot-connect"),
        ("Error while %s shared memory segment", SEGMENT, "shared-memory-too-small"),
        ("Call to ibv_reg_mr failed", ["Cannot allocate memory"], "rdma-fabric-unreachable"),
        ("Call to ibv_reg_mr_iova2 failed", ["Cannot allocate memory"], "rdma-fabric-unreachable"),
        ("Mismatched NCCL version detected", [], "launcher-misconfigured"),
        ("NET/IB: Got completion from peer", ["10.0.0.2<4000>", "IBV_WC_RETRY_EXC_ERR"], "rdma-fabric-unreachable"),
        ("Failed to bind NVLink SHARP", [], "fabric-manager-down"),
        ("P2P is disabled between NVLINK connected GPUs", [], "p2p-broken"),
        ("message truncated : receiving", [], "collective-mismatch"),
        ("socketProgress: Connection closed by remote peer", [], "cause-not-in-text"),
        ("NET/IB : No device found", [], None),
    ],
)
def test_the_words_of_the_real_nccl(shell, nccl_strings, words, texts, cause):
    """`texts` fill the first of a message's %s."""
    form = next((line for line in nccl_strings if words in line), None)
    assert form, "this NCCL no longer says that"
    given = iter(texts)
    line = re.sub("%s", lambda _: next(given, "node7"), re.sub(r"%[-\d.]*[lz]*[duxp]", "12", form))
    report = shell.json("explain", input=f"node7:812:812 [0] NCCL {'WARN' if cause else 'INFO'} {line}\n")
    assert report.problems[:1] == ([cause] if cause else [])
