"""What one command costs: time, memory, files and bytes."""

import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

DROP_CACHES = Path("/proc/sys/vm/drop_caches")


@dataclass
class Command:
    words: Sequence[str | Path]
    env: dict[str, str]
    # What it must print, so that a quick failure is never taken for speed.
    prints: str = ""

    def run(self, *wrapper: str | Path) -> None:
        # Into a pipe: grep stops at the first match when it writes to /dev/null.
        done = subprocess.run([*wrapper, *self.words], env=self.env, capture_output=True, check=False)
        assert done.returncode in (0, 1) and self.prints.encode() in done.stdout, done


@dataclass
class Reads:
    files: int
    megabytes: float


def empty_page_cache() -> None:
    os.sync()
    DROP_CACHES.write_text("3")


def seconds_of(
    runs: Sequence[tuple[Command, int]], rounds: int, before: Callable[[], None] | None = None
) -> list[float]:
    """The median of each command. They take turns, so that a busy moment of the machine falls on all."""
    times: list[list[float]] = [[] for _ in runs]
    for _ in range(rounds):
        for own, (command, count) in zip(times, runs, strict=True):
            for _ in range(count):
                if before:
                    before()
                start = time.perf_counter()
                command.run()
                own.append(time.perf_counter() - start)
    return [statistics.median(own) for own in times]


def peak_megabytes(command: Command) -> float:
    """From GNU time: a child of this script would be charged with the script's own memory."""
    with tempfile.NamedTemporaryFile("r") as result:
        command.run("/usr/bin/time", "-f", "%M", "-o", result.name)
        return int(result.read().split()[-1]) / 1024


def reads_of(command: Command) -> Reads:
    """The files and folders that it and its children open, and what they read. Mapped pages are not counted."""
    with tempfile.TemporaryDirectory() as folder:
        command.run("/usr/bin/strace", "-ff", "-z", "-s0", "-e", "trace=open,openat,read,pread64", "-o", f"{folder}/t")
        calls = "".join(trace.read_text(errors="replace") for trace in Path(folder).iterdir())
    sizes = re.findall(r"^p?read(?:64)?\(.* = (\d+)$", calls, re.MULTILINE)
    return Reads(len(re.findall(r"^open", calls, re.MULTILINE)), sum(map(int, sizes)) / 2**20)
