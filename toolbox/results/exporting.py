"""Write results as CODToolbox does, so that its plotting scripts read them."""

import dataclasses
import io
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from toolbox.errors import InputError
from toolbox.measures import registry
from toolbox.protocols import PROTOCOLS, Protocol
from toolbox.results import legacy, legacy_text, reading
from toolbox.results.runs import Results, Run
from toolbox.results.writing import Content, PathLike, locked, write_files

#: CODToolbox's variables, in the order in which it saves them, with our name for each.
VARIABLES = {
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
#: A line of its `_result.txt`.
LINE = (
    "(Dataset:{dataset}; Model:{method}) Smeasure:{s_measure:.3f}; wFmeasure:{weighted_f:.3f};"
    "MAE:{mae:.3f}; adpEm:{adaptive_e:.3f}; meanEm:{mean_e:.3f}; maxEm:{max_e:.3f}; "
    "adpFm:{adaptive_f:.3f}; meanFm:{mean_f:.3f}; maxFm:{max_f:.3f}."
)


def export(results: Results | PathLike, out: PathLike) -> list[Path]:
    """Write `<dataset>-mat/<method>.mat` and `<dataset>_result.txt`, and return their paths.

    The files and lines of other methods stay, also if several exports run at once.

    Args:
        results: What `evaluate` returned, or the folder that `eval` wrote.
        out: The folder to write into, such as CODToolbox's own results folder.
    """
    if not isinstance(results, Results):
        (file, format), *_ = reading.sort_files(results).items()
        if format is not reading.Format.OURS:
            raise InputError(f"{file} was not written by `eval`; name the folder that --out wrote")
        results = reading.read_ours(file, per_image=False)
    folder, protocol = Path(out), results.protocol
    scores = [name for name in VARIABLES.values() if name in registry.SCORES]
    runs = [run.with_scores(scores) for run in results.runs]
    files: dict[str, Content] = {
        f"{run.dataset}-mat/{run.method}.mat": _mat_file(run, protocol) for run in runs
    }
    with locked(folder):
        for dataset in dict.fromkeys(run.dataset for run in runs):
            file = folder / f"{dataset}_result.txt"
            before = legacy.decoded(file) if os.path.isfile(file) else ""
            on_dataset = [run for run in runs if run.dataset == dataset]
            if (after := _with_lines(before, on_dataset, protocol)) != before:
                files[file.name] = after.encode("utf-8", "surrogateescape")
        write_files(folder, files)
    return [folder / name for name in files]


def _is_standard(run: Run, protocol: Protocol) -> bool:
    """Whether CODToolbox itself would have given these numbers."""
    return protocol == PROTOCOLS["codtoolbox"] and not run.coverage


def _mat_file(run: Run, protocol: Protocol) -> bytes:
    from scipy.io import savemat

    if re.search(r"[/\\\n]", run.method + run.dataset):
        raise InputError(f"{run.title} cannot be a file name; rename it")
    values: dict[str, Any] = {**run.scores, **{n: c[::-1] for n, c in run.curves.items()}}
    if lacking := [ours for ours in VARIABLES.values() if ours not in values]:
        raise InputError(
            f"{run.title} lacks {', '.join(lacking)}, which CODToolbox's "
            "files hold; evaluate it with the default --metrics"
        )
    variables = {theirs: values[ours] for theirs, ours in VARIABLES.items()}
    if not _is_standard(run, protocol):
        variables[legacy.OWN_VARIABLE] = json.dumps(
            {"protocol": dataclasses.asdict(protocol), "images": run.images, "notes": run.notes}
        )
    savemat(buffer := io.BytesIO(), variables)
    return buffer.getvalue()


def _with_lines(text: str, runs: Sequence[Run], protocol: Protocol) -> str:
    """The text with the lines of these runs in place of their old ones. All else stays.

    A line has no place to name its protocol, so a run that is not standard gets none.
    """
    lines = {
        run.method: LINE.format(method=run.method, dataset=run.dataset, **run.scores)
        for run in runs
        if _is_standard(run, protocol)
    }
    methods = {run.method for run in runs}
    newline = "\r\n" if "\r\n" in text else "\n"
    parts, position = [], 0
    for record in legacy_text.scan(text)[0]:
        if record.method in methods and record.dataset == runs[0].dataset:
            parts.append(text[position : record.start])
            parts.append(lines.pop(record.method) + newline if record.method in lines else "")
            position = record.end
    kept = "".join([*parts, text[position:]])
    if lines and kept and not kept.endswith("\n"):
        kept += newline
    return kept + "".join(line + newline for line in lines.values())
