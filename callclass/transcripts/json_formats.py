"""A file of JSON objects, each of which goes to the reader of its own shape."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from callclass.core.feedback import listed
from callclass.records.batch import BadRow
from callclass.records.json_batch import JsonBatch
from callclass.records.json_objects import Record, split_objects
from callclass.records.json_text import members
from callclass.records.shapes import is_phrase_file, may_be, shape_of_object
from callclass.transcripts import (
    amazon,
    assemblyai,
    azure,
    contact_lens,
    deepgram,
    dialogflow,
    google,
    label_studio,
    listings,
    riva,
    speechmatics,
    turn_tables,
    vcon,
    watson,
    whisper,
)
from callclass.transcripts.call import (
    LAYOUT_ERRORS,
    Call,
    DamagedError,
    Found,
    Turn,
    layout_problem,
    without_marks,
)
from callclass.transcripts.call_column import Row
from callclass.transcripts.document import Document

_READERS: dict[str, Callable[[Record], Iterator[Found]]] = {
    "amazon": amazon.read,
    "contact-lens": contact_lens.read,
    "google": google.read,
    "azure": azure.read,
    "deepgram": deepgram.read,
    "assemblyai": assemblyai.read,
    "speechmatics": speechmatics.read,
    "watson": watson.read,
    "riva": riva.read,
    "whisper": whisper.read,
    "whisper-cpp": whisper.read,
}
JSON_FORMATS = {*_READERS, *listings.LISTINGS, "vcon"}
_LIST_OF_TURNS = "list of turns"
_KEY_OF_WORDS = re.compile(
    r"(?i)(?:display|partial)?(?:text|transcript|content|word|delta)|display|partial"
)


class JsonReader:
    def __init__(self, document: Document, turns_in: Callable[[str], list[Turn]]) -> None:
        """`turns_in` reads a transcript that a record holds as text."""
        self._document, self._turns_in = document, turns_in
        self._tasks: list[Record] = []  # Label Studio's, which are read together at the end

    def items(self) -> Iterator[Found | Row]:
        document, is_empty = self._document, True
        if not document.opening.strip() and document.name != "stdin":
            raise DamagedError("it is empty; make it again")
        for row in document.rows([], "jsonl"):
            is_empty = False
            if not isinstance(row, BadRow):
                batch, place = row
                assert isinstance(batch, JsonBatch)
                yield from self._checked(
                    batch.objects[place], batch.lines[place], batch.records[place]
                )
            elif mended := whisper.without_tokens(row.record):
                yield from self._checked(mended, row.line, row.record)
            else:
                yield row
        if self._tasks:
            document.options_used.update(["--text-column", "--label-column"])
            yield from label_studio.read(self._tasks, document.source)
        if is_empty and document.opening.strip():
            if "".join(document.opening.split()) != "[]":
                raise DamagedError("it is cut short; make it again")
            if not is_phrase_file(document.path):
                yield Call([])

    def _checked(self, found: Record, line: int, record: str) -> Sequence[Found | Row]:
        name = self._format_of(found)
        try:
            items = self._read(name, found, line, record)
        except DamagedError as error:
            return [BadRow(line, str(error), record)]
        except LAYOUT_ERRORS as error:
            return [BadRow(line, layout_problem(name or "table", error), record)]
        calls = [item for item in items if isinstance(item, Call)]
        if not calls or any(call.is_silent or any(t.text for t in call.turns) for call in calls):
            return items
        if not _has_words({key: found[key] for key in found.keys() - calls[0].columns}):
            return items
        problem = "it has words, but not where its format has turns; name their place with --turns"
        # An interim result has such words too, so a stream is judged at its end.
        calls[0].unread = BadRow(line, problem, record)
        return items if calls[0].is_part else [calls[0].unread]

    def _format_of(self, found: Record) -> str | None:
        layout = self._document.layout
        if layout.turns or (not layout.format and isinstance(found.get("turns"), list)):
            return _LIST_OF_TURNS
        return layout.format or (shape.name if (shape := shape_of_object(found)) else None)

    def _read(
        self, name: str | None, found: Record, line: int, record: str
    ) -> Sequence[Found | Row]:
        document = self._document
        if name == _LIST_OF_TURNS:
            return [turn_tables.read_listed(found, record, document)]
        if name == "label-studio":
            self._tasks.append(found)
            return []
        if name in JSON_FORMATS:
            items = list(self._from_maker(name, found))
            if not all(isinstance(item.id, str) for item in items if isinstance(item, Call)):
                raise TypeError("its id is not a name or a number")
            return items
        if not found:  # all that Google says of silence, or of an intent with no phrases
            silence = Call([], as_part=Call([], is_part=True))
            return [] if is_phrase_file(document.path) else [silence]
        columns = turn_tables.columns_of(found, document)
        if not name and not columns.has_text(found):
            if calls := _wrapped_calls(record):
                return [turn_tables.read_listed(*call, document) for call in calls]
            raise DamagedError(
                f"not JSON that convert knows; give --turns and the path to its turns or its text,"
                f" which starts with one of {listed(list(found))}"
            )
        columns.require_turns(found)
        return [columns.row(found, line, record)]

    def _from_maker(self, name: str, found: Record) -> Iterator[Found]:
        if self._document.layout.format in listings.LISTINGS and not may_be(name, found):
            raise DamagedError(f"not laid out as {name} is; check --from")
        if name in _READERS:
            return _READERS[name](found)
        if name == "vcon":
            return vcon.read(found, self._turns_in)
        if name == "dialogflow":
            found = dialogflow.with_intent(found, self._document)
        return listings.read(name, found)


def _wrapped_calls(record: str) -> list[tuple[Record, str]]:
    """Those of an API's answer, such as `{"calls": [{"turns": ...}, ...]}`, each with its text."""
    calls: list[tuple[Record, str]] = []
    for _, _, value in members(record):
        if value.startswith("[") and '"turns"' in value:
            records, _, objects = split_objects(value, 1, [], as_text=True)
            calls += zip(objects, records, strict=True)
    return calls


def _has_words(value: Any, key: str = "") -> bool:
    if isinstance(value, dict):
        return any(_has_words(inner, name) for name, inner in value.items())
    if isinstance(value, list):
        return any(_has_words(inner, key) for inner in value)
    is_text = isinstance(value, str) and _KEY_OF_WORDS.fullmatch(key)
    return bool(is_text and without_marks(value).strip())
