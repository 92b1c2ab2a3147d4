"""Several results in one table: what merges, what is refused, and what competes."""

import numpy as np
import pytest
from helpers import DEMO, demo_pairs, evaluate, folders, save, write_pairs
from table_cases import SMALL, body, by_method, results_of, write

import toolbox
from toolbox.results import collection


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


def test_runs_that_agree_merge_their_scores(cli):
    one = [*folders(DEMO), "--no-plots", "--datasets", "Blobs", "--methods", "Soft"]
    for out, metrics in [("a", "default"), ("b", "hce"), ("both", "default,hce")]:
        assert cli("eval", *one, "--out", out, "--metrics", metrics).status == 0
    merged, together = (cli("table", *some, "--preset", "dis") for some in (["a", "b"], ["both"]))
    assert merged == together
    assert "-" not in body(merged.out)[0]


def scored(root, method, pairs, **options):
    """A results folder with one method on a data set called Set."""
    write_pairs(root, pairs, "gt/Set/{}.png", f"pred/{method}/Set/{{}}.png")
    evaluate(root, **options).save(root / "results")
    return root / "results"


def inverted(pairs):
    return {name: (levels, 255 - mask) for name, (levels, mask) in pairs.items()}


@pytest.mark.parametrize("command", ["table", "plot", "report"])
@pytest.mark.parametrize("method", ["A", "B"])
@pytest.mark.parametrize("pairs", [demo_pairs(count=2), inverted(demo_pairs(count=4))])
def test_runs_on_other_masks_or_images_are_refused(cli, tmp_path, command, method, pairs):
    first = scored(tmp_path / "first", "A", demo_pairs(count=4))
    status, out, err = cli(command, first, scored(tmp_path / "second", method, pairs))
    assert (status, out) == (2, "")
    assert all(part in err for part in ("not scored on the same Set", "first", "second"))


def test_renaming_cannot_put_two_data_sets_in_one_column(demo_results):
    with pytest.raises(toolbox.InputError, match="not scored on the same Blobs"):
        toolbox.table(demo_results, names={"Islands": "Blobs"})


def test_a_copy_of_the_masks_in_another_format_is_the_same_data_set(tmp_path):
    first = scored(tmp_path / "first", "A", demo_pairs(count=3))
    for name, (levels, mask) in demo_pairs("Sharp", count=3).items():
        save(tmp_path / f"gt/Set/{name}.bmp", np.dstack([mask] * 3))
        save(tmp_path / f"pred/B/Set/{name}.png", levels)
    rows = body(toolbox.table([first, evaluate(tmp_path)], metrics="mae"))
    assert sorted(row[1][0] for row in rows) == ["*", "_"]


def test_with_mixed_protocols_only_like_runs_compete(tmp_path):
    options = {"methods": ["Soft", "Noisy"], "datasets": ["Blobs"]}
    paper = write(tmp_path / "paper.csv", "method,dataset,max_f", "R,Blobs,0.999")
    sources = [evaluate(DEMO, **options), evaluate(DEMO, beta2=1, **options), paper]
    rows = body(toolbox.table(sources, metrics="max_f", mix_protocols=True, top=1))
    winners = [row[0] for row in rows if row[1].startswith("**")]
    assert (len(winners), sum("beta2" in name for name in winners)) == (2, 1)
    assert rows[-1] == ["R†", "0.999"]


def test_with_mixed_protocols_other_masks_are_labelled_and_compete_apart(tmp_path):
    first = scored(tmp_path / "first", "A", demo_pairs(count=4))
    second = scored(tmp_path / "second", "B", demo_pairs(count=2))
    rows = body(toolbox.table([first, second], metrics="mae", mix_protocols=True))
    assert [(row[0], row[1][0]) for row in rows] == [("A", "0"), ("B (Set: other masks)", "0")]


def test_either_name_of_a_renaming_may_hold_an_equals_sign(cli):
    results_of({(name, "X"): (0.1, 0.5) for name in ("Ours", "lr=0.1", "lr=0.01")}).save("saved")
    renamings = ["Ours=Ours (k=3)", "lr=0.1=fast", "lr=0.01=a=b"]
    out = cli("table", "saved", *(f"--rename={one}" for one in renamings)).out
    assert {row[0] for row in body(out)} == {"Ours (k=3)", "fast", "a=b"}


def metered(method):
    meter = toolbox.SaliencyMeter()
    for levels, mask in demo_pairs(method).values():
        meter.update(levels, mask)
    return meter.compute()


def test_a_meters_scores_make_a_table(demo_results):
    soft, sharp = metered("Soft"), metered("Sharp")
    assert toolbox.table(soft, metrics="mae").splitlines()[::2][:2] == [
        "| Method | MAE↓ |",
        f"| Model | {soft.mae:.3f} |",
    ]
    assert list(by_method(toolbox.table([soft, sharp], "csv"))) == ["Model 1", "Model 2"]
    assert (
        by_method(toolbox.table({"A": soft, "B": sharp}, "csv"))["B"]["mae"] == f"{sharp.mae:.3f}"
    )
    beside = [demo_results.run("Soft", "Blobs"), {"Ours": {"Blobs": sharp}}]
    rows = body(toolbox.table(beside, metrics="mae"))
    assert [(row[0], row[1][0]) for row in rows] == [("Soft", "_"), ("Ours", "*")]


@pytest.mark.parametrize("given", [{"mae": 0.1}, 3, []])
def test_other_objects_get_a_message(given):
    with pytest.raises(toolbox.InputError, match="no results"):
        toolbox.table(given)


def test_labelling_looks_at_each_run_a_fixed_number_of_times(monkeypatch):
    looked_at, sort_key = [], collection._best_known_first
    monkeypatch.setattr(
        collection, "_best_known_first", lambda run: looked_at.append(run) or sort_key(run)
    )
    toolbox.table(results_of({(f"epoch_{number}", "X"): (0.1, 0.9) for number in range(50)}))
    assert 50 <= len(looked_at) <= 3 * 50


def test_a_typed_name_meets_its_folder_however_its_letters_are_encoded(tmp_path):
    decomposed = "Re\N{COMBINING ACUTE ACCENT}seau"
    scored = results_of({(decomposed, "Cafe\N{COMBINING ACUTE ACCENT}"): (0.1, 0.9)})
    wide_r = "\N{FULLWIDTH LATIN CAPITAL LETTER R}"
    typed = write(tmp_path / "paper.csv", "method,dataset,mae", f"{wide_r}éseau,Café,0.2")
    assert body(toolbox.table([scored, typed], metrics="mae")) == [
        [decomposed, "**0.100**"],
        [decomposed + "†", "_0.2_"],
    ]
