"""Run by test_distributed.py, under torchrun."""

import numpy as np
import pytest
import torch.distributed
from helpers import DEMO, assert_same, demo_pairs, evaluate
from torch.utils.data import DistributedSampler

import toolbox
from toolbox.jobs.distributed import end_process_group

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

# Without padding, the last image of a rank is a real one, however unevenly they are shared.
for cuts in [(0, 2, 4, 7), (0, 1, 7, 7)]:
    own = slice(*cuts[rank : rank + 2])
    assert_same(fill(toolbox.SaliencyMeter(dataset_size=7), pairs[own]).compute(), expected)
    meter = fill(toolbox.SegmentationMeter(3, dataset_size=7), labelled[own])
    np.testing.assert_array_equal(meter.compute().confusion, matrix)

# No sampler gives these counts, but for the last: that one drops an image.
for counts in [(3, 3, 2), (2, 3, 3), (4, 4, 4), (2, 2, 2)]:
    for meter in (
        toolbox.SaliencyMeter(dataset_size=7),
        toolbox.SegmentationMeter(3, dataset_size=7),
    ):
        fill(meter, [(labels, truth * 0) for labels, truth in labelled[: counts[rank]]])
        with pytest.raises(toolbox.InputError, match="does not fit dataset_size=7"):
            meter.compute()
        assert meter.compute(sync=False).images == counts[rank]

with torch.inference_mode():
    assert_same(fill(toolbox.SaliencyMeter(), pairs[share]).compute(), expected)

# The guards see all ranks: only one of them has a bright map, or a 0/1 mask.
faint = [(levels if number == 0 else levels // 128, m) for number, (levels, m) in enumerate(pairs)]
assert_same(
    fill(toolbox.SaliencyMeter(normalize=False), faint[share]).compute(),
    fill(toolbox.SaliencyMeter(normalize=False), faint).compute(sync=False),
)
with pytest.raises(toolbox.InputError, match="only 0 and 1"):
    fill(toolbox.SaliencyMeter(), [labelled[0] if rank else pairs[0]]).compute()

# One rank's late fault reaches all.
meter = fill(toolbox.SaliencyMeter(), pairs)
meter._fault = "the map holds NaN" if rank == 1 else None
with pytest.raises(toolbox.InputError, match="NaN"):
    meter.compute()

for found, alone in zip(evaluate(DEMO, distributed=True).runs, evaluate(DEMO).runs, strict=True):
    assert_same(found.scores, alone.scores)
with pytest.raises(toolbox.InputError, match="different files"):
    evaluate(DEMO, distributed=True, datasets=["Blobs" if rank else "Islands"])

end_process_group()
