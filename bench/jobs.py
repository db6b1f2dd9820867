"""`explain` on the logs and the dumps of a job that hangs, at two sizes."""

import json
import pickle
from pathlib import Path

from measuring import Command, peak_megabytes, seconds_of
from support import jobs
from support.tools import CUWHY

SIZES = (410, 4096)
CALLS = 200
MOST_GROWTH = 12
MOST_MEGABYTES = 200


def write_job(folder: Path, size: int) -> Command:
    """A log and a dump for each rank, of which one never comes to the last collective."""
    folder.mkdir(parents=True)
    late = size * 2 // 3
    calls = [jobs.call(size=1024 * (1 + index % 20), line=30 + index % 5) for index in range(CALLS)]
    waiting = jobs.dump(size, calls, pending=1)
    forms = [pickle.dumps(waiting, 2), json.dumps(waiting).encode()]
    for rank in range(size):
        start = (
            f"node{rank // 8}:812:812 [{rank % 8}] NCCL INFO comm 0x55d0 rank {rank} nranks {size} - Init COMPLETE\n"
        )
        (folder / f"rank{rank}.log").write_text(start + jobs.progress(200) + jobs.watchdog(rank) * (rank != late))
        (folder / f"trace_{rank}").write_bytes(forms[rank % 2])
    (folder / f"trace_{late}").write_bytes(pickle.dumps(jobs.dump(size, calls[:-1]), 2))
    return Command([CUWHY, "explain", folder], {"LANG": "C.UTF-8"}, f"rank {late} never came")


def measure_jobs(scratch: Path) -> None:
    commands = [write_job(scratch / str(size), size) for size in SIZES]
    small, large = map(peak_megabytes, commands)
    short, long = seconds_of([(command, 1) for command in commands], 3)
    missed = "" if long <= MOST_GROWTH * short and large < MOST_MEGABYTES else ", missed"
    print("\n| Input | Sizes | Time, ms | Memory, MB | Goal |\n|---|---|---|---|---|")
    print(
        f"| `explain`, ranks with a log and a dump | {SIZES[0]:,} and {SIZES[1]:,} "
        f"| {short * 1000:,.0f} and {long * 1000:,.0f}: x{long / short:.1f} | {small:.0f} and {large:.0f} "
        f"| x{MOST_GROWTH}, {MOST_MEGABYTES} MB{missed} |"
    )
