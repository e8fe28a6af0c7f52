"""The reader of each format, and the choice of one. `records/shapes.py` has their shapes."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from callclass.core.feedback import listed
from callclass.core.files import ending
from callclass.records.batch import BadRow
from callclass.records.diagnosis import JSON_START, has_header
from callclass.records.json_objects import Record
from callclass.records.jsonl_format import JsonBatch
from callclass.records.shapes import shape_of_lines, shape_of_object
from callclass.transcripts import (
    amazon,
    assemblyai,
    azure,
    contact_lens,
    deepgram,
    dialogue,
    fasttext,
    google,
    kaldi,
    rasa,
    subtitles,
    tables,
    vosk,
    whisper,
)
from callclass.transcripts.call import Call, DamagedError, Example
from callclass.transcripts.document import Document

Found: TypeAlias = Call | Example | BadRow

_OF_JSON: dict[str, Callable[[Record], Iterator[Found]]] = {
    "amazon": amazon.read,
    "contact-lens": contact_lens.read,
    "google": google.read,
    "azure": azure.read,
    "deepgram": deepgram.read,
    "assemblyai": assemblyai.read,
    "whisper": whisper.read,
    "whisper-cpp": whisper.read,
    "vosk": vosk.read,
    "rasa": rasa.read,
}
_OF_TEXT: dict[str, Callable[[Document], Iterator[Found]]] = {
    "whisper": whisper.read_lines,
    "whisper-cpp": whisper.read_lines,
    "srt": subtitles.read_lines,
    "vtt": subtitles.read_lines,
    "kaldi": kaldi.read_text,
    "ctm": kaldi.read_ctm,
    "text": dialogue.read_lines,
    "table": tables.read_table,
    "fasttext": fasttext.read_lines,
    "rasa": rasa.read_lines,
}
_BY_ENDING = {"srt": "srt", "vtt": "vtt", "ctm": "ctm", "yml": "rasa", "yaml": "rasa"}
_JSON_ENDINGS = ("json", "jsonl", "ndjson")
_OPENING_LINES = 40
# What the readers raise where a value is missing, or is of another kind than its maker writes.
_MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, RecursionError, OverflowError)


def read(document: Document) -> Iterator[Found]:
    wanted, opening = document.layout.format, document.opening
    is_json = JSON_START.match(opening) or (ending(document.path) in _JSON_ENDINGS and not wanted)
    if not document.is_workbook and (
        document.layout.turns
        or (wanted and wanted not in _OF_TEXT)
        or (is_json and wanted in (None, "table", *_OF_JSON))
    ):
        yield from _objects(document)
        return
    name = wanted or _format_of(document)
    try:
        yield from _OF_TEXT[name](document)
    except _MISSHAPEN as error:
        raise DamagedError(_misshapen(name, error)) from None


def _format_of(document: Document) -> str:
    source, kind = document.source, ending(document.path)
    if document.is_workbook or source.columns or source.format in ("tsv", "csv"):
        return "table"
    if kind in _BY_ENDING:
        return _BY_ENDING[kind]
    lines = document.opening.split("\n")[:_OPENING_LINES]
    shape = shape_of_lines(lines)
    if shape and shape.name == "whisper":
        return shape.name
    is_headed = any(
        delimiter in lines[0] and has_header(lines[0], delimiter, [source.text()])
        for delimiter in filter(None, [*"\t,;", source.delimiter])
    )
    if is_headed or (kind in ("tsv", "tab", "csv") and (not shape or shape.name != "fasttext")):
        return "table"
    if shape:
        return shape.name
    if document.path.rpartition("/")[2] == "text":
        return "kaldi"
    if "\t" in lines[0] or document.layout.speaker_column or source.text_columns:
        return "table"
    if kind == "txt" or not document.opening.strip():
        return "text"
    raise DamagedError(
        "not a format that convert knows; name one with --from, such as --from text if each line"
        " is a turn"
    )


def _objects(document: Document) -> Iterator[Found]:
    if not document.opening.strip() and document.name != "stdin":
        raise DamagedError("it is empty; make it again")
    is_empty = True
    for row in document.rows([], "jsonl"):
        is_empty = False
        if isinstance(row, BadRow):
            yield row
            continue
        batch, place = row
        assert isinstance(batch, JsonBatch)
        try:
            yield from _object(batch.objects[place], batch.records[place], document)
        except DamagedError as error:
            yield BadRow(batch.lines[place], str(error), batch.records[place])
    if is_empty and document.opening.strip():
        if "".join(document.opening.split()) != "[]":
            raise DamagedError("it is cut short; make it again")
        yield Call([])


def _object(found: Record, record: str, document: Document) -> list[Found]:
    name = document.layout.format
    try:
        if document.layout.turns or (not name and isinstance(found.get("turns"), list)):
            name = "list of turns"
            return [tables.read_listed(found, record, document)]
        if not name and (shape := shape_of_object(found)):
            name = shape.name
        if name in _OF_JSON:
            results = list(_OF_JSON[name](found))
            if not all(isinstance(each.id, str) for each in results if isinstance(each, Call)):
                raise TypeError("its id is not a name or a number")
            return results
        if not found:  # all that Google says of silence
            return [Call([])]
        if not name and not tables.has_text(found, document):
            raise DamagedError(
                f"not JSON that convert knows; give --turns and the path to its turns or its text,"
                f" which starts with one of {listed(list(found))}"
            )
        if not tables.is_turn(found, document):
            raise DamagedError(tables.NO_TURNS.format(listed(list(found))))
        name = "table"
        return [tables.read_row(found, document)]
    except _MISSHAPEN as error:
        raise DamagedError(_misshapen(name, error)) from None


def _misshapen(name: str | None, error: Exception) -> str:
    fault = f"it lacks {error}" if isinstance(error, KeyError) else "a value is of the wrong kind"
    return f"not laid out as {name} is ({fault}); check --from, or name its turns with --turns"
