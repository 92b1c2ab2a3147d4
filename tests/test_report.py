"""What the report says. How it behaves in a browser is in test_report_in_browser.py."""

import base64
import html
import io
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import DEMO, demo_pairs, evaluate, save, write_methods, write_pairs
from PIL import Image

import toolbox
from toolbox.measures import registry
from toolbox.views.report import report
from toolbox.views.tables import heading

FORMAT_1 = Path(__file__).parent / "formats/1/eval"


def source(section, file="report.html"):
    return re.search(rf'<section id="{section}">(.*?)</section>', Path(file).read_text(), re.S)[1]


def plain(markup):
    return " ".join(html.unescape(re.sub(r"<.*?>", " ", markup, flags=re.S)).split())


def words(section):
    return plain(source(section))


def headlines():
    """Of the first data set, by the score's heading."""
    found = re.findall(
        r"<b>([^<]*):</b>(.*?)</(?:summary|p)>", source("leads").split("<h3>")[1], re.S
    )
    return {html.unescape(title): plain(text) for title, text in found}


def pictures():
    found = re.findall(r'base64,([^"]*)"', source("worst"))
    return [np.array(Image.open(io.BytesIO(base64.b64decode(one)))) for one in found]


def test_the_pictures_are_map_mask_and_error(cli, tmp_path):
    levels, mask = np.array([[[0, 255, 0, 255]], [[0, 0, 1, 1]]], np.uint8)
    evaluate(write_pairs(tmp_path, {"a": (levels, mask)})).save("results")
    cli("report", "results")
    white = [255, 255, 255]
    assert [picture[0].tolist() for picture in pictures()] == [
        [0, 255, 0, 255],
        [0, 0, 255, 255],
        [white, [213, 94, 0], [0, 114, 178], white],
    ]
    assert words("worst").endswith("Map Mask Error")
    assert "25.0% of the image is taken for object wrongly, and 25.0% is missed" in source("worst")


def test_the_worst_images_come_first(cli, saved_demo, demo_results):
    cli("report", saved_demo, "--methods", "Soft", "--datasets", "Blobs", "--worst", 3)
    rows = demo_results.run("Soft", "Blobs").per_image
    expected = [
        (rows.names[i], f"{rows.scores.s_measure[i]:.3f}") for i in rows.scores.s_measure.argsort()
    ]
    assert re.findall(r"(\d{4}): S↑ ([\d.]+)", words("worst")) == expected[:3]


def test_the_call_and_the_command_write_one_report_without_paths(cli, tmp_path, saved_demo):
    cli("report", saved_demo, "--out", "a.html", "--seed", 3)
    written = report(saved_demo, "b.html", seed=3).read_text()
    assert written == (tmp_path / "a.html").read_text()
    assert [path for path in (DEMO, saved_demo, tmp_path) if str(path) in written] == []


@pytest.mark.parametrize("score", ["mae", "s_measure", "max_f", "pooled_fixed_iou"])
def test_a_lead_is_put_in_words_with_the_apis_interval(cli, saved_demo, demo_results, score):
    cli("report", saved_demo, "--metrics", score)
    sign = -1 if score == "mae" else 1
    best, second, _ = sorted(
        (run.with_scores([score]) for run in demo_results.runs if run.dataset == "Blobs"),
        key=lambda run: -sign * run.scores[score],
    )
    lead = toolbox.compare(*[best, second][::sign], score)
    (headline,) = headlines().values()
    verdict = "The lead is clear" if lead.significant else "That could be chance"
    assert headline.startswith(
        f"{best.method} is ahead of {second.method} by {lead.difference:.4f} on 12 shared images. "
        f"{verdict} ({lead.low:+.4f} to {lead.high:+.4f}, 12 images resampled)."
    )


def test_a_method_without_its_hardest_maps_is_not_called_the_best(cli, tmp_path):
    for name, (_, mask) in demo_pairs().items():
        hard = name in ("0001", "0002")
        for method, shift in [("Whole", 1), ("Partial", 2)]:
            if not (hard and method == "Partial"):
                levels = np.roll(mask, 40 if hard else shift, axis=1)
                write_pairs(tmp_path, {name: (levels, mask)}, pred=f"pred/{method}/{{}}.png")
    results = evaluate(tmp_path, allow_missing=True)
    assert results.run("Partial").scores.mae < results.run("Whole").scores.mae
    report(results, metrics="mae")
    assert re.fullmatch(
        r"Partial has the best number in the table, but on only 10 of 12 images\. "
        r"Whole is ahead of Partial by [.\d]+ on 10 shared images\. The lead is clear .*",
        headlines()["MAE↓"],
    )


