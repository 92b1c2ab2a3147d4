import json
import tracemalloc

import numpy as np
import pytest
import torch
from helpers import folders, save
from hypothesis import given, strategies
from PIL import Image

import toolbox

TRUTH = np.array([[0, 1, 255], [1, 1, 2]], np.uint8)
LABELS = np.array([[0, 1, 2], [2, 1, 1]], np.uint8)
MATRIX = [[1, 0, 0], [0, 2, 1], [0, 1, 0]]


def computed(labels, truth, classes=3, **options):
    meter = toolbox.SegmentationMeter(classes, **options)
    meter.update(labels, truth)
    return meter.compute()


def seg(cli, root, *options, classes=3):
    return cli("seg", *folders(root), "--classes", classes, "--no-plots", *options)


def test_the_worked_example(backend):
    scores = computed(LABELS, TRUTH, backend=backend)
    assert scores.confusion.tolist() == MATRIX
    assert (scores.pixel_accuracy, scores.class_miou, scores.frequency_weighted_iou) == (
        0.6,
        0.5,
        0.5,
    )
    assert scores.class_mean_accuracy == pytest.approx(5 / 9, rel=0, abs=1e-15)
    assert [one.iou for one in scores.per_class] == [1, 0.5, 0]
    assert [one.dice for one in scores.per_class] == [1, 2 / 3, 0]


@given(
    strategies.sampled_from([2, 19, 300]),
    strategies.sets(strategies.sampled_from([-100, -1, 1, 255, 1000])),
    strategies.sampled_from([1, 20]),
    strategies.integers(0, 99),
)
def test_counting_pixel_by_pixel(classes, ignore, run_length, seed):
    random = np.random.default_rng(seed)
    truth = random.choice([0, *random.integers(classes, size=5), *ignore], (2, 5, 6)).repeat(
        run_length, 2
    )
    truth[0, 0, 0] = 0
    labels = random.integers(classes, size=(2, 5, 6)).repeat(run_length, 2)
    expected = np.zeros((classes, classes), int)
    for true, predicted in zip(truth.flat, labels.flat, strict=True):
        if true not in ignore:
            expected[true, predicted] += 1
    for backend in ("numpy", "torch"):
        scores = computed(
            torch.tensor(labels)[:, None], truth, classes, ignore=ignore, backend=backend
        )
        np.testing.assert_array_equal(scores.confusion, expected)


def test_ignored_and_absent_classes_have_no_value():
    scores = computed(LABELS, TRUTH, classes=4, ignore=[2, 255])
    assert [one.iou for one in scores.per_class] == [1, 2 / 3, None, None]
    assert scores.class_miou == pytest.approx(5 / 6, rel=0, abs=1e-15)


def test_many_classes_on_many_images_keep_one_matrix():
    images = [LABELS[:, : 1 + number % 3] for number in range(32)]
    meter = toolbox.SegmentationMeter(4096)
    tracemalloc.start()
    try:
        meter.update(images, images)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1.1 * 8 * 4096**2
    assert meter.compute().confusion.trace() == sum(image.size for image in images)


def test_a_refused_list_adds_nothing(backend):
    meter = toolbox.SegmentationMeter(3, backend=backend)
    meter.update(LABELS, TRUTH)
    with pytest.raises(toolbox.InputError, match="label 7"):
        meter.update([LABELS, LABELS + 5], [TRUTH, TRUTH])
    assert meter.compute().confusion.tolist() == MATRIX


def test_merge_and_reset():
    first, second = toolbox.SegmentationMeter(3), toolbox.SegmentationMeter(3, backend="torch")
    first.update([LABELS[:1], LABELS[1:, :1]], [TRUTH[:1], TRUTH[1:, :1]])
    second.update(LABELS[1:, 1:], TRUTH[1:, 1:])
    assert first.merge(second).compute().confusion.tolist() == MATRIX
    first.reset()
    with pytest.raises(toolbox.InputError, match="no pixel"):
        first.compute()


