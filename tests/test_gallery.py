import shutil

import numpy as np
import pytest
from helpers import AWKWARD_NAMES, DEMO, demo_pairs, evaluate, needs, run, save, write_methods
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

import toolbox
from toolbox.views import page
from toolbox.views.gallery import gallery

METHODS = ["Noisy", "Sharp", "Soft"]
RED = np.full((8, 8, 3), (200, 0, 0), np.uint8)


@pytest.fixture
def drawn(monkeypatch, tmp_path):
    """Call `gallery`, and get its lines, and its axes as they would be saved."""
    figures = []

    def keep(figure, format, dpi):
        page.lay_out(figure)
        figures.append(figure)
        return b""

    def draw(results, **options):
        return gallery(results, tmp_path / "drawn", **options), figures[-1].axes[0]

    monkeypatch.setattr(page, "render", keep)
    return draw


def cells(axes):
    """The pictures, by the heading under them and from top to bottom."""
    headings = [label.get_text() for label in axes.get_xticklabels()]
    found = {heading: [] for heading in headings}
    assert axes.yaxis_inverted()
    for image in sorted(axes.images, key=lambda image: image.get_extent()[3]):
        left, right, _, _ = image.get_extent()
        (column,) = np.flatnonzero((left < axes.get_xticks()) & (axes.get_xticks() < right))
        found[headings[column]].append(np.asarray(image.get_array()))
    return found


def leads(results, method, score):
    """By line: how far the method is above the highest of the others."""
    found = {}
    for dataset in ("Blobs", "Islands"):
        rows = {m: results.run(m, dataset).per_image for m in METHODS}
        for row, name in enumerate(rows[method].names):
            sign = -1 if score == "mae" else 1
            values = {m: sign * one.scores[score][row] for m, one in rows.items()}
            found[f"{dataset}/{name}"] = values.pop(method) - max(values.values())
    return found


def test_each_cell_is_its_methods_map_of_its_rows_image(drawn, demo_results):
    images = ["Islands/0007", "Blobs/0002"]
    lines, axes = drawn(
        demo_results, images=images, methods=["Soft", "Noisy"], names={"Soft": "We"}
    )
    assert lines == images
    found = cells(axes)
    assert list(found) == ["Image", "GT", "We", "Noisy"]
    for row, (dataset, name) in enumerate(line.split("/") for line in images):
        for heading, method in [("We", "Soft"), ("Noisy", "Noisy")]:
            levels, mask = demo_pairs(method, dataset)[name]
            stretched = 255 * ((levels - levels.min()) / np.ptp(levels))
            np.testing.assert_allclose(found[heading][row], stretched, rtol=0, atol=0.501)
            np.testing.assert_array_equal(found["GT"][row], mask)


@pytest.mark.parametrize("score", ["s_measure", "mae"])
def test_wins_and_losses_are_against_each_images_best_rival(drawn, demo_results, score):
    margins = leads(demo_results, "Sharp", score)
    order = sorted(margins, key=margins.get)
    assert drawn(demo_results, wins="Sharp", count=3, score=score)[0] == order[:-4:-1]
    margins = leads(demo_results, "Soft", score)
    order = sorted(margins, key=margins.get)
    assert drawn(demo_results, losses="Soft", score=score)[0] == order[:6]


def test_no_loss_is_shown_as_a_win(drawn, demo_results, caplog):
    wins = [line for line, lead in leads(demo_results, "Soft", "s_measure").items() if lead > 0]
    assert sorted(drawn(demo_results, wins="Soft", count=24)[0]) == wins
    assert f"on only {len(wins)} image" in caplog.text


def test_by_default_the_images_are_those_where_methods_differ_most(drawn, demo_results):
    rows = [demo_results.run(method, "Blobs").per_image for method in METHODS]
    widest = np.ptp([one.scores.s_measure for one in rows], axis=0).argmax()
    assert drawn(demo_results, datasets=["Blobs"], count=1)[0] == [f"Blobs/{rows[0].names[widest]}"]


def test_the_printed_names_give_the_same_gallery_again(cli, tmp_path):
    write_methods(tmp_path, ["A", "B"])
    for path in list(tmp_path.rglob("*.png")):
        path.rename(path.with_stem(f"my #{path.stem}, b"))
    evaluate(tmp_path).save("results")
    status, out, _ = cli("gallery", "results", "--count", 2, "--rename", "Set=Other")
    (tmp_path / "list.txt").write_text(out)
    assert (status, len(out.splitlines())) == (0, 2)
    assert cli("gallery", "results", "--images", "list.txt", "--out", "again/g.png").out == out
    for ending in ("pdf", "png"):
        assert (tmp_path / f"again/g.{ending}").read_bytes() == (
            tmp_path / f"gallery.{ending}"
        ).read_bytes()
    assert Image.open("gallery.png").width == 3.25 * 600


