"""Layouts as they are published: patterns, the advice that leads to them, and nothing lost."""

import errno
import os
import re
import shlex
import shutil
import sys

import numpy as np
import pytest
from helpers import assert_same, demo_pairs, evaluate, folders, save, write_methods, write_pairs

import toolbox
from toolbox.inputs.photos import find_photos

#: Two methods on two data sets, each of two sequences of two images.
METHODS = {"Soft": "U2_Net", "Noisy": "Rival"}
DATASETS = {"Blobs": "Set_A", "Islands": "B"}
IMAGES = [("black_swan", "a_1"), ("black_swan", "a_1_2"), ("cow", "a_10"), ("cow", "b")]


def lay_out(root, gt, pred):
    """Writes the demo's pairs by two templates. Returns the MAE of each run, in their order."""
    expected = []
    for source in list(METHODS)[: 2 if "{m}" in pred else 1]:
        for data in list(DATASETS)[: 2 if "{d}" in gt else 1]:
            pairs, meter = demo_pairs(source, data, len(IMAGES)), toolbox.SaliencyMeter()
            for (sequence, name), (levels, mask) in zip(IMAGES, pairs.values(), strict=True):
                fields = {"m": METHODS[source], "d": DATASETS[data], "s": sequence, "n": name}
                save(root / gt.format(**fields), mask)
                save(root / pred.format(**fields), levels)
                meter.update(levels, mask)
            expected.append(meter.compute().mae)
    return expected[::-1]


def assert_runs(results, expected):
    assert [run.images for run in results.runs] == [len(IMAGES)] * len(expected)
    assert [run.scores.mae for run in results.runs] == pytest.approx(expected, rel=0, abs=1e-12)


@pytest.mark.parametrize(
    ("gt_files", "pred_files", "gt", "pred"),
    [
        ("GT/{n}.png", "Res/{n}_{m}.png", "GT", "Res/{name}_{method}.png"),
        ("GT/{n}_mask.png", "Res/{m}_{n}.PNG", "GT", "Res/{method}_{name}"),
        ("x/{n}_GT.png", "x/{n}_{m}.png", "x/{name}_GT.png", "x/{name}_{method}.png"),
        ("x/{n}_GT.png", "x/{n}_Net.png", "x/{name}_GT.png", "x"),
        ("x/{n}.png", "x/{n}-{m}.png", "x", "x/{name}-{method}.png"),
        ("x/{n}/GT.png", "x/{n}/{m}.png", "x/{name}/GT.png", "x/{name}/{method}.png"),
        ("x/{n}/mask/1.png", "y/{n}.png", "x/{name}/mask", "y"),
        ("g/{d}/{n}.png", "p/{m}/{m}_{d}/{n}.png", "g", "p/{method}/{method}_{dataset}"),
        ("g/{d}/{n}.png", "p/{m}_{d}/{n}_x.png", "g", "p/{method}_{dataset}/"),
        ("g/{d}/{n}.png", "p/{m}/out/{d}/{n}.png", "g", "p/{method}/out"),
        ("g/{d}/{n}.png", "p/{m}/{d}/{n}.png", "g", "p/*"),
        ("g/{d}/y/{n}.png", "p/{d}-{n}-{m}.png", "g/{dataset}/y", "p/{dataset}-{name}-{method}.*"),
        ("g/V/{s}/{n}.png", "p/{m}/{s}_{n}.png", "g", "p/{method}/{sequence}_{name}.png"),
        ("g/V/{s}/{n}.png", "p/{m}/{n}.png", "g", "p/{method}/{name}.png"),
        ("g/{s}/y/{n}.png", "p/{s}/{m}/{n}.png", "g/{sequence}/y", "p/{sequence}/{method}"),
        ("g/{s}/{s}_{n}.png", "p/{s}/{n}.png", "g/{sequence}/{sequence}_{name}.png", "p"),
        ("g{{1}}/{n}.png", "p{{name}}/{n}_{m}.png", "g{1}", "p{name}/{name}_{method}.png"),
    ],
)
def test_patterns(tmp_path, gt_files, pred_files, gt, pred):
    expected = lay_out(tmp_path, gt_files, pred_files)
    assert_runs(toolbox.evaluate(gt=tmp_path / gt, pred=tmp_path / pred, workers=1), expected)


