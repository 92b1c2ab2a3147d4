"""Names in CSV files. A spreadsheet would run `=1+1`, so such a name gets a leading apostrophe."""

# The apostrophe is listed too, so that the guard can be taken off again.
_RISKY = ("=", "+", "-", "@", "\t", "\r", "'")


def guarded(text: str) -> str:
    return "'" + text if text.startswith(_RISKY) else text


def unguarded(cell: str) -> str:
    return cell.removeprefix("'")
