import copy
import pickle

import numpy as np
import pytest
import torch
from helpers import REFERENCE, assert_same, demo_pairs, evaluate, write_pairs
from meters import cropped_batch, metered, run_ahead
from PIL import Image

import toolbox
from toolbox.jobs import queued_tally
from toolbox.measures.registry import SCORES
from toolbox.results.rows import Rows


@pytest.fixture(scope="module")
def batch():
    return cropped_batch()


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
    "uint32": lambda a: a.astype(np.uint32),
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


@pytest.mark.parametrize("protocol", ["codtoolbox", "evaluate-sod"])
@pytest.mark.parametrize(
    "form",
    [np.copy, lambda a: a / 255, lambda a: a // 128, lambda a: torch.tensor(a)],
    ids=["uint8, which is not copied", "floats", "0/1", "uint8 tensor"],
)
def test_inputs_are_left_as_they_were(batch, form, protocol, backend):
    maps, masks = form(batch[0][:2]), form(batch[1][:2])
    metered(maps, masks, backend=backend, metrics="all", protocol=protocol)
    toolbox.score(maps[0], masks[0], backend=backend, metrics="all", protocol=protocol)
    np.testing.assert_array_equal(maps, form(batch[0][:2]))
    np.testing.assert_array_equal(masks, form(batch[1][:2]))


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


def test_on_cuda_a_bad_value_is_raised_by_every_compute_until_reset(batch, monkeypatch):
    run_ahead(monkeypatch)
    meter = toolbox.SaliencyMeter()
    meter.update(batch[0] / 25 - 5, batch[1])
    for _ in range(2):
        meter.update(*batch)
        with pytest.raises(toolbox.InputError, match="sigmoid"):
            meter.compute()
    meter.reset()
    meter.update(*batch)
    assert meter.compute().images == 4


def test_the_formulas_stay_out_of_update_until_much_has_piled_up(batch, monkeypatch):
    counted, count = [], Rows.from_kernels
    monkeypatch.setattr(Rows, "from_kernels", lambda *given: counted.append(1) or count(*given))
    monkeypatch.setattr(queued_tally, "MOST_WAITING", 10)
    meter = toolbox.SaliencyMeter()
    for updates in range(1, 6):
        meter.update(*batch)
        assert len(counted) == updates // 3
    np.testing.assert_array_equal(
        meter.compute().per_image.scores.mae, np.tile(metered(*batch).per_image.scores.mae, 5)
    )


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_torchs_default_type_changes_nothing(batch, dtype, backend):
    expected, before = metered(*batch), torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        found = metered(batch[0], torch.tensor(batch[1]).to(dtype), backend=backend)
    finally:
        torch.set_default_dtype(before)
    assert_same(found, expected, 1e-12)


def test_updates_inside_and_outside_inference_mode(batch, backend):
    maps, masks = (torch.tensor(side) > 128 for side in batch)
    for meter in (
        toolbox.SaliencyMeter(backend=backend),
        toolbox.SegmentationMeter(2, backend=backend),
    ):
        with torch.inference_mode():
            meter.update(maps, masks)
        meter.update(maps, masks)
        assert meter.compute().images == 8


def test_every_score_on_pixels_equals_evals(tmp_path, batch, backend):
    write_pairs(tmp_path, dict(enumerate(zip(*batch, strict=True))))
    found = metered(*batch, metrics="all", backend=backend)
    assert {"hce", "hd95", "max_biou", "context_measure"} <= set(found)
    assert_same(found, evaluate(tmp_path, metrics=list(found)).run().scores, 1e-12)


@pytest.mark.parametrize(
    "name", [name for name, one in SCORES.items() if one.needs_photos or one.frames_of]
)
def test_scores_on_photographs_and_sequences_are_refused_by_name(name):
    with pytest.raises(toolbox.InputError, match=f"{name} needs .* `evaluate`"):
        toolbox.SaliencyMeter(metrics=["mae", name])


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"quantize": "floor"}, "'round' or 'truncate'"),
        ({"backend": "jax"}, "unknown backend"),
        ({"device": "tpu"}, "unknown device"),
        ({"dataset_size": 0}, "positive"),
        ({"skip_frames": (0, 2)}, "sequences"),
    ],
)
def test_bad_options_are_refused_before_the_first_batch(option, message):
    with pytest.raises(toolbox.InputError, match=message):
        toolbox.SaliencyMeter(**option)


def test_meters_with_other_settings_do_not_merge():
    with pytest.raises(toolbox.InputError, match="different settings"):
        toolbox.SaliencyMeter().merge(toolbox.SaliencyMeter("pranet"))


@pytest.mark.parametrize("protocol", toolbox.PROTOCOLS)
def test_score_gives_what_a_meter_gives(batch, protocol, backend):
    options = {"protocol": protocol, "backend": backend, "metrics": "all"}
    found = toolbox.score(batch[0][:1, ::2], batch[1][0, :, :, None] // 255, **options)
    expected = metered(batch[0][0, ::2], batch[1][0] // 255, **options)
    assert_same(found, expected, 1e-15)
    assert found.notes == expected.notes
    assert {"resized_maps", "mask_scale"} <= set(found.notes)


def test_score_takes_one_pair(batch):
    with pytest.raises(toolbox.InputError, match="one image"):
        toolbox.score(batch[0][:, None], batch[1][:, None])


def test_skipping_every_image_is_refused(batch):
    for call in toolbox.score, metered:
        with pytest.raises(toolbox.InputError, match="nothing to score"):
            call(batch[0][0], 0 * batch[1][0], skip_empty=True)


def test_a_forgotten_reset_is_noticed_when_the_size_is_known(batch):
    meter = toolbox.SaliencyMeter(dataset_size=4)
    meter.update(*batch)
    with pytest.raises(toolbox.InputError, match="reset"):
        meter.update(*batch)


def test_missing_images_are_noticed_when_the_size_is_known(batch):
    meter = toolbox.SaliencyMeter(dataset_size=5)
    meter.update(*batch)
    with pytest.raises(toolbox.InputError, match=r"seen 4 images.*dataset_size=5"):
        meter.compute()
    assert meter.compute(sync=False).images == 4


def test_a_side_past_the_limit_is_refused_at_once():
    line = np.zeros((1, 65_536), np.uint8)
    assert toolbox.score(line[:, 1:], line[:, 1:]).mae == 0
    with pytest.raises(toolbox.InputError, match="65,535 pixels on a side"):
        toolbox.score(line.T, line.T, metrics="max_biou")