@pytest.mark.parametrize(
    ("gt_files", "pred_files", "options"),
    [
        ("GT/{n}.png", "Res/{n}_{m}.png", "--gt GT --pred Res"),
        ("GT/{n}.png", "Res/{m}/sal_{n}.png", "--gt GT --pred Res"),
        ("GT/gt_{n}.png", "Res/{n}.png", "--gt GT --pred Res"),
        ("x/{n}_GT.png", "x/{n}_{m}.png", "--gt x --pred x"),
        ("x/{n}.png", "x/{n}-{m}.png", "--gt x --pred x"),
        ("x/{n}_GT.png", "x/{n}_Net.png", "--gt x --pred 'x/{name}_Net.png'"),
        ("g/{d}/{n}.png", "p/{m}/{m}_{d}/{n}.png", "--gt g --pred p"),
        ("g/{d}/{n}.png", "p/{m}/best/{d}/test/{n}.png", "--gt g --pred p"),
        ("g/{d}/{n}.png", "p/{d}/{n}_{m}.png", "--gt g --pred p"),
        ("g/{d}_gt/{n}.png", "p/{m}/{d}/{n}.png", "--gt g --pred p"),
        ("g/Test-{d}/GT/{n}.png", "p/{d}/{m}/{n}.png", "--gt g --pred p"),
        ("g/{d}/{s}/GT/{n}.png", "p/{m}/{m}_{d}/{s}/{n}.png", "--gt g --pred p"),
        ("g/{s}/GT/{s}_{n}.png", "p/{s}/{n}.png", "--gt g --pred p --video"),
        ("g/{s}/{n}.png", "my $maps/{s}_{n}.png", "--gt g --pred 'my $maps' --video"),
    ],
)
def test_the_printed_pattern_pairs_the_files(cli, tmp_path, gt_files, pred_files, options):
    expected = lay_out(tmp_path, gt_files, pred_files)
    status, _, err = cli("eval", *shlex.split(options))
    assert (status, "add them" in err, "--mask-folder" in err) == (2, False, False)
    assert cli("eval", *shlex.split(err.splitlines()[-1]), "--no-plots").status == 0
    assert_runs(toolbox.load_results("results"), expected)


@pytest.mark.parametrize(("mask", "photo"), [("{n}.png", "{}.jpg"), ("{n}_mask.png", "{}.png")])
def test_photographs_among_the_masks(cli, tmp_path, mask, photo):
    expected = lay_out(tmp_path, f"gt/{mask}", "pred/{n}.png")
    for _, name in IMAGES:
        save(tmp_path / "gt" / photo.format(name), demo_pairs(count=1)["0001"][0])
    advice = cli("eval", *folders(tmp_path)).err.splitlines()[-1]
    assert cli("eval", *shlex.split(advice), "--no-plots").status == 0
    assert_runs(toolbox.load_results("results"), expected)


@pytest.mark.parametrize("photo", ["{}_img.jpg", "{}_img.png"])
@pytest.mark.parametrize("maps", ["{n}_pred.png", "{n}_{m}.png"])
def test_the_printed_pattern_takes_no_photographs_for_a_method(cli, tmp_path, photo, maps):
    expected = lay_out(tmp_path, "x/{n}_GT.png", f"x/{maps}")
    colours = np.random.default_rng(0).integers(256, size=(16, 16, 3), dtype=np.uint8)
    for _, name in IMAGES:
        save(tmp_path / "x" / photo.format(name), colours)
    advice = cli("eval", "--gt", "x", "--pred", "x").err.splitlines()[-1]
    assert cli("eval", *shlex.split(advice), "--no-plots").status == 0
    assert_runs(toolbox.load_results("results"), expected)


