"""A job for torchrun, in which one rank goes wrong: faulty_job.py FAULT RANK STEP FOLDER_FOR_DUMPS"""

import datetime
import os
import signal
import sys
import time
from pathlib import Path

import torch
import torch.distributed as dist

fault, culprit, bad_step = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
rank = int(os.environ["RANK"])


def dump() -> None:
    """With NCCL, PyTorch does this by itself on every rank. Odd ranks write JSON, so that both forms are met."""
    recorder = torch._C._distributed_c10d
    data = recorder._dump_fr_trace_json() if rank % 2 else recorder._dump_fr_trace()
    Path(sys.argv[4], f"trace_{rank}").write_bytes(data)


def step(fault: str) -> None:
    if fault == "late":
        dump()
        time.sleep(30)
        # As a scheduler would in the end, on a machine where nothing has failed.
        os.kill(os.getpid(), signal.SIGTERM)
    elif fault == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    elif fault == "raising":
        raise RuntimeError("the batch has no labels")
    elif fault == "collective":
        dist.broadcast(torch.ones(4), src=(rank + 1) % dist.get_world_size())
    elif fault == "size":
        dist.all_reduce(torch.ones(4000))
    else:
        dist.all_reduce(torch.ones(4))


if fault == "interface" and rank == culprit:
    os.environ["GLOO_SOCKET_IFNAME"] = "eth9"
dist.init_process_group("gloo", timeout=datetime.timedelta(seconds=60))
dist.barrier()
dist.set_timeout(datetime.timedelta(seconds=5))
# torchrun stops the others as soon as one has failed, which would be before their dumps.
if (fault, rank) != ("late", culprit):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
try:
    for number in range(6):
        step(fault if (rank, number) == (culprit, bad_step) else "")
finally:
    dump()
dist.destroy_process_group()
