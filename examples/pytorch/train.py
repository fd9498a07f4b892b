"""Tell two spirals apart with PyTorch: all that a program needs to run under sweep.

It takes its parameters as flags, prints its metrics, and keeps a checkpoint in
SWEEP_RUN_DIR, so an interrupted run goes on where it was.
"""

import argparse
import math
import os
from pathlib import Path

import torch
from torch import nn


def spirals(rows: int, seed: int, device: str) -> tuple[torch.Tensor, torch.Tensor]:
    generator = torch.Generator().manual_seed(seed)
    labels = torch.randint(2, (rows,), generator=generator)
    radius = torch.rand(rows, generator=generator).sqrt()
    angle = math.pi * (3 * radius + labels)
    points = radius[:, None] * torch.stack([angle.cos(), angle.sin()], 1)
    points += 0.03 * torch.randn(rows, 2, generator=generator)
    return (3 * points).to(device), labels.to(device)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--lr", type=float, default=1e-2)
    parser.add_argument("--width", type=int, default=64)
    parser.add_argument("--epochs", type=int, default=10)
    args = parser.parse_args()

    # sweep shows a run its own GPU, or none on purpose. Asking is_available()
    # instead would hide a broken card behind a slow run on the CPU.
    device = "cuda" if os.environ.get("CUDA_VISIBLE_DEVICES") else "cpu"
    x, y = spirals(4096, 0, device)
    val_x, val_y = spirals(1024, 1, device)
    torch.manual_seed(0)
    net = nn.Sequential(
        nn.Linear(2, args.width), nn.ReLU(), nn.Linear(args.width, args.width), nn.ReLU(), nn.Linear(args.width, 2)
    ).to(device)
    optimizer = torch.optim.AdamW(net.parameters(), args.lr)

    checkpoint = Path(os.environ.get("SWEEP_RUN_DIR", ".")) / "checkpoint.pt"
    finished = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=device)
        net.load_state_dict(state["net"])
        optimizer.load_state_dict(state["optimizer"])
        finished = state["epoch"]

    for epoch in range(finished + 1, args.epochs + 1):
        torch.manual_seed(epoch)
        for rows in torch.randperm(len(x), device=device).split(128):
            optimizer.zero_grad()
            nn.functional.cross_entropy(net(x[rows]), y[rows]).backward()
            optimizer.step()
        with torch.no_grad():
            scores = net(val_x)
            loss = nn.functional.cross_entropy(scores, val_y).item()
            accuracy = (scores.argmax(1) == val_y).float().mean().item()
        print(f"epoch={epoch} val_loss={loss:.5f} val_accuracy={accuracy:.4f}")
        partial = checkpoint.with_suffix(".partial")
        torch.save({"net": net.state_dict(), "optimizer": optimizer.state_dict(), "epoch": epoch}, partial)
        partial.replace(checkpoint)


if __name__ == "__main__":
    main()
