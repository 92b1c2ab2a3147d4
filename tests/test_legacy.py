import numpy as np
import pytest
from helpers import (
    DEMO,
    evaluate,
)
from scipy import io

import toolbox

OCTAVE = DEMO / "expected/codtoolbox"


@pytest.mark.parametrize("fault", ["cut", "empty", "text", "foreign", "short curve", "7.3"])
def test_a_bad_mat_file_is_named(cli, tmp_path, fault):
    good, bad = OCTAVE / "Blobs-mat/Soft.mat", tmp_path / "bad.mat"
    contents = {"cut": good.read_bytes()[:900], "empty": b"", "text": b"hello" * 50}
    contents["7.3"] = b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(400)
    if fault in contents:
        bad.write_bytes(contents[fault])
    else:
        io.savemat(
            bad, {"x": 1} if fault == "foreign" else {"adpFm": 1, "adpEm": 1, "column_F": [1, 2]}
        )
    for command in (
        ["table"],
        ["crosscheck", "--gt", DEMO / "gt", "--pred", DEMO / "pred", "--against"],
    ):
        status, _, err = cli(*command, bad)
        assert (status, "bad.mat" in err) == (2, True)


def test_a_mat_file_with_rows_missing_from_one_variable_is_refused(tmp_path):
    saved = io.loadmat(DEMO / "expected/sal-eval/Blobs/Soft.mat")
    variables = {name: value for name, value in saved.items() if not name.startswith("__")}
    io.savemat(tmp_path / "bad.mat", variables | {"MAE_image": variables["MAE_image"].ravel()[1:]})
    with pytest.raises(toolbox.InputError, match=r"bad\.mat.*number of images"):
        toolbox.table(tmp_path / "bad.mat")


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
        np.testing.assert_allclose(ours[name], theirs[name], rtol=0, atol=1e-9, strict=True)
    assert (tmp_path / "legacy/Blobs_result.txt").read_text().splitlines()[2] == (
        "(Dataset:Blobs; Model:Soft) Smeasure:0.894; wFmeasure:0.744;MAE:0.059; adpEm:0.933; "
        "meanEm:0.883; maxEm:0.972; adpFm:0.836; meanFm:0.819; maxFm:0.916."
    )


def test_an_export_under_another_protocol_does_not_pass_for_codtoolboxs(cli):
    evaluate(DEMO, protocol="pysodmetrics").save("other")
    cli("export", "other", "--out", "legacy")
    assert "Protocol: pysodmetrics" in cli("table", "legacy").out
    evaluate(DEMO, metrics="mae").save("few")
    assert "lacks s_measure" in cli("export", "few", "--out", "legacy").err