def test_a_pattern_is_found_though_end_frames_lack_maps_and_methods_have_digits(cli, tmp_path):
    for number, (levels, mask) in enumerate(demo_pairs(count=4).values(), 1):
        save(tmp_path / f"gt/V/fox/{number}.png", mask)
        for method in ("U2Net", "R3Net") if number in (2, 3) else ():
            save(tmp_path / f"pred/fox/{method}_{number}.png", levels)
    advice = shlex.split(cli("eval", *folders(tmp_path)).err.splitlines()[-1])
    assert cli("eval", *advice, "--skip-ends", "--no-plots").status == 0
    assert [run.method for run in toolbox.load_results("results").runs] == ["R3Net", "U2Net"]


def test_names_that_no_pattern_pairs_are_shown_side_by_side(cli, tmp_path):
    for number, (levels, mask) in enumerate(demo_pairs(count=3).values(), 1):
        save(tmp_path / f"gt/yard-000{number}.png", mask)
        save(tmp_path / f"pred/{number}.png", levels)
    for extra in ([], ["--allow-missing"]):
        err = cli("eval", *folders(tmp_path), *extra).err
        assert "3 masks without a map: yard-0001.png, yard-0002.png" in err
        assert "3 maps without a mask: 1.png, 2.png" in err
        assert ("add them" in err, "--pred" in err) == (False, False)


@pytest.mark.parametrize(
    ("pred", "message"),
    [
        ("pred/{metod}", "unknown field"),
        ("pred/{method}/Set/{name}.jpg", r"matches no map.*0001\.png.*\{name\} = 0001"),
        ("pred/*/Set/{name}.png", "two files have one name"),
        ("gt/{dataset}/{name}.png", "never scored against itself"),
    ],
)
def test_patterns_that_are_refused(tmp_path, pred, message):
    with pytest.raises(toolbox.InputError, match=message):
        toolbox.evaluate(gt=write_methods(tmp_path, "AB") / "gt", pred=tmp_path / pred)


def test_a_map_that_fits_two_data_sets_is_refused(tmp_path):
    lay_out(tmp_path, "gt/{d}/{n}.png", "pred/{n}.png")
    with pytest.raises(toolbox.InputError, match=r"B or of Set_A; add \{dataset\}"):
        toolbox.evaluate(gt=tmp_path / "gt", pred=tmp_path / "pred/{name}.png")


def test_two_patterns_in_one_folder_are_two_sources(tmp_path):
    lay_out(tmp_path, "gt/{n}.png", "pred/{n}/{m}/map.png")
    preds = [tmp_path / f"pred/{{name}}/{method}/map.png" for method in METHODS.values()]
    with pytest.raises(toolbox.InputError, match="both give the method name pred"):
        toolbox.evaluate(gt=tmp_path / "gt", pred=preds)


def test_a_pattern_reports_what_it_leaves(tmp_path, caplog):
    lay_out(tmp_path, "gt/{n}.png", "pred/{n}_{m}.png")
    for stray in ("c_9_Rival.png", "b_Old.jpg"):
        shutil.copy(tmp_path / "gt/b.png", tmp_path / "pred" / stray)
    results = toolbox.evaluate(gt=tmp_path / "gt", pred=tmp_path / "pred/{name}_{method}.png")
    assert [run.method for run in results.runs] == ["Rival", "U2_Net"]
    assert results.run("Rival").notes["maps_without_masks"]["images"] == ["c_9"]
    assert re.search(r"passes over 1 image, such as .*b_Old\.jpg", caplog.text)


