import copy
import dataclasses
import pickle

import numpy as np
import pytest
import torch
from helpers import REFERENCE, assert_same, demo_pairs, evaluate, write_pairs
from PIL import Image

import toolbox
from toolbox.jobs import meter as meter_module
from toolbox.pixels.levels import Range


@pytest.fixture(scope="module")
def batch():
    """Maps and masks of one size."""
    maps, masks = zip(*demo_pairs(count=4).values(), strict=True)
    return tuple(np.stack([one[10:90, 10:100] for one in side]) for side in (maps, masks))


def metered(maps, masks, **options):
    meter = toolbox.SaliencyMeter(**options)
    meter.update(maps, masks)
    return meter.compute()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_floats_score_as_the_saved_pngs_do(tmp_path, batch, dtype, backend):
    noise = torch.rand(batch[0].shape, generator=torch.Generator().manual_seed(0))
    maps = (0.9 * torch.tensor(batch[0]) / 255 + 0.1 * noise).to(dtype).requires_grad_()
    saved = (
        (maps.detach().to(torch.promote_types(dtype, torch.float32)) * 255).round().byte().numpy()
    )
    write_pairs(tmp_path, dict(enumerate(zip(saved, batch[1], strict=True))))
    found = metered(maps, (torch.tensor(batch[1]) / 255).to(dtype), backend=backend)
    assert_same(found, evaluate(tmp_path, backend=backend).run().scores)


FORMS = {
    "channel first": lambda a: a[:, None],
    "channel last": lambda a: a[..., None],
    "tensor": torch.tensor,
    "int64 tensor": lambda a: torch.tensor(a).long(),
    "probabilities": lambda a: a / 255,
    "not contiguous": lambda a: torch.tensor(a).transpose(1, 2).contiguous().transpose(1, 2),
    "negative strides": lambda a: a[:, ::-1].copy()[:, ::-1],
    "read-only": lambda a: np.broadcast_to(a, a.shape),
    "big-endian": lambda a: a.astype(">i4"),
    "list": list,
    "list with channels": lambda a: [torch.tensor(one)[None] for one in a],
    "Pillow images": lambda a: [Image.fromarray(one) for one in a],
    "16 bits": lambda a: a * np.uint16(257),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_arrays_as_training_code_has_them(batch, form, backend):
    maps, masks = batch
    expected = metered(maps, masks)
    assert_same(metered(form(maps), masks, backend=backend), expected, 1e-12)
    assert_same(metered(maps, form(masks), backend=backend), expected, 1e-12)


@pytest.mark.parametrize(
    "form",
    [
        lambda m: m > 0,
        lambda m: m // 255,
        lambda m: (m // 255).astype(np.int8),
        lambda m: m.astype(np.float32),
        lambda m: [np.asarray(Image.fromarray(one).convert("1")) for one in m],
    ],
    ids=["bool", "0/1", "int8", "0/255 floats", "1-bit"],
)
def test_masks_on_any_scale(batch, form, backend):
    assert_same(metered(batch[0], form(batch[1]), backend=backend), metered(*batch), 1e-12)


def test_mixed_sizes_batching_and_merging_change_no_bit(demo_results):
    expected = demo_results.run("Soft", "Blobs").scores
    pairs = list(demo_pairs().values())
    assert_same(metered(*zip(*pairs, strict=True)), expected)
    first, second = toolbox.SaliencyMeter(), toolbox.SaliencyMeter()
    for index, pair in enumerate(pairs[::-1]):
        (first if index % 3 else second).update(*pair)
    assert_same(first.merge(pickle.loads(pickle.dumps(second))).compute(), expected)
    assert second.compute().images == 4


@pytest.mark.parametrize("protocol", toolbox.PROTOCOLS)
def test_maps_of_another_size_are_resized_as_in_eval(protocol, backend):
    root = REFERENCE / "resize"
    maps, masks = (
        [Image.open(f) for f in sorted(root.glob(f"{side}/**/*.png"))] for side in ("pred", "gt")
    )
    found = metered(maps, masks, protocol=protocol, backend=backend)
    assert_same(found, evaluate(root, protocol=protocol).run().scores, 1e-12)
    assert found.notes["resized_maps"]["count"] == 5


def test_maps_of_8_and_16_bits_in_one_meter(batch):
    maps = [one * np.uint16(257) if index % 2 else one for index, one in enumerate(batch[0])]
    found, expected = metered(maps, batch[1]), metered(*batch)
    assert_same(found, expected, 1e-12)
    np.testing.assert_allclose(
        found.per_image.scores.mae, expected.per_image.scores.mae, rtol=0, atol=1e-12
    )


def test_compute_keeps_and_reset_forgets(batch):
    meter = toolbox.SaliencyMeter()
    for _ in range(10):
        meter.update(*batch)
    assert meter.compute().images == copy.deepcopy(meter).compute().images == 40
    assert meter.compute().per_image.names == [str(number) for number in range(40)]
    meter.reset()
    with pytest.raises(toolbox.InputError, match="no image"):
        meter.compute()


def test_inputs_are_left_as_they_were(batch, backend):
    maps, masks = batch[0] / 255, batch[1].copy()
    metered(maps, masks, backend=backend, metrics="all", protocol="evaluate-sod")
    np.testing.assert_array_equal(maps, batch[0] / 255)
    np.testing.assert_array_equal(masks, batch[1])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda p, g: (p / 25 - 5, g), "sigmoid"),
        (lambda p, g: (p.astype(float), g), "divide levels by 255"),
        (lambda p, g: (np.where(g > 0, np.nan, 0), g), "NaN"),
        (lambda p, g: (np.where(g > 0, np.inf, 0), g), "inf"),
        (lambda p, g: (p.astype(int) * 2, g), "0 to 255"),
        (lambda p, g: (p, g / 100), "bool, 0/1 or 0/255"),
        (lambda p, g: (p, np.where(g > 0, np.nan, 0)), "mask holds NaN"),
        (lambda p, g: (p[:2], g), "2 predictions and 4 masks"),
        (lambda p, g: (np.stack([p, p], 1), g), "one channel"),
        (lambda p, g: (np.dstack([p[0]] * 3), np.dstack([g[0]] * 3)), "one channel"),
        (lambda p, g: (p[:, :0], g[:, :0]), "limit"),
        (lambda p, g: ("map.png", "mask.png"), "arrays or tensors"),
    ],
)
def test_a_range_or_shape_is_never_guessed(batch, spoil, message, backend):
    meter = toolbox.SaliencyMeter(backend=backend)
    meter.update(*batch)
    with pytest.raises(toolbox.InputError, match=message):
        meter.update(*spoil(*batch))
    assert meter.compute().images == 4


