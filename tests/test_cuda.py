import numpy as np
import pytest
import torch
from helpers import DEMO, REFERENCE, assert_same, demo_pairs, evaluate
from meters import metered
from test_logits import MASKS, model_output, script

import toolbox

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")

#: With this many labels to ignore, torch.isin would wait for the GPU.
MANY = range(2, 256)


def test_the_fused_kernels_agree_with_numpy():
    pytest.importorskip("triton")
    from triton_cases import agree

    agree("cuda:0")


@pytest.mark.parametrize("protocol", toolbox.PROTOCOLS)
@pytest.mark.parametrize("root", [DEMO, REFERENCE / "edge", REFERENCE / "resize"])
def test_eval_equals_numpy(root, protocol):
    on_gpu = evaluate(root, protocol=protocol, device="cuda", workers=4)
    for found, expected in zip(on_gpu.runs, evaluate(root, protocol=protocol).runs, strict=True):
        assert_same(found.scores, expected.scores, 1e-9)


def test_updates_do_not_wait_and_equal_numpy(demo_results):
    pairs = [[torch.tensor(one).cuda() for one in pair] for pair in demo_pairs().values()]
    toolbox.score(*pairs[0])
    saliency, segmentation = toolbox.SaliencyMeter(), toolbox.SegmentationMeter(2, ignore=MANY)
    torch.cuda.set_sync_debug_mode("error")
    try:
        for levels, mask in pairs:
            saliency.update(levels / 255, mask)
            segmentation.update(levels > 128, mask > 128)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert_same(saliency.compute(), demo_results.run("Soft", "Blobs").scores, 1e-9)
    reference = toolbox.SegmentationMeter(2, backend="numpy")
    reference.update([levels > 128 for levels, _ in pairs], [mask > 128 for _, mask in pairs])
    np.testing.assert_array_equal(segmentation.compute().confusion, reference.compute().confusion)


def test_logits_equal_the_test_script_on_the_same_gpu():
    logits = model_output().cuda()
    meter = toolbox.SaliencyMeter(logits=True, quantize="truncate")
    meter.update(logits, MASKS)
    saved = [script(*pair) for pair in zip(logits, MASKS, strict=True)]
    assert_same(meter.compute(), metered(saved, MASKS), 1e-9)


def test_unannounced_logits_are_reported_by_compute():
    meter = toolbox.SaliencyMeter()
    meter.update(torch.linspace(-4, 4, 64).view(8, 8).cuda(), torch.eye(8).cuda())
    with pytest.raises(toolbox.InputError, match="sigmoid"):
        meter.compute()