@pytest.mark.parametrize(
    ("gt_files", "pred_files", "gt", "pred"),
    [
        ("x/gt/{n}.png", "x/{m}/{n}.png", "x", "x"),
        ("x/gt/{d}/{n}.png", "x/{m}/{d}/{n}.png", "x/gt", "x"),
        ("x/{d}/GT/{n}.png", "x/{d}/{m}/{n}.png", "x", "x"),
        ("x/gt/{d}/{s}/{n}.png", "x/{m}/{d}/{s}/{n}.png", "x", "x/{method}/{dataset}"),
        ("g/SOC/{d}/mask/{n}.png", "p/{m}/SOC/{d}/{n}.png", "g/SOC", "p"),
    ],
)
def test_only_methods_are_methods(tmp_path, gt_files, pred_files, gt, pred):
    expected = lay_out(tmp_path, gt_files, pred_files)
    if gt == pred:
        lay_out(tmp_path, gt_files, pred_files.replace("{m}", "Imgs"))
    results = toolbox.evaluate(gt=tmp_path / gt, pred=tmp_path / pred, workers=1)
    assert_runs(results, expected)
    assert {run.method for run in results.runs} == set(METHODS.values())


@pytest.mark.parametrize("pred", ["Net", "Net/SOC", "Net/SOC/AC"])
def test_a_method_is_not_named_after_a_data_set(tmp_path, pred):
    write_pairs(tmp_path, gt="GT/SOC/AC/mask/{}.png", pred="Net/SOC/AC/{}.png")
    run = toolbox.evaluate(gt=tmp_path / "GT/SOC", pred=tmp_path / pred).run()
    assert (run.method, run.dataset) == ("Net", "AC")


@pytest.mark.parametrize("link", ["folder", "one file", "hard"])
def test_a_file_is_not_scored_against_itself_through_a_link(tmp_path, link):
    gt, pred = write_pairs(tmp_path) / "gt", tmp_path / "pred"
    if link == "one file":
        (pred / "0002.png").unlink()
        (pred / "0002.png").symlink_to(gt / "0002.png")
    else:
        shutil.rmtree(pred)
        shutil.copytree(gt, pred, copy_function=os.link) if link == "hard" else pred.symlink_to(gt)
    with pytest.raises(toolbox.InputError, match="never scored against itself"):
        evaluate(tmp_path)


def test_a_copy_of_the_masks_is_a_perfect_method(tmp_path):
    shutil.copytree(write_pairs(tmp_path, pred="other/{}.png") / "gt", tmp_path / "pred")
    assert evaluate(tmp_path).run().scores.mae == 0


def test_attribute_folders_are_data_sets_and_not_sequences(tmp_path, caplog):
    pairs = demo_pairs(count=3)
    parts = {"SOC-AC": ["0001", "0002"], "BO": ["0001", "0003"]}
    for part, names in parts.items():
        chosen = {name: pairs[name] for name in names}
        write_pairs(tmp_path, chosen, f"gt/SOC/{part}/mask/{{}}.png", f"pred/SOC/{part}/{{}}.png")
    found = {run.dataset: run.scores.per_image.names for run in evaluate(tmp_path).runs}
    assert found == {"SOC-BO": parts["BO"], "SOC-AC": parts["SOC-AC"]}
    assert evaluate(tmp_path, video=True).run().images == 4
    assert "0001 has the same mask in BO and SOC-AC" in caplog.text


def test_sequences_may_share_a_blank_frame(tmp_path):
    first, second = demo_pairs(count=2).values()
    for sequence, pair in (("bear", first), ("cow", second)):
        frames = {"0": (first[0] * 0, first[1] * 0), "1": pair}
        write_pairs(tmp_path, frames, f"gt/V/{sequence}/{{}}.png", f"pred/V/{sequence}/{{}}.png")
    assert evaluate(tmp_path).run().notes["sequences"] == 2


