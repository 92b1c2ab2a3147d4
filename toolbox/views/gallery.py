"""`gallery`: a paper's qualitative figure. Images are its rows, and methods its columns."""

import logging
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Rectangle

from toolbox.errors import InputError, listing
from toolbox.inputs.decoding import read_photo
from toolbox.inputs.lists import Listed
from toolbox.inputs.photos import find_photos
from toolbox.jobs import resources, threads, workers
from toolbox.measures.registry import SCORES
from toolbox.pixels.arrays import Floats, Levels
from toolbox.results.collection import Collection, ResultsLike, collect
from toolbox.results.writing import PathLike
from toolbox.views import choosing_images, lacking, page, saving, text
from toolbox.views.pictures import Album, Files, image_names, location_of, shrunk

log = logging.getLogger("toolbox")

#: The pictures are small in print, and readers zoom in.
DPI = 600
#: Of the PNG, in pixels. A figure far larger than a page gets a lower resolution.
LONGEST_SIDE = 8000
#: Up to this many columns of pictures, the figure is one column of the paper wide.
FEW_COLUMNS = 6
#: The height of a two-column page's text, in inches.
PAGE_HEIGHT = 8.875
#: The gap between pictures, as a share of their width.
GAP = 0.04
#: A row's least and greatest height, as shares of a picture's width.
FLATTEST, TALLEST = 0.25, 1.5
#: Headings shrink to this many points before they are broken into lines.
SMALLEST_HEADING = 5
#: The greatest length of a slanted heading, in inches.
ROOM_FOR_HEADINGS = 1.5
PHOTO_HEADING, MASK_HEADING = "Image", "GT"


@dataclass
class Row:
    """One image, in pictures of 8 bits. A map or the photograph is None if there is none."""

    mask: Levels
    maps: list[Levels | None]
    #: Of each map.
    files: list[Files]
    photo: Levels | None = None


def gallery(
    results: ResultsLike | Iterable[ResultsLike],
    out: PathLike = "gallery.pdf",
    *,
    images: PathLike | Iterable[str] | None = None,
    wins: str | None = None,
    losses: str | None = None,
    count: int | None = None,
    score: str | None = None,
    photos: PathLike | None = None,
    width: str | float | None = None,
    methods: Sequence[str] | None = None,
    datasets: Sequence[str] | None = None,
    names: Mapping[str, str] | None = None,
    mix_protocols: bool = False,
) -> list[str]:
    """Draw the photograph, the mask and each method's map for a few images, at print size.

    Give one of `images`, `wins` and `losses`. Without any, the images are those on which the
    methods differ most.

    Args:
        results: Results in memory, the path of a results folder or file, or a list of these.
        out: The file to write. It is written twice, ending in `.pdf` and in `.png`.
        images: The file that lists the images to show, or the lines of such a list.
        wins: Show the images on which this method leads its best rival most.
        losses: Show the images on which this method trails its best rival most.
        count: How many images to show. By default 6, or the whole list.
        score: The score by which methods lead, trail or differ. By default `s_measure`.
        photos: The folder or pattern of the photographs. By default they are looked for where
            `eval` found them or beside the masks, and left out if they are not there.
        width: `column`, `page` or inches. By default a column for up to four methods.
        methods: Only these methods, in this order.
        datasets: Only images of these data sets.
        names: Display names, by the name of a method or data set.
        mix_protocols: Show results of different protocols together, each labelled with its own.

    Returns:
        The images from top to bottom, as lines that `images` takes.
    """
    folder, stem = _target(Path(out))
    runs = collect(
        results,
        methods=methods,
        datasets=datasets,
        names=names,
        mix_protocols=mix_protocols,
    )
    saving.check_figure_folder(folder, runs)
    runs = _with_pictures(runs).with_scores([score] if score in SCORES else [])
    chosen = choosing_images.choose(runs, images, wins, losses, count, score)
    if width is None:
        width = "column" if len(runs.methods) + 2 <= FEW_COLUMNS else "page"
    inches = page.inches(width)
    pixels = DPI * inches / (len(runs.methods) + 1)
    rows = _read(runs, chosen, pixels)
    photo_files = _find_photos(runs, rows, photos)
    for image, path in photo_files.items():
        rows[image].photo = _photo(path, rows[image].mask, pixels)
    with page.house_style(runs.methods):
        drawn = figure(list(rows.values()), runs.methods, inches)
        dpi = min(DPI, LONGEST_SIDE / max(drawn.get_size_inches()))
        files = {f"{stem}.{format}": page.render(drawn, format, dpi) for format in ("pdf", "png")}
    if drawn.get_figheight() > PAGE_HEIGHT:
        log.warning(
            f"the gallery is {drawn.get_figheight():.1f} inches high, which is more than a page; "
            "show fewer images with --count, or give a smaller --width"
        )
    read = [path for row in rows.values() for pair in row.files for path in pair]
    saving.save(folder, files, [*runs.files, *read, *photo_files.values()])
    return [choosing_images.as_line(runs, image) for image in chosen]


