"""The style of the ImageNet example: a --gpu number, spawned processes, and DistributedDataParallel over nccl."""

import argparse
import pathlib
import tempfile

import torch
from torch import distributed, multiprocessing, nn


def work(rank, args, rendezvous):
    gpu = args.gpu + rank
    torch.cuda.set_device(gpu)
    distributed.init_process_group("nccl", init_method=rendezvous, rank=rank, world_size=args.world_size)
    torch.manual_seed(rank)

    model = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4), nn.Linear(4, 1))
    model = nn.SyncBatchNorm.convert_sync_batchnorm(model).cuda(gpu)
    model = nn.parallel.DistributedDataParallel(model, device_ids=[gpu], output_device=gpu)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
    x = torch.randn(16, 4, device=gpu)
    y = torch.ones(16, 1, device=f"cuda:{gpu}")

    losses = []
    for _ in range(10):
        loss = nn.functional.mse_loss(model(x), y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())

    improved = torch.tensor(int(losses[-1] < losses[0])).to(gpu)
    distributed.all_reduce(improved)
    torch.cuda.synchronize(gpu)
    assert improved == args.world_size
    distributed.barrier()
    distributed.destroy_process_group()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--gpu", type=int, required=True, help="the first GPU to use")
    parser.add_argument("--world-size", type=int, default=2)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        multiprocessing.spawn(work, (args, pathlib.Path(folder, "rendezvous").as_uri()), nprocs=args.world_size)
    print("trained")
