"""Cut text into JSON objects: one a line, in an array, or spread over lines."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from callclass.records.batch import BadRow
from callclass.records.blocks import line_count, whole_lines, with_line_feeds
from callclass.records.json_text import MAX_DEPTH, decode_start, too_deep

Record: TypeAlias = dict[str, Any]

# An array's own brackets and commas are passed over like spaces, so a stream needs no state.
_BETWEEN = re.compile(r"[\s,\[\]]*+")
_AFTER = re.compile(r"(?:[^\S\r\n]|[,\[\]])*+(.?)", re.DOTALL)
_LINE_END = re.compile(r"\r\n|[\r\n]")
_BARE_BRACE = re.compile(r"\{[ \t]*[\r\n]")
_MINUS_ZERO = re.compile(r"-0\s*[,\]}]")
_TOO_DEEP = f"JSON nested more than {MAX_DEPTH} levels deep; flatten it"
_NO_OBJECT = 'not a JSON object; write each call as {"text": "..."}'


def whole_objects(text: str) -> int:
    """How many characters hold only finished objects."""
    lines = whole_lines(text)
    start = lines.rfind("\n", 0, -1) + 1
    # Only between records can one line close an object and the next open one.
    if (not start or lines.endswith(("}\n", "}\r\n"), 0, start)) and _is_one_object(
        lines[start:].rstrip()
    ):
        return len(lines)
    return max((end for _, end, _ in _scan(text, ended=False)), default=0)


def split_objects(
    text: str, first_line: int, bad: list[BadRow], *, as_text: bool, undecoded: str = ""
) -> tuple[list[str], Sequence[int], list[Record]]:
    """Each object's text on one line, the line where it starts, and its value.

    Numbers stay text. Unless `as_text`, a whole one that `str` spells as typed may be an int.
    A list under the key `undecoded` may stay JSON text, as it would be in a table's cell.
    """
    text = with_line_feeds(text)
    if not (as_text or _MINUS_ZERO.search(text)):
        records = list(map(str.strip, text.split("\n")))
        if text.endswith("\n"):
            records.pop()
        if objects := _one_a_line(records, undecoded):
            return records, range(first_line, first_line + len(records)), objects
    records, lines, objects, line, counted = [], [], [], first_line, 0
    for start, end, outcome in _scan(text, ended=True):
        line, counted = line + line_count(text[counted:start]), start
        if isinstance(outcome, str):
            bad.append(BadRow(line, outcome, text[start:end].rstrip()))
        else:
            records.append(_on_one_line(text[start:end]))
            lines.append(line)
            objects.append(outcome)
    return records, lines, objects


def _is_one_object(line: str) -> bool:
    outcome, end = _decode(line, 0) if line else ("", 0)
    return not isinstance(outcome, str) and end == len(line)


def _one_a_line(lines: list[str], undecoded: str) -> list[Record]:
    """The objects, if each line is exactly one and is standard JSON. Else none."""
    from msgspec import DecodeError, Raw
    from msgspec.json import Decoder

    decode = Decoder(float_hook=str).decode

    def value(key: str, typed: Raw) -> Any:
        is_kept = key == undecoded and (text := str(typed, "utf-8")).startswith("[")
        return text if is_kept else decode(typed)

    if max(map(len, lines)) > 2 * MAX_DEPTH and any(map(too_deep, lines)):
        return []
    with suppress(DecodeError, ValueError, RecursionError):
        if not undecoded or f'"{undecoded}"' not in lines[0]:
            return list(map(Decoder(dict, float_hook=str).decode, lines))
        objects = map(Decoder(dict[str, Raw]).decode, lines)
        return [{key: value(key, typed) for key, typed in found.items()} for found in objects]
    return []


def _scan(text: str, ended: bool) -> Iterator[tuple[int, int, Record | str]]:
    """Where each record starts and ends, and its object or what is wrong with it."""
    end = 0
    while (start := _match_end(_BETWEEN, text, end)) < len(text):
        indent = text[end:start].rpartition("\n")[2].rpartition("\r")[2]
        outcome, reached = _decode(text, start)
        if isinstance(outcome, str):
            # No token spans lines, so a fault is certain once its line has ended.
            is_certain = _LINE_END.search(text, reached)
            end = _end_of_damage(text, start, indent) if is_certain or ended else 0
            start -= len(indent) if "[" in indent and text[start] != "{" else 0
        else:
            following = _AFTER.match(text, reached)
            end = reached if following and following[1] else 0
        if not end and not ended:
            return
        end = end or (len(text) if isinstance(outcome, str) else reached)
        yield start, end, outcome


def _decode(text: str, start: int) -> tuple[Record | str, int]:
    """The object that starts here and its end, or a problem and where that shows."""
    if text[start] != "{":
        return _NO_OBJECT, start
    try:
        value, end = decode_start(text, start)
    except RecursionError:
        return _TOO_DEEP, start
    except json.JSONDecodeError as error:
        return f"not JSON ({error.msg}); mend it, or set it aside with --bad-rows FILE", error.pos
    if too_deep(text[start:end]):
        return _TOO_DEEP, start
    following = _AFTER.match(text, end)
    if following and following[1] not in "{\r\n":
        return "not JSON (more follows the object); write one whole object a line", end
    return value, end


def _end_of_damage(text: str, start: int, indent: str) -> int:
    """The end of its line or, if pretty-printed, the next object. 0 if that is yet to come."""
    if _BARE_BRACE.match(text, start):
        next_object = re.compile(rf"[\r\n](?=[ \t]{{0,{len(indent)}}}[{{\[])")
        return _match_end(next_object, text, start)
    return _match_end(_LINE_END, text, start)


def _match_end(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.search(text, start)
    return match.end() if match else 0


def _on_one_line(record: str) -> str:
    """JSON strings hold no raw line break, so all the space around one is layout."""
    if "\n" not in record:
        return record
    lines = map(str.strip, record.split("\n"))
    return "".join(line + " " if line.endswith(",") else line for line in lines)
