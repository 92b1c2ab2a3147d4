"""Result files of CODToolbox, PraNet and sal_eval_toolbox. Their curves run from 1 down to 0."""

import dataclasses
import io
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from toolbox.errors import InputError
from toolbox.measures.scaling import thresholds
from toolbox.named import Curves, Named
from toolbox.protocols import PROTOCOLS, Protocol
from toolbox.results.native import Results, Run, reading
from toolbox.results.scores import PerImage, Scores
from toolbox.results.writing import Content

#: CODToolbox's variables, in the order in which it saves them, with our name for each.
CODTOOLBOX = {
    "Sm": "s_measure",
    "wFm": "weighted_f",
    "mae": "mae",
    "column_Pr": "precision",
    "column_Rec": "recall",
    "column_F": "f",
    "adpFm": "adaptive_f",
    "meanFm": "mean_f",
    "maxFm": "max_f",
    "column_E": "e",
    "adpEm": "adaptive_e",
    "meanEm": "mean_e",
    "maxEm": "max_e",
}
#: The keys of its `_result.txt`, in order.
CODTOOLBOX_TEXT = (
    "Smeasure",
    "wFmeasure",
    "MAE",
    "adpEm",
    "meanEm",
    "maxEm",
    "adpFm",
    "meanFm",
    "maxFm",
)
VARIABLES = {
    **CODTOOLBOX,
    "Smeasure": "s_measure",
    "wFmeasure": "weighted_f",
    # PraNet
    "column_Dic": "dice",
    "column_IoU": "iou",
    "column_Sen": "recall",
    "column_Spe": "specificity",
    "meanDic": "mean_dice",
    "maxDic": "max_dice",
    "maxDice": "max_dice",
    "meanIoU": "mean_iou",
    "maxIoU": "max_iou",
    "meanSen": "mean_sensitivity",
    "maxSen": "max_sensitivity",
    "meanSpe": "mean_specificity",
    "maxSpe": "max_specificity",
    # sal_eval_toolbox
    "MAE": "mae",
    "S_measure": "s_measure",
    "AUC": "auc",
    "MaxFmeasure": "max_f",
    "Pre": "precision",
    "Recall": "recall",
    "FPR": "fpr",
    "IoU": "iou",
    "Fmeasure_Curve": "f",
    # Per-image curves of the reference results
    "Pr": "precision",
    "Rec": "recall",
    "F": "f",
    "E": "e",
}
CURVES = {"precision", "recall", "f", "e", "fpr", "dice", "iou", "specificity"}
#: sal_eval_toolbox keeps these three in one variable, `mean_Fmeasure`.
ADAPTIVE = ("adaptive_precision", "adaptive_recall", "adaptive_f")
#: Each protocol with variables that, together, only its tool writes.
FINGERPRINTS = {
    "pranet": {"Sm", "meanDic"},
    "codtoolbox": {"adpFm", "adpEm"},
    "sal-eval": {"Pre", "Recall", "mean_Fmeasure"},
}
#: An export holds this as well if the other variables would misrepresent it.
OWN_VARIABLE = "sod_toolbox"

_LINE = re.compile(r"\(Dataset:(.*?); Model:(.*)\)(.*)")
_ENTRY = re.compile(r"(\w+):\s*(NaN|\d+\.(\d+))")


def read_mat(path: Path) -> Results:
    """One run. The method is the file's name, and the data set its folder's."""
    from scipy.io import loadmat

    with reading(path, "a MATLAB file of version 7 or earlier"), path.open("rb") as stream:
        variables = loadmat(stream)
        own = json.loads(variables[OWN_VARIABLE][0]) if OWN_VARIABLE in variables else {}
        protocol = Protocol(**own["protocol"]) if own else _recognise(set(variables))
        values, curves = _translate(variables, "", protocol)
        image_values, image_curves = _translate(variables, "_image", protocol)
        lengths = set(map(len, [*image_values.values(), *image_curves.values()]))
        if len(lengths) > 1:
            raise ValueError("its variables disagree on the number of images")
        count = max(lengths, default=0)
        scores = Scores(
            {name: float(value.item()) for name, value in values.items()},
            signature=protocol.signature,
            images=own.get("images", count or None),
            curves=Curves(
                {"threshold": thresholds(protocol)} | {name: c for name, (c,) in curves.items()}
            ),
            notes=own.get("notes", {}),
            # The files name no images: their rows follow the file names, sorted as text.
            per_image=PerImage([], Named(image_values), Curves(image_curves)) if count else None,
        )
    dataset = path.absolute().parent.name.removesuffix("-mat")
    return Results(protocol, [Run(path.stem, dataset, scores)])


