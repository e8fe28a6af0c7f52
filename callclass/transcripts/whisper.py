"""Whisper, its kin such as WhisperX, and whisper.cpp: their JSON, tables and printed lines."""

import re
from collections.abc import Iterator
from contextlib import suppress

from callclass.records.blocks import is_decoded
from callclass.records.json_objects import Record
from callclass.records.json_text import decode_start
from callclass.transcripts.call import Call, DamagedError, Turn, turn, with_whole_words
from callclass.transcripts.cells import as_json
from callclass.transcripts.document import Document
from callclass.transcripts.paths import first_at
from callclass.transcripts.subtitles import Cue, cue_turns
from callclass.transcripts.times import seconds

_PRINTED = re.compile(r"(?:Transcript: )?\[([\d:.,]+)s? --?> [\d:.,]+s?\] {0,2}(.*)")
_HEADER = re.compile(r"start([\t,])end\1(speaker\1)?text")
_SEGMENT_KEYS = ("text", "offsets", "timestamps", "speaker")
# The defaults by which Whisper itself tells silence, and a decoder that is stuck in a loop.
_NO_SPEECH_PROBABILITY, _LOG_PROBABILITY, _COMPRESSION_RATIO = 0.6, -1.0, 2.4


def read(response: Record) -> Iterator[Call]:
    if str(response.get("type")).startswith("transcript.text."):
        yield _streamed(response)
        return
    segments = response.get("transcription") or response.get("segments") or response.get("chunks")
    is_silent = not response.get("text") and ("transcription" in response or "segments" in response)
    if not segments and not is_silent:
        segments = [response]  # the API may give only the whole text
    speech = [segment for segment in segments or [] if not _is_silence(segment)]
    turns = with_whole_words(list(_without_loops(speech)))
    yield Call(turns, is_silent=bool(segments) and not any(said.text for said in turns))


def _streamed(event: Record) -> Call:
    """OpenAI's last event has the whole text, which any segments have already given."""
    kind = event["type"].removeprefix("transcript.text.")
    turns = [_segment(event)] if kind in ("segment", "done") else []
    return Call(turns, is_part=True, is_summary=kind == "done")


def _is_silence(segment: Record) -> bool:
    return (
        float(segment.get("no_speech_prob") or 0) > _NO_SPEECH_PROBABILITY
        and float(segment.get("avg_logprob") or 0) < _LOG_PROBABILITY
    )


def _without_loops(segments: list[Record]) -> Iterator[Turn]:
    looped: set[tuple[str | None, str]] = set()
    for segment in segments:
        said = _segment(segment)
        if float(segment.get("compression_ratio") or 0) <= _COMPRESSION_RATIO:
            looped.clear()
        elif (said.speaker, said.text) in looped:
            continue
        else:
            looped.add((said.speaker, said.text))
        yield said


def without_tokens(record: str) -> Record | None:
    """whisper.cpp's full JSON, if its only undecodable bytes are tokens that split a character."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        segments = decode_start(record.lstrip())[0]["transcription"]
        kept = [{key: s[key] for key in _SEGMENT_KEYS if key in s} for s in segments]
        if not is_decoded(record) and is_decoded(as_json(kept)):
            return {"transcription": kept}
    return None


def _segment(segment: Record) -> Turn:
    if "offsets" in segment:
        start = seconds(segment["offsets"]["from"], 1000)
    else:
        start = seconds(segment.get("start") or first_at(segment, "timestamps.from|timestamp.0"))
    return turn(segment.get("speaker"), segment["text"], start)


def read_lines(document: Document) -> Iterator[Call]:
    lines = document.lines()
    if header := _HEADER.match(document.opening):
        next(lines)
        turns = [_row(line, n, header[1], bool(header[2])) for n, line in lines if line.strip()]
        turns = with_whole_words(turns)
    else:
        texts = [line for _, line in lines]
        # Among timed lines the rest is the program's log. With none, this is its text file.
        timed: list[Cue] = [(seconds(m[1]), [m[2]]) for m in map(_PRINTED.match, texts) if m]
        turns = cue_turns(timed or [(None, [text]) for text in texts])
    yield Call(turns)


def _row(line: str, number: int, delimiter: str, has_speaker: bool) -> Turn:
    """Its times are in milliseconds. The text comes last, and may hold the delimiter."""
    cells = line.split(delimiter, 2 + has_speaker)
    if len(cells) < 3 + has_speaker:
        raise DamagedError("a row is cut short; make the file again", number)
    text = cells[-1]
    if delimiter == "," and text.startswith('"'):
        text = re.sub(r'["\\]"', '"', text[1:].removesuffix('"'))
    return turn(cells[2] if has_speaker else None, text, seconds(cells[0], 1000))
