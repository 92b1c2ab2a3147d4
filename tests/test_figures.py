import logging
import os
import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import pytest
from helpers import (
    AWKWARD_NAMES,
    DEMO,
    demo_pairs,
    evaluate,
    needs,
    run,
    write_methods,
    write_pairs,
)
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from PIL import Image

import toolbox
from toolbox.results.adding import VIEW_FILE
from toolbox.views import charts, page
from toolbox.views.figures import plot

TWENTY = [f"Method {number}" for number in range(20)]
#: By file name: the saved curves on x and y, and the axes' labels.
CURVES = {
    "pr": ("recall", "precision", "Recall", "Precision"),
    "f": ("threshold", "f", "Threshold", "F-measure"),
    "e": ("threshold", "e", "Threshold", "E-measure"),
    "roc": ("fpr", "recall", "False-positive rate", "True-positive rate"),
    "pooled_pr": ("pooled_recall", "pooled_precision", "Recall", "Precision (pooled)"),
    "pooled_f": ("threshold", "pooled_f", "Threshold", "F-measure (pooled)"),
    "pooled_e": ("threshold", "pooled_e", "Threshold", "E-measure (pooled)"),
    "pooled_roc": (
        "pooled_fpr",
        "pooled_recall",
        "False-positive rate",
        "True-positive rate (pooled)",
    ),
}


@pytest.fixture
def drawn(monkeypatch, tmp_path):
    """Call `plot` for one figure, and get that figure as it would be saved."""
    figures = []

    def keep(figure, format):
        page.lay_out(figure)
        figures.append(figure)
        return format.encode()

    def draw(results, **options):
        (file,) = plot(results, tmp_path / "drawn", formats="png", **options)
        figures[-1].set_label(file.stem)
        return figures[-1]

    monkeypatch.setattr(page, "render", keep)
    return draw


def copies(results, methods, datasets="A"):
    """The first run's scores under other names."""
    scores = results.runs[0].scores
    runs = [toolbox.Run(method, dataset, scores) for method in methods for dataset in datasets]
    return toolbox.Results(toolbox.Protocol(), runs)


def look(line):
    dashes = line._unscaled_dash_pattern[1]  # `get_linestyle` gives "--" for any dashes.
    return to_hex(line.get_color()), line.get_marker(), tuple(dashes or ())


def looks(figure):
    return {line.get_label(): look(line) for axes in figure.axes for line in axes.lines}


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_plot_writes_every_curve_in_every_format_at_print_size(cli, saved_demo):
    assert cli("plot", saved_demo).status == 0
    kinds = ("e", "f", "pr", "roc")
    assert sorted(os.listdir("figures")) == [
        f"{k}.{f}" for k in kinds for f in ("pdf", "png", "svg")
    ]
    assert Image.open("figures/pr.png").width == int(6.875 * 300)
    assert all(map(VIEW_FILE.fullmatch, os.listdir("figures")))


def test_charts_pooled_curves_and_widths(cli, saved_demo):
    options = "--curves pr --pooled --charts bars,distributions,e-vs-s --metrics mae --formats png"
    assert (
        cli("plot", saved_demo, *options.split(), "--width", "column", "--emphasise", "Soft").status
        == 0
    )
    names = ["bars_mae.png", "distribution_mae.png", "e_vs_s.png", "pooled_pr.png"]
    assert sorted(os.listdir("figures")) == names
    assert {Image.open(f"figures/{name}").width for name in names} == {975}
    assert all(map(VIEW_FILE.fullmatch, names))


def test_legacy_files_give_the_curves_that_they_hold(cli, saved_demo):
    legacy = DEMO / "expected/codtoolbox"
    assert cli("plot", legacy, "--formats", "svg").status == 0
    assert sorted(os.listdir("figures")) == ["e.svg", "f.svg", "pr.svg"]
    assert cli("plot", legacy, "--curves", "roc").status == 2
    ours, theirs = (
        toolbox.draw_curves(Figure().add_subplot(), one, dataset="Blobs")
        for one in (saved_demo, legacy)
    )
    np.testing.assert_allclose(ours[0].get_xydata(), theirs[0].get_xydata(), rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    "option",
    [
        ["--curves", "xy"],
        ["--width", "wide"],
        ["--emphasise", "Nobody"],
        ["--colour", "Soft=reddish"],
        ["--formats", "doc"],
        ["--columns", "0"],
        ["--xlim", "0.5"],
        ["--xlim", "0.9,0.1"],
        ["--ylim", "60,100"],
        ["--ylim", "nan,1"],
    ],
)
def test_bad_options_are_named(cli, saved_demo, option):
    status, _, err = cli("plot", saved_demo, *option)
    assert (status, option[1].rpartition("=")[2] in err) == (2, True)


