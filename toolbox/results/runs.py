"""A run is one method on one data set. `Results` are runs under one protocol."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from toolbox.errors import InputError, counted, listing
from toolbox.measures import registry
from toolbox.named import Curves
from toolbox.notes import Note
from toolbox.protocols import Protocol
from toolbox.results import digests, rescoring
from toolbox.results.details import Details
from toolbox.results.scores import PerImage, Scores, coverage
from toolbox.results.writing import PathLike

#: The images under these notes were chosen for a run, but have no scores.
UNSCORED = (Note.MISSING_MAPS, Note.SKIPPED_EMPTY_MASKS)


@dataclass(frozen=True)
class Provenance:
    """What a run was scored on."""

    mask_folder: str
    map_folder: str
    #: The pattern that picks the maps among the files of their folder, if one does.
    map_pattern: str = ""
    #: Digests of names and foregrounds: of all the chosen masks, and of those that were scored.
    masks: str = ""
    scored_masks: str = ""
    #: Digests of the files' names and bytes. They are empty for a subset of a run.
    mask_files: str = ""
    map_files: str = ""
    photo_files: str = ""


@dataclass(frozen=True)
class Run:
    """The `scores` of one `method` on one `dataset`."""

    method: str
    dataset: str
    scores: Scores
    #: Its numbers were typed from a paper, so its protocol and its images are unknown.
    reported: bool = False
    #: The version of the toolbox that scored it. None if another tool did.
    version: str | None = None
    #: The folders that `eval` was given, and how they were read.
    source: dict[str, Any] | None = field(default=None, repr=False)
    #: None before format 2.
    provenance: Provenance | None = field(default=None, repr=False)
    details: Details | None = field(default=None, repr=False, compare=False)
    #: The scores whose definition was corrected after this run was saved.
    outdated: frozenset[str] = field(default=frozenset(), repr=False)

    @property
    def images(self) -> int | None:
        return self.scores.images

    @property
    def curves(self) -> Curves:
        return self.scores.curves

    @property
    def notes(self) -> dict[str, Any]:
        return self.scores.notes

    @property
    def per_image(self) -> PerImage | None:
        return self.scores.per_image

    @property
    def coverage(self) -> str | None:
        return coverage(self.images, self.scores.noted)

    @property
    def title(self) -> str:
        return f"{self.method} on {self.dataset}" if self.dataset else self.method

    @property
    def has_statistics(self) -> bool:
        return self.details is not None and self.details.has_statistics

    def statistics(self) -> Details:
        """What the run keeps of each image, or an error that says why it keeps no statistics."""
        if self.details and self.has_statistics:
            return self.details
        if self.version is None:
            scorer = "a paper" if self.reported else "another tool or a meter"
            why = f"its numbers come from {scorer}"
        elif self.provenance is None:
            why = "it was saved in format 1"
        else:
            why = "its folder lacks statistics.npz"
        again = "evaluate this run again" if self.version else "evaluate its maps"
        raise InputError(f"{self.title} has no statistics of its images, since {why}; {again}")

    def subset(self, names: Iterable[str]) -> Run:
        """The run as if only those images had been evaluated. No image is read.

        Args:
            names: As in `per_image.names`, with or without an extension, in any order.
        """
        details, chosen = self.statistics(), self._known(names)
        if chosen.isdisjoint(details.names):
            raise InputError(f"{self.title} has scores for none of the images that were named")
        part = details.only(chosen)
        recipe = rescoring.recipe_for(part, self.scores, usual_curves=True)
        scores = rescoring.split(part, recipe, {"": range(len(part.names))})[""]
        noted = self.scores.noted
        images = {kind: [one for one in noted[kind] if one in chosen] for kind in noted.images}
        scores.noted = replace(noted, images=images, sequences=scores.noted.sequences)
        assert self.provenance is not None
        assert part.masks is not None
        provenance = replace(
            self.provenance,
            masks=part.masks.digest(),
            scored_masks=part.masks.digest(part.names),
            mask_files="",
            map_files="",
        )
        return replace(self, scores=scores, provenance=provenance, details=part)

    def split(
        self, groups: Mapping[str, Iterable[str]], metrics: Iterable[str]
    ) -> dict[str, Scores]:
        """Some scores of many groups of images at once, which is faster than a `subset` of each.

        Args:
            groups: The images' names, by group. Images without scores are passed over, and so are
                groups of only such images.
            metrics: Score names. Those that the statistics cannot give are passed over.
        """
        details = self.statistics().for_one_pass()
        row_of = details.row_of
        rows = {
            group: sorted({row_of[name] for name in names if name in row_of})
            for group, names in groups.items()
        }
        return rescoring.split(details, rescoring.recipe_for(details, metrics), rows)

    def with_scores(self, metrics: str | Iterable[str]) -> Run:
        """The run with those further scores, as far as its saved statistics can give them.

        Args:
            metrics: Score names, as a list or separated by commas.
        """
        lacking = [name for name in registry.split_names(metrics) if name not in self.scores]
        if not lacking or not self.has_statistics:
            return self
        details = self.statistics().for_one_pass()
        recipe = rescoring.recipe_for(details, lacking)
        if not recipe.metrics:
            return self
        more = rescoring.split(details, recipe, {"": range(len(details.names))})[""]
        return self._with(self.scores.joined(more), self.details)

    def merged(self, other: Run) -> Run:
        """With the scores and curves of another record of the same run, which agrees with it."""
        best, rest = sorted([self, other], key=_completeness, reverse=True)
        # A number under an old definition gives way to one from the statistics, or stays marked.
        outdated = rest.outdated.intersection(rest.scores)
        best = best.with_scores(sorted(outdated))
        best = replace(best, outdated=best.outdated | outdated.difference(best.scores))
        details = best.details
        if details and rest.details and set(details.names) == set(rest.details.names):
            rows = [rest.details.row_of[name] for name in details.names]
            if rest.details.has_weighted_sums and not details.has_weighted_sums:
                details = details.with_weighted_sums(rest.details.weighted_sums[rows])
            details = details.with_values(
                {
                    name: values[rows]
                    for name, values in rest.details.values.items()
                    if name not in details.values and not rescoring.can_give(details, name)
                }
            )
        return best._with(best.scores.joined(rest.scores), details)

    def _with(self, scores: Scores, details: Details | None) -> Run:
        if details:
            scores.rows = partial(rescoring.per_image, details, list(scores))
        return replace(self, scores=scores, details=details)

    def image_sizes(self) -> dict[str, tuple[int, int, int]]:
        """By name, the height, the width and the object's area of each mask, in pixels."""
        masks = self.statistics().masks
        assert masks is not None
        return dict(zip(masks.names, map(tuple, masks.rows["size"].tolist()), strict=True))

    def files(self, name: str) -> tuple[str, str]:
        """The paths of the map and the mask of the image `name`, if neither file has changed."""
        details = self.statistics()
        masks, provenance = details.masks, self.provenance
        assert masks is not None
        assert provenance is not None
        if name not in details.row_of:
            raise InputError(f"{self.title} has no scores for the image {name}")
        row = masks.names.index(name)
        mask = masks.files[row], int(masks.rows["file"][row])
        return (
            _unchanged("map", provenance.map_folder, *details.map_file(name)),
            _unchanged("mask", provenance.mask_folder, *mask),
        )

    def _known(self, names: Iterable[str]) -> set[str]:
        known = {*self.image_sizes(), *self.scores.noted[Note.SKIPPED_END_FRAMES]}
        found = {
            name: name if name in known else name.rpartition(".")[0]
            for name in ([names] if isinstance(names, str) else map(str, names))
        }
        if unknown := [name for name, own in found.items() if own not in known]:
            heading = (
                f"{self.title} lacks {counted(len(unknown), 'image')} of those named; its own are "
                f"named like {min(known)}:"
            )
            raise InputError(listing(heading, unknown))
        return set(found.values())


