"""Say what a file that cannot be read looks like, and what to type. Nothing here reads one."""

import csv
import re
import shlex
from collections import Counter
from collections.abc import Sequence

from callclass.core.errors import CallclassError
from callclass.core.feedback import note
from callclass.records.fields import ColumnError, Field, column_key, readable, unmet
from callclass.records.shapes import convert_advice, shape_of_lines
from callclass.records.source import Source
from callclass.records.usual_fields import LABEL_NAMES

OPENING_LINES = 11  # ten titles and a header
# Not just any bracket: recognisers write {noise} and [cough].
JSON_START = re.compile(r'\s*(?:\{[ \t]*["}\r\n]|\[[ \t]*[{\]"\r\n])')

_USUAL_DELIMITERS, _RARE_DELIMITERS = "\t,;", "|\x01\x1f^~"
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_OTHER_FORMATS = {
    "XML or HTML": r"(?i)\A\s*<(?:\?xml|!doctype|html)",
    "a PDF file": r"\A%PDF-",
}


def has_header(line: str, delimiter: str, fields: Sequence[Field]) -> bool:
    """Whether it names the text column. With a space after each comma, it may be prose."""
    names = set(map(column_key, next(iter(_rows([line], delimiter)), [])))
    texts = {name for field in fields if field.role in ("text", "turns") for name in field.names()}
    is_prose = delimiter in ",;" and 0 < line.count(f"{delimiter} ") == line.count(delimiter)
    return not names.isdisjoint(texts) and (
        not is_prose or not names.isdisjoint(["id", *LABEL_NAMES])
    )


def require_plain(name: str, lines: list[str], fields: Sequence[Field]) -> None:
    """Refuse opening lines that are more than texts."""
    advice = "give --format lines if each line is a text"
    shape = shape_of_lines(lines)
    if shape and not shape.may_be_plain:
        raise CallclassError(f"{name}: {convert_advice(shape)}; or {advice}")
    if shape and len(lines) > 1:
        note(f"{name}: {convert_advice(shape)}; each line is taken for a text")
    if other := _other_format(lines):
        raise CallclassError(f"{name}: this looks like {other}, not a table of calls; {advice}")
    require_no_header(name, lines, 1, fields, _USUAL_DELIMITERS + _RARE_DELIMITERS)
    for number, line in enumerate(lines, 1):
        if re.match(r'\s*\{\s*"', line):
            problem = "a JSON record among plain lines; give --format jsonl --bad-rows FILE"
            raise CallclassError(f"{name}:{number}: {problem}, or {advice}")
    for delimiter in _USUAL_DELIMITERS + _RARE_DELIMITERS:
        rows = _rows([_THOUSANDS.sub("", line) for line in lines], delimiter)
        is_named = bool(rows) and any(
            not field.names().isdisjoint(map(column_key, rows[0])) for field in fields
        )
        if len(table := _table_among(rows, delimiter, spaced=is_named)) > max(1, len(rows) / 2):
            options = _options_for(table, delimiter, fields)
            raise CallclassError(f"{name}: this looks like a table; {options}, or {advice}")


def require_no_header(
    name: str, lines: list[str], first_line: int, fields: Sequence[Field], delimiters: str
) -> None:
    for number, line in enumerate(lines, first_line):
        for delimiter in delimiters:
            if delimiter in line and has_header(line, delimiter, fields):
                option = {"\t": "--format tsv", ",": "--format csv", ";": "--format csv"}.get(
                    delimiter, _delimiter_option(delimiter)
                )
                raise CallclassError(
                    f"{name}:{number}: this looks like a header; give {option}, or --format lines"
                    " if each line is a text"
                )