def _recognise(names: set[str]) -> Protocol:
    for protocol, fingerprint in FINGERPRINTS.items():
        if fingerprint <= names:
            return PROTOCOLS[protocol]
    raise InputError(
        "it is not a result of CODToolbox, PraNet or sal_eval_toolbox: it has none of their "
        "variables. Name a file that one of them saved"
    )


def _translate(
    variables: dict[str, Any], suffix: str, protocol: Protocol
) -> tuple[dict[str, Any], dict[str, Any]]:
    values, curves = {}, {}
    for theirs, ours in VARIABLES.items():
        if theirs + suffix in variables:
            array = np.asarray(variables[theirs + suffix], np.float64)
            if ours not in CURVES:
                values[ours] = array.ravel()
            elif protocol.thresholds in array.shape:
                curves[ours] = array.reshape(-1, protocol.thresholds)[:, ::-1]
            else:
                raise ValueError(f"{theirs + suffix} does not have {protocol.thresholds} points")
    if "mean_Fmeasure" + suffix in variables:
        columns = variables["mean_Fmeasure" + suffix].reshape(-1, 3).T
        values.update(zip(ADAPTIVE, columns, strict=True))
    return values, curves


def read_text(path: Path) -> Results:
    """A `_result.txt`: one run a line, to a few digits."""
    runs = []
    with reading(path, "a _result.txt of CODToolbox or PraNet"):
        lines = [
            (match[1], match[2], _ENTRY.findall(match[3]))
            for match in _LINE.finditer(path.read_text(encoding="utf-8-sig"))
        ]
        if not lines:
            raise ValueError("no line starts with (Dataset:...; Model:...)")
        protocol = _recognise({key for key, _, _ in lines[0][2]})
        for dataset, method, entries in lines:
            if len(entries) < len(CODTOOLBOX_TEXT):
                raise ValueError(f"the line of {method} is cut short")
            scores = Scores(
                {VARIABLES[key]: float(number) for key, number, _ in entries},
                signature=protocol.signature,
                images=None,
                curves=Curves({}),
                notes={},
                digits={VARIABLES[key]: len(decimals) or 3 for key, _, decimals in entries},
                per_image=None,
            )
            runs.append(Run(method, dataset, scores))
    return Results(protocol, runs)


def codtoolbox_files(results: Results) -> dict[str, Content]:
    """`<dataset>-mat/<method>.mat` and `<dataset>_result.txt`, as CODToolbox lays them out."""
    from scipy.io import savemat

    files: dict[str, Content] = {}
    for run in results.runs:
        if re.search(r"[/\\]", run.method + run.dataset):
            raise InputError(f"{run.method} on {run.dataset} cannot be a file name; rename it")
        values: dict[str, Any] = {**run.scores, **{n: c[::-1] for n, c in run.curves.items()}}
        if lacking := [ours for ours in CODTOOLBOX.values() if ours not in values]:
            raise InputError(
                f"{run.method} on {run.dataset} lacks {', '.join(lacking)}, which CODToolbox's "
                "files hold; evaluate it with the default --metrics"
            )
        variables = {theirs: values[ours] for theirs, ours in CODTOOLBOX.items()}
        if results.protocol != PROTOCOLS["codtoolbox"] or run.coverage:
            # The text file has no place to say so, and would pass for CODToolbox's own numbers.
            own = {"images": run.images, "notes": run.notes}
            variables[OWN_VARIABLE] = json.dumps(
                {"protocol": dataclasses.asdict(results.protocol), **own}
            )
        else:
            entries = "; ".join(f"{key}:{values[VARIABLES[key]]:.3f}" for key in CODTOOLBOX_TEXT)
            line = (
                f"(Dataset:{run.dataset}; Model:{run.method}) {entries.replace(' MAE', 'MAE')}.\n"
            )
            name = f"{run.dataset}_result.txt"
            files[name] = f"{files.get(name, '')!s}{line}"
        savemat(buffer := io.BytesIO(), variables)
        files[f"{run.dataset}-mat/{run.method}.mat"] = buffer.getvalue()
    return files