def _target(out: Path) -> tuple[Path, str]:
    """The folder, and the name of the two files without their endings."""
    if os.path.isdir(out):
        return out, "gallery"
    if out.suffix.lower() not in ("", ".pdf", ".png"):
        raise InputError(f"{out} is no name for a gallery; end --out in .pdf or .png")
    return out.parent, out.stem


def _with_pictures(runs: Collection) -> Collection:
    """Without the runs that do not name their images."""
    kept = {key: run for key, run in runs.runs.items() if image_names(run)}
    remarks = list(lacking.left_out(runs, runs.runs.keys() - kept.keys(), "pictures"))
    if not kept:
        raise InputError(listing("a gallery needs results that `eval` wrote.", remarks))
    for remark in remarks:
        log.warning(remark)
    return replace(
        runs,
        methods=[method for method in runs.methods if any(method == m for m, _ in kept)],
        datasets=[dataset for dataset in runs.datasets if any(dataset == d for _, d in kept)],
        runs=kept,
    )


def _read(runs: Collection, chosen: Sequence[Listed], pixels: float) -> dict[Listed, Row]:
    """The rows in the order of `chosen`, with pictures at most that many pixels wide."""
    album = Album(runs)

    def read_row(image: Listed) -> tuple[Listed, Row]:
        maps, files = {}, []
        for method, run in runs.on(image.dataset).items():
            if image.name in image_names(run):
                try:
                    found = album.pictures((method, image.dataset), image.name)
                except InputError as fault:
                    raise InputError(
                        f"{image.name} of {method} on {image.dataset} cannot be shown: {fault}. "
                        "Run `eval` again, or leave that method out with --methods"
                    ) from None
                maps[method] = shrunk(255 * found.map, pixels, TALLEST * pixels)
                files.append(found.files)
        mask = shrunk(found.mask * np.uint8(255), pixels, TALLEST * pixels)
        return image, Row(mask, [maps.get(method) for method in runs.methods], files)

    count = min(resources.worker_count(None, 2**30), len(chosen))
    with threads.one_per_worker(), workers.run(read_row, chosen, count) as read:
        rows = dict(read)
    return {image: rows[image] for image in chosen}


def _find_photos(
    runs: Collection, rows: Mapping[Listed, Row], photos: PathLike | None
) -> dict[Listed, str]:
    """In the given place, or else in the one that `eval` was given, or else beside the masks."""
    found: dict[Listed, str] = {}
    for dataset in dict.fromkeys(image.dataset for image in rows):
        run = next(iter(runs.on(dataset).values()))
        masks = {i.name: row.files[0].mask for i, row in rows.items() if i.dataset == dataset}
        location = location_of(run)
        paths = find_photos(run.dataset, masks, photos or (location.photos if location else None))
        found |= {Listed(dataset, name): path for name, path in paths.items()}
    bare = [image.name for image in rows if image not in found]
    if photos and not found:
        raise InputError(listing(f"{photos} has no photograph of these; correct --photos:", bare))
    if bare:
        some = ", ".join(bare) if found else "these images"
        log.warning(f"no photograph of {some} was found; --photos can say where to look")
    return found


