"""Make any name safe to show, in each kind of output."""

import html
import re
import unicodedata
from collections.abc import Sequence

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_MATHEMATICS = {
    **{html.unescape(f"&{name};"): "\\" + name for name in _GREEK.split()},
    "†": r"^\dagger",
    "‡": r"^\ddagger",
    "±": r"\pm",
    "≤": r"\leq",
    "≥": r"\geq",
    "≈": r"\approx",
    "→": r"\rightarrow",
    "↑": r"\uparrow",
    "↓": r"\downarrow",
    "\N{MINUS SIGN}": "-",
}
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row these would be read as arguments of \\ or \midrule.
    **{character: "{" + character + "}" for character in "[]*"},
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    '"': r'\texttt{"}',
    # pdfLaTeX stops at these, and they are common in the names of ablations.
    **dict.fromkeys("✓✔☑✅√", r"\checkmark{}"),
    "\N{VARIATION SELECTOR-16}": "",  # Follows a tick that was typed as an emoji.
    **dict.fromkeys("✗✘✕✖❌×", r"$\times$"),
    **{sign: f"${source}$" for sign, source in _MATHEMATICS.items()},
}
_LATEX_TABLE = str.maketrans(_LATEX)


def printable(text: str) -> str:
    """Control characters, which could steer a terminal or break a line, are spelled out."""
    if text.isprintable():
        return text
    return "".join(
        ascii(one)[1:-1] if unicodedata.category(one) in ("Cc", "Cs", "Zl", "Zp") else one
        for one in text
    )


def latex(text: str) -> str:
    # macOS stores an accent apart from its letter, which pdfLaTeX cannot read.
    escaped = printable(unicodedata.normalize("NFC", text)).translate(_LATEX_TABLE)
    # The apostrophe of CVPR'24 is no straight quote.
    escaped = re.sub(r"(?<=[A-Za-z ])\\textquotesingle\{\}(?=\d)", "'", escaped)
    return re.sub(r"([-,])(?=\1)", r"\1{}", escaped)  # -- and ,, are ligatures.


def suits_pdflatex(text: str) -> bool:
    """Whether it has only Latin letters, dashes, quotes and the signs that `latex` spells out."""
    return not re.search("[^\x00-\u017f\u2013\u2014\u2018\u2019\u201c\u201d]", latex(text))


def markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", printable(text))


def matplotlib(text: str) -> str:
    return printable(text).replace("$", r"\$")


def width(text: str) -> int:
    """In terminal cells. A Chinese character takes two."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def aligned(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """A table for a terminal, with the first `left` columns flush left. No cell is ever cut."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        gaps = [" " * (size - width(cell)) for cell, size in zip(row, widths, strict=True)]
        padded = [
            c + g if i < left else g + c for i, (c, g) in enumerate(zip(row, gaps, strict=True))
        ]
        lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)
