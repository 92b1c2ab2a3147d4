"""Exact validation scores in a training loop.

python examples/validate.py
torchrun --nproc-per-node 2 examples/validate.py
"""

import os
import time

import torch
from torch import distributed, nn
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset

import toolbox


def noisy_discs(count: int, seed: int) -> TensorDataset:
    generator = torch.Generator().manual_seed(seed)
    y, x = 16 + 32 * torch.rand(2, count, 1, 1, 1, generator=generator)
    masks = (torch.arange(64)[:, None] - y) ** 2 + (torch.arange(64) - x) ** 2 < 150
    return TensorDataset(masks + 0.7 * torch.randn(masks.shape, generator=generator), masks)


def main() -> None:
    parallel, device = "LOCAL_RANK" in os.environ, torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(device)
    torch.manual_seed(0)
    model: nn.Module = nn.Conv2d(1, 1, 7, padding=3).to(device)
    if parallel:
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
        model = nn.parallel.DistributedDataParallel(model)
    optimiser = torch.optim.Adam(model.parameters(), 0.02)

    def batches(dataset: TensorDataset) -> DataLoader:
        return DataLoader(dataset, 4, sampler=DistributedSampler(dataset) if parallel else None)

    training, validation = noisy_discs(64, seed=1), noisy_discs(21, seed=2)
    # Logits become levels as in the usual test script.
    # With the size known, the images that DistributedSampler repeats count only once.
    meter = toolbox.SaliencyMeter(logits=True, quantize="truncate", dataset_size=len(validation))
    for epoch in range(3):
        for images, masks in batches(training):
            logits = model(images.to(device))
            nn.functional.binary_cross_entropy_with_logits(logits, masks.to(logits)).backward()
            optimiser.step()
            optimiser.zero_grad()

        meter.reset()
        with torch.no_grad():
            for images, masks in batches(validation):
                meter.update(model(images.to(device)), masks)
        scores = meter.compute()  # Every rank calls this, and gets the scores of all.
        if not parallel or distributed.get_rank() == 0:
            print(f"epoch {epoch}: {scores.images} images, S {scores.s_measure:.4f}")
    if parallel:
        time.sleep(0.25)  # torch 2.1 can hang if the group ends just after a gather.
        distributed.destroy_process_group()


if __name__ == "__main__":
    main()
