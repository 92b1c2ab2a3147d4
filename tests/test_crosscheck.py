import collections
import shutil

import pytest
from helpers import DEMO, REFERENCE, demo_pairs, evaluate, folders, save, write_pairs

from toolbox.inputs import decoding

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
    decoded, read_map = collections.Counter(), decoding.read_map
    monkeypatch.setattr(decoding, "read_map", lambda path: decoded.update([path]) or read_map(path))
    claims = ["--value", f"mae={scores.mae:.5f}", "--value", f"mean_f={100 * scores.mean_f:.3f}"]
    out = cli("crosscheck", *folders(awkward), *claims, "--workers", 1).out
    (together,) = out.partition("every value fits, the plainest first:\n")[2].splitlines()
    assert together.endswith("--protocol pranet  mae  mean_f")
    assert list(decoded.values()) == [1] * 5


def test_a_number_that_nothing_gives_gets_the_closest(cli):
    status, out, _ = cli("crosscheck", *SOFT, "--value", "max_f=0.123456")
    assert (status, "nothing fits; the closest" in out) == (1, True)
    assert [
        cli("crosscheck", *SOFT, "--value", text).status for text in ("max_f", "maxf=0.5", "f=.")
    ] == [2] * 3


def test_dss_on_sod(cli, real):
    dss = ["--gt", real / "sod/gt/SOD", "--pred", real / "sod/pred/DSS/SOD"]
    assert cli("crosscheck", *dss, "--against", real / "sod/matlab/SOD/DSS.mat").status == 0
    assert cli("crosscheck", *dss, "--against", real / "sod/matlab/SOD/Amulet.mat").status == 1
    status, out, _ = cli("crosscheck", *dss, "--value", "max_f=0.8439")
    assert (status, "sal-eval" in out.splitlines()[2]) == (0, True)


@pytest.mark.parametrize("saved", ["matlab", "matlab/COD10K_result.txt"])
def test_codtoolboxs_own_files(cli, real, saved):
    assert cli("crosscheck", *folders(real / "cod"), "--against", real / "cod" / saved).status == 0
