"""What the user says about where the images are."""

import dataclasses
import os
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import dataclass

from toolbox.errors import InputError, counted

#: What the levels of folders under `pred` may stand for.
LAYOUTS = ("images", "method", "dataset", "method/dataset", "dataset/method")

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, init=False)
class Location:
    """Where the images are, and the answers to whatever the folders leave open.

    Args:
        gt: The masks: a folder, a tree of folders, or a pattern.
        pred: The maps, likewise. There may be several.
        layout: What the folders in `pred` stand for, one of `LAYOUTS`.
        mask_folder: The name of the masks' folder inside each data set.
        video: The folders in `gt` are the sequences of one data set, not data sets.
        name: What to call the method: one name, or one for each `pred`.
        photos: The photographs, if they do not lie beside the masks: a folder or a pattern.
    """

    gt: str
    #: A tuple only if there are several.
    pred: str | tuple[str, ...]
    layout: str | None
    mask_folder: str | None
    video: bool
    name: tuple[str, ...]
    photos: str | None

    def __init__(
        self,
        gt: PathLike,
        pred: PathLike | Iterable[PathLike],
        layout: str | None = None,
        mask_folder: str | None = None,
        video: bool = False,
        name: str | Iterable[str] | None = None,
        photos: PathLike | None = None,
    ) -> None:
        given = [pred] if isinstance(pred, str | os.PathLike) else pred
        preds = tuple(os.fspath(one) for one in given)
        names = (name,) if isinstance(name, str) else tuple(name or ())
        if not preds:
            raise InputError("no folder of maps was given; name at least one")
        if layout not in (None, *LAYOUTS):
            raise InputError(f"unknown layout {layout!r}; choose from {', '.join(LAYOUTS)}")
        if len(names) not in (0, 1, len(preds)):
            raise InputError(
                f"there are {len(names)} names for {counted(len(preds), 'folder')} of maps; "
                "give one --name for each --pred"
            )
        if not all(one.strip() for one in names):
            raise InputError("--name is empty; give the method a name")
        one_or_all = preds[0] if len(preds) == 1 else preds
        photos = None if photos is None else os.fspath(photos)
        values = os.fspath(gt), one_or_all, layout, mask_folder, video, names, photos
        for field, value in zip(dataclasses.fields(self), values, strict=True):
            object.__setattr__(self, field.name, value)

    @classmethod
    def from_options(cls, options: Namespace) -> "Location":
        """From the command line."""
        given = vars(options)
        return cls(
            **{one.name: given[one.name] for one in dataclasses.fields(cls) if one.name in given}
        )

    @property
    def preds(self) -> tuple[str, ...]:
        return (self.pred,) if isinstance(self.pred, str) else self.pred

    def absolute(self) -> "Location":
        preds = tuple(map(os.path.abspath, self.preds))
        photos = self.photos and os.path.abspath(self.photos)
        return dataclasses.replace(self, gt=os.path.abspath(self.gt), pred=preds, photos=photos)
