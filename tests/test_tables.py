import csv
import io

import pytest
from helpers import AWKWARD_NAMES, DEMO, evaluate, folders, needs, run, write_methods
from markdown_it import MarkdownIt

import toolbox
from toolbox.named import Curves


def results_of(values):
    runs = [
        toolbox.Run(
            method,
            dataset,
            toolbox.Scores(
                {"mae": mae, "max_f": f},
                signature="codtoolbox",
                images=1,
                curves=Curves({}),
                notes={},
                per_image=None,
            ),
        )
        for (method, dataset), (mae, f) in values.items()
    ]
    return toolbox.Results(toolbox.Protocol(), runs)


SMALL = results_of(
    {
        ("A", "X"): (0.0304, 0.80),
        ("B", "X"): (0.0296, 0.90),
        ("C", "X"): (0.0500, 0.70),
        ("C", "Y"): (0.1000, 0.60),
    }
)


def test_marks_follow_the_printed_digits_and_a_missing_set_is_a_dash():
    assert toolbox.table(SMALL).splitlines()[:5] == [
        "| Method | X MAE↓ | X max F↑ | Y MAE↓ | Y max F↑ |",
        "| :-- | --: | --: | --: | --: |",
        "| A | **0.030** | _0.800_ | - | - |",
        "| B | **0.030** | **0.900** | - | - |",
        "| C | _0.050_ | 0.700 | 0.100 | 0.600 |",
    ]
    assert r"A & \underline{0.0304} & \underline{0.8000} & -- & -- \\" in toolbox.table(
        SMALL, "latex", digits=4
    )


def test_order_names_and_digits(cli):
    SMALL.save("small")
    options = "--format csv --metrics max_f --methods C A --datasets Y,X --digits 1 --rename A=Ours"
    assert cli("table", "small", *options.split()).out.splitlines() == [
        "method,Y max_f,X max_f,signature",
        "C,0.6,0.7,codtoolbox",
        "Ours,-,0.8,codtoolbox",
    ]


@pytest.mark.parametrize(
    ("preset", "column"),
    [("sod", "max_f"), ("cod", "weighted_f"), ("polyp", "mean_dice"), ("dis", "hce")],
)
def test_presets(cli, saved_demo, preset, column):
    status, out, err = cli("table", saved_demo, "--preset", preset, "--format", "csv")
    assert (status, f"Blobs {column}" in out, "no run has hce" in err) == (0, True, preset == "dis")


def test_a_score_that_was_not_computed_says_how(cli, saved_demo):
    status, _, err = cli("table", saved_demo, "--metrics", "hce")
    assert (status, "--metrics default,hce" in err) == (2, True)


def test_folders_and_legacy_files_merge(cli, saved_demo):
    evaluate(DEMO, methods=["Noisy"]).save("noisy")
    legacy = sorted(DEMO.glob("expected/codtoolbox/*/S*.mat"))
    assert cli("table", "noisy", *legacy).out == cli("table", saved_demo).out
    assert cli("table", saved_demo, *legacy).out == cli("table", saved_demo).out


def test_one_name_with_two_scores_is_refused():
    with pytest.raises(toolbox.InputError, match="other scores"):
        toolbox.table([SMALL, results_of({("A", "X"): (0.5, 0.5)})])


@pytest.mark.parametrize("command", ["table", "plot", "report"])
def test_protocols_are_never_mixed_unasked(cli, saved_demo, command):
    status, _, err = cli(command, saved_demo, DEMO / "expected/sal-eval")
    assert (status, "--mix-protocols" in err, "sal-eval" in err) == (2, True, True)
    assert cli(command, saved_demo, DEMO / "expected/sal-eval", "--mix-protocols").status == 0


def test_mixed_protocols_are_labelled(saved_demo):
    text = toolbox.table([saved_demo, evaluate(DEMO, beta2=1)], "csv", mix_protocols=True)
    assert "\nSoft [codtoolbox]," in text
    assert "\nSoft [codtoolbox|beta2=1.0]," in text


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


@needs("pdftotext")
@pytest.mark.parametrize(
    ("engine", "preamble", "names"),
    [
        pytest.param(
            "pdflatex",
            r"\usepackage[T1]{fontenc}\usepackage{lmodern}",
            ['[1] Émile\'s "x"', "*{~^}"],
            marks=needs("pdflatex"),
        ),
        pytest.param("xelatex", r"\usepackage{xeCJK}", ["显著性网络"], marks=needs("xelatex")),
    ],
)
def test_the_latex_compiles_and_shows_the_names(tmp_path, engine, preamble, names):
    names = [name for name in AWKWARD_NAMES if name.isascii()] + names
    table = toolbox.table(results_of({(name, "A_B & C"): (0.1, 0.9) for name in names}), "latex")
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}{preamble}\begin{{document}}"
        f"\n{table}\n\\end{{document}}\n"
    )
    done = run(engine, "-halt-on-error", "-interaction=batchmode", "paper.tex", cwd=tmp_path)
    assert done.returncode == 0, (tmp_path / "paper.log").read_text(errors="replace")
    shown = run("pdftotext", "-layout", tmp_path / "paper.pdf", "-").stdout.replace(" ", "")
    assert [name for name in [*names, "A_B & C"] if name.replace(" ", "") not in shown] == []
