"""What a reader should know about each data set, and what each protocol does."""

from collections.abc import Iterator, Mapping

from toolbox.errors import counted
from toolbox.notes import Note, Notes
from toolbox.protocols import PROTOCOLS, Protocol
from toolbox.results.collection import Collection
from toolbox.results.runs import Run
from toolbox.views.summaries import describe

NAMES_SHOWN = 50
TOOLS = {
    "codtoolbox": "CODToolbox (MATLAB)",
    "pranet": "PraNet's scripts (MATLAB)",
    "sal-eval": "sal_eval_toolbox (MATLAB)",
    "pysodmetrics": "PySODMetrics",
    "evaluate-sod": "Evaluate-SOD",
}
RESIZING = {
    "matlab": "as MATLAB's imresize does",
    "matlab-unrounded": "as MATLAB's imresize does, without rounding",
    "opencv": "by OpenCV's linear rule",
    "pillow": "by Pillow's bilinear rule",
}
SCALING = {"none": "Maps are not stretched.", "peak": "Each map is divided by its highest level."}


def on_datasets(runs: Collection) -> dict[str, list[str]]:
    return {dataset: list(_on_dataset(runs.on(dataset))) for dataset in runs.datasets}


def _on_dataset(runs: Mapping[str, Run]) -> Iterator[str]:
    """The notes on the masks, and then each note on maps once, with the methods that have it."""
    noted = [run.scores.noted for run in runs.values()]
    on_masks = Notes(
        {
            kind: sorted({name for one in noted for name in one[kind]})
            for kind in Note
            if kind.about_masks
        },
        zero_one_masks=any(one.zero_one_masks for one in noted),
    )
    yield from (f"Masks: {sentence}." for sentence in describe(on_masks, NAMES_SHOWN))
    methods: dict[str, list[str]] = {}
    for method, run in runs.items():
        for sentence in _on_run(run):
            methods.setdefault(sentence, []).append(method)
    yield from (f"{', '.join(some)}: {sentence}." for sentence, some in methods.items())


def _on_run(run: Run) -> Iterator[str]:
    noted = run.scores.noted
    if run.reported:
        yield "typed from a paper, so the images and the protocol are not known"
    elif run.version is None:
        size = f", on {counted(run.images, 'image')}" if run.images else ""
        yield f"scored by another tool or by a meter{size}, so the files were not checked here"
    else:
        size = f"{run.coverage} images" if run.coverage else counted(run.images or 0, "image")
        yield f"scored on {size}" + (
            f" in {counted(noted.sequences, 'sequence')}" if noted.sequences else ""
        )
    on_maps = {kind: noted[kind] for kind in Note if not kind.about_masks}
    yield from describe(Notes(on_maps, map_white=noted.map_white), NAMES_SHOWN)


def on_protocols(runs: Collection) -> dict[str, list[str]]:
    """By signature."""
    found = {}
    for key, run in runs.runs.items():
        if not run.reported:
            signature, protocol = run.scores.signature, runs.origins[key].protocol
            name, _, changes = signature.partition("|")
            # A meter's scores come with a signature, but without the settings themselves.
            known = protocol if protocol.name == name and changes else PROTOCOLS.get(signature)
            found[signature] = [
                f"The recipe is {f'that of {TOOLS[name]}' if name in TOOLS else 'your own'}"
                f"{', with the settings after its name' if changes else ''}.",
                *(_settings(known) if known else ()),
            ]
    return found


def _settings(protocol: Protocol) -> Iterator[str]:
    yield f"A mask's levels above {protocol.mask_threshold} of 255 are the object."
    yield f"A map of another size is resized to its mask {RESIZING[protocol.resize]}."
    yield SCALING.get(protocol.scaling, "Each map is stretched to run from 0 to 1.")
    yield (
        f"Curves have {protocol.thresholds} thresholds. Scores at a fixed threshold use "
        f"{protocol.threshold:g}."
    )
    source = "the mean precision and recall" if protocol.f_of_means else "each image's own F"
    yield f"F has β² = {protocol.beta2:g}, and a data set's F curve comes from {source}."
    if protocol.skip_empty:
        yield "Images with an empty mask are left out."
    if any(skipped := protocol.skipped_frames):
        yield f"Each sequence's first {skipped[0]} and last {skipped[1]} frames are left out."
    if protocol.subset:
        yield "Only the images of a list are scored."