@pytest.mark.parametrize("kind", ["mat", "csv"])
def test_a_leader_that_cannot_be_tested_is_still_the_leader(cli, tmp_path, demo_results, kind):
    if kind == "mat":
        rival = DEMO / "expected/codtoolbox/Blobs-mat/Sharp.mat"
    else:
        (rival := tmp_path / "paper.csv").write_text("method,dataset,mae\nSharp,Blobs,.001\n")
    others = [run for run in demo_results.runs if run.method != "Sharp"]
    report([toolbox.Results(demo_results.protocol, others), rival], datasets=["Blobs"], worst=0)
    assert re.fullmatch(
        r"Sharp has the best number in the table, but its lead cannot be tested: .+\. "
        r"Among the others, Soft is ahead of Noisy by .*",
        headlines()["MAE↓"],
    )


def test_a_handful_of_images_or_sequences_gets_no_verdict(cli, tmp_path):
    report(evaluate(write_methods(tmp_path / "images", ["A", "B"], count=4)))
    assert all("no verdict on only 4 images" in one for one in headlines().values())
    for method in ("Soft", "Noisy"):
        frames = {f"{int(name) % 3}/{name}": pair for name, pair in demo_pairs(method).items()}
        write_pairs(tmp_path / "video", frames, pred=f"pred/{method}/{{}}.png")
    report(evaluate(tmp_path / "video", video=True))
    assert len(headlines()) == 10
    for headline in headlines().values():
        assert "12 shared frames in 3 sequences. There is no verdict on only 3 seq" in headline


def test_every_score_has_its_column_and_its_finding(cli, tmp_path):
    results = evaluate(write_methods(tmp_path, ["A", "B"], count=3), metrics="all")
    report(results, metrics="all", worst=0)
    assert len(headlines()) == len(results.runs[0].scores) > len(registry.HEADLINE)
    untested = {t: one for t, one in headlines().items() if not re.search("ahead|level", one)}
    assert list(untested) == [heading("davis_j_decay"), heading("davis_f_decay")]
    assert all("a score of sequences" in one for one in untested.values())


def test_leads_follow_the_tables_blocks_and_scale(cli, tmp_path, saved_demo, demo_results):
    (tmp_path / "about.csv").write_text("method,group\nSharp,New\nSoft,Old\nNoisy,Old\n")
    cli("report", saved_demo, "--about", "about.csv", "--preset", "mirror", "--worst", 0)
    soft, noisy = (demo_results.run(m, "Blobs").scores.fixed_iou for m in ("Soft", "Noisy"))
    assert headlines()["IoU↑, New"].startswith("Only Sharp has this score")
    assert f" by {100 * abs(soft - noisy):.3f} on" in headlines()["IoU↑, Old"]


def test_what_holds_in_one_block_is_not_said_of_the_whole_table(cli, tmp_path, saved_demo):
    (tmp_path / "about.csv").write_text("method,group\nPaper,Old\nNoisy,Old\nSoft,Old\n")
    (tmp_path / "paper.csv").write_text("method,dataset,mae\nPaper,Blobs,0.05\n")
    cli("report", saved_demo, "paper.csv", "--about", "about.csv", "--metrics", "mae")
    assert headlines()["MAE↓, Old"].startswith("Paper has the best number in this group,")
    assert headlines()["MAE↓, Others"].startswith("Only Sharp has this score")
    assert " Others Sharp " in plain(Path("report.html").read_text())


def as_format_1(folder, root):
    """Leave only what the first format had."""
    document = json.loads((folder / "results.json").read_text())
    old = json.loads((FORMAT_1 / "results.json").read_text())
    runs = [{key: run[key] for key in old["runs"][0]} for run in document["runs"]]
    places = {side: str(root / side) for side in ("gt", "pred")}
    old["protocol"]["thresholds"], old["signature"] = 256, "codtoolbox"
    (folder / "statistics.npz").unlink()
    (folder / "results.json").write_text(json.dumps(old | {"runs": runs, "source": places}))


