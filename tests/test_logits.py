"""`logits=True` and `quantize=` give what the usual test script's PNGs give through `eval`."""

import sys

import numpy as np
import pytest
import torch
from helpers import assert_same, demo_pairs, evaluate, write_pairs
from meters import metered
from torch.nn.functional import interpolate

import toolbox
from toolbox.pixels.logits import probabilities

MASKS = [mask for _, mask in demo_pairs(count=3).values()]


def model_output(side=44):
    """(3, 1, side, side), from confident to unsure."""
    small = [interpolate(torch.tensor(m)[None, None] / 255, side, mode="area") for m in MASKS]
    noise = torch.randn(3, 1, side, side, generator=torch.Generator().manual_seed(0))
    return (torch.cat(small) - 0.5) * torch.tensor([40, 12, 2]).view(3, 1, 1, 1) + noise


def script(logits, mask, quantize="truncate"):
    upsampled = interpolate(logits[None], mask.shape, mode="bilinear", align_corners=False)
    p = upsampled.sigmoid().cpu().numpy().squeeze()
    p = (p - p.min()) / (p.max() - p.min() + 1e-8)
    return (p * 255 if quantize == "truncate" else np.rint(p * 255)).astype(np.uint8)


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize("quantize", ["truncate", "round"])
@pytest.mark.parametrize("side", [44, 352])
def test_the_meter_equals_the_scripts_files(tmp_path, side, quantize, normalize, backend):
    logits = model_output(side)
    saved = [(script(*pair, quantize), pair[1]) for pair in zip(logits, MASKS, strict=True)]
    expected = evaluate(write_pairs(tmp_path, dict(enumerate(saved))), normalize=normalize)
    options = {"logits": True, "quantize": quantize, "normalize": normalize, "backend": backend}
    for given in logits.clone().requires_grad_(), logits.numpy():
        found = metered(given, MASKS, **options)
        assert_same(found, expected.run().scores, 1e-12)
        assert found.notes == expected.run().scores.notes
    np.testing.assert_array_equal(logits, model_output(side))


def test_a_batch_is_stretched_image_by_image(backend):
    logits, masks = model_output(), np.stack([mask[:83, :91] for mask in MASKS])
    saved = [script(*pair) for pair in zip(logits, masks, strict=True)]
    found = metered(logits, masks, logits=True, quantize="truncate", backend=backend)
    assert_same(found, metered(saved, masks), 1e-12)
    one = toolbox.score(logits[2], masks[2], logits=True, quantize="truncate", backend=backend)
    assert_same(one, toolbox.score(saved[2], masks[2]), 1e-12)


def test_an_images_place_in_the_batch_changes_no_bit():
    logits = 3 * torch.randn(16, 5, 5, generator=torch.Generator().manual_seed(0))
    alone = torch.cat([probabilities(one, (7, 9)) for one in logits.split(1)])
    np.testing.assert_array_equal(probabilities(logits, (7, 9)), alone)


def test_logits_of_the_masks_size_are_left_as_they_were(backend):
    logits = model_output()
    metered(logits, logits > 0, logits=True, backend=backend)
    np.testing.assert_array_equal(logits, model_output())


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_is_widened_first(dtype, backend):
    logits = model_output().to(dtype)
    found = metered(logits, MASKS, logits=True, backend=backend)
    assert_same(found, metered(logits.float(), MASKS, logits=True), 1e-12)


@pytest.mark.parametrize("shape", [(44, 44), (97, 20), (1, 301)])
def test_without_torch_numpy_takes_the_same_steps(monkeypatch, shape):
    logits = 10 * model_output()[:, 0]
    expected = probabilities(logits, shape)
    monkeypatch.delitem(sys.modules, "torch")
    found = probabilities(logits.numpy(), shape)
    assert found.dtype == np.float32
    # float32 places a pixel to 4e-6, and these logits rise by up to 400 a pixel.
    np.testing.assert_allclose(found, expected, rtol=0, atol=5e-4)


def test_probabilities_can_be_truncated_too(backend):
    p = model_output().sigmoid()
    found = metered(p, MASKS, quantize="truncate", backend=backend)
    assert_same(found, metered((p * 255).byte(), MASKS), 1e-12)
    assert found.mae != metered(p, MASKS).mae


def test_what_cannot_be_logits(backend, caplog):
    logits = model_output()
    with pytest.raises(toolbox.InputError, match="must be floats"):
        metered(logits > 0, MASKS, logits=True, backend=backend)
    with pytest.raises(toolbox.InputError, match="NaN"):
        metered(logits.sqrt(), MASKS, logits=True, backend=backend)
    metered(logits, MASKS, logits=True, backend=backend)
    assert not caplog.messages
    metered(logits.sigmoid(), MASKS, logits=True, backend=backend)
    assert "applied twice" in caplog.text
