"""Whole calls, from the messages of a stream or the rows of a table."""

from collections.abc import Iterable, Iterator

from callclass.records.batch import BadRow
from callclass.transcripts.call import Call, DamagedError, Found, with_roles

_HELD_BAD_ROWS = 1000


class _PartialCall:
    def __init__(self, call_id: str) -> None:
        self._call = Call([], call_id)
        self._revises: str | None = None
        self._last_part_at = 0
        self._positions: dict[str, int] = {}  # of the turns that have a key
        self._has_result = self._has_segments = False

    def add(self, part: Call) -> None:
        call = self._call
        if part.is_summary and self._has_segments:
            return
        self._has_segments = self._has_segments or (bool(part.turns) and not part.is_summary)
        if part.turns:
            if part.revises is not None and part.revises == self._revises:
                del call.turns[self._last_part_at :]
            self._revises, self._last_part_at = part.revises, len(call.turns)
        for turn in part.turns:
            if turn.key is not None:
                self._positions[turn.key] = len(call.turns)
            call.turns.append(turn)
        for key, speaker in part.new_speakers.items():
            if (position := self._positions.get(key)) is not None:
                call.turns[position] = call.turns[position]._replace(speaker=speaker)
        for gathered, columns in (call.labels, part.labels), (call.cells, part.cells):
            for name, values in columns.items():
                gathered.setdefault(name, []).extend(values)
        self._has_result = self._has_result or bool(part.turns) or part.is_silent
        call.unread = call.unread or part.unread

    def finished(self) -> Call | BadRow:
        if self._call.unread and not self._has_result:
            problem = "a stream has words, but no final result; is it cut short?"
            return BadRow(self._call.unread.line, problem, self._call.unread.record)
        self._call.turns = with_roles(self._call.turns, self._call.cells)
        return self._call


def whole_calls(items: Iterable[Found]) -> Iterator[Found]:
    """A bad row in a file of one call spoils that whole file. Among many, it costs only itself."""
    partial: dict[str, _PartialCall] = {}
    bad_rows: list[BadRow] = []
    has_many = False
    for item in _with_streams_settled(items):
        if isinstance(item, BadRow):
            bad_rows.append(item)
        elif isinstance(item, Call) and item.is_part:
            if item.id not in partial:
                partial[item.id] = _PartialCall(item.id)
            partial[item.id].add(item)
            has_many = has_many or bool(item.id)
        else:
            has_many = True
            yield from (*bad_rows, item)
            bad_rows.clear()
        if has_many and bad_rows:
            yield from bad_rows
            bad_rows.clear()
        elif len(bad_rows) > _HELD_BAD_ROWS:
            break
    finished = [call.finished() for call in partial.values()]
    if not has_many and (bad_rows := bad_rows + [f for f in finished if isinstance(f, BadRow)]):
        raise DamagedError(bad_rows[0].problem, bad_rows[0].line)
    yield from finished


def _with_streams_settled(items: Iterable[Found]) -> Iterator[Found]:
    """A message that could be a whole call waits, until its neighbours show a stream or none."""
    waiting: list[tuple[Call, Call]] = []
    is_stream = False
    for item in items:
        if isinstance(item, Call):
            if item.as_part:
                waiting.append((item, item.as_part))
                continue
            is_stream = item.is_part and not item.id
            if waiting:
                yield from (part if is_stream else whole for whole, part in waiting)
                waiting.clear()
        yield item
    yield from (part if is_stream else whole for whole, part in waiting)
