"""The scores from the four counts, where no reference file covers them."""

import numpy as np
import pytest
from helpers import DEMO, folders

import toolbox
from toolbox.measures import registry

MASK = np.array([[0, 0, 1, 1]], bool)


@pytest.mark.parametrize("protocol", toolbox.PROTOCOLS)
def test_only_pysodmetrics_leaves_out_a_level_on_the_fixed_threshold(protocol):
    levels = np.array([[0, 51, 51, 255]], np.uint8)
    scores = toolbox.score(levels, MASK, protocol=protocol, threshold=0.2, metrics="fixed_recall")
    assert scores.fixed_recall == (0.5 if protocol == "pysodmetrics" else 1)


def test_only_dice_and_iou_joined_the_defaults():
    singles = [
        name for name in registry.select("default") if name.startswith(("fixed", "pooled_f"))
    ]
    assert singles == ["fixed_f", "fixed_dice", "fixed_iou"]


def test_mae_can_be_stretched_where_nothing_else_is():
    protocol = toolbox.Protocol(scaling="none", minmax_mae=True)
    assert toolbox.score(np.where(MASK, 150, 50), MASK, protocol=protocol).mae == 0


@pytest.mark.parametrize(
    ("word", "kinds"),
    [
        ("dice", ["fixed_dice", "mean_dice", "pooled_fixed_dice", "Polyp"]),
        ("IoU", ["fixed_iou", "mean_iou", "mirrors"]),
        ("ber", ["fixed_ber", "min_ber", "shadows"]),
        ("f", ["adaptive_f", "max_f_of_means", "BASNet"]),
        ("e", ["adaptive_e", "max_e", "camouflage"]),
    ],
)
def test_a_bare_word_is_answered_with_its_kinds(cli, saved_demo, word, kinds):
    for command in (["eval", *folders(DEMO)], ["table", saved_demo]):
        status, _, err = cli(*command, "--metrics", word)
        assert (status, [kind for kind in kinds if kind not in err]) == (2, [])
        assert "Did you mean" not in err