@pytest.mark.parametrize(
    ("labels", "truth", "message"),
    [
        (LABELS + 5, TRUTH, "prediction, label 7"),
        (LABELS, LABELS.astype(int) - 1, "truth, label -1"),
        (TRUTH, LABELS, "Only the truth"),
        (LABELS / 1, TRUTH, "argmax"),
        (LABELS[:, :2], TRUTH, "not resized"),
        (LABELS > 0, (LABELS > 0) * 255, "0/255"),
    ],
)
def test_bad_labels(labels, truth, message, backend):
    with pytest.raises(toolbox.InputError, match=message):
        computed(labels, truth, backend=backend)


def test_seg_reads_palettes_as_indices_and_saves_what_loads(cli, tmp_path, backend):
    truth = Image.fromarray(TRUTH).convert("P")
    truth.putpalette(np.random.default_rng(0).integers(0, 256, 768).tolist())
    save(tmp_path / "gt/a.png", truth)
    save(tmp_path / "pred/a.npy", LABELS.astype(np.int64))
    (tmp_path / "names.txt").write_bytes("\ufeffsky\r\n\r\n道路\r\n$a$ <b>\r\n\r\n".encode())
    status, out, _ = cli(
        "seg",
        *folders(tmp_path),
        "--classes",
        3,
        "--class-names",
        "names.txt",
        "--backend",
        backend,
    )
    assert status == 0
    assert [line.split("  ")[0] for line in out.splitlines()[1:4]] == ["sky", "道路", "$a$ <b>"]
    document = json.loads((tmp_path / "results/results.json").read_text())
    assert (document["format"], document["confusion"]) == (2, MATRIX)
    assert document["scores"]["class_miou"] == 0.5
    assert not {"mean_iou", "mean_dice"} & set(document["scores"])
    toolbox.load_segmentation("results").save("again")
    assert json.loads((tmp_path / "again/results.json").read_text()) == document
    assert (tmp_path / "results/confusion.pdf").read_bytes().startswith(b"%PDF")
    assert "segmentation" in cli("table", "results").err


def test_seg_names_every_file_with_a_stray_label(cli, tmp_path):
    for name, labels, truth in [
        ("a", LABELS + 7, TRUTH),
        ("b", LABELS, LABELS * 20),
        ("c", TRUTH * 0 + 255, LABELS),
    ]:
        save(tmp_path / f"pred/{name}.png", labels)
        save(tmp_path / f"gt/{name}.png", truth)
    save(tmp_path / "pred/d.png", np.dstack([LABELS, TRUTH, LABELS]))
    save(tmp_path / "gt/d.png", TRUTH).write_bytes(b"")
    status, _, err = seg(cli, tmp_path)
    assert status == 2
    for part in [
        "pred/a.png: label 9",
        "gt/b.png: label 40",
        "0/255",
        "pred/d.png: the labels are colours",
        "gt/d.png",
    ]:
        assert part in err
    assert not (tmp_path / "results").exists()


def test_seg_ignores_ranges_and_checks_the_names(cli, tmp_path):
    save(tmp_path / "pred/a.png", LABELS)
    save(tmp_path / "gt/a.png", TRUTH)
    assert "ignore=1,2,255" in seg(cli, tmp_path, "--ignore", "1-2,255").out
    assert "label 255" in seg(cli, tmp_path, "--ignore", "none", "--overwrite").err
    (tmp_path / "names.txt").write_text("one\ntwo\n")
    assert "names.txt has 2 names for 3" in seg(cli, tmp_path, "--class-names", "names.txt").err


def test_the_leaf_authors_numbers(real, backend):
    leaf = real / "leaf"
    scores = toolbox.evaluate_segmentation(
        gt=leaf / "gt", pred=leaf / "pred", num_classes=3, backend=backend
    )
    theirs = np.loadtxt(leaf / "confusion_matrix.csv", delimiter=",", skiprows=1, usecols=(1, 2, 3))
    np.testing.assert_array_equal(scores.confusion, theirs)
    assert scores.class_miou == pytest.approx(0.9098353388845842, rel=0, abs=1e-12)
    assert scores.pixel_accuracy == pytest.approx(0.9836453951322115, rel=0, abs=1e-12)
