"""Run by test_distributed.py, under torchrun."""

import numpy as np
import pytest
import torch.distributed
from helpers import DEMO, assert_same, demo_pairs, evaluate
from torch.utils.data import DistributedSampler

import toolbox

torch.distributed.init_process_group("gloo")
rank = torch.distributed.get_rank()
pairs = list(demo_pairs(count=7).values())
labelled = [(levels // 86, mask // 255) for levels, mask in pairs]


def fill(meter, some):
    for pair in some:
        meter.update(*pair)
    return meter


expected = fill(toolbox.SaliencyMeter(), pairs).compute(sync=False)
matrix = fill(toolbox.SegmentationMeter(3), labelled).compute(sync=False).confusion

# The last rank sees nothing.
share = slice(rank, None, 2) if rank < 2 else slice(0)
assert_same(fill(toolbox.SaliencyMeter(), pairs[share]).compute(), expected)
assert_same(fill(toolbox.SaliencyMeter(backend="torch"), pairs[share]).compute(), expected, 1e-12)
np.testing.assert_array_equal(
    fill(toolbox.SegmentationMeter(3), labelled[share]).compute().confusion, matrix
)

# The sampler pads 7 images to 9.
for shuffle in (False, True):
    indices = list(DistributedSampler(pairs, shuffle=shuffle))
    batch = [[pairs[index][side] for index in indices] for side in (0, 1)]
    assert fill(toolbox.SaliencyMeter(), [batch]).compute().images == 9
    assert_same(fill(toolbox.SaliencyMeter(dataset_size=7), [batch]).compute(), expected)
    meter = fill(toolbox.SegmentationMeter(3, dataset_size=7), [labelled[i] for i in indices])
    np.testing.assert_array_equal(meter.compute().confusion, matrix)

# One rank's late fault reaches all.
meter = fill(toolbox.SaliencyMeter(), pairs)
meter._fault = "the map holds NaN" if rank == 1 else None
with pytest.raises(toolbox.InputError, match="NaN"):
    meter.compute()

for found, alone in zip(evaluate(DEMO, distributed=True).runs, evaluate(DEMO).runs, strict=True):
    assert_same(found.scores, alone.scores)
with pytest.raises(toolbox.InputError, match="different files"):
    evaluate(DEMO, distributed=True, datasets=["Blobs" if rank else "Islands"])

torch.distributed.destroy_process_group()
