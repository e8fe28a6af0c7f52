"""Kaldi's `text`, with an utterance a line, and NIST's CTM and STM, with a word or a segment."""

import re
from collections.abc import Iterator

from callclass.records.batch import BadRow
from callclass.transcripts.call import Call, DamagedError, Turn, from_words, turn
from callclass.transcripts.document import Document
from callclass.transcripts.times import seconds

_SILENCES = ("<eps>", "<sil>", "!sil", "<s>", "</s>")
_ALTERNATION = re.compile(r"\s<(ALT|ALT_BEGIN|ALT_END)>")
_SEGMENT = re.compile(r"\s*(\S+)\s+\S+\s+(\S+)\s+(\d*\.?\d+)\s+[\d.]+(?:\s+<\S*>)?(\s.*|)")
_WORDINGS = re.compile(r"\{([^{}/]*)/[^{}]*\}")  # as in { um / uh / @ }
_NO_WORD = re.compile(r"(?i)(?<!\S)(?:@|ignore_time_segment_in_scoring)(?!\S)")


def read_text(document: Document) -> Iterator[Call]:
    for _, line in document.lines():
        if cells := line.split(maxsplit=1):
            yield Call([turn(None, "".join(cells[1:]), None)], cells[0])


def _without_comments(document: Document) -> Iterator[tuple[int, str]]:
    return ((n, line) for n, line in document.lines() if line.strip() and line[:2] != ";;")


def read_ctm(document: Document) -> Iterator[Call | BadRow]:
    calls: dict[str, list[Turn]] = {}
    is_alternative = False  # of several wordings, only the first is kept
    for number, line in _without_comments(document):
        if mark := _ALTERNATION.search(line):
            is_alternative = mark[1] == "ALT"
        if mark or is_alternative:
            continue
        try:
            call, channel, typed_start, length, word, *_ = line.split()
            start = seconds(typed_start) or 0
            end = start + (seconds(length) or 0)
        except (ValueError, DamagedError):
            yield BadRow(number, "not a CTM line; write CALL CHANNEL START LENGTH WORD", line)
            continue
        text = "" if word.lower() in _SILENCES else word
        calls.setdefault(call, []).append(Turn(channel, text, start, end))
    for call, words in calls.items():
        yield Call(from_words(words), call)


def read_stm(document: Document) -> Iterator[Call | BadRow]:
    for number, line in _without_comments(document):
        if not (segment := _SEGMENT.fullmatch(line)):
            yield BadRow(number, "not an STM line; write CALL CHANNEL SPEAKER START END TEXT", line)
            continue
        call, speaker, start, text = segment.groups()
        while (shorter := _WORDINGS.sub(r"\1", text)) != text:
            text = shorter
        yield Call([turn(speaker, _NO_WORD.sub("", text), seconds(start))], call, is_part=True)
