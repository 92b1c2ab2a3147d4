"""Result files of CODToolbox, PraNet, Inf-Net, sal_eval_toolbox and their copies.

The scripts were changed from paper to paper, so any score may be absent, and the names in a file
only suggest its protocol. Their curves run from threshold 1 down to 0.
"""

import json
import logging
import math
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from toolbox.errors import InputError, listing
from toolbox.measures.scaling import thresholds
from toolbox.named import Curves, Named
from toolbox.pixels.arrays import Floats
from toolbox.protocols import PROTOCOLS, Protocol
from toolbox.results import legacy_text
from toolbox.results.native import reading
from toolbox.results.printed import OVERSHOOT, printed_scores, score_or_kin
from toolbox.results.runs import Results, Run
from toolbox.results.scores import PerImage, Scores
from toolbox.results.spellings import CURVE_VARIABLES, scores_by_spelling
from toolbox.results.typed_csv import plain_heading

log = logging.getLogger("toolbox")

#: sal_eval_toolbox keeps these three in one variable, `mean_Fmeasure`.
ADAPTIVE = ("adaptive_precision", "adaptive_recall", "adaptive_f")
#: Only sal_eval_toolbox writes all of these.
SAL_EVAL_VARIABLES = {"Pre", "Recall", "mean_Fmeasure"}
#: CODToolbox and every copy of it write some of these.
CODTOOLBOX_VARIABLES = re.compile(r"Sm|Smeasure|column_\w+|(adp|mean|max)(Fm|Em|Dic)")
#: An export holds this as well if the other variables would misrepresent it.
OWN_VARIABLE = "sod_toolbox"
LINES_SHOWN, CHARACTERS_SHOWN = 20, 80


class ForeignFileError(InputError):
    """A file in a format that is not read."""

    def __init__(self, path: Path, what: str = "is another program's file") -> None:
        super().__init__(
            f"{path} {what}, and this format is not read. Evaluate the maps with `eval`, or type "
            "the numbers as reported rows into a CSV file: method,dataset,s_measure,mae,..."
        )


def recognise(scores: Collection[str]) -> Protocol:
    """The likely protocol of a copy of CODToolbox, from the scores that it computes."""
    if not {"mean_dice", "max_dice"}.intersection(scores):
        return PROTOCOLS["codtoolbox"]
    # Inf-Net added Dice to CODToolbox. PraNet then added IoU and weighted F, and changed E.
    as_pranet = {"mean_iou", "max_iou", "weighted_f"}.intersection(scores)
    as_inf_net = {"adaptive_e", "mean_specificity"}.intersection(scores)
    return Protocol(beta2=1) if as_inf_net and not as_pranet else PROTOCOLS["pranet"]


def read_mat(path: Path) -> Results:
    """One run. The method is the file's name, and the data set its folder's."""
    from scipy.io import loadmat

    with reading(path, "a MATLAB file"), path.open("rb") as stream:
        variables = {n: v for n, v in loadmat(stream).items() if isinstance(v, np.ndarray)}
    is_sal_eval = variables.keys() >= SAL_EVAL_VARIABLES
    if not is_sal_eval and not any(map(CODTOOLBOX_VARIABLES.fullmatch, variables)):
        raise ForeignFileError(path)
    with reading(path, "a result of a MATLAB tool"):
        own = json.loads(variables[OWN_VARIABLE][0]) if OWN_VARIABLE in variables else {}
        numeric = {n: v.astype(np.float64) for n, v in variables.items() if v.dtype.kind in "fiu"}
        values = {name: value.item() for name, value in _scores(numeric, "").items()}
        curves = {name: curve.ravel()[::-1] for name, curve in _curves(numeric, "").items()}
        _check_bounds(values)
        if own:
            # An earlier version saved fewer settings.
            saved = own["protocol"]
            protocol = replace(PROTOCOLS.get(saved["name"], Protocol()), **saved)
        else:
            computed = [name for name, value in values.items() if value]
            protocol = PROTOCOLS["sal-eval"] if is_sal_eval else recognise(computed)
            protocol = replace(protocol, thresholds=_curve_length(curves) or protocol.thresholds)
        per_image, count = _per_image(numeric, protocol)
        scores = Scores(
            values,
            signature=protocol.signature,
            images=own.get("images", count),
            curves=Curves({"threshold": thresholds(protocol), **curves}),
            notes=own.get("notes", {}),
            per_image=per_image,
        )
    # MATLAB adds no .mat to a name that has a dot, such as Net_v1.5.
    method = path.stem if path.suffix.lower() == ".mat" else path.name
    dataset = path.absolute().parent.name.removesuffix("-mat")
    return Results(protocol, [Run(method, dataset, scores)])


