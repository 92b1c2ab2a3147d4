"""What a table shows: its columns, rows, marks and notes."""

from dataclasses import replace
from pathlib import Path

import pytest
from helpers import DEMO, REPOSITORY, demo_pairs, evaluate, write_pairs
from table_cases import SMALL, body, by_method, results_of, run_of, write

import toolbox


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


@pytest.mark.parametrize(
    ("preset", "expected"),
    [
        ("shadow", {"pooled_fixed_ber": 2, "pooled_fixed_fnr": 2, "pooled_fixed_fpr": 2}),
        (
            "mirror",
            {"fixed_iou": 2, "fixed_accuracy": 0, "max_f_of_means": 0, "mae": 0, "fixed_ber": 2},
        ),
    ],
)
def test_presets_print_percentages_from_saved_statistics(cli, saved_demo, preset, expected):
    """`expected` has the decimals of each score in percent, and 0 for a plain one."""
    scores = evaluate(DEMO, metrics=list(expected)).run("Soft", "Blobs").scores
    status, out, err = cli("table", saved_demo, "--preset", preset, "--datasets", "Blobs")
    row = next(row for row in body(out) if row[0] == "Soft")
    assert (status, err) == (0, "")
    assert [cell.strip("*_") for cell in row[1:]] == [
        f"{scores[name] * 100:.2f}" if percent else f"{scores[name]:.3f}"
        for name, percent in expected.items()
    ]
    assert "In percent: " in out


def test_the_medical_preset_has_percentages_and_pixels():
    results = evaluate(DEMO, metrics="fixed_dice,fixed_iou,hd95,assd", methods=["Soft"])
    dice, iou, hd95, assd = results.run("Soft", "Blobs").scores.values()
    assert body(toolbox.table(results, preset="medical", datasets=["Blobs"])) == [
        ["Soft", f"{dice * 100:.2f}", f"{iou * 100:.2f}", f"{hd95:.2f}", f"{assd:.2f}"]
    ]


def test_the_word_default_stands_for_the_usual_columns(saved_demo):
    usual, more = (toolbox.table(saved_demo, "csv", metrics=m) for m in (None, "default,fixed_ber"))
    added = by_method(more)["Soft"].items() - by_method(usual)["Soft"].items()
    assert {title for title, _ in added} == {"Blobs fixed_ber", "Islands fixed_ber"}


def test_an_old_run_that_cannot_give_a_score_is_named(saved_demo, caplog):
    old = REPOSITORY / "tests/formats/1/eval"
    toolbox.table([old, saved_demo], metrics="fixed_ber", mix_protocols=True)
    assert f"no fixed_ber for {toolbox.load_results(old).runs[0].title}" in caplog.text
    assert "evaluate again" in caplog.text


def test_a_later_score_can_order_the_rows(saved_demo):
    results = evaluate(DEMO, metrics="fixed_kappa", datasets=["Blobs"])
    expected = [run.method for run in sorted(results.runs, key=lambda r: -r.scores.fixed_kappa)]
    text = toolbox.table(saved_demo, "csv", datasets=["Blobs"], sort="fixed_kappa")
    assert list(by_method(text)) == expected != sorted(expected)


def test_a_score_that_was_not_computed_says_how(cli, saved_demo):
    status, _, err = cli("table", saved_demo, "--metrics", "hce")
    assert (status, "--metrics default,hce" in err) == (2, True)


@pytest.mark.parametrize(
    ("top", "marked"),
    [
        (0, ["0.800", "0.900", "0.700"]),
        (1, ["0.800", "**0.900**", "0.700"]),
        (3, ["_0.800_", "**0.900**", "<ins>0.700</ins>"]),
    ],
)
def test_top_says_how_many_places_are_marked(top, marked):
    assert [row[1] for row in body(toolbox.table(SMALL, metrics="max_f", top=top))] == marked


def test_about_adds_columns_and_blocks_that_are_ranked_apart(tmp_path, caplog):
    about = write(
        tmp_path / "about.csv",
        "\ufeffMethod;Venue;Group;LaTeX",
        "c;ICCV;Old;C~\\cite{c}",
        "Absent;CVPR;Other;",
        "A;;old;",
    )
    text = toolbox.table(SMALL, metrics="max_f", datasets=["X"], about=about, names={"A": "Ours"})
    assert text.startswith("| Method | Venue | X max F↑ |")
    assert body(text) == [
        ["**Old**", "", ""],
        ["C", "ICCV", "_0.700_"],
        ["Ours", "", "**0.800**"],
        ["", "", ""],
        ["B", "", "0.900"],
    ]
    assert "has no row for B" in caplog.text


def test_about_refuses_two_rows_for_one_method(tmp_path):
    with pytest.raises(toolbox.InputError, match="line 3 describes A again"):
        toolbox.table(SMALL, about=write(tmp_path / "about.csv", "method,venue", "A,x", "A,y"))


