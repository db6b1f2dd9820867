"""The usual style: one torch.device, mixed precision, and a checkpoint to resume from."""

import os
import tempfile

import torch
from torch import nn
from torch.cuda.amp import GradScaler, autocast

device = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(20, 8)
        self.rnn = nn.GRU(8, 8, batch_first=True)
        self.head = nn.Linear(8, 2)

    def forward(self, tokens):
        hidden = torch.zeros(1, len(tokens), 8).to(device)
        return self.head(self.rnn(self.embedding(tokens), hidden)[0][:, -1])


def train(tokens, path):
    model = Tagger().to(device)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    scaler = GradScaler()
    parts = {"model": model, "optimizer": optimizer, "scaler": scaler}
    if os.path.exists(path):
        for name, state in torch.load(path, map_location=device).items():
            parts[name].load_state_dict(state)

    for _ in range(10):
        optimizer.zero_grad()
        with autocast():
            loss = nn.functional.cross_entropy(model(tokens.to(device)), (tokens[:, -1] % 2).to(device))
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        scaler.step(optimizer)
        scaler.update()

    torch.save({name: part.state_dict() for name, part in parts.items()}, path)
    return loss.item()


torch.manual_seed(0)
assert device.type == "cuda"
with tempfile.TemporaryDirectory() as folder:
    tokens = torch.randint(20, (16, 5))
    first, resumed = (train(tokens, os.path.join(folder, "last.pt")) for _ in range(2))
assert resumed < first
print("trained")