@pytest.mark.parametrize("beside", [True, False])
def test_photographs_are_beside_the_masks_or_in_a_given_folder(drawn, tmp_path, beside):
    write_methods(tmp_path, ["A", "B"])
    (tmp_path / "gt/Set").rename(tmp_path / "masks")
    shutil.move(tmp_path / "masks", tmp_path / "gt/Set/GT")
    folder = tmp_path / ("gt/Set/Imgs" if beside else "elsewhere")
    for number in range(1, 5):
        save(
            folder / f"000{number}.png",
            np.resize(RED // number, (*demo_pairs()[f"000{number}"][1].shape, 3)),
        )
    _, axes = drawn(evaluate(tmp_path), images=["0004", "0001"], photos=None if beside else folder)
    assert list(cells(axes)) == ["Image", "GT", "A", "B"]
    assert [photo[0, 0].tolist() for photo in cells(axes)["Image"]] == [[50, 0, 0], [200, 0, 0]]


def test_a_missing_map_leaves_its_cell_empty_and_is_never_chosen(drawn, tmp_path):
    write_methods(tmp_path, ["A", "B"])
    (tmp_path / "pred/A/Set/0002.png").unlink()
    results = evaluate(tmp_path, allow_missing=True)
    assert sorted(drawn(results)[0]) == ["Set/0001", "Set/0003", "Set/0004"]
    _, axes = drawn(results, images=["0002"])
    assert {heading: len(some) for heading, some in cells(axes).items()} == {
        "GT": 1,
        "A": 0,
        "B": 1,
    }


def test_a_map_that_has_changed_is_refused(cli, tmp_path):
    evaluate(write_methods(tmp_path, ["A", "B"])).save("results")
    shutil.copy("pred/A/Set/0002.png", "pred/B/Set/0002.png")
    status, _, err = cli("gallery", "results")
    assert (status, "0002 of B on Set" in err, "changed" in err) == (2, True, True)
    assert not list(tmp_path.glob("gallery.*"))


def test_methods_without_maps_are_left_out_and_named(drawn, demo_results, tmp_path, caplog):
    (tmp_path / "paper.csv").write_text("method,dataset,s_measure\nRival,Blobs,.99\n")
    _, axes = drawn([demo_results, tmp_path / "paper.csv"], wins="Sharp")
    assert list(cells(axes)) == ["Image", "GT", *METHODS]
    assert "no pictures for Rival" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--wins", "Nobody"], "no method called 'Nobody'"),
        (["--wins", "Soft", "--methods", "Soft"], "no rival"),
        (["--wins", "Soft", "--score", "hce"], "hce per image"),
        (["--losses", "Soft,Sharp"], "take one method"),
        (["--count", "0"], "--count must be"),
        (["--images", "twice.txt"], "Islands/0001"),
        (["--images", "unknown.txt"], "0099"),
        (["--photos", "nowhere"], "nowhere"),
        (["--out", "gallery.doc"], ".pdf or .png"),
        (["--out", DEMO / "pred/Soft/Blobs/0001.png"], "choose another --out"),
    ],
)
def test_what_cannot_be_drawn_is_refused_with_the_reason(
    cli, tmp_path, saved_demo, options, message, monkeypatch
):
    monkeypatch.setattr(toolbox.views.saving, "write_files", None)
    (tmp_path / "twice.txt").write_text("0001\n")
    (tmp_path / "unknown.txt").write_text("Blobs/0001\nBlobs/0099\n")
    status, _, err = cli("gallery", saved_demo, *options)
    assert (status, message in err) == (2, True), err


@pytest.mark.parametrize(
    ("long_name", "slanted"), [("Ours (no edge loss)", False), ("SelfReformer", True)]
)
def test_sixteen_methods_fill_the_page_with_whole_headings(drawn, tmp_path, long_name, slanted):
    names = [f"Net{number}" for number in range(15)] + [long_name]
    _, axes = drawn(evaluate(write_methods(tmp_path, names, count=2)))
    figure = axes.figure
    with page.house_style(names):
        (canvas := FigureCanvasAgg(figure)).draw()
        boxes = [one.get_window_extent(canvas.get_renderer()) for one in axes.get_xticklabels()]
    assert figure.get_figwidth() == 6.875
    assert axes.get_window_extent().width > 0.98 * figure.bbox.width
    for index, box in enumerate(boxes):
        assert (box.min >= 0).all()
        assert (box.max <= figure.bbox.max).all()
        assert slanted or not any(box.overlaps(other) for other in boxes[:index])
    last = axes.get_xticklabels()[-1]
    assert (last.get_text().split(), last.get_rotation() > 0) == (long_name.split(), slanted)
    picture, (height, width) = axes.images[0].get_window_extent(), axes.images[0].get_array().shape
    assert picture.height / picture.width == pytest.approx(height / width, rel=0.01, abs=0)


@needs("pdftotext")
def test_headings_stay_text(tmp_path):
    names = [name for name in AWKWARD_NAMES if name.isascii()]
    gallery(evaluate(write_methods(tmp_path, names)), tmp_path / "g.pdf", count=1, width="page")
    shown = run("pdftotext", "-layout", tmp_path / "g.pdf", "-").stdout
    assert [name for name in names if name not in shown] == []


def test_a_line_of_a_data_set_that_is_left_out_shows_no_namesake(drawn, demo_results):
    with pytest.raises(toolbox.InputError, match="Islands/0002"):
        drawn(demo_results, images=["Blobs/0001", "Islands/0002"], datasets=["Blobs"])
