"""How a cell is written in TSV and in CSV, in both directions, a column at a time."""

import re

# pandas and Excel write an inner quote as "", and R as \".
QUOTED = r'"(?:((?:[^"]++|"")*+)|((?:\\"(?!\Z)|[^"])*+))"'
UNCLOSED = r'"(?:(?:[^"]++|"")*+|(?:\\"|[^"])*+)\Z'
_QUOTED = re.compile(QUOTED)
# A cell that a reader would take the quotes off, or wait to see closed.
_MISLEADING = re.compile(f"{QUOTED}|{UNCLOSED}")
_BREAKS = re.compile(r"\r\n|[\t\n\r]")
_SIGNS = "=+-@\t\r"
_FORMULA_START = r"'*+(?:[\t\r]|\s*+[=+\-@])"
_FORMULA = re.compile(rf"(?!-[0-9.]+\Z){_FORMULA_START}")
_GUARDED = re.compile(rf"'{_FORMULA_START}")


def unquoted(cells: list[str]) -> list[str]:
    """TSV cells, less the quotes of those that stand wholly in them."""
    if not _holds(cells, '"'):
        return cells
    return [_inside_quotes(cell) if '"' in cell else cell for cell in cells]


def _inside_quotes(cell: str) -> str:
    match = _QUOTED.fullmatch(cell)
    if not match:
        return cell
    return match[2].replace('\\"', '"') if match[1] is None else match[1].replace('""', '"')


def on_one_line(values: list[str]) -> list[str]:
    if not _holds(values, "\t\n\r"):
        return values
    return [_BREAKS.sub(" ", v) if "\n" in v or "\t" in v or "\r" in v else v for v in values]


def tsv_cells(values: list[str]) -> list[str]:
    """Cells that `unquoted` reads back, but for tabs and line breaks."""
    if not _holds(values, '"\t\n\r'):
        return values
    return [
        _in_quotes(v) if '"' in v and _MISLEADING.fullmatch(v) else v for v in on_one_line(values)
    ]


def _in_quotes(value: str) -> str:
    return '"' + value.replace('"', '""') + '"'


def guarded(values: list[str]) -> list[str]:
    """Put an apostrophe before each value that a spreadsheet would run as a formula."""
    if not _holds(values, _SIGNS):
        return values
    return ["'" + v if not v[:1].isalnum() and _FORMULA.match(v) else v for v in values]


def unguarded(cells: list[str]) -> list[str]:
    if not _holds(cells, _SIGNS):
        return cells
    return [cell[1:] if cell[:1] == "'" and _GUARDED.match(cell) else cell for cell in cells]


def _holds(values: list[str], characters: str) -> bool:
    """One search of the whole column spares most columns a look at each cell."""
    whole = "".join(values)
    return any(character in whole for character in characters)
