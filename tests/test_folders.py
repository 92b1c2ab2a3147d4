"""Folders as people name and lay them out."""

import shutil
import unicodedata

import numpy as np
import pytest
from helpers import DEMO, assert_same, demo_pairs, evaluate, folders, save, write_pairs

import toolbox

PAIRS = demo_pairs(count=3)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return evaluate(write_pairs(tmp_path_factory.mktemp("clean"))).run().scores


def names(results):
    return [(run.method, run.dataset) for run in results.runs]


@pytest.mark.parametrize(
    ("gt", "pred"),
    [
        ("Img{}.PNG", "img{}.Bmp"),
        ("{}.png", "{}_sal_fuse.png"),
        ("{}_mask.png", "{}.png"),
        ("{}_GT.png", "{}-pred.v2.png"),
        ("{}_left_mask.png", "{}_left.png"),
        ("{}mask.png", "{}.png"),
        ("é 图 [1] ({}).png", unicodedata.normalize("NFD", "É 图 [1] ({}).png")),
    ],
)
def test_names(tmp_path, clean, gt, pred):
    root = write_pairs(tmp_path / "données [新] (1)", gt=f"gt/{gt}", pred=f"pred/{pred}")
    assert_same(evaluate(root).run().scores, clean)


def test_a_number_is_never_dropped_as_a_suffix(tmp_path):
    with pytest.raises(toolbox.InputError, match="3 maps missing"):
        evaluate(write_pairs(tmp_path, gt="gt/{}_1.png", pred="pred/{}_2.png"))


def test_litter_and_links(tmp_path, clean):
    store = write_pairs(tmp_path / "store")
    for side in ("gt", "pred"):
        for name in [".DS_Store", "._0001.png", "Thumbs.db", "0001.txt", "desktop.ini"]:
            (store / side / name).write_bytes(b"litter")
        save(store / side / ".ipynb_checkpoints/0001.png", PAIRS["0001"][0])
        save(store / side / "__MACOSX/0001.png", PAIRS["0001"][0])
    (tmp_path / "gt").symlink_to(store / "gt")
    (tmp_path / "pred").mkdir()
    for path in (store / "pred").iterdir():
        (tmp_path / "pred" / path.name).symlink_to(path)
    scores = evaluate(tmp_path).run().scores
    assert_same(scores, clean)
    assert scores.notes == {}


def test_a_file_in_an_unknown_format_is_named(tmp_path):
    (write_pairs(tmp_path) / "gt/0004.exr").write_bytes(b"?")
    assert evaluate(tmp_path).run().notes["other_files"]["images"] == ["0004.exr"]


@pytest.mark.parametrize("masks", ["", "GT", "mask", "masks", "{set}-Mask"])
@pytest.mark.parametrize("maps", ["{method}/{set}", "{set}/{method}"])
def test_trees_as_they_are_published(cli, tmp_path, clean, masks, maps):
    runs = [("A", "One"), ("A", "Two"), ("B", "Two")]
    for method, name in runs:
        places = {"method": method, "set": name}
        gt, pred = f"gt/{name}/{masks.format(**places)}", f"pred/{maps.format(**places)}"
        write_pairs(tmp_path, gt=gt + "/{}.png", pred=pred + "/{}.png")
        if masks:
            save(
                tmp_path / f"gt/{name}/{'Imgs' if name == 'One' else ''}/0001.jpg", PAIRS["0001"][0]
            )
    status, _, err = cli("eval", *folders(tmp_path), "--no-plots")
    results = toolbox.load_results("results")
    assert (status, names(results)) == (0, runs)
    for run in results.runs:
        assert_same(run.scores, clean)
    assert f"B on Two: {tmp_path / pred} against {tmp_path / gt}, 3 images" in err
    assert "B has no maps for One" in err


@pytest.mark.parametrize(
    ("gt", "pred", "expected"),
    [
        ("gt", "pred/Soft", [("Soft", "Blobs"), ("Soft", "Islands")]),
        ("gt/Blobs", "pred/Soft/Blobs", [("Soft", "Blobs")]),
        ("gt/Blobs", "pred/Soft", [("Soft", "Blobs")]),
        ("gt/Blobs", "pred", [("Noisy", "Blobs"), ("Sharp", "Blobs"), ("Soft", "Blobs")]),
    ],
)
def test_parts_of_a_tree(demo_results, gt, pred, expected):
    results = toolbox.evaluate(gt=DEMO / gt, pred=DEMO / pred)
    assert names(results) == expected
    assert_same(results.runs[-1].scores, demo_results.run(*expected[-1]).scores)


