"""Files as people save them give the clean file's result, or a message."""

import os
import struct
import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from helpers import MAIN, assert_same, demo_pairs, evaluate, folders, run, save, write_pairs
from PIL import Image, ImageFile, PngImagePlugin

import toolbox
from toolbox.inputs import decoding, png

PAIRS = demo_pairs(count=3)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return evaluate(write_pairs(tmp_path_factory.mktemp("clean"))).run().scores


def shuffled_palette(levels):
    order = np.random.default_rng(0).permutation(256).astype(np.uint8)
    image = Image.fromarray(np.argsort(order).astype(np.uint8)[levels]).convert("P")
    image.putpalette(order.repeat(3).tolist())
    return image


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


def with_gamma():
    info = PngImagePlugin.PngInfo()
    info.add(b"gAMA", struct.pack(">I", 100000))
    return info


def as_mode(mode):
    return lambda levels: Image.fromarray(levels).convert(mode)


def same(levels):
    return levels


VARIANTS = {
    "RGB": ("png", as_mode("RGB"), {}),
    "RGBA": ("png", as_mode("RGBA"), {}),
    "grey with opaque alpha": ("png", as_mode("LA"), {}),
    "grey repeated in alpha": ("png", lambda a: np.dstack([a, a]), {}),
    "transparent black": ("png", same, {"transparency": 0}),
    "palette": ("png", shuffled_palette, {}),
    "palette with transparency": ("png", shuffled_palette, {"transparency": bytes(range(256))}),
    "16-bit": ("png", lambda a: a * np.uint16(257), {}),
    "gamma": ("png", as_mode("RGB"), {"pnginfo": with_gamma()}),
    "BMP": ("bmp", same, {}),
    "palette BMP": ("bmp", shuffled_palette, {}),
    "TIFF": ("TIF", same, {"compression": "tiff_lzw"}),
    "big-endian TIFF": ("tiff", lambda a: (a * np.uint16(257)).astype(">u2"), {}),
    "float TIFF": ("tiff", lambda a: a / np.float32(255), {}),
    "WebP": ("webp", same, {"lossless": True}),
    "GIF": ("gif", same, {}),
    "PGM": ("pgm", same, {}),
    "PPM": ("ppm", as_mode("RGB"), {}),
    "float64 npy": ("npy", lambda a: a / 255, {}),
    "float16 npy with batch axes": ("npy", lambda a: (a / 255).astype(np.float16)[None, None], {}),
    "Fortran int npy": ("npy", lambda a: np.asfortranarray(a.astype(int)), {}),
    "EXIF PNG": ("png", same, {"exif": turned(6)}),
    "EXIF WebP": ("webp", same, {"exif": turned(6), "lossless": True}),
    **{f"EXIF {n} TIFF": ("tif", same, {"exif": turned(n)}) for n in range(2, 9)},
    "EXIF LZW TIFF": ("tif", same, {"exif": turned(6), "compression": "tiff_lzw"}),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("side", [0, 1], ids=["map", "mask"])
@pytest.mark.parametrize(("extension", "convert", "options"), VARIANTS.values(), ids=VARIANTS)
def test_variants_give_the_clean_result(tmp_path, clean, side, extension, convert, options):
    write_pairs(tmp_path)
    for name, pair in PAIRS.items():
        path = tmp_path / ("pred", "gt")[side] / f"{name}.png"
        path.unlink()
        save(path.with_suffix(f".{extension}"), convert(pair[side]), **options)
    assert_same(evaluate(tmp_path).run().scores, clean)


@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_jpeg_gives_the_result_of_its_pixels_whatever_its_rotation(tmp_path, mode):
    decoded = {}
    for name, pair in PAIRS.items():
        paths = tmp_path / f"pred/{name}.jpg", tmp_path / f"gt/{name}.JPEG"
        for path, levels in zip(paths, pair, strict=True):
            save(path, as_mode(mode)(levels), exif=turned(6))
        decoded[name] = [np.array(Image.open(path).convert("L")) for path in paths]
    expected = evaluate(write_pairs(tmp_path / "png", decoded)).run().scores
    assert_same(evaluate(tmp_path).run().scores, expected)


@pytest.mark.parametrize(
    ("extension", "channels"), [("png", 1), ("png", 3), ("tif", 3), ("pgm", 1), ("ppm", 3)]
)
def test_16_bits_keep_their_low_byte(tmp_path, extension, channels):
    levels, mask = PAIRS["0001"]
    deep = levels * np.uint16(3)
    save(tmp_path / "gt/a.png", mask)
    (tmp_path / "pred").mkdir()
    cv2.imwrite(str(tmp_path / f"pred/a.{extension}"), np.dstack([deep] * channels))
    assert_same(evaluate(tmp_path).run().scores, toolbox.score(deep, mask))


@pytest.mark.parametrize(
    ("convert", "noted"),
    [
        (lambda m: m > 0, False),
        (lambda m: m.astype(np.uint16), False),
        (lambda m: m // 255, True),
        (lambda m: (m // 255).astype(np.uint16), True),
        (lambda m: np.dstack([m // 255] * 3), True),
    ],
    ids=["1-bit", "0/255 in 16 bits", "0/1", "0/1 in 16 bits", "0/1 in RGB"],
)
def test_masks_on_other_scales(tmp_path, clean, convert, noted):
    write_pairs(tmp_path, {name: (levels, convert(mask)) for name, (levels, mask) in PAIRS.items()})
    scores = evaluate(tmp_path).run().scores
    assert_same(scores, clean)
    assert scores.notes.get("mask_scale") == ("0/1" if noted else None)


def test_a_1_bit_map_is_black_and_white(tmp_path):
    levels, mask = PAIRS["0001"]
    write_pairs(tmp_path, {"a": (levels > 99, mask)})
    assert_same(evaluate(tmp_path).run().scores, toolbox.score((levels > 99) * 255, mask))


@pytest.mark.parametrize("width", [1, 7, 8, 9, 64])
@pytest.mark.parametrize("mode", ["1", "L"])
def test_plain_pngs_are_what_pillow_reads(tmp_path, width, mode):
    noise = np.random.default_rng(0).integers(0, 256, (1500, width), np.uint8)
    image = Image.fromarray(noise).convert(mode)
    path = save(tmp_path / "a.png", image)
    header = png.read_header(path.read_bytes())
    assert np.array_equal(png.decode_plain(path.read_bytes(), header), image.convert("L"))
    assert np.array_equal(decoding.read_map("gone.png", path.read_bytes()), image.convert("L"))


@pytest.mark.parametrize(("mode", "label"), [("P", 1), ("P", 2), ("RGB", 1)])
def test_a_map_of_black_and_one_colour_is_binary(tmp_path, mode, label):
    levels, mask = PAIRS["0001"]
    labels = Image.fromarray((levels > 99) * np.uint8(label))
    labels.putpalette([0, 0, 0, 0, 128, 0, 128, 128, 128])
    write_pairs(tmp_path, {"a": (labels.convert(mode), mask)})
    found = evaluate(tmp_path, normalize=False).run().scores
    assert_same(found, toolbox.score(levels > 99, mask, normalize=False))


def test_labels_in_a_grey_palette_must_agree_with_their_indices(tmp_path):
    labels = (PAIRS["0001"][0] // 100).astype(np.uint8)
    identity = Image.fromarray(labels).convert("P")
    write_pairs(tmp_path, {"a": (identity, labels)})
    where = {"gt": tmp_path / "gt", "pred": tmp_path / "pred", "num_classes": 3, "workers": 1}
    assert toolbox.evaluate_segmentation(**where).class_miou == 1
    save(tmp_path / "pred/a.png", shuffled_palette(labels))
    with pytest.raises(toolbox.InputError, match=r"a\.png: the palette is grey"):
        toolbox.evaluate_segmentation(**where)


def test_overlapping_reads_are_strict_and_leave_pillow_as_it_was(tmp_path, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    whole = save(tmp_path / "a.jpg", np.tile(PAIRS["0001"][0], (4, 4))).read_bytes()
    filters = list(warnings.filters)

    def read(_):
        with pytest.raises(toolbox.InputError, match="truncated"):
            decoding.read_map("a.jpg", whole[: len(whole) // 2])

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(read, range(200)))
    assert (ImageFile.LOAD_TRUNCATED_IMAGES, warnings.filters) == (True, filters)


def test_colour_masks_turn_grey_by_matlabs_weights(tmp_path):
    mask = np.array([[[0, 219, 0], [0, 218, 0], [255, 0, 255], [255, 90, 0]]], np.uint8)
    write_pairs(tmp_path, {"a": (np.array([[255, 0, 0, 255]], np.uint8), mask)})
    assert evaluate(tmp_path).run().scores.mae == 0


def test_one_0_1_mask_among_others_is_refused_until_the_threshold_is_given(cli, tmp_path):
    levels, mask = PAIRS["0001"]
    write_pairs(tmp_path / "a", {**PAIRS, "0000": (levels, mask // 255)})
    with pytest.raises(toolbox.InputError, match=r"(?s)only 0 and 1.*gt/0000\.png$"):
        evaluate(tmp_path / "a")
    assert cli("eval", *folders(tmp_path / "a"), "--mask-threshold", 128, "--no-plots").status == 0
    faint = toolbox.load_results("results").run()
    empty = evaluate(write_pairs(tmp_path / "b", {**PAIRS, "0000": (levels, mask * 0)})).run()
    assert_same(faint.scores, empty.scores)
    assert faint.notes["faint_masks"]["images"] == ["0000"]


def red(mask):
    return np.dstack([mask, mask * 0, mask * 0])


def with_void_rim(mask):
    return np.where(cv2.erode(mask, np.ones((3, 3))), 1, mask).astype(np.uint8)


def half_red(mask):
    colours = np.dstack([mask] * 3)
    colours[:, : np.nonzero(mask)[1].mean().astype(int), 1:] = 0
    return colours


@pytest.mark.parametrize(
    ("convert", "cause"),
    [
        (red, "coloured"),
        (lambda mask: Image.fromarray(red(mask)).quantize(), "coloured"),
        (half_red, "coloured"),
        (with_void_rim, "1 and 255"),
    ],
)
def test_one_mask_that_would_lose_its_object_is_refused(tmp_path, clean, convert, cause):
    levels, mask = PAIRS["0002"]
    write_pairs(tmp_path, {**PAIRS, "0002": (levels, convert(mask))})
    with pytest.raises(toolbox.InputError, match=rf"(?s){cause}.*--mask-threshold 0.*0002\.png$"):
        evaluate(tmp_path, skip_empty=True)
    assert_same(evaluate(tmp_path, mask_threshold=0).run().scores, clean)


@pytest.mark.parametrize(
    ("name", "convert"),
    [
        ("yellow.png", lambda m: cv2.blur(np.dstack([m, m, m * 0]), (3, 3))),
        ("yellow.jpg", lambda m: np.dstack([m, m, m * 0])),
        ("viridis.png", lambda m: cv2.applyColorMap(m, cv2.COLORMAP_VIRIDIS)[..., ::-1]),
        ("noisy.jpg", same),
        ("dim.png", lambda m: m // 3),
    ],
)
def test_masks_that_lose_no_coloured_object_are_scored_and_noted(tmp_path, name, convert):
    levels, mask = PAIRS["0001"]
    save(write_pairs(tmp_path) / "gt" / name, convert(mask))
    save(tmp_path / "pred" / name, levels)
    assert evaluate(tmp_path).run().notes["grey_masks"]["images"] == [name.partition(".")[0]]


@pytest.mark.parametrize("black_first", [0, 17], ids=["guessed", "scored again"])
@pytest.mark.parametrize(
    ("convert", "twin", "scale"),
    [
        (lambda p: (p > 99).astype(np.uint8), lambda p: (p > 99) * np.uint8(255), "0/1"),
        (lambda p: (p > 99).astype(np.uint16), lambda p: (p > 99) * np.uint8(255), "0/1"),
        (lambda p: p.astype(np.uint16), same, "0/255"),
    ],
)
def test_maps_on_a_low_scale_score_as_their_twins(tmp_path, convert, twin, scale, black_first):
    levels, mask = PAIRS["0001"]
    pairs = {f"00-{n}": (levels * 0, mask * 0) for n in range(black_first)} | PAIRS
    pairs["small"] = levels[::2, ::2], mask
    for method, change in (("low", convert), ("twin", twin)):
        changed = {name: (change(p), g // 255) for name, (p, g) in pairs.items()}
        write_pairs(tmp_path, changed, pred=f"pred/{method}/{{}}.png")
    results = evaluate(tmp_path, normalize=False, metrics="default,mba")
    assert_same(results.run("low").scores, results.run("twin").scores)
    assert results.run("low").scores.max_f > 0.1
    assert [run.notes.get("map_scale") for run in results.runs] == [scale, None]


def test_a_faint_first_map_does_not_decide_for_its_run(tmp_path):
    levels, mask = PAIRS["0001"]
    pairs = {"0000": ((levels > 99).astype(np.uint8), mask), **PAIRS}
    found = evaluate(write_pairs(tmp_path, pairs), normalize=False).run().scores.mae
    errors = [np.abs(p / 255 - (g > 128)).mean() for p, g in pairs.values()]
    assert found == pytest.approx(np.mean(errors), rel=0, abs=1e-12)


def test_masks_on_two_scales_are_refused_with_a_fix_that_works(tmp_path, clean):
    write_pairs(tmp_path, {n: (p, g if n == "0003" else g // 255) for n, (p, g) in PAIRS.items()})
    with pytest.raises(toolbox.InputError, match=r"(?s)--mask-threshold 0.*0001.*0002"):
        evaluate(tmp_path)
    assert_same(evaluate(tmp_path, mask_threshold=0).run().scores, clean)


def test_masks_too_dark_to_hold_any_object_are_refused(tmp_path):
    write_pairs(
        tmp_path, {n: (p, np.dstack([g // 2, g * 0, g * 0])) for n, (p, g) in PAIRS.items()}
    )
    with pytest.raises(toolbox.InputError, match="--mask-threshold 0"):
        evaluate(tmp_path)


class RunsCode:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


def test_every_bad_file_is_named_with_its_cause(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    levels, mask = PAIRS["0001"]
    whole = {e: save(tmp_path / f"whole.{e}", levels).read_bytes() for e in ("png", "jpg", "npy")}
    bad = {
        "cut.png": (whole["png"][: len(whole["png"]) // 2], "truncated"),
        "cut2.jpg": (whole["jpg"][: len(whole["jpg"]) // 2], "truncated"),
        "cut3.npy": (whole["npy"][:500], "truncated"),
        "empty.png": (b"", "empty"),
        "text.png": (b"<html>404</html>", "not an image"),
        "heat.png": (cv2.applyColorMap(levels, cv2.COLORMAP_JET), "colour"),
        "alpha.png": (np.dstack([mask * 0, levels]), "alpha"),
        "cutout.png": (np.dstack([levels[::-1], levels]), "cut-out"),
        "cutout2.png": (np.dstack([np.where(mask, levels[::-1], 0)] * 3 + [mask]), "cut-out"),
        "labels.png": (np.dstack([mask, mask[::-1], mask * 0]), "holds labels"),
        "double.tif": (cv2.imencode(".tif", levels / 255)[1].tobytes(), "is a float64 TIFF"),
        "zipped.png": (b"PK\3\4" + bytes(40), "is a zip archive; unpack"),
        "pointer.png": (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        "nan.npy": (np.where(mask > 0, np.nan, 0), "NaN"),
        "logits.tif": (levels / np.float32(20) - 6, "sigmoid"),
        "pickled.npy": (np.array([RunsCode()]), "pickled"),
        "stack.npy": (np.stack([levels] * 5), "shape"),
    }
    write_pairs(tmp_path, demo_pairs())
    for name, (content, _) in bad.items():
        path = tmp_path / "pred" / name
        save(tmp_path / "gt" / f"{path.stem}.png", mask)
        path.write_bytes(content) if isinstance(content, bytes) else save(path, content)
    (tmp_path / "gt/0005.png").write_bytes(whole["png"][:200])
    (tmp_path / "pred/0006.png").unlink()
    (tmp_path / "pred/0006.png").symlink_to("nowhere.png")
    bad |= {"0005.png": (None, "truncated"), "0006.png": (None, "link")}

    for command in (["eval"], ["crosscheck", "--value", "mae=0.1"]):
        status, out, err = cli(*command, *folders(tmp_path))
        assert (status, out, err.count("error:")) == (2, "", 1)
        for name, (_, cause) in bad.items():
            (line,) = [line for line in err.splitlines() if f"/{name}: " in line]
            assert cause in line.partition(": ")[2]
    assert not (tmp_path / "results").exists()
    assert not (tmp_path / "unpickled").exists()
    assert ImageFile.LOAD_TRUNCATED_IMAGES


@pytest.mark.parametrize("side", [30_000, 10_000])
def test_a_huge_image_is_refused_from_its_header_under_a_memory_cap(tmp_path, side):
    resource = pytest.importorskip("resource")
    data = bytearray(save(write_pairs(tmp_path) / "pred/0002.png", PAIRS["0002"][0]).read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "pred/0002.png").write_bytes(data)
    done = run(
        *MAIN,
        "eval",
        *folders(tmp_path),
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)),
    )
    assert done.returncode == 2
    assert "0002.png" in done.stderr
    assert "80,000,000 pixels" in done.stderr
    assert "backend" not in done.stderr
    assert "Warning" not in done.stderr


def test_a_pair_of_50_megapixels(tmp_path):
    mask, levels = np.zeros((2, 6250, 8000), np.uint8)
    mask[1000:3000, 2000:4000] = levels[1000:3000, 2000:3000] = 255
    save(tmp_path / "gt/a.png", mask, compress_level=1)
    save(tmp_path / "pred/a.png", levels, compress_level=1)
    scores = evaluate(tmp_path).run().scores
    assert (scores.mae, scores.max_iou) == (0.04, 0.5)


def test_odd_pairs_are_scored_counted_and_named(cli, tmp_path):
    levels, mask = PAIRS["0001"]
    odd = {
        "empty_masks": (levels, mask * 0),
        "grey_masks": (levels, np.maximum(mask, 40)),
        "transposed_maps": (levels.T, mask),
        "constant_maps": (levels * 0 + 7, mask),
        "inverted_maps": (255 - levels, mask),
    }
    write_pairs(tmp_path, {**PAIRS, **odd, "resized_maps": (levels[::2], mask)})
    save(tmp_path / "pred/maps_without_masks.png", levels)
    status, _, err = cli("eval", *folders(tmp_path), "--no-plots")
    scored = toolbox.load_results("results").run()
    assert (status, scored.images) == (0, 9)
    expected = {kind: {"count": 1, "images": [kind]} for kind in [*odd, "maps_without_masks"]}
    expected["resized_maps"] = {"count": 2, "images": ["resized_maps", "transposed_maps"]}
    assert scored.notes == expected
    assert all(kind in err for kind in expected)
    assert "--skip-empty" in err


def test_empty_masks_can_be_skipped_and_then_need_no_map(tmp_path, clean):
    levels, mask = PAIRS["0001"]
    write_pairs(tmp_path, {**PAIRS, "empty": (levels, mask * 0)})
    save(tmp_path / "gt/unmapped.png", mask * 0)
    scores = evaluate(tmp_path, skip_empty=True).run().scores
    assert_same(scores, clean)
    assert scores.notes == {"skipped_empty_masks": {"count": 2, "images": ["empty", "unmapped"]}}
    assert scores.signature == "codtoolbox|skip_empty=True"
    with pytest.raises(toolbox.InputError, match="every mask is empty"):
        evaluate(tmp_path, skip_empty=True, images=["empty"])