def _photo(path: str, mask: Levels, pixels: float) -> Levels:
    photo = read_photo(path)
    if not math.isclose(*(one.shape[0] / one.shape[1] for one in (photo, mask)), rel_tol=0.1):
        log.warning(f"{path} has another shape than its mask, and is stretched to fit")
    return shrunk(photo, pixels, TALLEST * pixels)


def figure(rows: Sequence[Row], methods: Sequence[str], width: float) -> Figure:
    """All pictures share one set of axes, whose unit is a picture's width. That draws fastest."""
    headings, grid = [MASK_HEADING, *methods], [[row.mask, *row.maps] for row in rows]
    if any(row.photo is not None for row in rows):
        headings = [PHOTO_HEADING, *headings]
        grid = [[row.photo, *cells] for row, cells in zip(rows, grid, strict=True)]
    drawn = Figure(layout=(engine := ConstrainedLayoutEngine()))
    axes = drawn.add_subplot(frame_on=False, yticks=[])
    lefts, top = np.arange(len(headings)) * (1 + GAP), 0.0
    for row, cells in zip(rows, grid, strict=True):
        aspect = row.mask.shape[0] / row.mask.shape[1]
        height = min(max(aspect, FLATTEST), TALLEST)
        # A picture keeps its shape. One that is too tall or too flat is centred in its cell.
        across, down = min(1, height / aspect), min(aspect, height)
        for left, picture in zip(lefts, cells, strict=True):
            x, y = left + (1 - across) / 2, top + (height - down) / 2
            if picture is None:
                axes.add_patch(Rectangle((x, y), across, down, color="0.92", linewidth=0))
                axes.text(
                    x + across / 2,
                    y + down / 2,
                    "none",
                    ha="center",
                    va="center",
                    size=SMALLEST_HEADING,
                )
            else:
                extent = x, x + across, y + down, y
                axes.imshow(picture, "gray", vmin=0, vmax=255, extent=extent, interpolation="none")
        top += height + GAP
    axes.set(xlim=(0, lefts[-1] + 1), ylim=(top - GAP, 0), aspect="auto")
    _add_headings(axes, lefts + 0.5, headings, width / (lefts[-1] + 1 + 2 * GAP))

    # The layout engine finds the room that the headings take, and the height follows from that.
    shape = (top - GAP) / (lefts[-1] + 1)
    drawn.set_size_inches(width, width * shape + ROOM_FOR_HEADINGS)
    engine.execute(drawn)
    across, down = axes.get_position().size * drawn.get_size_inches()
    drawn.set_figheight(drawn.get_figheight() - down + across * shape)
    return drawn


def _add_headings(axes: Axes, centres: Floats, headings: Sequence[str], room: float) -> None:
    """Headings shrink and wrap to fit into `room` inches. If a word is too long, they slant."""

    def size_to_fit(texts: Iterable[str]) -> float:
        widest = max(page.text_width(text.printable(one)) for one in texts)
        return min(0.96 * room / widest, 1) * page.FONT_SIZE

    size = max(size_to_fit(headings), SMALLEST_HEADING)
    if size_to_fit(word.strip() for heading in headings for word in page.words(heading)) >= size:
        axes.set_xticks(centres, [page.fitted(one, room, size) for one in headings], size=size)
    else:
        labels = [page.fitted(one, ROOM_FOR_HEADINGS) for one in headings]
        axes.set_xticks(centres, labels, rotation=35, ha="right", va="top", rotation_mode="anchor")
    axes.tick_params(length=0)
