"""The old style: .cuda() everywhere, DataParallel, and pinned memory with workers."""

import os

import torch
from torch import nn
from torch.autograd import Variable
from torch.backends import cudnn
from torch.utils.data import DataLoader, TensorDataset

os.environ["CUDA_VISIBLE_DEVICES"] = "0,1"


def main():
    assert torch.cuda.is_available(), "this program needs a GPU"
    cudnn.benchmark = True
    torch.manual_seed(0)
    torch.cuda.manual_seed_all(0)

    images = torch.randn(32, 1, 6, 6)
    data = TensorDataset(images, (images.mean((1, 2, 3)) > 0).long())
    loader = DataLoader(data, batch_size=8, shuffle=True, num_workers=2, pin_memory=True)
    model = nn.Sequential(nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.ReLU(), nn.Flatten(), nn.Linear(32, 2))
    model = nn.DataParallel(model, device_ids=[0, 1]).cuda()
    criterion = nn.CrossEntropyLoss(torch.cuda.FloatTensor([1, 2])).cuda()
    optimizer = torch.optim.SGD(model.module.parameters(), lr=0.05)

    losses = []
    for _ in range(4):
        losses.append(0)
        for x, y in loader:
            loss = criterion(model(Variable(x.cuda(non_blocking=True))), y.type(torch.cuda.LongTensor))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses[-1] += loss.item()
        torch.cuda.empty_cache()

    assert losses[-1] < losses[0]
    assert all(key.startswith("module.") for key in model.state_dict())
    print("trained")


if __name__ == "__main__":
    main()
