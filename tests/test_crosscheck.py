import collections
import shutil
from dataclasses import replace

import pytest
from helpers import DEMO, REFERENCE, demo_pairs, evaluate, folders, save, write_pairs
from scipy import io

from toolbox import PROTOCOLS, InputError
from toolbox.checks.crosscheck import crosscheck
from toolbox.inputs import decoding
from toolbox.measures import registry

SOFT = ["--gt", DEMO / "gt/Blobs", "--pred", DEMO / "pred/Soft/Blobs"]


@pytest.mark.parametrize("tool", ["codtoolbox", "pranet", "sal-eval"])
def test_each_tools_results_folder_is_recognised_and_matches(cli, tool):
    status, out, _ = cli("crosscheck", *folders(DEMO), "--against", DEMO / "expected" / tool)
    assert (status, out.count(f"recognised as {tool}\n"), out.count("\nmatch")) == (0, 6, 6)


def test_another_methods_file_fails(cli):
    status, out, _ = cli(
        "crosscheck", *SOFT, "--against", DEMO / "expected/pranet/Blobs-mat/Sharp.mat"
    )
    assert (status, "DIFFERS" in out, "MISMATCH" in out) == (1, True, True)


def test_the_image_that_differs_is_named(cli, tmp_path):
    levels = demo_pairs()["0007"][0]
    levels[5, 5] += 1
    save(write_pairs(tmp_path, demo_pairs()) / "pred/0007.png", levels)
    status, out, _ = cli(
        "crosscheck", *folders(tmp_path), "--against", DEMO / "expected/sal-eval/Blobs/Soft.mat"
    )
    assert (status, "differing in 1 image: 0007\n" in out) == (1, True)


def test_another_number_of_images_fails(cli, tmp_path):
    status, out, _ = cli(
        "crosscheck",
        *folders(write_pairs(tmp_path)),
        "--against",
        DEMO / "expected/sal-eval/Blobs/Soft.mat",
    )
    assert status == 1
    assert any(line.startswith("images") and "DIFFERS" in line for line in out.splitlines())


def test_the_legacy_tools_nan_is_shown_and_not_compared(cli):
    edge = REFERENCE / "edge"
    status, out, _ = cli("crosscheck", *folders(edge), "--against", edge / "expected/codtoolbox")
    assert (status, "but for their 3 NaN" in out) == (0, True)


@pytest.mark.parametrize(("printed", "expected"), [("0.894", 0), ("0.895", 1)])
def test_a_text_file_matches_to_its_printed_digits(cli, tmp_path, printed, expected):
    (tmp_path / "Blobs_result.txt").write_bytes(
        f"\ufeff\r\n(Dataset:Blobs; Model:2020-CVPR-Soft) Smeasure:{printed}; wFmeasure:0.744;"
        "MAE:0.059; adpEm:0.933; meanEm:0.883; maxEm:0.972; adpFm:0.836; meanFm:0.819; "
        "maxFm:0.916.\r\n\r\n".encode()
    )
    assert cli("crosscheck", *folders(DEMO), "--against", "Blobs_result.txt").status == expected


def test_files_that_match_no_folder_are_no_pass(cli, tmp_path):
    shutil.copy(DEMO / "expected/pranet/Blobs-mat/Soft.mat", tmp_path / "Other.mat")
    status, _, err = cli("crosscheck", *folders(DEMO), "--against", "Other.mat")
    assert (status, "Other.mat" in err) == (2, True)


def test_a_video_result_against_still_images_is_refused(cli, tmp_path):
    video = write_pairs(tmp_path / "video", None, "gt/D/bear/{}.png", "pred/A/D/bear/{}.png")
    evaluate(video).save(tmp_path / "saved")
    status, _, err = cli("crosscheck", *SOFT, "--against", "saved")
    assert (status, "results.json holds" in err, "sequence" in err) == (2, True, True)


