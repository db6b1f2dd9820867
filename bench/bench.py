"""cuwhy against its peers, side by side in one run, on the newest real PyTorch with a warm page cache.

With the argument "fleet", only the rows of fleets are measured.
"""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from support import real
from support.shell import RTX_3090, Shell
from support.tools import CUWHY, NVIDIA

Command = Sequence[str | Path]


@dataclass
class Cost:
    seconds: float
    megabytes: float


def measure(command: Command, runs: int, env: dict[str, str]) -> Cost:
    """The median time. Memory comes from GNU time: a child of this script would be charged with the script's own."""
    first = subprocess.run(["/usr/bin/time", "-f", "%M", *command], env=env, capture_output=True, check=True)
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - start)
    return Cost(statistics.median(times), int(first.stderr.split()[-1]) / 1024)


def compare(work: str, ours: Cost, peer: str, theirs: Cost) -> None:
    print(
        f"{work:<24}{ours.seconds * 1000:8.1f} ms {ours.megabytes:4.0f} MB   "
        f"{peer:<16}{theirs.seconds * 1000:8.0f} ms {theirs.megabytes:5.0f} MB   {theirs.seconds / ours.seconds:6.1f}x"
    )


def write_fleet(path: Path, nodes: int, usual: str, odd: str) -> Path:
    """Every node has its own name, UUIDs and load, and one in a hundred has another driver."""
    with path.open("w") as file:
        for node in range(nodes):
            line = (usual if node % 100 else odd).replace("NODE", f"node{node:05}")
            line = re.sub(r"(GPU-\w\w)\w{6}", rf"\g<1>{node:06x}", line)
            file.write(line.replace('"used":0', f'"used":{node % 5000}'))
    return path


def fleets(scratch: Path, python: Path) -> None:
    shell = Shell(scratch / "fleet")  # type: ignore[no-untyped-call]
    gpus = [f"NVIDIA A100-SXM4-80GB|8|0|{bus:02x}|20b2" for bus in range(16, 24)]
    snapshots = []
    for driver in ("580.65.06", "580.95.05"):
        shell.add_driver(driver, 13000, *gpus)  # type: ignore[no-untyped-call]
        snapshots.append(shell.cuwhy("snapshot", "--name", "NODE", "--python", python).stdout)  # type: ignore[no-untyped-call]
    env = {"PATH": "/usr/bin:/bin"}
    costs = []
    for nodes in (1_000, 10_000):
        lines = write_fleet(scratch / "fleet.jsonl", nodes, *snapshots)
        report = subprocess.run([CUWHY, "fleet", lines], env=env, capture_output=True, text=True, check=True).stdout
        assert f"0 of the {nodes} nodes" in report, report
        costs.append(measure([CUWHY, "fleet", lines], 5, env))
        compare(f"fleet of {nodes:,}", costs[-1], "jq -c .schema", measure(["jq", "-c", ".schema", lines], 3, env))
    print(f"{len(snapshots[0]):,} bytes a node; ten times the nodes take {costs[1].seconds / costs[0].seconds:.1f}x")


def one_machine(scratch: Path, python: Path) -> None:
    library = real.site_packages(real.NEWEST) / "torch/lib/libtorch_cuda.so"
    cuobjdump = NVIDIA / "bin/cuobjdump"
    plain = {"PATH": f"{python.parent}:/usr/bin:/bin", "HOME": str(scratch)}
    # cuwhy gets a driver that answers at once, so that every rule runs.
    shell = Shell(scratch)  # type: ignore[no-untyped-call]
    shell.add_driver("580.65.06", 13000, RTX_3090)  # type: ignore[no-untyped-call]
    with_driver = shell.env | plain

    print(real.NEWEST)
    collect_env = measure([python, "-m", "torch.utils.collect_env"], 5, plain)
    compare("check", measure([CUWHY], 50, with_driver), "collect_env", collect_env)
    listing = measure([cuobjdump, "--list-elf", "--list-ptx", library], 3, plain)
    compare("scan libtorch_cuda.so", measure([CUWHY, "scan", library], 50, plain), "cuobjdump", listing)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        interpreter = real.environment(real.NEWEST) / "bin/python"
        if sys.argv[1:] != ["fleet"]:
            one_machine(Path(folder), interpreter)
        fleets(Path(folder), interpreter)