def _completeness(run: Run) -> tuple[bool, ...]:
    return run.has_statistics, run.version is not None, not run.scores.digits


def _unchanged(role: str, folder: str, file: str, digest: int) -> str:
    """The messages name no folder, because reports show them."""
    path = os.path.join(folder, file)
    try:
        content = Path(path).read_bytes()
    except FileNotFoundError:
        what = f"the {role} {file}" if os.path.isdir(folder) else f"the folder of the {role}s"
        raise InputError(f"{what} is no longer where it was scored") from None
    except OSError as error:
        raise InputError(f"the {role} {file} cannot be read: {error.strerror}") from None
    if digests.of_bytes(content) != digest:
        raise InputError(f"the {role} {file} has changed since it was scored")
    return path


@dataclass(frozen=True)
class Results:
    """Some `runs` under one `protocol`."""

    protocol: Protocol
    runs: list[Run]
    #: The folders of the latest evaluation, and how they were read.
    source: dict[str, Any] | None = None

    @property
    def signature(self) -> str:
        return self.protocol.signature

    def run(self, method: str | None = None, dataset: str | None = None) -> Run:
        """The one run of a method on a data set.

        Args:
            method: May be left out if only one method has a run on the data set.
            dataset: May be left out if the method has only one run.
        """
        found = [
            run
            for run in self.runs
            if method in (None, run.method) and dataset in (None, run.dataset)
        ]
        if len(found) != 1:
            heading = f"{len(found)} runs have {method=} and {dataset=}; choose one of:"
            raise InputError(listing(heading, (run.title for run in self.runs)))
        return found[0]

    def save(self, folder: PathLike, *, overwrite: bool = False) -> None:
        """Add these runs to a results folder, as `eval` does. `load_results` reads it back.

        Args:
            folder: It is made if need be. Runs that it already holds stay.
            overwrite: Remove the earlier runs that cannot stay beside these, instead of refusing.
        """
        from toolbox.results import adding

        adding.add(Path(folder), self, overwrite=overwrite)