def test_sort_goes_by_the_mean_of_the_full_values_and_puts_incomplete_rows_last():
    results = results_of(
        {
            ("only X", "X"): (0.01, 0.99),
            ("best on X", "X"): (0.02, 0.9),
            ("best on X", "Y"): (0.08, 0.5),
            ("even", "X"): (0.0502, 0.7001),
            ("even", "Y"): (0.0502, 0.7001),
        }
    )
    order = {
        score: list(by_method(toolbox.table(results, "csv", metrics="mae", sort=score)))
        for score in ("max_f", "mae")
    }
    assert order == {
        "max_f": ["even", "best on X", "only X"],
        "mae": ["best on X", "even", "only X"],
    }


def test_a_run_that_lacks_maps_neither_wins_a_mark_nor_sorts_first(tmp_path):
    for method, maps, count in [("Few", "Sharp", 2), ("All", "Soft", 4), ("Bad", "Noisy", 4)]:
        write_pairs(
            tmp_path, demo_pairs(maps, count=count), "gt/Set/{}.png", f"pred/{method}/Set/{{}}.png"
        )
    results = evaluate(tmp_path, allow_missing=True)
    assert results.run("Few").scores.mae == min(run.scores.mae for run in results.runs)
    first, second, last = body(toolbox.table(results, metrics="mae", sort="mae"))
    assert (first[1][0], second[1][0], last[1][0]) == ("*", "_", "0")
    assert last[0] == "Few (Set: 2 of 4 images)"


def test_transposing_keeps_every_cell_and_mark():
    plain, turned = (toolbox.table(SMALL, transpose=one) for one in (False, True))
    assert turned.startswith("| Data set | Score | A | B | C |")
    assert [row[:2] for row in body(turned)][1:3] == [["X", "max F↑"], ["Y", "MAE↓"]]
    assert [tuple(row[2:]) for row in body(turned)] == list(zip(*body(plain), strict=True))[1:]
    assert toolbox.table(SMALL, "csv", transpose=True).splitlines()[:2] == [
        "method,A,B,C",
        "X mae,0.030,0.030,0.050",
    ]


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """A video set with sequences of 1 and 4 frames, beside a set of still images."""
    root = tmp_path_factory.mktemp("video")
    for method in ("Soft", "Sharp"):
        pairs = list(demo_pairs(method, count=5).items())
        for folder, some in [("V/short", pairs[:1]), ("V/long", pairs[1:]), ("Still", pairs)]:
            write_pairs(
                root, dict(some), f"gt/{folder}/{{}}.png", f"pred/{method}/{folder}/{{}}.png"
            )
    return evaluate(root, metrics="default,davis_jf,davis_j,davis_j_decay")


@pytest.mark.parametrize(
    ("means", "score"),
    [(None, "mae"), ("frames", "mae"), ("sequences", "sequence_mae")],
)
def test_a_video_table_says_what_its_means_are_over(video, means, score):
    text = toolbox.table(video, metrics="mae", video_means=means, digits=9, top=0, methods=["Soft"])
    expected = [video.run("Soft", "Still").scores.mae, video.run("Soft", "V").scores[score]]
    assert body(text) == [["Soft", *(f"{value:.9f}" for value in expected)]]
    assert f"Means on V are over {means or 'frames'}." in text


def test_by_default_a_video_set_shows_both_means_and_a_still_set_one(video):
    text = toolbox.table(video)
    assert ("V MAE↓" in text, "V seq. MAE↓" in text, "Still seq." in text) == (True, True, False)
    assert "over frames, or over sequences where marked seq." in text


def test_a_score_that_a_run_lacks_or_that_is_not_a_number_is_a_dash():
    runs = [run_of("A", "X", {"mae": float("nan")}), run_of("B", "X", {"max_f": 0.5})]
    results = toolbox.Results(toolbox.Protocol(), [*runs, run_of("C", "X", {})])
    assert body(toolbox.table(results, sort="mae")) == [
        ["A", "-", "-"],
        ["B", "-", "0.500"],
        ["C", "-", "-"],
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--top 4", "0 to 3 places"),
        ("--digits 18", "0 to 17"),
        ("--sort max_ff", "Did you mean max_f"),
        ("--about absent.csv", "cannot read absent.csv"),
        ("--format xlsx", "--out table.xlsx"),
        ("--out table.doc", "end it in .tex"),
        ("--out mask.png --format csv", "no name for a table in csv"),
        ("--out table.csv --format xlsx", "no name for a table in xlsx"),
        ("--metrics sequence_mae", "needs a video set"),
        ("--rename A=B", "they are A and B, so --rename them apart"),
        ("--out small/results.json --format csv", "is an input"),
        ("--out small/per_image.csv", "is an input"),
        ("--about about.csv --out about.csv", "is an input"),
    ],
)
def test_bad_options_get_a_message(cli, options, message):
    SMALL.save("small")
    write(Path("about.csv"), "method,venue", "A,x")
    status, out, err = cli("table", "small", *options.split())
    assert (status, out) == (2, "")
    assert message in err


