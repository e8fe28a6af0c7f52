"""The choice of a file's reader. `records/shapes.py` has the formats' shapes."""

from collections.abc import Callable, Iterator

from callclass.core.files import ending
from callclass.records.batch import BadRow
from callclass.records.diagnosis import JSON_START, has_header
from callclass.records.shapes import shape_of_lines
from callclass.records.source import Source
from callclass.transcripts import (
    dialogflow,
    dialogue,
    fasttext,
    kaldi,
    rasa,
    subtitles,
    turn_tables,
    whisper,
)
from callclass.transcripts.call import (
    LAYOUT_ERRORS,
    Call,
    DamagedError,
    Found,
    Turn,
    layout_problem,
    ordered_turns,
    with_tags_read,
)
from callclass.transcripts.call_column import Row, with_call_ids
from callclass.transcripts.document import Document, Layout
from callclass.transcripts.gathering import whole_calls
from callclass.transcripts.json_formats import JSON_FORMATS, JsonReader
from callclass.transcripts.times import on_one_timeline

_TEXT_READERS: dict[str, Callable[[Document], Iterator[Found | Row]]] = {
    "whisper": whisper.read_lines,
    "whisper-cpp": whisper.read_lines,
    "srt": subtitles.read_lines,
    "vtt": subtitles.read_lines,
    "kaldi": kaldi.read_text,
    "ctm": kaldi.read_ctm,
    "stm": kaldi.read_stm,
    "text": dialogue.read_lines,
    "table": turn_tables.read_table,
    "fasttext": fasttext.read_lines,
    "rasa": rasa.read_lines,
    "dialogflow": dialogflow.read_table,
}
_FORMAT_BY_ENDING = {"yml": "rasa", "yaml": "rasa"} | {n: n for n in ("srt", "vtt", "ctm", "stm")}
_JSON_ENDINGS = ("json", "jsonl", "ndjson")
_OPENING_LINES = 40


def read(document: Document) -> Iterator[Found]:
    """Its whole calls or its examples, and its bad rows."""
    is_one_call = document.layout.format == "table"
    try:
        for found in whole_calls(with_call_ids(_items(document), is_one_call=is_one_call)):
            if isinstance(found, Call):
                found.turns = with_tags_read(found.turns)
            yield found
    except LAYOUT_ERRORS as error:
        raise DamagedError(layout_problem(document.layout.format or "its format", error)) from None


def _items(document: Document) -> Iterator[Found | Row]:
    wanted, opening = document.layout.format, document.opening
    is_json = JSON_START.match(opening) or (ending(document.path) in _JSON_ENDINGS and not wanted)
    if not document.is_workbook and (
        document.layout.turns
        or (wanted and wanted not in _TEXT_READERS)
        or (is_json and wanted in (None, "table", *JSON_FORMATS))
    ):
        if document.source.format == "jsonl":
            document.options_used.add("--format")
        return JsonReader(document, _turns_in).items()
    name = wanted or _format_of(document)
    if name == "table":
        layout_options = ["--sheet"] if document.is_workbook else ["--delimiter", "--format"]
        document.options_used.update(turn_tables.OPTIONS, layout_options, ["--columns"])
    elif document.source.format == "lines":
        document.options_used.add("--format")
    return _TEXT_READERS[name](document)


def _format_of(document: Document) -> str:
    source, kind = document.source, ending(document.path)
    if document.is_workbook or source.columns or source.format in ("tsv", "csv"):
        return "table"
    if kind in _FORMAT_BY_ENDING:
        return _FORMAT_BY_ENDING[kind]
    lines = document.opening.split("\n")[:_OPENING_LINES]
    shape = shape_of_lines(lines)
    if shape and shape.name in ("whisper", "dialogflow"):  # tables, but not of the usual kind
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


def _turns_in(transcript: str) -> list[Turn]:
    """Of a transcript that a record holds as text."""
    turns = []
    for item in read(Document("body.txt", iter([transcript.encode(), b""]), Source(), Layout())):
        if isinstance(item, BadRow):
            raise DamagedError(item.problem)
        turns += ordered_turns(on_one_timeline(item.turns)) if isinstance(item, Call) else []
    return turns