@pytest.fixture
def awkward(tmp_path):
    """Dim maps and one empty mask, so that the recipes disagree."""
    pairs = {name: (levels // 2 + 9, mask) for name, (levels, mask) in demo_pairs(count=4).items()}
    return write_pairs(tmp_path, {**pairs, "empty": (pairs["0001"][0], pairs["0001"][1] * 0)})


@pytest.mark.parametrize(
    ("claim", "options", "number", "expected"),
    [
        ("max_f", {"protocol": "pranet"}, lambda s: s.max_f, ["--protocol pranet", "max_f"]),
        ("f", {}, lambda s: s.adaptive_f, ["--protocol codtoolbox", "adaptive_f"]),
        ("max_e", {}, lambda s: s.mean_e, ["--protocol codtoolbox", "mean_e"]),
        ("max_f", {}, lambda s: s.per_image.scores.max_f.mean(), ["each image's max_f"]),
        ("f", {}, lambda s: s.pooled_max_f, ["pooled_max_f"]),
        ("mae", {"normalize": False}, lambda s: s.mae, ["--no-normalize"]),
        ("weighted_f", {"skip_empty": True}, lambda s: s.weighted_f, ["--skip-empty"]),
    ],
)
def test_the_recipe_behind_a_number_comes_first(cli, awkward, claim, options, number, expected):
    value = number(evaluate(awkward, **options).run().scores)
    status, out, _ = cli("crosscheck", *folders(awkward), "--value", f"{claim}={value:.7f}")
    assert status == 0
    assert all(part in out.splitlines()[2] for part in expected)


def test_several_values_percentages_and_one_decoding(cli, awkward, monkeypatch):
    scores = evaluate(awkward, protocol="pranet").run().scores
    decoded, decode = collections.Counter(), decoding.decode_map
    monkeypatch.setattr(decoding, "decode_map", lambda *a: decoded.update(a[:1]) or decode(*a))
    claims = ["--value", f"mae={scores.mae:.5f}", "--value", f"mean_f={100 * scores.mean_f:.3f}"]
    out = cli("crosscheck", *folders(awkward), *claims, "--workers", 1).out
    (together,) = out.partition("every value fits, the plainest first:\n")[2].splitlines()
    assert together.endswith("--protocol pranet  mae  mean_f")
    # One map is also read beforehand, to guess the scale of them all.
    assert sorted(decoded.values()) == [1, 1, 1, 1, 2]


def test_a_number_that_nothing_gives_gets_the_closest(cli):
    status, out, _ = cli("crosscheck", *SOFT, "--value", "max_f=0.123456")
    assert (status, "nothing fits; the closest" in out) == (1, True)
    assert [
        cli("crosscheck", *SOFT, "--value", text).status for text in ("max_f", "maxf=0.5", "f=.")
    ] == [2] * 3


#: The variables that a copy of the MATLAB scripts might save.
VARIABLES = {
    "Sm": "s_measure",
    "mae": "mae",
    "meanEm": "mean_e",
    "adpEm": "adaptive_e",
    "meanFm": "mean_f",
    "meanDic": "mean_dice",
    "meanSpe": "mean_specificity",
}


@pytest.mark.parametrize(
    ("name", "changes", "more"),
    [
        ("codtoolbox", {"beta2": 1}, {}),
        ("codtoolbox", {"beta2": 1, "specificity_needs_hit": True}, {}),
        ("codtoolbox", {"beta2": 1}, {"meanIoU": "mean_iou"}),
        ("codtoolbox", {"strict_e": False}, {"wFm": "weighted_f"}),
        ("codtoolbox", {"skip_empty": True}, {"wFm": "weighted_f"}),
        ("pranet", {}, {}),
        ("pysodmetrics", {}, {}),
    ],
)
def test_a_file_is_recognised_by_its_numbers(cli, awkward, name, changes, more):
    protocol = replace(PROTOCOLS[name], **changes)
    scores = evaluate(awkward, protocol=protocol).run().scores
    saved = {"wFm": 0} | {theirs: scores[ours] for theirs, ours in (VARIABLES | more).items()}
    io.savemat("Net.mat", saved | {"column_E": scores.curves.e[::-1]})
    status, out, _ = cli("crosscheck", *folders(awkward), "--against", "Net.mat")
    assert (status, f" as {protocol.signature}\n" in out) == (0, True)
    assert ("not compared" in out) == ("wFm" not in more)


def test_another_protocol_must_give_the_slow_scores_too(cli, awkward):
    scores = evaluate(awkward, beta2=1).run().scores
    io.savemat("Net.mat", {"meanFm": scores.mean_f, "wFm": scores.weighted_f + 1e-6})
    status, out, _ = cli("crosscheck", *folders(awkward), "--against", "Net.mat")
    assert (status, "other recipes gives these numbers" in out) == (1, True)


def test_a_score_that_only_the_text_has_is_held_to_its_own_digits(cli, tmp_path):
    (tmp_path / "Blobs-mat").mkdir()
    # Octave's S on the demo is 0.894059902856868, and its weighted F 0.74443.
    for s_measure, weighted_f, expected in [
        (0.894059902856868, "0.744", 0),
        (0.894059902856868, "0.745", 1),
        (0.8941, "0.744", 1),
    ]:
        io.savemat("Blobs-mat/Soft.mat", {"Sm": s_measure})
        line = f"(Dataset:Blobs; Model:Soft) Sm:0.894;wFm:{weighted_f}.\n"
        (tmp_path / "Blobs_result.txt").write_text(line)
        assert cli("crosscheck", *SOFT, "--against", ".").status == expected


def test_inf_nets_number_of_a_class_is_no_part_of_the_folders_name(cli, tmp_path):
    # Octave's S on the demo. The two classes of Islands cannot be told apart.
    for name in ("Blobs-1", "Islands-1", "Islands-2"):
        line = f"(Dataset:{name[:-2]}; Model:Soft) Sm:0.894.\n"
        (tmp_path / f"{name}_result.txt").write_text(line)
    status, out, err = cli("crosscheck", *folders(DEMO), "--against", ".")
    assert (status, out.count("\nmatch"), err.count("  Soft on Islands-")) == (0, 1, 2)


def test_a_file_of_only_nan_is_no_pass(cli, tmp_path):
    (tmp_path / "Blobs_result.txt").write_text("(Dataset:Blobs; Model:Soft) Sm:NaN;MAE:NaN.\n")
    status, out, _ = cli("crosscheck", *SOFT, "--against", "Blobs_result.txt")
    assert (status, "no value to compare" in out) == (1, True)


def test_weighted_f_and_plain_f_never_stand_for_each_other(cli, awkward):
    scores = evaluate(awkward).run().scores
    for claim in (f"weighted_f={scores.max_f:.6f}", f"f={scores.weighted_f:.6f}"):
        assert cli("crosscheck", *folders(awkward), "--value", claim).status == 1


def test_values_that_only_different_recipes_fit_are_a_mismatch(cli, awkward):
    raw, stretched = (evaluate(awkward, normalize=one).run().scores for one in (False, True))
    claims = ["--value", f"mae={raw.mae:.6f}", "--value", f"s={stretched.s_measure:.6f}"]
    status, out, _ = cli("crosscheck", *folders(awkward), *claims)
    assert (status, "nothing fits" in out, "no one recipe fits" in out) == (1, False, True)


def test_every_score_is_found_by_its_name_and_by_its_family(tmp_path):
    """Each is printed as a paper would: a share as a percentage, and a distance as it is."""
    places = {"gt": tmp_path / "gt", "pred": tmp_path / "pred", "workers": 1}
    scores = evaluate(write_pairs(tmp_path, demo_pairs(count=2)), metrics="all").run().scores
    claims = []
    for name, value in scores.items():
        score = registry.SCORES[name]
        text = f"{100 * value:.7f}%" if score.bounds[1] == 1 else f"{value:.9f}"
        claims += [(name, text), (score.family, text)]
    answers = crosscheck(**places, values=claims).answers
    for name, named, by_family in zip(scores, answers[::2], answers[1::2], strict=True):
        assert (named.fits[0].kind, named.fits[0].protocol.signature) == (name, "codtoolbox")
        assert name in [fit.kind for fit in by_family.fits]


def test_the_users_settings_hold_for_every_recipe(awkward):
    places = {"gt": awkward / "gt", "pred": awkward / "pred", "workers": 1}
    dice = evaluate(awkward, threshold=0.3, normalize=False).run().scores.fixed_dice
    assert not crosscheck(**places, values={"dice": f"{dice:.7f}"}).matches
    ((fit,), *_) = crosscheck(**places, values={"dice": f"{dice:.7f}"}, threshold=0.3).fitting_all
    assert (fit.kind, fit.protocol.threshold, fit.protocol.scaling) == ("fixed_dice", 0.3, "none")
    with pytest.raises(InputError, match="either"):
        crosscheck(**places)


def test_dim_masks_need_a_threshold_unless_a_tool_has_already_cut_them(cli, tmp_path):
    pairs = demo_pairs(count=3)
    mae = evaluate(write_pairs(tmp_path / "clean", pairs)).run().scores.mae
    write_pairs(tmp_path, {name: (one, mask // 255 * 38) for name, (one, mask) in pairs.items()})
    command = ["crosscheck", *folders(tmp_path), "--value", f"mae={mae:.7f}"]
    status, _, err = cli(*command)
    assert (status, "--mask-threshold" in err) == (2, True)
    status, out, _ = cli(*command, "--mask-threshold", 0)
    assert (status, "--protocol codtoolbox --mask-threshold 0  " in out) == (0, True)
    io.savemat("Net.mat", {"Sm": evaluate(tmp_path, mask_threshold=128).run().scores.s_measure})
    assert cli("crosscheck", *folders(tmp_path), "--against", "Net.mat").status == 0


def publish(path, runs, columns, digits=5):
    """A paper's table. `columns` gives the score under each heading."""
    rows = [
        [run.method, run.dataset, *(f"{run.scores[name]:.{digits}f}" for name in columns.values())]
        for run in runs
    ]
    path.write_text("\n".join(map(";".join, [["Method", "Dataset", *columns], *rows])))
    return path


def test_one_recipe_is_found_for_a_whole_table(cli, tmp_path):
    results = evaluate(DEMO, protocol="pysodmetrics", metrics="default,max_f_of_means")
    columns = {"max_f": "max_f_of_means", "mae": "mae", "E": "adaptive_e", "mean_e": "mean_e"}
    file = publish(tmp_path / "paper.csv", results.runs, columns)
    file.write_text(file.read_text() + "\nRival;Blobs;0,9;;;")
    status, out, err = cli("crosscheck", *folders(DEMO), "--against", file)
    assert (status, out.count(" fits  "), "Rival on Blobs" in err) == (0, 6, True)
    assert out.endswith(
        "one recipe fits every row: --protocol pysodmetrics "
        "(max_f is max_f_of_means; e is adaptive_e)\n"
    )


def test_rows_from_other_tools_and_a_mistyped_cell_are_told_apart(cli, tmp_path, demo_results):
    columns = {name: name for name in ("max_f", "s_measure", "mae", "mean_e")}
    runs = [run for run in demo_results.runs if run.method != "Sharp"]
    runs += evaluate(DEMO, protocol="pranet", methods=["Sharp"], datasets=["Blobs"]).runs
    file = publish(tmp_path / "paper.csv", runs, columns)
    # Octave gives Soft on Blobs an S of 0.89406.
    file.write_text(file.read_text().replace("0.89406", "0.98406"))
    check = crosscheck(gt=DEMO / "gt", pred=DEMO / "pred", against=file, workers=1)
    found = {
        (row.cells[0].method, row.cells[0].dataset): (
            row.protocol.signature,
            [cell.claim.name for cell in row.differing],
        )
        for row in check.rows
    }
    assert found.pop(("Soft", "Blobs")) == ("codtoolbox", ["s_measure"])
    assert found.pop(("Sharp", "Blobs")) == ("pranet", [])
    assert list(found.values()) == [("codtoolbox", [])] * 3
    status, out, _ = cli("crosscheck", *folders(DEMO), "--against", file)
    assert (status, "s_measure 0.98406, ours 0.894060" in out) == (1, True)
    assert "no one recipe fits every row" in out


def test_a_video_table_may_hold_means_over_sequences(cli, tmp_path):
    for sequence, count in [("Islands", 3), ("Blobs", 6)]:
        frames = f"D/{sequence}/{{}}.png"
        pairs = demo_pairs(dataset=sequence, count=count)
        write_pairs(tmp_path, pairs, f"gt/{frames}", f"pred/Net/{frames}")
    file = publish(tmp_path / "paper.csv", evaluate(tmp_path).runs, {"mae": "sequence_mae"})
    check = crosscheck(gt=tmp_path / "gt", pred=tmp_path / "pred", against=file, workers=1)
    assert (check.matches, check.overall.kinds) == (True, {"mae": "sequence_mae"})
    publish(file, evaluate(tmp_path, skip_frames=(0, 2)).runs, {"mae": "sequence_mae"})
    status, out, _ = cli(
        "crosscheck", *folders(tmp_path), "--against", file, "--skip-frames", "0,2"
    )
    assert (status, "codtoolbox --skip-frames 0,2 (mae is sequence_mae)" in out) == (0, True)


def test_a_row_is_never_checked_against_another_methods_maps(cli, tmp_path):
    rows = "method,dataset,mae\nRival,Blobs,0.1\nSoft,Other,0.1\n"
    (tmp_path / "paper.csv").write_text(rows)
    status, _, err = cli(
        "crosscheck", *folders(DEMO), "--methods", "Soft", "--against", "paper.csv"
    )
    assert (status, "named like the folders" in err) == (2, True)


def test_dss_on_sod(cli, real):
    dss = ["--gt", real / "sod/gt/SOD", "--pred", real / "sod/pred/DSS/SOD"]
    assert cli("crosscheck", *dss, "--against", real / "sod/matlab/SOD/DSS.mat").status == 0
    assert cli("crosscheck", *dss, "--against", real / "sod/matlab/SOD/Amulet.mat").status == 1
    status, out, _ = cli("crosscheck", *dss, "--value", "max_f=0.8439")
    assert (status, "sal-eval" in out.splitlines()[2]) == (0, True)


@pytest.mark.parametrize("saved", ["matlab", "matlab/COD10K_result.txt"])
def test_codtoolboxs_own_files(cli, real, saved):
    assert cli("crosscheck", *folders(real / "cod"), "--against", real / "cod" / saved).status == 0