def why_no_header(
    name: str, lines: list[str], source: Source, fields: Sequence[Field], must_be_table: bool
) -> CallclassError:
    """The error about the likeliest header, with options that fit the rows below it."""
    shape = shape_of_lines(lines)
    if shape and not (shape.may_be_plain and any(d in lines[0] for d in "\t;|")):
        return CallclassError(f"{name}: {convert_advice(shape)}")
    if other := _other_format(lines):
        return CallclassError(f"{name}: this looks like {other}; save the calls as TSV or CSV")
    delimiters = [*filter(None, [source.delimiter]), *_USUAL_DELIMITERS, *_RARE_DELIMITERS]
    known = {key for field in fields for key in field.names()}
    tables = [
        (_table_among(_rows(lines, candidate), candidate, spaced=True), candidate)
        for candidate in delimiters
    ]
    table, delimiter = max(
        tables,
        key=lambda t: (bool(t[0]) and not known.isdisjoint(map(column_key, t[0][0])), len(t[0])),
    )
    first = next(line for line in lines if line.strip())
    names = table[0] if table else [first.strip()]
    place = next((n for n, line in enumerate(lines, 1) if names[0] in line and line.strip()), 1)
    try:
        present = {field.role for field in fields if field.find(names)}
    except ColumnError as error:
        return CallclassError(f"{name}:{place}: {error}")
    lacking = unmet(fields, {field.role for field in readable(fields, present)}, len(names))
    problem = str(lacking[0].missing(names)) if lacking else "no header that can be read"
    if source.is_side_file:
        advice = "give this file a header line with a text column"
    elif not lacking:
        advice = f"give {_delimiter_option(delimiter)}" + " and no --format" * bool(source.format)
    elif table and any(field.role in ("text", "label") and not field.chosen for field in lacking):
        problem = problem.removesuffix(f"; {lacking[0].advice}")
        advice = _options_for(table, delimiter, fields)
    else:
        return CallclassError(f"{name}:{place}: {problem}")
    advice += "" if must_be_table else ", or --format lines if each line is a text"
    return CallclassError(f"{name}:{place}: {problem}; {advice}")


def _other_format(lines: list[str]) -> str:
    text = "\n".join(line[:1000].rstrip() for line in lines)
    found = (name for name, shape in _OTHER_FORMATS.items() if re.search(shape, text, re.MULTILINE))
    return next(found, "")


def _rows(lines: list[str], delimiter: str) -> list[list[str]]:
    """Leniently. The stand-in is for delimiters of several characters."""
    single = (line.rstrip("\r\n").replace(delimiter, "\uffff") + "\n" for line in lines)
    return [row for row in csv.reader(single, delimiter="\uffff") if "".join(row).strip()]


def _table_among(rows: list[list[str]], delimiter: str, *, spaced: bool) -> list[list[str]]:
    """The rows of the commonest width. Unless `spaced`, a comma and a space are only prose."""
    if not spaced and delimiter in ",;":
        rows = [row for row in rows if not all(cell[:1] == " " for cell in row[1:] if cell)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return [row for row in rows if widths and len(row) == widths.most_common(1)[0][0]]


def _options_for(table: list[list[str]], delimiter: str, fields: Sequence[Field]) -> str:
    """The text has the most words. The label, of the rest, is no number and varies least."""
    header, columns = table[0], list(zip(*table[1:] or table, strict=True))
    places = sorted(
        range(len(header)),
        key=lambda at: (
            len(" ".join(columns[at]).split()),
            len(set(columns[at])),
            len("".join(columns[at])),
        ),
    )
    guesses = {"text": places.pop()}
    guesses["label"] = min(
        places, key=lambda at: (not re.search(r"[^\W\d]", columns[at][0]), len(set(columns[at])))
    )
    wanted = [f for f in fields if f.role in guesses and f.presence != "optional"]
    found = {field.role: at for field in wanted for at in field.find(header)[:1]}
    for role, at in found.items():
        other = next(name for name in guesses if name != role)
        guesses = {role: at, other: guesses[role] if guesses[other] == at else guesses[other]}
    start = "give " + f"{_delimiter_option(delimiter)} with " * (delimiter in _RARE_DELIMITERS)
    named = " ".join(
        f"--{field.role}-column {shlex.quote(header[guesses[field.role]].strip()[:40])}"
        for field in wanted
        if field.role not in found
    )
    if found:
        return start + (named or "--format csv")
    roles = {at: role for role, at in guesses.items()}
    order = ",".join(roles.get(at, f"column_{at + 1}") for at in range(len(header)))
    return f"{start}{named} if the first row is a header, else --columns {order}"


def _delimiter_option(delimiter: str) -> str:
    escaped = delimiter if delimiter.isprintable() else f"\\{ord(delimiter[0]):03o}"
    return f"--delimiter '{escaped}'"
