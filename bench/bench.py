"""cuwhy against its peers, side by side in one run, on the newest real PyTorch with a warm page cache."""

import statistics
import subprocess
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


def main(scratch: Path) -> None:
    python = real.environment(real.NEWEST) / "bin/python"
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
        main(Path(folder))
