"""Time and memory at a usual size of each input, and at ten times that."""

import json
from collections.abc import Callable
from pathlib import Path

from inputs import write_fleet, write_log
from measuring import Command, peak_megabytes, seconds_of
from support import standins
from support.linking import shared
from support.shell import RTX_3090, Shell
from support.tools import CUWHY

DRIVER = ("580.65.06", 13000)


def a100s(count: int) -> list[str]:
    return [f"NVIDIA A100-SXM4-80GB|8|0|{bus:02x}|20b2" for bus in range(16, 16 + count)]


def machine(folder: Path, *gpus: str) -> Shell:
    shell = Shell(folder)  # type: ignore[no-untyped-call]
    shell.add_driver(*DRIVER, *gpus)  # type: ignore[no-untyped-call]
    return shell


def packages(folder: Path, count: int, _: Path) -> Command:
    """One in twenty is a compiled extension of PyTorch."""
    shell = machine(folder, RTX_3090)
    site = shell.activate()  # type: ignore[no-untyped-call]
    standins.torch("2.7.1+cu126", standins.CU126).unpack(site)  # type: ignore[no-untyped-call]
    for number in range(count):
        name = f"package{number}"
        if number % 20 == 0:
            package = standins.extension(name, standins.fatbin("sm_80 sm_86"))  # type: ignore[no-untyped-call]
        else:
            package = standins.Package(name, "1.0", {f"{name}/part{part}.py": "" for part in range(20)})
        package.unpack(site)
    return Command([CUWHY], shell.env, "2.7.1")


def libraries(folder: Path, count: int, _: Path) -> Command:
    """Each library needs the next, so that the loader's search is made for every one."""
    shell = machine(folder, RTX_3090)
    model = shared(folder / "libpart0000.so", needs=["libpart9999.so"]).read_bytes()  # type: ignore[no-untyped-call]
    for number in range(count):
        names = model.replace(b"part0000", b"part%04d" % number)
        (folder / f"libpart{number:04}.so").write_bytes(
            names.replace(b"part9999", b"part%04d" % ((number + 1) % count))
        )
    shell.put_on_library_path(folder)  # type: ignore[no-untyped-call]
    return Command([CUWHY, "check", "--verbose", "--program", folder / "libpart0000.so"], shell.env, "libpart")


def scanned_libraries(folder: Path, count: int, _: Path) -> Command:
    library = standins.library(content=standins.fatbin(standins.CU126))  # type: ignore[no-untyped-call]
    for number in range(count):
        (folder / f"lib{number}.so").write_bytes(library)
    return Command([CUWHY, "scan", folder], {}, "lib399.so")


def gpus(folder: Path, count: int, python: Path) -> Command:
    return Command([CUWHY, "--python", python], machine(folder, *a100s(count)).env, "fits your GPUs")


def log(folder: Path, megabytes: int, _: Path) -> Command:
    return Command([CUWHY, "explain", write_log(folder / "train.log", megabytes)], {}, "gpu-newer")


def fleet_of(folder: Path, count: int, python: Path, driver_of: Callable[[int], str]) -> Path:
    shell = machine(folder, *a100s(8))
    shell.env |= {"SLURM_JOB_ID": "JOB", "SLURM_GPUS_ON_NODE": "8"}
    snapshot = json.loads(shell.cuwhy("snapshot", "--name", "NODE", "--python", python).stdout)  # type: ignore[no-untyped-call]
    ports = [{"name": f"mlx5_{port}:1", "state": "ACTIVE", "rate_gbps": 200, "times_down": 1} for port in range(8)]
    snapshot["facts"].setdefault("health", {})["ports"] = ports
    line = json.dumps(snapshot, separators=(",", ":")).replace(DRIVER[0], "DRIVER")
    return write_fleet(folder / "fleet.jsonl", count, line + "\n", driver_of)


def usual_fleet(folder: Path, count: int, python: Path) -> Path:
    """One node in a hundred has another driver."""
    return fleet_of(folder, count, python, lambda node: DRIVER[0] if node % 100 else "580.95.05")


def nodes(folder: Path, count: int, python: Path) -> Command:
    return Command([CUWHY, "fleet", usual_fleet(folder, count, python)], {}, f"0 of the {count} nodes")


def nodes_in_jq(folder: Path, count: int, python: Path) -> Command:
    return Command(["/usr/bin/jq", ".name", usual_fleet(folder, count, python)], {}, "node00999")


def drivers(folder: Path, count: int, python: Path) -> Command:
    lines = fleet_of(folder, count, python, lambda node: f"580.{65 + node // 100}.{node % 100:02}")
    return Command([CUWHY, "fleet", lines], {}, f"0 of the {count} nodes")


INPUTS: list[tuple[str, int, Callable[[Path, int, Path], Command]]] = [
    ("`check`: packages", 200, packages),
    ("`check --program`: libraries", 50, libraries),
    ("`scan`: libraries", 400, scanned_libraries),
    ("`check`: GPUs", 8, gpus),
    ("`explain`: MB of log", 100, log),
    ("`fleet`: nodes", 1000, nodes),
    ("`jq .name`: the same nodes", 1000, nodes_in_jq),
    ("`fleet`: nodes, each with its own driver", 1000, drivers),
]


def measure_growth(scratch: Path, python: Path) -> None:
    print("\n| Input | Sizes | Time, ms | Memory, MB |\n|---|---|---|---|")
    for work, usual, prepare in INPUTS:
        commands = []
        for size in (usual, 10 * usual):
            folder = scratch / f"{prepare.__name__}-{size}"
            folder.mkdir(parents=True)
            commands.append(prepare(folder, size, python))
        small, large = map(peak_megabytes, commands)
        short, long = seconds_of([(command, 1) for command in commands], 5)
        print(
            f"| {work} | {usual:,} and {10 * usual:,} "
            f"| {short * 1000:,.0f} and {long * 1000:,.0f}: x{long / short:.1f} "
            f"| {small:.0f} and {large:.0f}: x{large / small:.1f} |",
            flush=True,
        )
