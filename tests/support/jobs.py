"""Made-up logs and flight-recorder dumps, in the forms that tests/real/test_jobs.py meets for real."""

from typing import Any

C10D = "/venv/lib/python3.12/site-packages/torch/distributed/distributed_c10d.py"
TIMED_OUT = "[unbound_buffer.cc:78] Timed out waiting 5000ms for recv operation to complete"
PEER_LEFT = "[pair.cc:561] Connection closed by peer [10.0.0.2]:27789."


def call(operation: str = "all_reduce", size: int = 4, line: int = 31, group: str = "0") -> dict[str, Any]:
    return {
        "profiling_name": f"nccl:{operation}",
        "process_group": (group, "default_pg"),
        "input_sizes": [[size]],
        "input_dtypes": ["Float"],
        "is_p2p": False,
        "frames": [
            {"name": operation, "filename": C10D, "line": 3967},
            {"name": "step", "filename": "/work/train.py", "line": line},
        ],
    }


USUAL = call()


def dump(
    size: int, calls: list[dict[str, Any]], pending: int = 0, groups: dict[str, list[int]] | None = None
) -> dict[str, Any]:
    """The last `pending` calls have not ended."""
    counts: dict[str, int] = {}
    entries = []
    for index, one in enumerate(calls):
        group = one["process_group"][0]
        counts[group] = counts.get(group, 0) + 1
        state = "completed" if index < len(calls) - pending else "scheduled"
        entries.append(one | {"record_id": index, "collective_seq_id": counts[group], "state": state})
    config = {name: {"name": name, "ranks": str(ranks)} for name, ranks in (groups or {"0": [*range(size)]}).items()}
    return {"version": "2.10", "pg_config": config, "entries": entries}


def raised(rank: int, error: str, inner: str = "") -> str:
    lines = ["Traceback (most recent call last):", '  File "/work/train.py", line 31, in step', "    step(batch)"]
    if inner:
        lines += [f'  File "{C10D}", line 3974, in {inner}', "    work.wait()"]
    return "".join(f"[rank{rank}]: {line}\n" for line in [*lines, error])


def gloo_error(rank: int, message: str, operation: str = "all_reduce") -> str:
    return raised(rank, f"RuntimeError: {message}", operation)


def watchdog(rank: int, operation: str = "ALLREDUCE", size: int = 4) -> str:
    return (
        f"[rank{rank}]:[E1201 09:30:00.123456789 ProcessGroupNCCL.cpp:616] [Rank {rank}] Watchdog caught collective "
        f"operation timeout: WorkNCCL(SeqNum=812, OpType={operation}, NumelIn={size}, NumelOut={size}, "
        "Timeout(ms)=600000) ran for 600010 milliseconds before timing out.\n"
    )


def progress(steps: int) -> str:
    return "".join(f"step {step} loss=0.{9000 - step}\n" for step in range(steps))


def summary(host: str, statuses: dict[int, int], time: str = "09:30:05") -> str:
    """torchrun's, with the first of these ranks as its "Root Cause"."""
    root, *others = (
        f"[{index}]:\n  time      : 2026-12-01_{time}\n  host      : {host}\n"
        f"  rank      : {rank} (local_rank: {rank % 8})\n  exitcode  : {status} (pid: {4000 + rank})\n"
        for index, (rank, status) in enumerate(statuses.items())
    )
    return (
        "torch.distributed.elastic.multiprocessing.errors.ChildFailedError:\ntrain.py FAILED\n"
        f"Failures:\n{''.join(others)}Root Cause (first observed failure):\n{root}"
    )