def _scores(variables: Mapping[str, Floats], suffix: str) -> dict[str, Floats]:
    """The data set's scores, or with the suffix `_image` those of each image."""
    names = scores_by_spelling()
    found: dict[str, Floats] = {}
    for variable, array in variables.items():
        name = names.get(plain_heading(variable.removesuffix(suffix)))
        # Some copies also save each image's values under a score's name, or a counter as `s`.
        is_wanted = variable.endswith(suffix) if suffix else array.size == 1
        if variable == "mean_Fmeasure" + suffix and array.size > 1:
            found.update(zip(ADAPTIVE, array.reshape(-1, 3).T, strict=True))
        elif name and is_wanted and len(variable) > 1:
            found[name] = array.ravel()
    return found


def _check_bounds(values: Mapping[str, float]) -> None:
    for name, value in values.items():
        score = score_or_kin(name)
        # E has no upper bound on an image of a few pixels.
        if math.inf > value > score.bounds[1] * OVERSHOOT and score.family != "e":
            raise InputError(
                f"its {name} is {value:g}, above {score.bounds[1]:g}. If its script saves "
                "percentages, name the _result.txt, or type the numbers as reported rows"
            )


def _curves(variables: Mapping[str, Floats], suffix: str) -> dict[str, Floats]:
    found = {}
    for variable, name in CURVE_VARIABLES.items():
        array = variables.get(variable + suffix)
        if array is not None and (suffix or max(array.shape) == array.size > 1):
            if (array > OVERSHOOT).any() and name != "e":
                raise ValueError(f"{variable + suffix} does not lie from 0 to 1")
            found[name] = array
    return found


def _curve_length(curves: Mapping[str, Floats]) -> int:
    lengths = set(map(len, curves.values()))
    if len(lengths) > 1:
        raise ValueError("its curves disagree on the number of thresholds")
    return max(lengths, default=0)


def _per_image(
    variables: Mapping[str, Floats], protocol: Protocol
) -> tuple[PerImage | None, int | None]:
    """The files name no images: their rows follow the file names, sorted as text."""
    values = _scores(variables, "_image")
    curves = {
        name: array.reshape(-1, protocol.thresholds)[:, ::-1]
        for name, array in _curves(variables, "_image").items()
    }
    counts = set(map(len, [*values.values(), *curves.values()]))
    if len(counts) > 1:
        raise ValueError("its variables disagree on the number of images")
    return (PerImage([], Named(values), Curves(curves)), counts.pop()) if counts else (None, None)


def read_text(path: Path) -> list[Results]:
    """A `_result.txt`: one run a record, to a few digits. Lines that are not read are named."""
    text = decoded(path)
    records, unclear = legacy_text.scan(text)
    unclear += [record.line for record in records if not record.entries]
    records = [record for record in records if record.entries]
    if not records:
        raise ForeignFileError(path, "holds no score under a name that is known here")
    if unclear:
        _name_lines(path, text, sorted(set(unclear)))
    numbers = legacy_text.read_numbers(path, records)
    computed = [{name for name, one in some.items() if one and one.value} for some in numbers]
    of_file = recognise(set().union(*computed))
    found = []
    for record, some, names in zip(records, numbers, computed, strict=True):
        # Two scripts may have written to one file. PraNet's prints no F.
        protocol = of_file if names.isdisjoint(["adaptive_f", "max_f"]) else recognise(names)
        scores = printed_scores({name: one for name, one in some.items() if one}, protocol)
        undefined = {name: math.nan for name, one in some.items() if not one}
        run = Run(record.method, _dataset(path, record), scores.with_more(undefined))
        found.append(Results(protocol, [run]))
    return found


def decoded(path: Path) -> str:
    """MATLAB writes in the computer's own encoding, so bytes that are not UTF-8 are kept."""
    with reading(path, "text"):
        return path.read_bytes().decode("utf-8", "surrogateescape")


def _name_lines(path: Path, text: str, numbers: list[int]) -> None:
    lines = text.split("\n")
    shown = [f"line {n}: {lines[n - 1].strip()[:CHARACTERS_SHOWN]}" for n in numbers[:LINES_SHOWN]]
    if more := numbers[LINES_SHOWN:]:
        shown.append(f"and lines {', '.join(map(str, more))}")
    log.warning(listing(f"{path}: all or part of these lines is not understood or shown:", shown))


def _dataset(path: Path, record: legacy_text.Record) -> str:
    """Inf-Net scores each class into `<dataset>-<class>_result.txt`, under the data set's name."""
    of_class = re.match(rf"({re.escape(record.dataset)}-\d)_result", path.name)
    return of_class[1] if of_class else record.dataset


def without_venue(method: str) -> str:
    """CODToolbox's names of methods start with a year and a venue, as in 2020-CVPR-SINet."""
    return re.sub(r"^\d{4}-\w+-", "", method)
