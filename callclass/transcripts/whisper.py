"""Whisper, its kin such as WhisperX, and whisper.cpp: their JSON, tables and printed lines."""

import re
from collections.abc import Iterator

from callclass.records.json_objects import Record
from callclass.transcripts.call import Call, DamagedError, Turn, seconds, turn
from callclass.transcripts.document import Document
from callclass.transcripts.subtitles import cue_turns

_PRINTED = re.compile(r"\[([\d:.,]+) --> [\d:.,]+\](.*)")
_HEADER = re.compile(r"start([\t,])end\1(speaker\1)?text")


def read(found: Record) -> Iterator[Call]:
    segments = found.get("transcription") or found.get("segments") or found.get("chunks")
    if not segments and found.keys().isdisjoint(["transcription", "segments"]):
        segments = [found]
    yield Call(list(map(_segment, segments or [])))


def _segment(segment: Record) -> Turn:
    if "offsets" in segment:
        start = seconds(segment["offsets"]["from"], 1000)
    elif "timestamps" in segment:
        start = seconds(segment["timestamps"]["from"])
    else:
        start = seconds(segment["timestamp"][0] if "timestamp" in segment else segment.get("start"))
    return _without_marks(turn(segment.get("speaker"), segment["text"], start))


def _without_marks(said: Turn) -> Turn:
    text = said.text.replace("[BLANK_AUDIO]", "").replace("[SPEAKER_TURN]", "")
    return turn(None if said.speaker == "?" else said.speaker, text, said.start)


def read_lines(document: Document) -> Iterator[Call]:
    lines = document.lines()
    if header := _HEADER.match(document.opening):
        next(lines)
        turns = [_row(line, n, header[1], bool(header[2])) for n, line in lines if line.strip()]
    else:
        # The rest is the program's log.
        printed = filter(None, (_PRINTED.match(line) for _, line in lines))
        turns = cue_turns([(seconds(each[1]), [each[2]]) for each in printed])
    yield Call(turns)


def _row(line: str, number: int, delimiter: str, has_speaker: bool) -> Turn:
    """Its times are in milliseconds. The text comes last, and may hold the delimiter."""
    cells = line.split(delimiter, 2 + has_speaker)
    if len(cells) < 3 + has_speaker:
        raise DamagedError("a row is cut short; make the file again", number)
    text = cells[-1]
    if delimiter == "," and text.startswith('"'):
        text = re.sub(r'["\\]"', '"', text[1:].removesuffix('"'))
    return _without_marks(turn(cells[2] if has_speaker else None, text, seconds(cells[0], 1000)))
