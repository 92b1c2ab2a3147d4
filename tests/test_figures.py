import os

import numpy as np
import pytest
from helpers import AWKWARD_NAMES, DEMO, evaluate, needs, run, write_methods
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

import toolbox
from toolbox.results.collection import collect
from toolbox.views import charts, curves, page
from toolbox.views.styles import styles

TWENTY = [f"Method {number}" for number in range(20)]


def test_plot_writes_every_curve_in_every_format_at_print_size(cli, saved_demo):
    assert cli("plot", saved_demo).status == 0
    kinds = ("e", "f", "pr", "roc")
    assert sorted(os.listdir("figures")) == [
        f"{k}.{f}" for k in kinds for f in ("pdf", "png", "svg")
    ]
    assert Image.open("figures/pr.png").width == int(6.875 * 300)


def test_charts_pooled_curves_and_widths(cli, saved_demo):
    options = "--curves pr --pooled --charts bars,distributions,e-vs-s --metrics mae --formats png"
    assert (
        cli("plot", saved_demo, *options.split(), "--width", "column", "--emphasise", "Soft").status
        == 0
    )
    names = ["bars_mae.png", "distribution_mae.png", "e_vs_s.png", "pooled_pr.png"]
    assert sorted(os.listdir("figures")) == names
    assert {Image.open(f"figures/{name}").width for name in names} == {975}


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
    ],
)
def test_bad_options_are_named(cli, saved_demo, option):
    status, _, err = cli("plot", saved_demo, *option)
    assert (status, option[1].rpartition("=")[2] in err) == (2, True)


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize("kind", curves.KINDS)
def test_the_axes_hold_every_point(demo_results, kind, pooled):
    axes = Figure().add_subplot()
    lines = toolbox.draw_curves(axes, demo_results, kind, dataset="Islands", pooled=pooled)
    points = np.concatenate([line.get_xydata() for line in lines])
    assert points.shape == (3 * 256, 2)
    assert (points.min(0) > axes.viewLim.min).all()
    assert (points.max(0) < axes.viewLim.max).all()


def test_a_method_keeps_its_style_and_one_can_be_emphasised(demo_results):
    def look(**options):
        line = toolbox.draw_curves(Figure().add_subplot(), demo_results, **options)[-1]
        return line.get_color(), line.get_marker(), line.get_linestyle(), line.get_linewidth()

    assert look(dataset="Blobs") == look(dataset="Islands", methods=["Soft"])
    assert look(dataset="Blobs", emphasise="Soft")[3] > 2 * look(dataset="Blobs")[3]


def test_twenty_methods_differ_without_colour():
    looks = styles(TWENTY)
    assert len({(one.dashes, one.marker, one.filled) for one in looks.values()}) == 20
    assert looks == styles(TWENTY[::-1])


@pytest.mark.parametrize("width", page.WIDTHS.values())
def test_nothing_leaves_the_page_or_overlaps_with_twenty_methods(demo_results, width):
    scores = demo_results.runs[0].scores
    names = [*TWENTY[1:], "A method with a long name (ResNet-50, no refinement)"]
    runs = collect(
        toolbox.Results(
            toolbox.Protocol(), [toolbox.Run(m, d, scores) for m in names for d in "ABC"]
        )
    )
    with page.house_style(names):
        sheets = [curves.figure(runs, curves.KINDS["pr"], styles(names), width)]
        sheets += [
            draw(runs, "mean_e", styles(names), width)
            for draw in (charts.bars, charts.distributions, charts.e_against_s)
        ]
        for sheet in sheets:
            renderer = FigureCanvasAgg(sheet).get_renderer()
            boxes = [part.get_tightbbox(renderer) for part in [*sheet.axes, *sheet.legends]]
            for index, box in enumerate(boxes):
                assert (box.min >= 0).all()
                assert (box.max <= sheet.bbox.max).all()
                assert not any(box.overlaps(other) for other in boxes[:index])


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
