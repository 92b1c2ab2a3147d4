"""Each format of a table, read back by a program that reads that format."""

import csv
import io
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
from helpers import AWKWARD_NAMES, folders, write_methods
from markdown_it import MarkdownIt
from table_cases import SMALL, compiled, results_of, write

import toolbox

#: The text width of a CVPR paper, 6.875 inches, in TeX's points.
PAGE = 6.875 * 72.27
COD = ("s_measure", "mean_e", "weighted_f", "mae")


def test_names_stay_text_on_a_terminal_in_markdown_and_in_csv(cli, tmp_path):
    write_methods(tmp_path, [*AWKWARD_NAMES, "red\x1b[31m"])
    _, out, err = cli("eval", *folders(tmp_path), "--no-plots")
    assert all(name in out for name in AWKWARD_NAMES)
    assert "\x1b" not in out + err

    tokens = MarkdownIt().enable("table").parse(cli("table", "results").out)
    cells = [token.children for token in tokens if token.type == "inline"]
    plain = [
        "".join(c.content for c in cell) for cell in cells if all(c.type == "text" for c in cell)
    ]
    assert set(AWKWARD_NAMES) <= set(plain)

    rows = csv.reader(io.StringIO(cli("table", "results", "--format", "csv").out))
    assert {name.replace("=1", "'=1") for name in AWKWARD_NAMES} <= {row[0] for row in rows}


@pytest.mark.parametrize(
    ("name", "format"),
    [("t.tex", "latex"), ("t.MD", "markdown"), ("t.csv", "csv"), ("new/t.html", "html")],
)
def test_out_writes_the_format_of_its_ending(cli, name, format):
    SMALL.save("small")
    assert cli("table", "small", "--out", name)[:2] == (0, "")
    assert Path(name).read_text(encoding="utf-8") == toolbox.table(SMALL, format)


def test_html_carries_its_styles_on_the_cells_and_keeps_names_as_text():
    results = results_of(
        {(name, "<b>Set"): (0.1 * index, 0.5) for index, name in enumerate(AWKWARD_NAMES)}
    )
    page = toolbox.table(results, "html", metrics="mae", top=3)
    assert '<meta charset="utf-8">' in page
    assert not re.search("<style|class=", page)
    rows = ElementTree.fromstring(re.search("<table.*</table>", page, re.DOTALL)[0]).findall(
        ".//tr"
    )
    assert [row[0].text for row in rows[2:]] == AWKWARD_NAMES
    assert rows[0][1].text == "<b>Set"
    marks = [[one.tag for one in row[1].iter()][1:] for row in rows[2:]]
    assert marks == [["span", "b"], ["span", "u"], ["span"], []]
    assert len({row[1][0].get("style") for row in rows[2:5]}) == 3
    assert "<i>F</i><sub>&beta;</sub><sup>max</sup>↑" in toolbox.table(results, "html")


def test_xlsx_has_full_numbers_with_formats_and_marks_and_names_as_text(tmp_path):
    names = ["=1+1", "007", "http://a.b", "{=SUM(1)}"]
    values = [0.0123456789, 0.2, 0.3, 0.4]
    results = results_of(
        {(name, "=A1"): (one, 0.5) for name, one in zip(names, values, strict=True)}
    )
    toolbox.table(results, digits=4, top=3, out=tmp_path / "table.xlsx")
    titles, _, *rows = openpyxl.load_workbook(tmp_path / "table.xlsx").active.iter_rows(max_row=6)
    texts = [titles[1], *(row[0] for row in rows)]
    assert [(cell.value, cell.data_type) for cell in texts] == [(n, "s") for n in ["=A1", *names]]
    cells = [row[1] for row in rows]
    assert [(cell.value, cell.number_format) for cell in cells] == [(v, "0.0000") for v in values]
    assert [(cell.font.b, bool(cell.font.u)) for cell in cells[:3]] == [
        (True, False),
        (False, True),
        (False, False),
    ]
    assert [cell.font.color.rgb for cell in cells[:3]] == ["FFCC0000", "FF0033CC", "FF007A33"]


def compile_latex(folder, document, packages, engine="pdflatex", preamble=""):
    """The log and the text of a paper with two columns."""
    source = [
        rf"\documentclass[twocolumn]{{article}}{preamble}\usepackage{{{','.join(packages)}}}",
        r"\setlength{\textwidth}{6.875in}\setlength{\oddsidemargin}{0pt}\pagestyle{empty}",
        rf"\begin{{document}}{document}\end{{document}}",
    ]
    return compiled(folder, "\n".join(source), engine)


def needed_packages(table):
    return re.search(r"% Needs \\usepackage\{(.*)\}", table)[1].split(",")


