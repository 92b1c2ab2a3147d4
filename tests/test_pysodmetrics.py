"""The expected values are PySODMetrics 1.6.2's own, from reference_results, or its definitions."""

import json
import pickle

import numpy as np
import pytest
from helpers import DEMO, demo_pairs

import toolbox
from toolbox import pysodmetrics, reference
from toolbox.pixels import numpy_kernels

PAIRS = list(demo_pairs(count=3).values())


def results(pairs, normalize=True):
    """As an evaluation script gets them: each pair goes to every class in turn."""
    measures = [getattr(pysodmetrics, name)() for name in pysodmetrics.__all__]
    for pred, gt in pairs:
        for measure in measures:
            measure.step(pred=pred, gt=gt, normalize=normalize)
    return {key: value for one in measures for key, value in one.get_results().items()}


def flat(found):
    return {
        f"{key}.{part}".strip("."): value
        for key, entry in found.items()
        for part, value in (entry.items() if isinstance(entry, dict) else [("", entry)])
    }


def assert_close(found, expected, tolerance):
    assert flat(found).keys() == flat(expected).keys()
    for key, value in flat(expected).items():
        np.testing.assert_allclose(flat(found)[key], value, rtol=0, atol=tolerance, err_msg=key)


@pytest.mark.parametrize("as_floats", [False, True])
@pytest.mark.parametrize("method", ["Soft", "Noisy"])
def test_the_numbers_keys_and_order_are_pysodmetrics_own(method, as_floats):
    saved = json.loads((DEMO / f"expected/pysodmetrics/Islands/{method}.json").read_text())
    scores = saved["scores"]
    curves = {name: curve[::-1] for name, curve in saved["curves"].items()}
    expected = {
        "mae": scores["mae"],
        "sm": scores["s_measure"],
        "wfm": scores["weighted_f"],
        "em": {"adp": scores["adaptive_e"], "curve": curves["e"]},
        "fm": {"adp": scores["adaptive_f"], "curve": curves["f"]},
        "pr": {"p": curves["precision"], "r": curves["recall"]},
    }
    pairs = list(demo_pairs(method, "Islands").values())
    if as_floats:  # Stretched by the script itself, so that most lie between the 8-bit levels.
        pairs = [((p / 255 - p.min() / 255) / np.ptp(p / 255), g > 128) for p, g in pairs]
    found = results(pairs, normalize=not as_floats)
    assert_close(found, expected, 2e-8)
    for key, value in flat(found).items():
        assert (value.dtype, value.shape) == (np.float64, np.shape(flat(expected)[key]))


@pytest.mark.parametrize("normalize", [True, False])
def test_maps_between_the_levels_are_not_rounded(normalize):
    pred, gt = PAIRS[0][0] * 0.9 + np.linspace(0, 3, PAIRS[0][0].shape[1]), PAIRS[0][1]
    p = reference.stretch(pred) if normalize else pred / 255
    found = results([(pred, gt) if normalize else (p, gt > 128)], normalize)
    expected = [reference.mae(p, gt > 128), reference.adaptive_f(p, gt > 128)]
    assert [found["mae"], found["fm"]["adp"]] == pytest.approx(expected, rel=0, abs=1e-14)


def test_both_paths_and_both_settings_add_up_in_one_object():
    pred, gt = PAIRS[0]
    steps = [(pred, gt, True), (pred / 255, gt > 128, False), (pred / 300, gt > 128, False)]
    measure = pysodmetrics.Fmeasure()
    for step in steps:
        measure.step(*step)
        measure = pickle.loads(pickle.dumps(measure))
    alone = [results([step[:2]], step[2])["fm"]["curve"] for step in steps]
    found = measure.get_results()["fm"]["curve"]
    np.testing.assert_allclose(found, np.mean(alone, axis=0), rtol=0, atol=1e-15)


def test_s_is_cut_as_in_pysodmetrics_on_both_paths():
    """This object's mean index is 2.5, which MATLAB rounds up and PySODMetrics to even."""
    gt = np.pad(np.ones((2, 2), bool), (2, 4))
    p = np.random.default_rng(0).integers(0, 100, gt.shape) / 255 + gt * 0.4
    fast, slow = (results([(one, gt)], False)["sm"] for one in (np.rint(p * 255) / 255, p + 1e-13))
    assert fast == pytest.approx(slow, rel=0, abs=1e-11)
    assert abs(fast - reference.s_measure(p, gt)) > 1e-3


def test_the_classes_parameters():
    pred, gt = PAIRS[0]
    p, g = reference.stretch(pred / 255), gt > 128
    for measure, key, expected in [
        (pysodmetrics.Smeasure(alpha=0.7), "sm", reference.s_measure(p, g, 0.7, half_even=True)),
        (pysodmetrics.WeightedFmeasure(beta=0.3), "wfm", reference.weighted_f(p, g, 0.3)),
        (pysodmetrics.Fmeasure(beta=1), "fm.adp", reference.adaptive_dice(p, g)),
    ]:
        measure.step(pred, gt)
        assert flat(measure.get_results())[key] == pytest.approx(expected, rel=0, abs=1e-12)


def test_the_classes_share_a_pair_but_notice_a_refilled_buffer(monkeypatch):
    calls, kernels = [], numpy_kernels.statistics
    monkeypatch.setattr(numpy_kernels, "statistics", lambda *a: calls.append(1) or kernels(*a))
    pred, gt = PAIRS[0][0].copy(), PAIRS[0][1]
    expected = results([(pred.copy(), gt), (255 - pred, gt)])
    assert len(calls) <= 2 + 1, "only a script's first pair may need a second pass"

    def refilled():
        yield pred, gt
        np.subtract(255, pred, out=pred)
        yield pred, gt

    assert_close(results(refilled()), expected, 0)


def test_masks_of_0_and_1_are_empty_as_in_pysodmetrics_but_not_silently():
    with pytest.warns(UserWarning, match="no mask has a level above 128"):
        assert results([(pred, gt // 255) for pred, gt in PAIRS])["wfm"] == 0


@pytest.mark.parametrize(
    ("spoil", "error", "message"),
    [
        (lambda p, g: (p[1:], g, True), ValueError, "resize the map"),
        (lambda p, g: (p, g > 0, False), TypeError, "must be floats"),
        (lambda p, g: (p / 255, g, False), TypeError, "mask booleans"),
        (lambda p, g: (p / 25, g > 0, False), ValueError, r"in \[0, 1\]"),
        (lambda p, g: (p * np.nan, g, True), ValueError, "nan"),
    ],
)
def test_bad_input_raises_pysodmetrics_kind_of_error(spoil, error, message):
    measure = pysodmetrics.MAE()
    with pytest.raises(error, match=message):
        measure.step(*spoil(*PAIRS[0]))
    with pytest.raises(toolbox.InputError, match="call step"):
        measure.get_results()
