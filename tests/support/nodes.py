"""The kinds of node that the tests of `fleet` are made of."""

from support import standins
from support.shell import Shell

A100 = [f"NVIDIA A100-SXM4-80GB|8|0|{bus}|20b2" for bus in ("1a", "1b")]
V100 = [f"Tesla V100-SXM2-16GB|7|0|{bus}|1db1" for bus in ("1a", "1b")]
CU126 = "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90"
DRIVERS = {
    "usual": ("580.65.06", 13000, *A100),
    "older": ("550.54.15", 12040, *A100),
    "stale": ("470.256.02", 11040, *A100),
    "volta": ("580.65.06", 13000, *V100),
    "blackwell": ("580.65.06", 13000, "NVIDIA B200|10|0|1a|2901"),
    "mixed": ("580.65.06", 13000, A100[0], "NVIDIA B200|10|0|1b|2901"),
}


def cluster_shell(folder):
    """With one PyTorch for all nodes, as on a shared file system."""
    shell = Shell(folder)
    standins.torch("2.7.1+cu126", CU126).unpack(shell.activate())
    return shell


def groups(report):
    return {
        group["range"]: [f["cause"] for f in group["findings"] if f["severity"] != "note"] for group in report["groups"]
    }


def silent(report):
    return {nodes["range"]: nodes["why"] for nodes in report["silent"]}
