import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from helpers import DEMO, evaluate
from scipy import io

from toolbox import InputError
from toolbox.results import exporting
from toolbox.results.reading import read_results

OCTAVE = DEMO / "expected/codtoolbox"
SOFT = (
    "(Dataset:Blobs; Model:Soft) Smeasure:0.894; wFmeasure:0.744;MAE:0.059; adpEm:0.933; "
    "meanEm:0.883; maxEm:0.972; adpFm:0.836; meanFm:0.819; maxFm:0.916."
)


def test_an_export_has_codtoolboxs_variables_order_and_layout(cli, tmp_path, saved_demo):
    assert cli("export", saved_demo, "--out", "legacy").status == 0
    ours, theirs = (
        io.loadmat(root / "Blobs-mat/Soft.mat") for root in (tmp_path / "legacy", OCTAVE)
    )
    names = [name for name in ours if not name.startswith("__")]
    assert (
        " ".join(names)
        == "Sm wFm mae column_Pr column_Rec column_F adpFm meanFm maxFm column_E adpEm meanEm maxEm"
    )
    for name in names:
        np.testing.assert_allclose(ours[name], theirs[name], rtol=0, atol=1e-9)
        assert ours[name].shape == theirs[name].shape
    assert (tmp_path / "legacy/Blobs_result.txt").read_text().splitlines()[2] == SOFT


def test_an_export_under_another_protocol_does_not_pass_for_codtoolboxs(cli):
    evaluate(DEMO, protocol="pysodmetrics").save("other")
    cli("export", "other", "--out", "legacy")
    assert "Protocol: pysodmetrics" in cli("table", "legacy").out
    evaluate(DEMO, metrics="mae").save("few")
    # The saved statistics give every other score.
    assert "lacks weighted_f, which" in cli("export", "few", "--out", "legacy").err


def test_an_export_of_the_first_release_keeps_its_protocol(tmp_path):
    """That release had no `strict_fixed`, and its exports hold no score that depends on it."""
    own = {"protocol": {"name": "pysodmetrics", "beta2": 1.0}, "images": 3, "notes": {}}
    io.savemat(tmp_path / "Net.mat", {"Sm": 0.9, "sod_toolbox": json.dumps(own)})
    assert read_results(tmp_path)[0].results.signature == "pysodmetrics|beta2=1.0"


def test_only_our_own_results_are_exported(cli):
    status, _, err = cli("export", OCTAVE, "--out", "legacy")
    assert (status, "not written by `eval`" in err) == (2, True)


def only(results, method, name=None):
    run = results.run(method, "Blobs")
    return replace(results, runs=[replace(run, method=name or method)])


def test_other_lines_stay_to_the_byte_and_the_methods_own_is_replaced(tmp_path, demo_results):
    before = b"% \xb2\xe2\r\n(Dataset:Blobs; Model:Soft2) Sm:0.1.\r\n"
    after = b"\r\n(Dataset:Blobs; Model:Rival) Sm:0.5; WeiFm:0.4."
    file = tmp_path / "Blobs_result.txt"
    file.write_bytes(before + b"(Dataset:Blobs; Model:Soft)\r\nSm:0.2;\r\nMAE:0.3.\r\n" + after)
    exporting.export(only(demo_results, "Soft"), tmp_path)
    assert file.read_bytes() == before + SOFT.encode() + b"\r\n" + after
    exporting.export(only(demo_results, "Soft", "New"), tmp_path)
    assert file.read_bytes().endswith(after + f"\r\n{SOFT.replace('Soft', 'New')}\r\n".encode())


def test_a_line_does_not_outlive_its_mat_file(tmp_path, demo_results):
    exporting.export(demo_results, tmp_path)
    exporting.export(evaluate(DEMO, protocol="pranet", methods=["Soft"]), tmp_path)
    found = read_results(tmp_path / "Blobs_result.txt")
    assert [one.results.run().method for one in found] == ["Noisy", "Sharp"]


def test_exports_at_the_same_time_all_land(tmp_path, demo_results):
    names = [f"Net{number}" for number in range(12)]
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(lambda n: exporting.export(only(demo_results, "Soft", n), tmp_path), names))
    lines = (tmp_path / "Blobs_result.txt").read_text().splitlines()
    assert sorted(lines) == sorted(SOFT.replace("Soft", name) for name in names)


def test_a_name_too_long_for_a_file_is_refused(tmp_path, demo_results):
    results = replace(demo_results, runs=[replace(demo_results.runs[0], dataset="x" * 251)])
    with pytest.raises(InputError, match="cannot write"):
        exporting.export(results, tmp_path)
