"""Which call each row of a table belongs to, where only the whole table can tell."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from callclass.records.batch import BadRow
from callclass.records.roles import role_of
from callclass.records.speaker_lines import is_speaker_name
from callclass.transcripts.call import Call, DamagedError, Found, Turn, with_roles

_TOTAL = re.compile(r"(?i)(?:grand |sub-?)?(?:totals?|sum|count|average)(?: rows| calls)?[\s:\d]*")
_LETTER, _DIGIT = re.compile(r"[^\W\d_]"), re.compile(r"\d")
_ID_NAME = re.compile(r"(?i)(?:id|ref|no|nr|num|number|key)$")
_NO_ID = re.compile(r"|-?\d*[.,]\d+(?:e-?\d+)?|[\d:]+:\d\d(?:[.,]\d+)?|(?i:true|false)")
_OF_A_TURN = """turn utterance message word token speaker confidence probability prob logprob
    temperature offset sentiment emotion"""
_MAYBE_OF_A_TURN = "end segment line row sequence seq index seek channel duration length score"
_QUALIFIERS = """s id no nr num number count order type label start time timestamp ms millis sec
    second avg mean min max asr stt speech audio"""
_SHARED_BY_CALLS = re.compile(r"(?i)agent|lang|type")
_DAY_SECONDS = 86_400


class Row(NamedTuple):
    call: Call  # of one turn
    other_cells: dict[str, str]  # kept only if no column is known to name the call
    line: int = 1
    record: str = ""


def with_call_ids(items: Iterable[Found | Row], *, is_one_call: bool) -> Iterator[Found]:
    """`is_one_call` is the user's word that a column of unknown meaning does not name calls."""
    unassigned: list[Row] = []
    rows = _TotalsCheck()
    for item in items:
        if not isinstance(item, Row):
            yield item
        elif item.other_cells:
            unassigned.append(item)
        else:
            yield rows.checked(item)
    if not unassigned:
        return
    names = unassigned[0].other_cells
    cells = {name: [row.other_cells.get(name, "") for row in unassigned] for name in names}
    turns = with_roles([row.call.turns[0] for row in unassigned], cells)
    for row, turn in zip(unassigned, turns, strict=True):
        row.call.turns = [turn]
    column = _call_column(unassigned, is_one_call)
    for row in unassigned:
        row.call.id = row.other_cells.get(column, "") if column else ""
        if column and not row.call.id:
            yield BadRow(row.line, "a turn names no call; fill that cell in", row.record)
        else:
            yield rows.checked(row)


def is_about_a_turn(column: str) -> bool:
    """As `end_time` and `Confidence Score` are, but not `Product Line` or `Return Reason`."""
    words = re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", column[:60])
    if any(word.lower().removesuffix("s") in _OF_A_TURN.split() for word in words):
        return True
    topic = "|".join(f"{_OF_A_TURN} {_MAYBE_OF_A_TURN}".split())
    qualifier = "|".join(_QUALIFIERS.split())
    pattern = f"(?:{qualifier})*(?:{topic})(?:{topic}|{qualifier})*"
    return bool(re.fullmatch(pattern, "".join(words).lower()))


class _TotalsCheck:
    def __init__(self) -> None:
        self._ids_have_digits: bool | None = None

    def checked(self, row: Row) -> Call | BadRow:
        """In any language, a total has no speaker, no words, and a name unlike the ids above."""
        call_id, turn = row.call.id, row.call.turns[0]
        has_digit = bool(_DIGIT.search(call_id))
        is_odd = bool(self._ids_have_digits) and not has_digit and not turn.speaker
        if _is_total(row) or (is_odd and not _LETTER.search(turn.text)):
            return BadRow(row.line, "a row of totals, not a turn; delete it", row.record)
        self._ids_have_digits = has_digit and self._ids_have_digits is not False
        return row.call


def _is_total(row: Row) -> bool:
    turn = row.call.turns[0]
    if _LETTER.match(turn.text) or role_of(turn.speaker or ""):
        return False
    return any(map(_TOTAL.fullmatch, [row.call.id, turn.speaker or "", *row.other_cells.values()]))


def _call_column(rows: list[Row], is_one_call: bool) -> str | None:
    """`id` may number the calls or the turns. Any other column is the user's to name."""
    rows = [row for row in rows if not _is_total(row)] or rows
    turns = [row.call.turns[0] for row in rows]
    columns = {
        name: [row.other_cells.get(name, "") for row in rows] for name in rows[0].other_cells
    }
    candidates = [name for name, cells in columns.items() if _could_name_calls(name, cells, turns)]
    for name in candidates:
        if name.strip().casefold() == "id" and not _counts_turns(columns[name]):
            return name
    if candidates and not is_one_call:
        name = min(candidates, key=lambda name: len(set(columns[name])))
        raise DamagedError(
            f"the column {name!r} may say which call a row belongs to; if so give --call-column"
            f" {name!r}, or else --from table to read the rows as the turns of one call"
        )
    return None


def _could_name_calls(name: str, cells: list[str], turns: list[Turn]) -> bool:
    values = set(cells) - {""}
    if len(values) < 2 or is_about_a_turn(name) or _SHARED_BY_CALLS.search(name):
        return False
    if all(map(_NO_ID.fullmatch, values)) and not _ID_NAME.search(name):
        return False
    if len(set(cells)) == len(cells):
        return not _is_conversation(turns)
    pairs = set(zip(cells, (turn.speaker for turn in turns), strict=True))
    if len(pairs) == len(set(cells)) == len({turn.speaker for turn in turns}):
        return False  # it is another name for the speaker
    is_grouped = sum(1 for _ in groupby(filter(None, cells))) == len(values)
    return is_grouped or bool(_ID_NAME.search(name)) or all(map(_DIGIT.search, values))


def _is_conversation(turns: Sequence[Turn]) -> bool:
    """Whether the speakers take turns, or the times run on as within one recording."""
    speakers = {turn.speaker for turn in turns if turn.speaker}
    if len(speakers) > 1 and (len(speakers) < len(turns) or any(map(is_speaker_name, speakers))):
        return True
    starts = [turn.start for turn in turns if turn.start is not None]
    return len(starts) > 1 and all(a < b < _DAY_SECONDS for a, b in pairwise(starts))


def _counts_turns(cells: list[str]) -> bool:
    """Whether they count up and start again, as 1, 2, 3, 1, 2."""
    if len(set(cells)) == len(cells) or not all(c.isdecimal() and len(c) < 6 for c in cells):
        return False
    numbers = list(map(int, cells))
    return all(b in (a + 1, numbers[0]) and a != b for a, b in pairwise(numbers))
