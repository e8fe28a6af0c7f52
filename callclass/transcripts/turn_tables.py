"""Layouts of no known maker: a table with a row a turn, or JSON that holds a list of turns."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from callclass.core.feedback import listed
from callclass.records.batch import BadRow
from callclass.records.call_ids import CALL_IDS, OTHER_CALL_IDS, RECORD_IDS, column_among
from callclass.records.fields import Field, column_key
from callclass.records.json_objects import Record
from callclass.records.json_paths import MISSING, follow
from callclass.records.json_text import decode, members, scalar_text
from callclass.records.usual_fields import TEXT_NAMES
from callclass.transcripts.call import LAYOUT_ERRORS, Call, DamagedError, Turn, turn
from callclass.transcripts.call_column import Row, is_about_a_turn
from callclass.transcripts.cells import LABEL_COLUMNS, as_json
from callclass.transcripts.document import Document, Layout
from callclass.transcripts.paths import values_at
from callclass.transcripts.times import seconds

# Names are matched by their letters alone: `Start Time` is `starttime`.
_CALL_NAMES = (*CALL_IDS, "filename", "file", *OTHER_CALL_IDS)
_SPEAKER_NAMES = (
    *("role", "participantrole", "speakerrole", "speaker", "speakerlabel", "speakerid"),
    *("speakername", "participant", "party", "author", "sender", "speakertype"),
    *("channel", "mediachannel"),
)
_TEXT_NAMES = (*TEXT_NAMES, "content", "message", "word")
_IN_MILLISECONDS = ("startms", "starttimems", "offsetms", "beginoffsetmillis")
_OFFSET_NAMES = ("start", "starttime", "startseconds", "begin", *_IN_MILLISECONDS)
_START_NAMES = (*_OFFSET_NAMES, "timestamp", "time")
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d\d")
OPTIONS = ("--call-column", "--speaker-column", "--text-column")


class Columns:
    """Which key holds what, worked out once for all the rows that have these keys."""

    def __init__(self, names: Sequence[str], texts: Sequence[str], layout: Layout) -> None:
        find = partial(column_among, names)
        self._layout = layout
        self._texts = [find(name, _TEXT_NAMES) for name in texts] or [find(None, _TEXT_NAMES)]
        self._speaker = find(layout.speaker_column, _SPEAKER_NAMES)
        self._start = find(None, _START_NAMES)
        self._per_second = 1000 if column_among([self._start or ""], None, _IN_MILLISECONDS) else 1
        self._call, self._usual_call = find(layout.call_column, ()), find(None, _CALL_NAMES)
        self.list_id = find(layout.call_column, RECORD_IDS)
        self.list_of_turns = find(layout.turns or "turns", ())
        self._labels = [name for name in names if column_key(name) in LABEL_COLUMNS]
        known = (*_TEXT_NAMES, *_SPEAKER_NAMES, *_START_NAMES, *LABEL_COLUMNS)
        joined = [find(part, ()) for text in texts for part in text.split("+")]
        unused = (name for name in names if name not in (*self._texts, *joined, self._speaker))
        self._others = [name for name in unused if not column_among([name], None, known)]
        taken = self._call, self._usual_call
        self._about_call = [n for n in self._others if not (n in taken or is_about_a_turn(n))]
        is_named = self._call or self._usual_call or self._speaker or find(None, _OFFSET_NAMES)
        self._are_turns = bool(is_named) or layout.format == "table"

    def require_turns(self, row: Record) -> None:
        if not self._are_turns:
            raise DamagedError(
                f"no call, speaker or start column among {listed(list(row))}; name one with"
                " --call-column or --speaker-column, or give --from table if the rows are the"
                " turns of one call"
            )

    def has_text(self, row: Record) -> bool:
        return any(isinstance(_value(row, name), str | None) for name in self._texts)

    def turn(self, row: Record) -> Turn:
        text = MISSING
        for name in self._texts:
            if (value := _value(row, name)) is not MISSING and (text := value):
                break
        if text is MISSING:
            raise DamagedError(f"no text among {listed(list(row))}; name it with --text-column")
        speaker = self._speaker and _required(row, self._speaker, "--speaker-column")
        try:
            start = seconds(row[self._start], self._per_second) if self._start else None
        except DamagedError as error:
            raise DamagedError(
                f"{error}, or a date as 2026-03-02 09:00:05, or rename the column {self._start!r}"
            ) from None
        return turn(speaker, text or "", start)

    def row(self, row: Record, line: int, record: str) -> Row:
        labels = {name: [row[name]] for name in self._labels} if self._labels else {}
        part = Call([self.turn(row)], is_part=True, labels=labels)
        call: Any = _value(row, self._call) if self._call else MISSING
        if call is MISSING and self._usual_call:  # the option may be meant for the table to join
            call = row[self._usual_call]
        if call is MISSING:
            if self._call and not self._layout.joins:
                _required(row, self._call, "--call-column")
            cells = {n: _as_name(row[n]) for n in self._others if isinstance(row[n], str)}
            return Row(part, cells, line, record)
        part.id = _as_name(call or "")
        part.cells = {n: [c] for n in self._about_call if (c := scalar_text(row[n])) is not None}
        if not part.id:
            raise DamagedError("a turn names no call; fill that cell in")
        if _ROUNDED_ID.fullmatch(part.id):
            raise DamagedError(
                f"a spreadsheet has rounded the call's id to {part.id}, so calls would be merged;"
                " export the ids again, as text"
            )
        return Row(part, {}, line, record)


_cached_columns = lru_cache(maxsize=256)(Columns)


def columns_of(row: Record, document: Document) -> Columns:
    document.options_used.update(OPTIONS)
    return _cached_columns(tuple(row), tuple(document.source.text_columns), document.layout)


def _value(row: Record, name: str | None) -> Any:
    if name in row:
        return row[name]
    if name and "+" in name:
        parts = [_value(row, column_among(list(row), part, ())) for part in name.split("+")]
        texts = [part for part in parts if isinstance(part, str | None)]
        return " ".join(filter(None, texts)) if texts else MISSING
    return follow([row], name.split("."))[0] if name and "." in name else MISSING


def _required(row: Record, name: str | None, option: str) -> Any:
    if (value := _value(row, name)) is MISSING:
        raise DamagedError(f"no {name!r} among {listed(list(row))}; check {option}")
    return value


def _as_name(cell: str) -> str:
    """pandas writes the id 7 as 7.0, if its column has a gap."""
    name = cell.strip()
    return name[:-2] if name.endswith(".0") and name[:-2].isdecimal() else name


def read_table(document: Document) -> Iterator[Call | Row | BadRow]:
    """A row is a turn or, with a list of `turns` in place of a text, a whole call."""
    text = document.source.text([] if document.source.text_columns else ["turns"])
    text = replace(text, synonyms=(), preferred=_TEXT_NAMES)
    turns = Field("turns", ("turns",), presence="optional")
    current = None
    # A second wanted column rules out plain lines.
    for found in document.rows([text, replace(text, role="words"), turns], document.source.format):
        if isinstance(found, BadRow):
            yield found
            continue
        batch, place = found
        if batch is not current:
            current, table = batch, dict(batch.columns())
            columns, rows = columns_of(table, document), list(zip(*table.values(), strict=True))
            if are_turns := "text" in batch.fields:
                columns.require_turns(table)
        row = dict(zip(table, rows[place], strict=True))
        line, record = batch.lines[place], batch.records[place]
        try:
            yield columns.row(row, line, record) if are_turns else _whole_call(row, document)
        except DamagedError as error:
            yield BadRow(line, str(error), record)


def _whole_call(row: Record, document: Document) -> Call:
    name = columns_of(row, document).list_of_turns or ""
    others = as_json({key: cell for key, cell in row.items() if key.strip()})
    with suppress(*LAYOUT_ERRORS):
        if isinstance(turns := decode(row[name] or "[]"), list):
            return read_listed(row | {name: turns}, others, document)
    raise DamagedError("the turns are not a JSON list of texts or objects; mend them")


def read_listed(found: Record, record: str, document: Document) -> Call:
    """The record's other keys pass through, unless one would be taken for the call's text."""
    layout, columns = document.layout, columns_of(found, document)
    turns = [
        columns_of(item, document).turn(item) if isinstance(item, dict) else turn(None, item, None)
        for item in values_at(_required(found, columns.list_of_turns, "--turns"), "")
    ]
    if layout.call_column and not layout.joins:
        _required(found, columns.list_id, "--call-column")
    call, path = _value(found, columns.list_id), layout.turns or "turns"
    used = {"call", "file", "turns", column_key(path), column_key(path.split(".")[0]), *TEXT_NAMES}
    others = {key: value for key, _, value in members(record) if column_key(key) not in used}
    return Call(turns, call if isinstance(call, str) else "", columns=others)