@pytest.mark.parametrize("pred", ["pred", "pred/{method}/{dataset}", "pred/*"])
def test_no_method_vanishes(cli, tmp_path, pred):
    write_methods(tmp_path, ["A", "Unpacked"])
    for file in ("Soft.zip", "Unpacked.tar.gz", "A/Other.7z", "Matlab/x/0001.mat"):
        (tmp_path / "pred" / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "pred" / file).touch()
    (tmp_path / "pred/Empty").mkdir()
    (tmp_path / "pred/Unmounted").symlink_to("nowhere")
    write_pairs(tmp_path, demo_pairs(count=4), "gt/Set/{}.png", "pred/SSAV/SSAV_Set/{}.png")
    status, _, err = cli("eval", "--gt", "gt", "--pred", pred, "--no-plots")
    unscored = set(re.findall(r"pred/([^/\s]+) is not scored", err))
    assert (status, unscored) == (0, {"Soft.zip", "Matlab", "Empty", "Unmounted", "SSAV"})
    assert "Soft.zip is not scored: it is a zip archive; unpack it" in err
    assert pred != "pred" or '--pred "pred/{method}/{method}_{dataset}"' in err
    assert "Soft.zip" in cli("eval", "--gt", "gt", "--pred", pred, "--methods", "Soft").err


def test_files_that_are_not_read_are_called_what_they_are(cli, tmp_path):
    write_pairs(tmp_path)
    (tmp_path / "pred/0002.png").rename(tmp_path / "pred/0002.mat")
    assert "0002.mat is a MATLAB file" in cli("eval", *folders(tmp_path)).err
    (tmp_path / "zipped").mkdir()
    (tmp_path / "zipped/Soft.zip").touch()
    for pred in ("zipped", "zipped/Soft.zip"):
        assert "Soft.zip is a zip archive; unpack" in cli("eval", "--gt", "gt", "--pred", pred).err


def test_skipping_the_last_frames(cli, tmp_path):
    frames = list(demo_pairs(count=8).values())
    for sequence, own in (("fox", frames[:4]), ("owl", frames[4:])):
        numbered = dict(enumerate(own, 8))
        write_pairs(tmp_path, numbered, f"gt/V/{sequence}/{{}}.png", f"pred/V/{sequence}/{{}}.png")
        for last in (10, 11):
            (tmp_path / f"pred/V/{sequence}/{last}.png").unlink()
    assert "--skip-frames 0,2" in cli("eval", *folders(tmp_path)).err
    assert cli("eval", *folders(tmp_path), "--skip-frames", "0,2", "--no-plots").status == 0
    run = toolbox.load_results("results").run()
    assert sorted(run.per_image.names) == ["fox/8", "fox/9", "owl/8", "owl/9"]
    assert evaluate(tmp_path, skip_frames=(1, 2)).run().per_image.names == ["fox/9", "owl/9"]
    with pytest.raises(toolbox.InputError, match="no image is left"):
        evaluate(tmp_path, skip_frames=(2, 3))


def test_several_folders_of_maps_in_natural_order(cli, tmp_path):
    write_methods(tmp_path, ["epoch_10", "epoch_2", "Base"])
    preds = [
        part for name in ("epoch_10", "epoch_2", "Base") for part in ("--pred", f"pred/{name}")
    ]
    assert cli("eval", "--gt", "gt", *preds, "--pred", "pred/Base/Set", "--no-plots").status == 0
    together, tree = toolbox.load_results("results").runs, evaluate(tmp_path).runs
    assert [run.method for run in together] == ["Base", "epoch_2", "epoch_10"]
    for found, expected in zip(together, tree, strict=True):
        assert_same(found.scores, expected.scores)
    assert "only once" in cli("eval", "--gt", "gt", "--gt", "pred", *preds).err


