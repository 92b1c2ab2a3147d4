"""What to call a file that is not an image we read, and what to do about it."""

import io
import struct
from typing import NamedTuple

UNPACK, SAVE_AS_PNG = "unpack it", "save each image as PNG"
DAMAGED = "the file is truncated or damaged; copy or save it again"


class Format(NamedTuple):
    called: str
    fix: str
    extensions: tuple[str, ...] = ()
    #: What such a file may start with.
    signatures: tuple[bytes, ...] = ()

    def __str__(self) -> str:
        return f"{self.called}; {self.fix}"


FORMATS = (
    Format("a zip archive", UNPACK, (".zip",), (b"PK\3\4", b"PK\5\6")),
    Format("a RAR archive", UNPACK, (".rar",), (b"Rar!",)),
    Format("a 7-Zip archive", UNPACK, (".7z",), (b"7z\xbc\xaf",)),
    Format("part of an archive", UNPACK, (".001", ".z01")),
    Format("a NIfTI volume", SAVE_AS_PNG, (".nii", ".nii.gz")),
    Format("an archive", UNPACK, (".tar", ".gz", ".tgz", ".bz2", ".xz"), (b"\x1f\x8b", b"BZh")),
    Format("a MATLAB file", "save each image as PNG, with imwrite", (".mat",), (b"MATLAB ",)),
    Format("a NumPy archive", "save each array as PNG or .npy", (".npz",)),
    Format("a NumPy array", "give it the extension .npy", (), (b"\x93NUMPY",)),
    Format("a pickle, which could run code", SAVE_AS_PNG, (".pkl", ".pickle", ".pt", ".pth")),
    Format("an HDF5 file", SAVE_AS_PNG, (".h5", ".hdf5"), (b"\x89HDF",)),
    Format("an OpenEXR image", SAVE_AS_PNG, (".exr",), (b"v/1\1",)),
    Format("a JPEG 2000 image", SAVE_AS_PNG, (".jp2",), (b"\0\0\0\x0cjP",)),
    Format("a Photoshop image", SAVE_AS_PNG, (".psd",), (b"8BPS",)),
    Format("a HEIF or AVIF image", SAVE_AS_PNG, (".heic", ".heif", ".avif")),
    Format("a DICOM image", SAVE_AS_PNG, (".dcm",)),
    Format("a video", "save its frames as PNG", (".mp4", ".avi", ".mov", ".mkv")),
    Format("a PDF", SAVE_AS_PNG, (), (b"%PDF",)),
    Format("a Git LFS pointer", "run `git lfs pull`", (), (b"version https://git-lfs",)),
    Format("a web page or other markup, not an image", "download the image again", (), (b"<",)),
)
_IMAGE_SIGNATURES = (b"\x89PNG", b"\xff\xd8", b"GIF8", b"BM", b"RIFF")


def format_by_name(name: str) -> Format | None:
    """The format that a file's extension stands for, if it is one of those that are not read."""
    matches = (one for one in FORMATS if name.lower().endswith(one.extensions))
    return next(matches, None)


def why_unreadable(data: bytes) -> str:
    """The cause and the fix, for the bytes of a file that Pillow did not recognise."""
    if not data:
        return "the file is empty; copy or save it again"
    for one in FORMATS:
        if data.startswith(one.signatures):
            return f"the file is {one}"
    if data.startswith((b"II*", b"II+", b"MM\0*", b"MM\0+")):
        return _why_unreadable_tiff(data)
    if data.startswith(_IMAGE_SIGNATURES):
        return DAMAGED
    return "the file is not an image in a format that is read; save it as PNG"


def _why_unreadable_tiff(data: bytes) -> str:
    from PIL import TiffImagePlugin as tiff

    try:
        tags = tiff.ImageFileDirectory_v2(data[: 16 if data[2] == 43 else 8])  # 43 is BigTIFF.
        stream = io.BytesIO(data)
        stream.seek(tags.next)
        tags.load(stream)
        bits = tags[tiff.BITSPERSAMPLE]
        number = {1: "uint", 2: "int", 3: "float"}[tags.get(tiff.SAMPLEFORMAT, (1,))[0]]
    except (KeyError, ValueError, SyntaxError, struct.error):
        return DAMAGED
    channels = f" with {len(bits)} channels" if len(bits) > 1 else ""
    return (
        f"the file is a {number}{bits[0]} TIFF{channels}, which is not read; "
        "save it as PNG, as a float32 TIFF with one channel, or as .npy"
    )