@pytest.mark.parametrize("format", [1, 2])
def test_only_the_pictures_that_moved_or_changed_are_withheld(cli, tmp_path, format):
    evaluate(write_methods(tmp_path, ["Kept", "Changed", "Moved"], count=2)).save("results")
    if format == 1:
        as_format_1(tmp_path / "results", tmp_path)
    shutil.copy("pred/Kept/Set/0001.png", "pred/Changed/Set/0001.png")
    shutil.move("pred/Moved", "elsewhere")
    status, _, err = cli("report", "results")
    assert (status, "lacks some worst images of Changed, Moved;" in err) == (0, True)
    changed, kept, moved = source("worst").split("<details")[1:]
    assert [part.count("<img") for part in (changed, kept, moved)] == [3, 6, 0]
    assert re.search(r"0001: S↑ [\d.]+ No pictures: .* changed", plain(changed))
    assert "no longer" in moved
    assert str(tmp_path) not in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("lost", ["source", "a score", "a folder"])
def test_results_that_lack_something_still_give_a_report(cli, tmp_path, lost):
    shutil.copytree(FORMAT_1, "results")
    document = json.loads(Path("results/results.json").read_text())
    if lost == "a score":
        del document["runs"][0]["scores"]["s_measure"]
    else:
        document["source"] = None if lost == "source" else {"gt": "nowhere"}
    Path("results/results.json").write_text(json.dumps(document))
    assert cli("report", "results").status == cli("plot", "results", "--formats", "svg").status == 0
    assert "No pictures" in words("worst")


@pytest.mark.parametrize("option", ["--seed", "--worst"])
def test_a_negative_number_is_refused(cli, saved_demo, option):
    status, _, err = cli("report", saved_demo, option, -1)
    assert (status, f"{option} must be 0 or more" in err) == (2, True)


def test_empty_sections_give_the_true_reason(cli, tmp_path, saved_demo):
    assert cli("report", DEMO / "expected/pranet").status == 0
    for section in ("distributions", "worst"):
        assert "Noisy, Sharp, Soft: the numbers come from another tool's file" in words(section)
    assert "the files were not checked here" in words("notes")

    (tmp_path / "paper.csv").write_text("method,dataset,mae\nRival,Blobs,.10\n")
    assert cli("report", "paper.csv").status == 0
    for section in ("curves", "distributions", "worst", "notes"):
        assert "typed from a paper" in words(section)
    assert "Rival† 0.10 †" in words("table")

    cli("report", saved_demo, "--worst", 0, "--methods", "Soft", "--metrics", "pooled_fixed_iou")
    assert "--worst 0" in words("worst")
    assert "Only Soft has this score" in words("leads")
    assert "A single image has no value of" in words("distributions")


def test_a_note_on_masks_appears_once_and_one_on_maps_names_its_methods(cli, tmp_path):
    write_methods(tmp_path, ["A", "B", "C"])
    save(tmp_path / "gt/Set/0001.png", demo_pairs()["0001"][1] * 0)
    (tmp_path / "pred/B/Set/0002.png").unlink()
    report(evaluate(tmp_path, allow_missing=True))
    assert words("notes").count("1 empty mask (0001)") == 1
    assert "A, C: scored on 4 images. B: scored on 3 of 4 images. B: 1 missing" in words("notes")


def test_the_protocol_is_explained_with_its_settings(cli, tmp_path):
    report(evaluate(write_pairs(tmp_path), protocol="sal-eval", beta2=1, skip_empty=True))
    for part in [
        "sal_eval_toolbox",
        "above 25 ",
        "highest level",
        "β² = 1,",
        "empty mask are left",
    ]:
        assert part in words("protocol")


def test_a_meters_scores_give_a_report_that_claims_no_unknown_setting(cli):
    meter = toolbox.SaliencyMeter(beta2=2)
    meter.update(*demo_pairs()["0001"])
    report({"Ours": meter.compute()})
    assert "codtoolbox|beta2=2.0 The recipe is that of CODToolbox" in words("protocol")
    assert "β²" not in words("protocol")
    assert "no pictures for Ours" in words("worst")


def test_a_distribution_gives_its_runs_quantiles(cli, saved_demo, demo_results):
    cli("report", saved_demo, "--metrics", "mae", "--worst", 0)
    values = demo_results.run("Noisy", "Islands").per_image.scores.mae
    numbers = np.percentile(values, [50, 25, 75, 5, 95, 0, 100])
    assert (
        "MAE of Noisy on Islands: median {:.3f}, middle 50% {:.3f} to {:.3f}, "
        "middle 90% {:.3f} to {:.3f}, all images {:.3f} to {:.3f}.".format(*numbers)
    ) in words("distributions")


def test_metrics_may_be_a_generator(demo_results, tmp_path):
    pages = [
        toolbox.report(demo_results, tmp_path, metrics=kind(["mae"]), worst=0).read_bytes()
        for kind in (list, iter)
    ]
    assert pages[0] == pages[1]