def test_two_folders_with_one_name_need_names(tmp_path):
    for seed, dataset in ((1, "A"), (2, "A"), (3, "B")):
        write_pairs(tmp_path, None, f"gt/{dataset}/{{}}.png", f"s{seed}/preds/{dataset}/{{}}.png")

    def runs(*seeds, **options):
        preds = [tmp_path / f"s{seed}/preds" for seed in seeds]
        results = toolbox.evaluate(gt=tmp_path / "gt", pred=preds, workers=1, **options)
        return [f"{run.method} {run.dataset}" for run in results.runs]

    for seeds, name in (((1, 2), None), ((1, 3), None), ((1, 2), "Ours")):
        with pytest.raises(toolbox.InputError, match=r"s1/preds/A and .* both give .*--name"):
            runs(*seeds, name=name)
    assert runs(1, 2, name=["y", "x"]) == ["x A", "y A"]
    assert runs(1, 3, name="Ours") == ["Ours A", "Ours B"]
    assert runs("{method}") == ["1 A", "2 A", "3 B"]
    with pytest.raises(toolbox.InputError, match="is for one method, and there are 3"):
        runs("{method}", name="Ours")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_names_that_are_not_utf_8(cli, tmp_path):
    latin = os.fsdecode(b"caf\xe9")
    write_pairs(
        tmp_path, gt=f"gt/{latin}/{latin}{{}}.png", pred=f"pred/{latin}2/{latin}/{latin}{{}}.png"
    )
    assert cli("eval", *folders(tmp_path), "--no-plots").status == 0
    run = toolbox.load_results("results").run()
    assert (run.method, run.dataset) == (r"caf\xe92", r"caf\xe9")
    assert run.per_image.names[0] == r"caf\xe90001"