def test_a_fault_that_arrives_late_is_raised_by_every_compute_until_reset(batch, monkeypatch):
    """As on a GPU, where the ranges are not looked at during `update`."""
    prepare = meter_module.SaliencyMeter._prepare
    late = [Range("map", True, np.array([[-3.0], [5.0]]))]
    meter = toolbox.SaliencyMeter()
    with monkeypatch.context() as patch:
        patch.setattr(
            type(meter), "_prepare", lambda *a: dataclasses.replace(prepare(*a), unchecked=late)
        )
        meter.update(*batch)
    for _ in range(2):
        for _ in range(10):
            meter.update(*batch)
        with pytest.raises(toolbox.InputError, match="sigmoid"):
            meter.compute()
    meter.reset()
    meter.update(*batch)
    assert meter.compute().images == 4


def test_meters_with_other_settings_do_not_merge():
    with pytest.raises(toolbox.InputError, match="different settings"):
        toolbox.SaliencyMeter().merge(toolbox.SaliencyMeter("pranet"))


def test_score_takes_one_pair(batch):
    assert_same(
        toolbox.score(batch[0][:1], batch[1][0, :, :, None]), metered(batch[0][0], batch[1][0])
    )
    with pytest.raises(toolbox.InputError, match="one image"):
        toolbox.score(batch[0][:, None], batch[1][:, None])


def test_a_forgotten_reset_is_noticed_when_the_size_is_known(batch):
    meter = toolbox.SaliencyMeter(dataset_size=4)
    meter.update(*batch)
    with pytest.raises(toolbox.InputError, match="reset"):
        meter.update(*batch)


def test_a_side_past_the_limit_is_refused_at_once():
    line = np.zeros((1, 65_536), np.uint8)
    assert toolbox.score(line[:, 1:], line[:, 1:]).mae == 0
    with pytest.raises(toolbox.InputError, match="65,535 pixels on a side"):
        toolbox.score(line.T, line.T, metrics="max_biou")