@pytest.mark.parametrize(
    ("extra", "flag", "answer"),
    [
        ("pred/One/A", "--layout", {"layout": "method/dataset"}),
        ("gt/One/masks", "--mask-folder", {"mask_folder": "GT"}),
        ("gt", "--layout", {"layout": "method/dataset"}),
    ],
)
def test_two_readings_ask_for_the_flag_that_settles_it(tmp_path, clean, extra, flag, answer):
    write_pairs(tmp_path, gt="gt/One/GT/{}.png", pred="pred/A/One/{}.png")
    save(tmp_path / extra / "0001.png", PAIRS["0002"][0])
    with pytest.raises(toolbox.InputError, match=flag):
        evaluate(tmp_path)
    assert_same(evaluate(tmp_path, **answer).run().scores, clean)


@pytest.mark.parametrize(
    ("masks", "other"), [("labels", "photos/0001.jpg"), (".", "edges/0001.png")]
)
def test_masks_in_a_folder_of_any_name(tmp_path, clean, masks, other):
    write_pairs(tmp_path, gt=f"gt/One/{masks}/{{}}.png", pred="pred/A/One/{}.png")
    save(tmp_path / "gt/One" / other, PAIRS["0001"][0])
    with pytest.raises(toolbox.InputError, match="--mask-folder"):
        evaluate(tmp_path)
    assert_same(evaluate(tmp_path, mask_folder=masks).run().scores, clean)


def test_a_sequence_whose_masks_are_elsewhere_is_not_passed_over(tmp_path):
    for sequence, masks in [("bear", "GT"), ("cow", "labels")]:
        write_pairs(
            tmp_path, None, f"gt/D/{sequence}/{masks}/{{}}.png", f"pred/A/D/{sequence}/{{}}.png"
        )
    with pytest.raises(toolbox.InputError, match="cow"):
        evaluate(tmp_path)


def test_a_misspelt_folder_is_reported(cli, tmp_path):
    write_pairs(tmp_path, gt="gt/One/{}.png", pred="pred/A/One/{}.png")
    write_pairs(tmp_path, gt="gt/One/{}.png", pred="pred/B/Oen/{}.png")
    assert f"{tmp_path}/pred/B is not scored" in cli("eval", *folders(tmp_path), "--no-plots").err


def test_earlier_output_inside_the_tree_is_not_taken_for_maps(cli, tmp_path):
    command = ["eval", *folders(write_pairs(tmp_path)), "--out", tmp_path / "pred/scores"]
    first, second = cli(*command), cli(*command)
    assert (first.status, second.status, second.out) == (0, 0, first.out)


def test_pairing_faults_are_all_listed_before_any_scoring(cli, tmp_path):
    shutil.copytree(DEMO, tmp_path / "demo")
    gone = ["Soft/Blobs/0003.png", "Soft/Blobs/0007.png", "Noisy/Islands/0011.png"]
    for name in gone:
        (tmp_path / "demo/pred" / name).unlink()
    save(tmp_path / "demo/pred/Sharp/Blobs/0005.jpg", PAIRS["0001"][0])
    for command in (["eval"], ["seg", "--classes", 2], ["crosscheck", "--value", "mae=0.1"]):
        status, out, err = cli(*command, *folders(tmp_path / "demo"))
        assert (status, out) == (2, "")
        for part in [
            "0003.png",
            "0007.png",
            "0011.png",
            "0005.jpg and 0005.png",
            "--allow-missing",
        ]:
            assert part in err
        assert "backend" not in err


@pytest.mark.parametrize("side", ["gt", "pred"])
@pytest.mark.parametrize("fault", ["missing", "empty", "a file"])
def test_a_folder_without_images_is_named(cli, tmp_path, side, fault):
    shutil.rmtree(write_pairs(tmp_path) / side)
    {"missing": lambda path: None, "empty": lambda p: p.mkdir(), "a file": lambda p: p.touch()}[
        fault
    ](tmp_path / side)
    status, _, err = cli("eval", *folders(tmp_path))
    assert (status, err.startswith(f"error: {tmp_path / side}")) == (2, True)


def test_an_empty_folder_of_maps_is_no_absent_data_set(tmp_path):
    write_pairs(tmp_path, gt="gt/One/{}.png", pred="pred/A/One/{}.png")
    (tmp_path / "pred/B/One").mkdir(parents=True)
    with pytest.raises(toolbox.InputError, match="3 maps missing"):
        evaluate(tmp_path)
    with pytest.raises(toolbox.InputError, match="no image is left"):
        evaluate(tmp_path, allow_missing=True)