def test_a_folder_without_permission_and_a_name_too_long(cli, tmp_path, monkeypatch):
    write_methods(tmp_path, ["A", "Private"])
    for option in ("--pred", "--images"):
        status, _, err = cli("eval", *folders(tmp_path), option, "x" * 300)
        assert (status, "too long" in err) == (2, True)
    scandir = os.scandir

    def guarded(path):
        if os.path.basename(path) == "Private":
            raise PermissionError(errno.EACCES, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", guarded)
    with pytest.raises(toolbox.InputError, match="Private: Permission denied; make the folder"):
        evaluate(tmp_path)


@pytest.mark.parametrize(
    ("mask", "photo", "option"),
    [
        ("CAMO/GT/{n}.png", "CAMO/Imgs/{n}.jpg", None),
        ("CAMO/GT/{n}.png", "CAMO/{n}.jpg", None),
        ("CAMO/{n}.png", "CAMO/{n}.jpg", None),
        ("test_masks/{n}_segmentation.png", "test_images/{n}.png", None),
        ("gt/CAMO/{n}.png", "images/CAMO/{n}.jpg", None),
        ("Annotations/480p/{s}/{n}.png", "JPEGImages/480p/{s}/{n}.jpg", None),
        ("CAMO/{s}/GT/{n}.png", "CAMO/{s}/Frame/{n}.jpg", None),
        ("gt/{n}.png", "x/{n}.png", "x"),
        ("gt/{n}.png", "x/camo/Imgs/{n}.jpg", "x"),
        ("gt/{s}/{n}.png", "x/CAMO/{s}/Imgs/{n}.jpg", "x"),
        ("gt/{n}.png", "x/CAMO-rgb/{n}.jpg", "x/{dataset}-rgb"),
        ("gt/{s}/{n}.png", "x/{s}_{n}_left.jpg", "x/{sequence}_{name}_*"),
    ],
)
def test_photographs_are_found(tmp_path, mask, photo, option):
    masks, photos = {}, {}
    for sequence, name in IMAGES:
        image = f"{sequence}/{name}" if "{s}" in mask else name
        image += "_segmentation" * ("_segm" in mask)
        for found, template in ((masks, mask), (photos, photo), ({}, "train_images/{n}.png")):
            path = tmp_path / template.format(s=sequence, n=name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            found[image] = str(path)
    assert find_photos("CAMO", masks, option and tmp_path / option) == photos


def test_a_mask_or_a_map_is_never_taken_for_a_photograph(tmp_path):
    write_pairs(tmp_path, gt="x/{}_GT.jpg", pred="x/{}_Net.png")
    assert find_photos("x", {"0001": str(tmp_path / "x/0001_GT.jpg")}) == {}


def test_a_score_gets_its_photographs_or_says_which_are_wrong(tmp_path):
    score, pairs = "camouflage_context_measure", demo_pairs(count=2)
    write_pairs(tmp_path, pairs)
    with pytest.raises(toolbox.InputError, match=r"(?s)--photos.*0001\.png.*0002\.png"):
        evaluate(tmp_path, metrics=score)
    for name, (levels, _) in pairs.items():
        save(tmp_path / f"Imgs/{name}.png", levels)
        save(tmp_path / f"flat/{name}.png", levels * 0)
    beside = evaluate(tmp_path, metrics=score).run().scores[score]
    assert evaluate(tmp_path, metrics="all", photos=tmp_path / "Imgs").run().scores[score] == beside
    assert evaluate(tmp_path, metrics=score, photos=tmp_path / "flat").run().scores[score] != beside
    save(tmp_path / "Imgs/0002.png", pairs["0002"][0][1:])
    with pytest.raises(toolbox.InputError, match=r"Imgs/0002\.png: the photograph is \d+ x"):
        evaluate(tmp_path, metrics=score)


def test_a_missing_map_is_named_with_its_method_in_a_shared_folder(cli, tmp_path):
    lay_out(tmp_path, "GT/{n}.png", "Res/{n}_{m}.png")
    (tmp_path / "Res/b_Rival.png").unlink()
    err = cli("eval", "--gt", "GT", "--pred", "Res/{name}_{method}.png").err
    assert "GT/b.png has no map in Res/{name}_Rival.png" in err


@pytest.mark.parametrize("other", ["Edge", "Instance", "depth", "GT_Edge"])
def test_a_data_sets_other_annotations_are_no_methods(cli, tmp_path, other):
    expected = lay_out(tmp_path, "CAMO/GT/{n}.png", "CAMO/{m}/{n}.png")
    shutil.copytree(tmp_path / "CAMO/GT", tmp_path / "CAMO" / other)
    status, _, err = cli("eval", "--gt", "CAMO/GT", "--pred", "CAMO", "--no-plots")
    assert (status, f"CAMO/{other} is not scored" in err) == (0, True)
    assert_runs(toolbox.load_results("results"), expected)


def test_the_threshold_advised_for_red_jpeg_masks_lies_above_their_noise(cli, tmp_path):
    pairs = demo_pairs(count=3)
    for name, (_, mask) in pairs.items():
        save(tmp_path / f"gt/{name}.jpg", np.dstack([mask, 0 * mask, 0 * mask]))
        save(tmp_path / f"pred/{name}.png", mask)
    advised = re.search(r"JPEG.*--mask-threshold (\d+)", cli("eval", *folders(tmp_path)).err)
    assert evaluate(tmp_path, mask_threshold=int(advised[1])).run().scores.mae < 0.001
    assert evaluate(tmp_path, mask_threshold=0).run().scores.mae > 0.01


def test_a_method_that_lies_deeper_or_in_a_split_archive_is_named(cli, tmp_path):
    expected = lay_out(tmp_path, "gt/{n}.png", "pred/{m}/{n}.png")
    (tmp_path / "pred/Rival").rename(tmp_path / "maps")
    shutil.move(tmp_path / "maps", tmp_path / "pred/Rival/best/maps")
    (tmp_path / "pred/Large.7z.001").touch()
    err = cli("eval", *folders(tmp_path), "--no-plots", "--out", "first").err
    assert "Large.7z.001 is not scored" in err
    advice = shlex.split(re.search(r"add:\n(.*)", err)[1])
    status, _, err = cli("eval", *folders(tmp_path), *advice, "--no-plots")
    assert (status, re.findall(r"([^/]+) is not scored", err)) == (0, ["Large.7z.001"])
    results = toolbox.load_results("results")
    assert {run.method: run.scores.mae for run in results.runs} == pytest.approx(
        dict(zip(["Rival", "U2_Net"], expected, strict=True)), rel=0, abs=1e-12
    )
