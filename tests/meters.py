"""What the tests of the meters share."""

import numpy as np
from helpers import demo_pairs

import toolbox
from toolbox.inputs import batches
from toolbox.pixels import backends
from toolbox.pixels.statistics import Pending


def cropped_batch():
    """Four maps and their 0/255 masks, of one size."""
    maps, masks = zip(*demo_pairs(count=4).values(), strict=True)
    return tuple(np.stack([one[10:90, 10:100] for one in side]) for side in (maps, masks))


def metered(maps, masks, **options):
    meter = toolbox.SaliencyMeter(**options)
    meter.update(maps, masks)
    return meter.compute()


def run_ahead(monkeypatch):
    """As on a busy CUDA device, nothing is known of a batch until `compute` waits for it."""
    monkeypatch.setattr(backends.Backend, "runs_ahead", True)
    monkeypatch.setattr(
        batches, "fetch", lambda array: Pending(backends.fetch(array).result, lambda: False)
    )