@pytest.mark.parametrize("name", CURVES)
def test_each_line_is_its_runs_saved_curve(drawn, demo_results, name):
    x, y, x_label, y_label = CURVES[name]
    figure = drawn(demo_results, curves=name.removeprefix("pooled_"), pooled="pooled" in name)
    assert figure.get_label() == name
    assert [axes.get_title() for axes in figure.axes] == ["Blobs", "Islands"]
    assert (figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()) == (x_label, y_label)
    (legend,) = figure.legends
    methods = texts(legend.get_texts())
    assert methods == ["Noisy", "Sharp", "Soft"]
    for axes in figure.axes:
        for method, sample, line in zip(methods, legend.get_lines(), axes.lines, strict=True):
            saved = demo_results.run(method, axes.get_title()).curves
            np.testing.assert_array_equal(line.get_xydata().T, [saved[x], saved[y]])
            assert look(line) == look(sample)


def test_each_bar_is_its_runs_score(drawn, demo_results):
    runs = [run for run in demo_results.runs if (run.method, run.dataset) != ("Noisy", "Islands")]
    figure = drawn(toolbox.Results(toolbox.Protocol(), runs), charts="bars", metrics="mae")
    methods = texts(figure.axes[0].get_yticklabels())
    for axes in figure.axes:
        found = {methods[round(bar.get_center()[1])]: bar.get_width() for bar in axes.patches}
        assert found == {r.method: r.scores.mae for r in runs if r.dataset == axes.get_title()}
        assert texts(axes.texts) == [f"{value:.3f}" for value in found.values()]
        assert (axes.get_xlim()[0], axes.get_xlabel()) == (0, "MAE↓")


def test_reported_numbers_get_bars_with_their_own_digits(drawn, demo_results, tmp_path, caplog):
    (paper := tmp_path / "paper.csv").write_text("method,dataset,s_measure\nRival,Blobs,.89\n")
    axes = drawn([demo_results, paper], charts="bars").axes[0]
    assert (texts(axes.get_yticklabels())[-1], texts(axes.texts)[-1]) == ("Rival†", "0.89")
    axes = drawn([demo_results, paper], charts="bars", metrics="fixed_ber").axes[0]
    assert texts(axes.get_yticklabels()) == ["Noisy", "Sharp", "Soft"]
    assert caplog.messages[-1] == "Rival: left out where the results lack the fixed_ber"


def test_a_bar_has_the_number_that_the_table_prints(drawn, tmp_path):
    (paper := tmp_path / "paper.csv").write_text("method,dataset,mae\nRival,Blobs,.0625\n")
    assert texts(drawn(paper, charts="bars", metrics="mae").axes[0].texts) == ["0.063"]
    assert "| 0.063 |" in toolbox.table(paper)


@pytest.mark.parametrize("chart", ["bars", "distributions", "e-vs-s"])
def test_a_chart_has_no_empty_panel(drawn, demo_results, tmp_path, chart):
    (paper := tmp_path / "paper.csv").write_text("method,dataset,mae\nRival,Other,.06\n")
    figure = drawn([demo_results, paper], charts=chart)
    assert [axes.get_title() for axes in figure.axes] == ["Blobs", "Islands"]


def test_each_distribution_is_its_runs_quantiles(drawn, demo_results):
    figure = drawn(demo_results, charts="distributions", metrics="weighted_f")
    for axes in figure.axes:
        for row, method in enumerate(texts(figure.axes[0].get_yticklabels())):
            values = demo_results.run(method, axes.get_title()).per_image.scores.weighted_f
            found = [point for ranges in axes.collections for point in ranges.get_segments()[row]]
            found.append(axes.lines[0].get_xydata()[row])
            expected = [(x, row) for x in np.percentile(values, [0, 100, 5, 95, 25, 75, 50])]
            np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12)