def test_the_davis_preset_is_over_sequences_in_percent_beside_reported_rows(video, tmp_path):
    paper = write(tmp_path / "paper.csv", "method,dataset,davis_jf", "STM,V,89.3")
    text = toolbox.table([video, paper], preset="davis", datasets=["V"], top=0)
    rows = {row[0]: row[1:] for row in body(text)}
    scores = video.run("Soft", "V").scores
    assert (
        rows["Soft"][0] == f"{scores.sequence_davis_jf * 100:.1f}" != f"{scores.davis_jf:.1%}"[:-1]
    )
    assert rows["Soft"][3] == f"{scores.davis_j_decay * 100:.1f}"
    assert rows["STM†"][:2] == ["89.3", "-"]
    assert "Means on V are over sequences." in text


def test_reported_rows_are_marked_ranked_and_never_padded(tmp_path):
    paper = write(
        tmp_path / "paper.csv",
        "Method;Dataset;MAX_F;MAE",
        "R;x-;,95;",
        "R;Y;0,6;0,1005",
        "b;X;0,7;",
    )
    text = toolbox.table([SMALL, paper], metrics="max_f,mae")
    assert body(text) == [
        ["A", "0.800", "**0.030**", "-", "-"],
        ["B", "_0.900_", "**0.030**", "-", "-"],
        ["B†", "0.7", "-", "-", "-"],
        ["C", "0.700", "_0.050_", "**0.600**", "**0.100**"],
        ["R†", "**0.95**", "-", "**0.6**", "_0.101_"],
    ]
    assert text.endswith("† Numbers as reported.\n\nProtocol: codtoolbox\n")
    assert by_method(toolbox.table([SMALL, paper], "csv"))["R†"]["signature"] == "as reported"
    assert body(toolbox.table(paper, metrics="mae", digits=6, datasets=["Y"])) == [["R†", "0.1005"]]


SEEDS = results_of(
    {
        ("Ours_seed1", "X"): (0.1, 0.80),
        ("Ours_seed2", "X"): (0.1, 0.82),
        ("Ours_seed3", "X"): (0.1, 0.87),
        ("Ours_seed1", "Y"): (0.1, 0.5),
        ("Ours_seed2", "Y"): (0.1, 0.7),
        ("Rival", "X"): (0.1, 0.85),
    }
)
SEED_PATTERN = "{method}_seed*"


def test_mean_over_gives_the_mean_and_the_sample_deviation():
    text = toolbox.table(SEEDS, metrics="max_f", mean_over=SEED_PATTERN)
    # sqrt((0.03² + 0.01² + 0.04²) / 2) and sqrt(2 · 0.1² / 1).
    assert body(text) == [["Ours", "_0.830 ± 0.036_", "0.600 ± 0.141"], ["Rival", "**0.850**", "-"]]
    assert "Ours over 3 runs (2 on Y)" in text
    row = by_method(toolbox.table(SEEDS, "csv", mean_over=SEED_PATTERN))["Ours"]
    assert (row["X max_f"], row["X max_f std"]) == ("0.830", "0.036")


def test_the_name_of_a_mean_can_be_chosen_renamed_and_described(cli):
    SEEDS.save("seeds")
    write(Path("about.csv"), "method,Size", "Ours,5M")
    options = ["--methods", "Ours", "--rename", "Ours=Ours (k=3)", "--about", "about.csv"]
    out = cli("table", "seeds", "--mean-over", SEED_PATTERN, *options).out
    assert [row[:3] for row in body(out)] == [["Ours (k=3)", "5M", "0.100 ± 0.000"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mean_over": "{method}-run*"}, "fits none of these methods"),
        ({"mean_over": "*_seed*"}, "needs the field {method}"),
        ({"mean_over": SEED_PATTERN, "names": {"Rival": "Ours"}}, "both a method and"),
    ],
)
def test_an_unclear_mean_is_refused(options, message):
    with pytest.raises(toolbox.InputError, match=message):
        toolbox.table(SEEDS, **options)


def test_seeds_on_different_images_have_no_mean(tmp_path):
    for method, count in [("A_seed1", 2), ("A_seed2", 3)]:
        write_pairs(tmp_path, demo_pairs(count=count), pred=f"pred/{method}/{{}}.png")
    with pytest.raises(toolbox.InputError, match="not all scored on the same images"):
        toolbox.table(evaluate(tmp_path, allow_missing=True), mean_over=SEED_PATTERN)


def test_a_score_of_an_earlier_definition_competes_apart():
    old = replace(run_of("Old", "X", {"fixed_f": 0.9, "mae": 0.1}), outdated=frozenset(["fixed_f"]))
    new = [run_of(name, "X", {"fixed_f": f, "mae": 0.2}) for name, f in [("A", 0.8), ("B", 0.7)]]
    text = toolbox.table([old, *new])
    assert body(text)[:2] == [["Old", "0.900", "**0.100**"], ["A", "**0.800**", "_0.200_"]]
    assert "The fixed F of Old has an earlier definition" in text
