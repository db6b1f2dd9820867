"""An inherited training program whose labels count from 1, so that the last class is one too high."""

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

features = torch.randn(10, 4)
labels = torch.arange(1, 11)

model = nn.Linear(4, 10).cuda()
criterion = nn.CrossEntropyLoss().cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)

for x, y in DataLoader(TensorDataset(features, labels), batch_size=2):
    optimizer.zero_grad()
    loss = criterion(model(x.cuda()), y.cuda())
    loss.backward()
    optimizer.step()
