"""What the MATLAB tools, their copies and the papers call each score and curve."""

from toolbox.measures import registry
from toolbox.results.typed_csv import plain_heading

#: By our name. Letter case, spaces, hyphens and underscores do not matter. Inf-Net's `adpIoU` is
#: absent on purpose: it is derived from the mean Dice, and is no mean of IoU.
SCORE_SPELLINGS = {
    "s_measure": "Sm Salpha",
    "weighted_f": "wFm wFmeasure wF WeiFm Fwm",
    "adaptive_f": "adpFm adpFmeasure adpF",
    "mean_f": "meanFm meanFmeasure",
    "max_f": "maxFm maxFmeasure",
    "adaptive_e": "adpEm adpEmeasure adpE",
    "mean_e": "meanEm meanEmeasure",
    "max_e": "maxEm maxEmeasure",
    "adaptive_dice": "adpDic adpDice",
    "mean_dice": "meanDic mDic mDice",
    "max_dice": "maxDic",
    "mean_iou": "mIoU",
    "adaptive_precision": "adpPre",
    "adaptive_recall": "adpRec adpSen",
    "mean_sensitivity": "meanSen",
    "max_sensitivity": "maxSen",
    "adaptive_specificity": "adpSpe",
    "mean_specificity": "meanSpe",
    "max_specificity": "maxSpe",
}
#: The variables of a `.mat` file that hold curves, with our name for each.
CURVE_VARIABLES = {
    # CODToolbox
    "column_Pr": "precision",
    "column_Rec": "recall",
    "column_F": "f",
    "column_E": "e",
    # PraNet and Inf-Net
    "column_Dic": "dice",
    "column_IoU": "iou",
    "column_Sen": "recall",
    "column_Spe": "specificity",
    # sal_eval_toolbox
    "Pre": "precision",
    "Recall": "recall",
    "FPR": "fpr",
    "IoU": "iou",
    "Fmeasure_Curve": "f",
    # The curves of each image in the reference results
    "Pr": "precision",
    "Rec": "recall",
    "F": "f",
    "E": "e",
}


def scores_by_spelling(*, families: bool = False) -> dict[str, str]:
    """Our name of each score, by `plain_heading` of its name, its label or another spelling.

    With `families`, a word such as `f` or `dice`, which leaves the kind open, is a name too.
    """
    names = {plain_heading(one.family): one.family for one in registry.SCORES.values() if families}
    for name, score in registry.SCORES.items():
        # A label such as "S" or "max F" is what our own tables print.
        for spelling in [name, score.label, *SCORE_SPELLINGS.get(name, "").split()]:
            names[plain_heading(spelling)] = name
        names[plain_heading(registry.SEQUENCE_PREFIX + name)] = registry.SEQUENCE_PREFIX + name
    return names
