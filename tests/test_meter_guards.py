"""The meter gives the scores, the notes and the refusals that `eval` gives on the same PNGs."""

import numpy as np
import pytest
import torch
from helpers import assert_same, evaluate, write_pairs
from meters import cropped_batch, metered, run_ahead
from PIL import Image

import toolbox

MAPS, MASKS = cropped_batch()
BINARY = MAPS > 128


def but_last(images, last):
    return [*images[:-1], last]


def with_level_1(mask):
    return np.where(np.eye(*mask.shape, dtype=bool), np.uint8(1), mask)


def each_way(maps, masks, backend, **options):
    """One image at a time, and then as one list."""
    meter = toolbox.SaliencyMeter(backend=backend, **options)
    for pair in zip(maps, masks, strict=True):
        meter.update(*pair)
    yield meter.compute
    yield lambda: metered(list(maps), list(masks), backend=backend, **options)


@pytest.fixture(params=["numpy", "torch", "torch, running ahead"])
def backend(request, monkeypatch):
    if "ahead" in request.param:
        run_ahead(monkeypatch)
    return request.param.split(",")[0]


SCORED = {
    "0/1 masks": (MAPS, MASKS // 255, {}),
    "0/1 masks and a threshold": (MAPS, MASKS // 255, {"mask_threshold": 100}),
    "a dim mask among bright ones": (MAPS, but_last(MASKS, MASKS[-1] // 3), {}),
    "soft masks": (MAPS, MASKS // 2 + MAPS // 2, {}),
    "level 38, settled": (MAPS, MASKS // 255 * 38, {"mask_threshold": 0}),
    "mixed masks, all kept": (MAPS, but_last(MASKS // 255, MASKS[-1]), {"mask_threshold": 0}),
    "mixed masks, 1 is empty": (MAPS, but_last(MASKS // 255, MASKS[-1]), {"mask_threshold": 128}),
    "0/1 maps": (BINARY.astype(np.uint8), MASKS, {}),
    "faint maps before a bright one": (but_last(BINARY.astype(np.uint8), MAPS[-1]), MASKS, {}),
    "8 bits in 16": (MAPS.astype(np.uint16), MASKS, {}),
    "0/1 in 16 bits": (BINARY.astype(np.uint16), MASKS, {}),
    "dark 16-bit maps": (but_last(MAPS.astype(np.uint16), MAPS[-1] * np.uint16(99)), MASKS, {}),
}


@pytest.mark.parametrize(("maps", "masks", "options"), SCORED.values(), ids=SCORED)
def test_scores_and_notes_are_evals(tmp_path, maps, masks, options, backend):
    options = {"normalize": False, "metrics": "default,mba", **options}
    write_pairs(tmp_path, dict(enumerate(zip(maps, masks, strict=True))))
    expected = evaluate(tmp_path, **options).run().scores
    for compute in each_way(maps, masks, backend, **options):
        assert_same(compute(), expected, 1e-12)
        assert compute().notes == expected.notes


REFUSED = {
    "no mask has a level above 128": MASKS // 255 * 38,
    "only 0 and 1": but_last(MASKS // 255, MASKS[-1]),
    "both 1 and 255": but_last(MASKS, with_level_1(MASKS[-1])),
}


@pytest.mark.parametrize("to_tensor", [False, True])
@pytest.mark.parametrize(("message", "masks"), REFUSED.items(), ids=REFUSED)
def test_masks_that_eval_refuses_are_refused(tmp_path, message, masks, to_tensor, backend):
    write_pairs(tmp_path, dict(enumerate(zip(MAPS, masks, strict=True))))
    with pytest.raises(toolbox.InputError, match=message):
        evaluate(tmp_path)
    masks = [torch.tensor(mask) / 255 for mask in masks] if to_tensor else masks
    for compute in each_way(MAPS, masks, backend):
        with pytest.raises(toolbox.InputError, match=rf"(?s){message}.*mask_threshold=0.*image \d"):
            compute()


def test_score_refuses_them_too():
    with pytest.raises(toolbox.InputError, match="no mask has a level above 128"):
        toolbox.score(MAPS[0], MASKS[0] // 255 * 38)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
def test_masks_of_0_and_1_that_were_divided_by_255(dtype, backend):
    masks = (torch.tensor(MASKS // 255) / 255).to(dtype)
    assert_same(metered(MAPS, masks, backend=backend), metered(MAPS, MASKS), 1e-12)


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize("protocol", toolbox.PROTOCOLS)
def test_integers_of_0_and_1_score_as_booleans(protocol, normalize, backend):
    options = {"protocol": protocol, "normalize": normalize, "metrics": "default,mba"}
    flags = torch.tensor(BINARY[:, ::2])
    flags[-1] = True
    expected = metered(flags, MASKS, **options)
    assert_same(metered(flags.long(), MASKS, backend=backend, **options), expected, 1e-12)
    one = toolbox.score(flags[0].byte(), MASKS[0], backend=backend, **options)
    assert_same(one, toolbox.score(flags[0], MASKS[0], **options), 1e-12)


def test_merged_meters_settle_the_scale_together():
    faint, bright = (toolbox.SaliencyMeter(normalize=False) for _ in range(2))
    faint.update(BINARY * 1, MASKS)
    bright.update(MAPS, MASKS)
    expected = metered([*BINARY * 1, *MAPS], [*MASKS, *MASKS], normalize=False)
    assert faint.compute().notes["map_scale"] == "0/1"
    assert_same(faint.merge(bright).compute(), expected)


def as_palette(indices, colours):
    picture = Image.fromarray(indices.astype(np.uint8))
    picture.putpalette(np.ravel(colours).tolist())
    return picture


def test_a_palette_image_is_read_by_its_colours(backend):
    greys = np.arange(255, -1, -1).repeat(3)
    maps = [as_palette(255 - levels, greys) for levels in MAPS]
    masks = [as_palette(mask == 0, [255, 255, 255, 0, 0, 0]) for mask in MASKS]
    assert_same(metered(maps, masks, backend=backend), metered(MAPS, MASKS), 1e-12)
    assert_same(toolbox.score(maps[0], masks[0]), toolbox.score(MAPS[0], MASKS[0]))


def test_a_red_object_in_a_picture_is_refused():
    red = as_palette(MASKS[-1] > 0, [0, 0, 0, 255, 0, 0])
    with pytest.raises(toolbox.InputError, match=r"(?s)coloured object.*image 3"):
        metered(MAPS, but_last(MASKS, red))
    assert_same(metered(MAPS, but_last(MASKS, red), mask_threshold=0), metered(MAPS, MASKS))
