"""One HTML file that works offline."""

import base64
import logging
from dataclasses import dataclass, field
from typing import Any

import jinja2

from toolbox.errors import InputError
from toolbox.jobs import headers, resources, workers
from toolbox.measures import registry
from toolbox.results import bootstrap
from toolbox.results.collection import Collection
from toolbox.views import examples, figures, summaries, tables, text

log = logging.getLogger("toolbox")

#: Of these, a report tests leads on, and shows the distribution of, those that it has per image.
KEY_SCORES = ("s_measure", "weighted_f", "mae")
NAMES_IN_NOTES = 50


@dataclass(frozen=True)
class Lead:
    leader: str
    rival: str
    difference: bootstrap.Difference


@dataclass
class Gallery:
    method: str
    dataset: str
    worst: list[examples.Example] = field(default_factory=list)
    problem: str | None = None


def report(runs: Collection, metrics: list[str], digits: int, worst: int, seed: int) -> str:
    per_image = [
        name for run in runs.runs.values() if run.per_image for name in run.per_image.scores
    ]
    key_scores = [name for name in KEY_SCORES if name in per_image] or per_image[:1]
    has_curves = any(r.curves for r in runs.runs.values())
    drawn = {}
    if has_curves or key_scores:
        drawn = figures.draw(
            runs,
            curve_names=None,
            chart_names=["distributions"] if key_scores else [],
            metrics=key_scores,
            formats=["svg"],
        )
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("toolbox.views", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: text.printable(value) if type(value) is str else value,
    )
    environment.filters.update(
        base64=lambda content: base64.b64encode(content).decode(),
        heading=tables.heading,
        lower_is_better=registry.lower_is_better,
    )
    return environment.get_template("report.html").render(
        runs=runs,
        grid=tables.arrange(runs, metrics, digits),
        digits=digits,
        seed=seed,
        curves={n[:-4]: svg for n, svg in drawn.items() if not n.startswith("distribution")},
        distributions={n[:-4]: svg for n, svg in drawn.items() if n.startswith("distribution")},
        leads=_leads(runs, key_scores, seed),
        notes={
            key: list(summaries.describe(run.scores.noted, NAMES_IN_NOTES))
            for key, run in runs.runs.items()
        },
        ranked_by=key_scores[:1],
        galleries=_galleries(runs, key_scores[0], worst) if key_scores and worst > 0 else [],
    )


def _leads(runs: Collection, scores: list[str], seed: int) -> dict[str, dict[str, list[Lead]]]:
    """By data set and score: the best method against each other one, the closest first."""
    places, contests = [], []
    for dataset in runs.datasets:
        for score in scores:
            rivals = {
                m: r for m, r in runs.on(dataset).items() if bootstrap.is_mean_over_images(r, score)
            }
            means = {method: run.scores[score] for method, run in rivals.items()}
            order = sorted(
                means, key=means.__getitem__, reverse=not registry.lower_is_better(score)
            )
            for rival in order[1:]:
                if bootstrap.comparable(rivals[order[0]], rivals[rival]):
                    places.append((dataset, score, order[0], rival))
                    contests.append((rivals[order[0]], rivals[rival], score))
    leads: dict[str, dict[str, list[Lead]]] = {}
    differences = bootstrap.compare_many(contests, seed=seed)
    for (dataset, score, leader, rival), difference in zip(places, differences, strict=True):
        leads.setdefault(dataset, {}).setdefault(score, []).append(Lead(leader, rival, difference))
    return leads


def _galleries(runs: Collection, score: str, count: int) -> list[Gallery]:
    worst = {key: examples.worst_names(run, score, count) for key, run in runs.runs.items()}
    worst = {key: names for key, names in worst.items() if names}
    wanted = {
        (runs.runs[k].method, runs.runs[k].dataset, n) for k, names in worst.items() for n in names
    }
    located: dict[int, Any] = {}
    for results in (runs.origins[key] for key in worst):
        if id(results) not in located:
            try:
                located[id(results)] = examples.locate(results, wanted)
            except InputError as fault:
                located[id(results)] = {}
                log.warning(f"the report lacks some worst images: {fault}")

    def gallery(key: tuple[str, str]) -> Gallery:
        run, results, found = runs.runs[key], runs.origins[key], Gallery(*key)
        for name, value in worst[key].items():
            files, pictures = located[id(results)].get((run.method, run.dataset, name)), {}
            try:
                if files is None:
                    raise InputError("the files have moved since they were scored")
                pictures = examples.pictures(files[0], files[1], run, results.protocol)
            except InputError as fault:
                found.problem = str(fault)
            found.worst.append(examples.Example(name, value, pictures))
        return found

    count = min(resources.worker_count(None, 2**30), len(worst))
    with headers.reading_many(), workers.run(gallery, worst, count) as drawn:
        by_run = {(one.method, one.dataset): one for one in drawn}
    return [by_run[key] for key in worst]