def many(methods=16, datasets=4):
    random = np.random.default_rng(0)
    keys = [(f"CamoFormer{m}", f"CHAMELEON{d}") for m in range(methods) for d in range(datasets)]
    return results_of({key: random.random(4) for key in keys}, COD)


def measured(folder, table, packages):
    """The table's width in points, the log, and the page's text."""
    document = rf"\begin{{table*}}\sbox0{{{table}}}\typeout{{WIDTH \the\wd0}}{table}\end{{table*}}"
    log, shown = compile_latex(folder, document, packages)
    return float(re.search(r"WIDTH ([\d.]+)pt", log)[1]), log, shown


def test_the_usual_large_table_fits_the_page_without_being_scaled(tmp_path):
    table = toolbox.table(many(), "latex", preset="cod")
    # Without graphicx, nothing can scale it.
    width, log, _ = measured(tmp_path, table, ["booktabs"])
    assert 0.9 * PAGE < width <= PAGE
    assert "Overfull" not in log
    assert all(one in table for one in (r"$S_\alpha$", r"$F_\beta^w$"))


@pytest.mark.parametrize(
    ("datasets", "transpose", "panels"), [(4, False, 1), (7, False, 2), (4, True, 3)]
)
def test_wider_tables_are_scaled_a_little_or_continue_below(tmp_path, datasets, transpose, panels):
    rows = [rf"CamoFormer{m},CVPR'24,✓,Block {m // 8},Net{m}~\cite{{x}}" for m in range(16)]
    about = write(tmp_path / "about.csv", "method,Venue,Edge,group,latex", *rows)
    results = many(datasets=datasets)
    table = toolbox.table(results, "latex", preset="cod", about=about, top=3, transpose=transpose)
    width, log, shown = measured(tmp_path, table, needed_packages(table))
    assert width <= PAGE + 0.01
    assert "Overfull" not in log
    assert table.count("Venue") == panels
    expected = [f"{value:.3f}" for one in results.runs for value in one.scores.values()]
    assert sorted(re.findall(r"\d\.\d{3}", shown)) == sorted(expected)
    assert "Net15 [?]" in shown
    # Unscaled, its width tells how small the type has become: 7 points at most, and 5.8 at least.
    unscaled, _, _ = measured(tmp_path, table, ["booktabs", "xcolor"])
    assert unscaled <= 1.2 * PAGE


@pytest.mark.parametrize(
    ("engine", "package", "names"),
    [
        ("pdflatex", "lmodern", ['[1] Émile\'s "x"', "*{~^}", "λ=0.5 ≤ 1", r"\input{x}"]),
        ("xelatex", "xeCJK", ["显著性网络"]),
    ],
)
def test_the_latex_compiles_and_shows_the_names(tmp_path, engine, package, names):
    names = [name for name in AWKWARD_NAMES if name.isascii()] + names
    results = results_of({(name, "A_B & C"): (0.1, 0.9) for name in names})
    about = write(tmp_path / "about.csv", "method,#Params,group", "=1+1,5% & $,x_y")
    table = toolbox.table(results, "latex", about=about)
    preamble = r"\usepackage[T1]{fontenc}" * (engine == "pdflatex")
    _, shown = compile_latex(tmp_path, table, ["booktabs", package], engine, preamble)
    texts = [*names, "A_B & C", "#Params", "5% & $", "x_y"]
    assert [one for one in texts if one.replace(" ", "") not in shown.replace(" ", "")] == []
    assert ("XeLaTeX" in table) == (engine == "xelatex")


def test_accents_and_ticks_as_other_systems_store_them_suit_pdflatex():
    table = toolbox.table(results_of({("E\u0301mile \u2714\ufe0f", "X"): (0.1, 0.9)}), "latex")
    assert "\n\xc9mile \\checkmark{} &" in table


def test_a_mean_over_seeds_and_a_negative_score_in_latex_and_xlsx(tmp_path):
    results = results_of({("A-1", "X"): (-0.1,), ("A-2", "X"): (-0.3,)}, ["fixed_kappa"])
    table = toolbox.table(results, "latex", mean_over="{method}-*")
    assert "0.200±0.141" in compile_latex(tmp_path, table, ["booktabs"])[1].replace(" ", "")
    assert r"A & $-$0.200" in table
    book = openpyxl.load_workbook(
        io.BytesIO(toolbox.table(results, "xlsx", mean_over="{method}-*"))
    )
    mean, deviation = (cell.value for cell in book.active[3][1:])
    np.testing.assert_allclose([mean, deviation], [-0.2, 0.02**0.5], rtol=0, atol=1e-15)