def test_an_incomplete_dump_is_marked_in_every_table(cli, tmp_path, clean):
    save(write_pairs(tmp_path) / "gt/0004.png", PAIRS["0001"][1])
    outputs = [cli("eval", *folders(tmp_path), "--allow-missing", "--no-plots").out]
    assert_same(toolbox.load_results("results").run().scores, clean)
    outputs += [
        cli("table", "results", "--format", one).out for one in ("latex", "markdown", "csv")
    ]
    cli("export", "results", "--out", "legacy")
    outputs.append(cli("table", "legacy").out)
    cli("report", "results")
    outputs += [(tmp_path / name).read_text() for name in ("results/table.md", "report.html")]
    assert ["3 of 4" in output for output in outputs] == [True] * 7


@pytest.mark.parametrize(
    "text",
    ["0001\n0002\n0003", "\ufeff0001\r\n0002\r\n0003\r\n", "\n0003.jpg\n\n 0001.png \r0002\n\n"],
)
def test_image_lists(tmp_path, clean, text):
    write_pairs(tmp_path, demo_pairs(count=5), gt="gt/{}_mask.png")
    (tmp_path / "pred/0005.png").unlink()
    (tmp_path / "list.txt").write_bytes(text.encode())
    results = evaluate(tmp_path, images=tmp_path / "list.txt")
    assert_same(results.run().scores, clean)
    assert results.signature == evaluate(tmp_path, images=list(PAIRS)).signature != "codtoolbox"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"0001\n0009\n", "0009"),
        ("0001".encode("utf-16"), "UTF-8"),
        (b"\n", "txt: the list is empty"),
    ],
)
def test_bad_image_lists(tmp_path, content, message):
    (write_pairs(tmp_path) / "list.txt").write_bytes(content)
    with pytest.raises(toolbox.InputError, match=message):
        evaluate(tmp_path, images=tmp_path / "list.txt")


@pytest.fixture
def sequences():
    """Frames count from 8, so that their order as text is not their order in time."""
    frames = list(demo_pairs(count=9).values())
    return {"bear": dict(enumerate(frames[:3], 8)), "cow": dict(enumerate(frames[3:], 8))}


def metered(frames):
    meter = toolbox.SaliencyMeter()
    meter.update(*zip(*frames, strict=True))
    return meter.compute()


@pytest.mark.parametrize("skip_ends", [False, True])
@pytest.mark.parametrize(
    ("gt", "pred", "video"),
    [
        ("gt/DAVIS/{}", "pred/A/DAVIS/{}", False),
        ("gt/DAVIS/{}/GT", "pred/DAVIS/A/{}", False),
        ("gt/DAVIS/GT/{}", "pred/DAVIS/{}", False),
        ("gt/{}", "pred/{}", True),
        ("gt/{}/GT", "pred/A/{}", True),
    ],
)
def test_video_sets(tmp_path, sequences, gt, pred, video, skip_ends):
    for name, frames in sequences.items():
        write_pairs(tmp_path, frames, gt.format(name) + "/{}.png", pred.format(name) + "/{}.png")
    scores = evaluate(tmp_path, video=video, skip_ends=skip_ends).run().scores
    kept = [
        list(frames.values())[slice(1, -1) if skip_ends else slice(None)]
        for frames in sequences.values()
    ]
    by_frame, each = metered(kept[0] + kept[1]), [metered(frames) for frames in kept]
    assert (scores.images, scores.mae, scores.max_f) == (
        by_frame.images,
        by_frame.mae,
        by_frame.max_f,
    )
    assert scores.sequence_mae == pytest.approx(
        np.mean([one.mae for one in each]), rel=0, abs=1e-15
    )
    assert scores.sequence_max_f == np.mean([one.curves.f for one in each], axis=0).max()
    assert {"bear/9", "cow/9"} <= set(scores.per_image.names)


def test_a_video_sets_output_and_faults(cli, tmp_path, sequences):
    for name, frames in sequences.items():
        write_pairs(tmp_path, frames, f"gt/D/{name}/{{}}.png", f"pred/A/D/{name}/{{}}.png")
    assert "seq. MAE↓" in cli("eval", *folders(tmp_path), "--no-plots").out
    assert "seq. MAE↓" in cli("table", "results").out
    (tmp_path / "pred/A/D/cow/13.png").unlink()
    assert evaluate(tmp_path, skip_ends=True).run().notes["skipped_end_frames"]["count"] == 4
    shutil.rmtree(tmp_path / "pred/A/D/bear")
    with pytest.raises(toolbox.InputError, match="4 maps missing"):
        evaluate(tmp_path)
    with pytest.raises(toolbox.InputError, match="--video"):
        evaluate(DEMO, skip_ends=True)