def test_each_numbered_point_is_its_runs_s_and_e(drawn, demo_results):
    figure = drawn(demo_results, charts="e-vs-s", metrics="max_e")
    methods = dict(entry.split(". ") for entry in texts(figure.legends[0].get_texts()))
    for axes in figure.axes:
        assert len(axes.texts) == 3
        for number, line in zip(axes.texts, axes.lines, strict=True):
            scores = demo_results.run(methods[number.get_text()], axes.get_title()).scores
            assert number.xy == tuple(line.get_xydata()[0]) == (scores.s_measure, scores.max_e)


def test_the_confusion_matrix_has_true_classes_as_rows():
    meter = toolbox.SegmentationMeter(2)
    meter.update(np.array([[0, 0, 0, 1, 1]]), np.array([[0, 0, 0, 0, 1]]))
    axes = charts.confusion(meter.compute()).axes[0]
    assert axes.images[0].get_array().tolist() == [[75, 25], [0, 100]]
    assert axes.get_ylabel() == "True class"


@pytest.mark.parametrize("kind", ["pr", "f", "e", "roc"])
def test_the_limits_leave_out_the_tails_and_hide_no_method(drawn, demo_results, kind):
    for axes in drawn(demo_results, curves=kind).axes:
        everything = np.concatenate([line.get_xydata() for line in axes.lines])
        assert axes.viewLim.height < 0.8 * np.ptp(everything[:, 1])
        for line in axes.lines:
            assert axes.viewLim.count_contains(line.get_xydata()) >= 127
            above = line.get_xydata()[line.get_ydata() > axes.viewLim.y1]
            assert not any(map(axes.viewLim.containsx, above[:, 0]))


def test_a_weak_method_and_a_binary_one_stay_in_view(drawn, tmp_path):
    pairs = demo_pairs(count=3)
    changes = {"Soft": lambda p: p, "Weak": lambda p: p.T, "Binary": lambda p: (p > 99) * 255}
    for method, change in changes.items():
        changed = {n: (change(p).astype(np.uint8), mask) for n, (p, mask) in pairs.items()}
        write_pairs(tmp_path, changed, "gt/Set/{}.png", f"pred/{method}/Set/{{}}.png")
    results = evaluate(tmp_path)
    (axes,) = drawn(results, curves="f").axes
    assert all(axes.viewLim.containsy(run.scores.max_f) for run in results.runs)
    (axes,) = drawn(results, curves="pr").axes
    assert min(axes.viewLim.count_contains(line.get_xydata()) for line in axes.lines) >= 127


def test_given_limits_hold_and_a_method_that_they_hide_is_named(drawn, demo_results, caplog):
    figure = drawn(demo_results, curves="pr", datasets=["Islands"], xlim=(0.1, 1), ylim=(0.9, 1))
    assert figure.axes[0].axis() == (0.1, 1, 0.9, 1)
    assert "no point of the PR curve of Noisy lies" in caplog.text


@pytest.mark.parametrize(
    ("options", "rows"), [({}, 1), ({"columns": 2}, 2), ({"columns": 3}, 2), ({"columns": 1}, 4)]
)
def test_four_data_sets_make_one_row_across_the_page(drawn, demo_results, options, rows):
    figure = drawn(copies(demo_results, "XY", "ABCD"), curves="pr", **options)
    assert len({round(axes.get_position().y0, 3) for axes in figure.axes}) == rows
    assert figure.get_figwidth() == 6.875
    assert (figure.get_figheight() < 2.3) == (rows == 1)


def test_a_method_keeps_its_look_in_every_figure_of_one_set_of_results(drawn, demo_results):
    results = copies(demo_results, TWENTY, "AB")
    whole = looks(drawn(results, curves="pr"))
    some = ["Method 9", "Method 19", "Method 1"]
    part = drawn(results, curves="f", methods=some, datasets=["B"], names={"Method 9": "A"})
    assert list(looks(part).values()) == [whole[method] for method in some]
    bars = drawn(results, charts="bars", methods=some).axes[0].patches
    assert [to_hex(bar.get_facecolor()) for bar in bars] == [whole[m][0] for m in some]
    assert len({(marker, dashes) for _, marker, dashes in whole.values()}) == 20  # In grey print.


def test_ten_methods_never_share_a_colour_and_a_few_are_solid(drawn, demo_results):
    names = [f"m{number:02}" for number in range(45)]
    chosen = names[0:41:20] + names[1:8]
    found = looks(drawn(copies(demo_results, names), curves="pr", methods=chosen))
    assert len({colour for colour, _, _ in found.values()}) == 10
    few = looks(drawn(copies(demo_results, names[:5]), curves="pr"))
    assert [dashes for _, _, dashes in few.values()] == [()] * 5
    taken = few["m01"][0]
    found = looks(drawn(copies(demo_results, names[:5]), curves="pr", colours={"m00": taken}))
    assert found["m00"][0] == taken != found["m01"][0]


@pytest.mark.parametrize("name", ["Soft", "Ours"])
def test_one_method_can_be_emphasised_by_either_of_its_names(demo_results, name):
    *others, ours = toolbox.draw_curves(
        Figure().add_subplot(),
        demo_results,
        dataset="Blobs",
        names={"Soft": "Ours"},
        emphasise=name,
    )
    assert look(ours)[0] == "#000000"
    assert all(ours.get_linewidth() > 2 * line.get_linewidth() for line in others)


@pytest.mark.parametrize("width", page.WIDTHS)
@pytest.mark.parametrize(
    "what", [{"curves": "pr"}, *({"charts": one} for one in ("bars", "distributions", "e-vs-s"))]
)
def test_nothing_leaves_the_page_or_overlaps_with_twenty_methods(drawn, demo_results, width, what):
    names = [*TWENTY[1:], "A method with a long name (ResNet-50, no refinement)"]
    figure = drawn(copies(demo_results, names, "ABCD"), width=width, **what)
    with page.house_style(names):
        renderer = FigureCanvasAgg(figure).get_renderer()
        boxes = [part.get_tightbbox(renderer) for part in [*figure.axes, *figure.legends]]
    for index, box in enumerate(boxes):
        assert (box.min >= 0).all()
        assert (box.max <= figure.bbox.max).all()
        assert not any(box.overlaps(other) for other in boxes[:index])


def test_plotting_leaves_the_process_as_it_found_it(demo_results, tmp_path):
    def settings():
        levels = [logging.getLogger(name).level for name in ("toolbox", *page.NOISY_LOGGERS)]
        return levels, dict.copy(matplotlib.rcParams), list(warnings.filters)

    def draw(folder):
        return plot(demo_results, tmp_path / folder, curves="f", formats="pdf")[0].read_bytes()

    plain = draw("first")
    with matplotlib.rc_context({"font.size": 33}), ThreadPoolExecutor(2) as threads:
        for name in page.NOISY_LOGGERS:
            logging.getLogger(name).setLevel(logging.NOTSET)
        before = settings()
        assert list(threads.map(draw, "ab")) == [plain, plain]
        assert settings() == before


def test_figures_are_not_written_among_the_maps(cli, tmp_path):
    evaluate(write_pairs(tmp_path)).save("results")
    status, _, err = cli("plot", "results", "--out", "pred")
    assert (status, "holds masks or maps" in err) == (2, True)


@needs("pdftotext")
def test_names_stay_text_and_fonts_are_embedded(cli, tmp_path):
    evaluate(write_methods(tmp_path, AWKWARD_NAMES)).save("results")
    _, _, err = cli("plot", "results", "--curves", "pr", "--charts", "bars", "--width", "page")
    if "no installed font" in err:
        pytest.skip("no Chinese font is installed")
    for file in ("figures/pr.pdf", "figures/bars_s_measure.pdf"):
        shown = run("pdftotext", "-layout", file, "-").stdout
        assert [name for name in AWKWARD_NAMES if name not in shown] == []
        fonts = run("pdffonts", file).stdout.splitlines()[2:]
        assert len(fonts) >= 2
        assert all("Type 3" not in font and font.split()[-5] == "yes" for font in fonts)


def test_a_character_that_no_font_has_is_reported(caplog):
    page.font_families(["\U0010fffd"])
    assert "no installed font" in caplog.text
