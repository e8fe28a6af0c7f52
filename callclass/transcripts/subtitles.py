"""SRT and WebVTT: a turn for each cue, or for each voice in it."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from typing import TypeAlias

from callclass.records.roles import Tag, speaker_tag
from callclass.records.speaker_lines import is_speaker_name
from callclass.transcripts.call import Call, DamagedError, Turn, turn, with_whole_words
from callclass.transcripts.document import Document
from callclass.transcripts.times import seconds

Cue: TypeAlias = tuple[float | None, list[str]]

_TIMES = re.compile(r"\s*([\d:.,]+)\s*-->\s*[\d:.,]+")
_NO_CUE = re.compile(r"WEBVTT|(?:NOTE|STYLE|REGION)(?:\s|$)")
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s+([^>]*)>")
# As whisper.cpp, WhisperX and Deepgram write them.
_NUMBERED_VOICE = re.compile(
    r"\(speaker ([\d?]+)\)|\[(SPEAKER_\d+)\]:?|<v Speaker(\?)>|\[speaker (\d+)\]"
)
# Only the tags that subtitles have, since speech may hold < and > too. <rt> is a reading aid.
_MARKUP = re.compile(
    r"(?i)<rt>[^<]*|</?(?:[bciusv]|em|strong|ruby|rt|font|span|lang)(?:\.[\w.-]*)?>"
    r"|<(?:font|span) [^<>=]*=[^<>]*>|<lang [\w-]+>|<\d+:[\d:.]+>|\{\\[^{}]*\}"
)
_LINE_BREAK = re.compile(r"(?i)<br ?/?>")
_ENTITY = re.compile(r"&#?\w+;")
_ROLLING_LINES = 4  # the most that a screen shows
_UNDERLINE = re.compile("</?u>")
_STARTS_UNDERLINED = re.compile(r"(?:\[\w+\]:)?\s*<u>")


def read_lines(document: Document) -> Iterator[Call]:
    cues: list[Cue] = []
    orphan_line = 0  # a line of words above the first cue
    is_open = False  # whether a cue's text goes on
    block: list[tuple[int, str]] = []  # lines since the last blank one, outside any cue
    for number, line in document.lines():
        if times := _TIMES.match(line):
            if is_open and cues[-1][1] and cues[-1][1][-1].strip().isdecimal():
                cues[-1][1].pop()  # this cue's number, with no blank line above it
            _add_to_last_cue(block[:-1], cues)  # the last is this cue's name
            cues.append((seconds(times[1]), []))
            block, is_open = [], True
        elif "-->" in line:
            raise DamagedError("a cue's times cannot be read; write 00:00:01,000 --> ...", number)
        elif is_open and line.strip():
            cues[-1][1].append(line)
        elif line.strip():
            block.append((number, line))
        elif not (block and block[-1][1].strip().isdecimal()):  # a cue's number waits for its times
            orphan_line = _add_to_last_cue(block, cues) or orphan_line
            block, is_open = [], False
    if block and not _NO_CUE.match(block[0][1]) and re.fullmatch(r"[\d:.,\s-]+", block[-1][1]):
        raise DamagedError("a cue has no times; is the file cut short?", block[-1][0])
    orphan_line = _add_to_last_cue(block, cues) or orphan_line
    if orphan_line and not cues:
        raise DamagedError("it has words, but no cue's times; try --from text", orphan_line)
    yield Call(cue_turns(_without_rolling(list(_without_repeats(cues)))))


def _add_to_last_cue(block: list[tuple[int, str]], cues: list[Cue]) -> int:
    """Words after a blank line still belong to their cue. Headers and comments do not.

    Returns the number of the block's first line if it has words that no cue can take, else 0.
    """
    if not block or _NO_CUE.match(block[0][1]):
        return 0
    if cues:
        cues[-1][1].extend(line for _, line in block)
    return 0 if cues else block[0][0]


def _without_rolling(cues: list[Cue]) -> list[Cue]:
    """In rolling captions, as YouTube's, a cue starts with the last lines of the one before."""
    if all(len(lines) < 2 for _, lines in cues):
        return cues
    texts = [[_plain(line).strip() for line in lines] for _, lines in cues]
    overlaps = [0, *(_overlap(before, lines) for before, lines in pairwise(texts))]
    scrolls = any(0 < count < len(lines) for count, lines in zip(overlaps, texts, strict=True))
    if not scrolls or 2 * overlaps.count(0) > len(cues) + 1:
        return cues
    return [(start, lines[count:]) for (start, lines), count in zip(cues, overlaps, strict=True)]


def _overlap(before: list[str], lines: list[str]) -> int:
    counts = range(min(len(before), len(lines), _ROLLING_LINES), 0, -1)
    return next((count for count in counts if before[-count:] == lines[:count]), 0)


def _without_repeats(cues: list[Cue]) -> Iterator[Cue]:
    """Whisper's `--highlight_words` repeats a cue for each of its words, underlining that one."""
    last = ""
    for start, lines in cues:
        text = " ".join(lines)
        is_repeat = text != last and "u>" in text + last
        is_repeat = is_repeat and _UNDERLINE.sub("", text) == _UNDERLINE.sub("", last)
        if not is_repeat or _STARTS_UNDERLINED.match(text):
            yield start, lines
        last = text


def cue_turns(cues: Sequence[Cue]) -> list[Turn]:
    """`Name:` is a speaker if it is a role or a number, or if most cues start with such a name."""
    tagged = [list(map(_tagged, lines)) for _, lines in cues]
    named = sum(bool(tag and tag.has_colon) for lines in tagged for _, tag in lines[:1])
    are_named = named > max(1, len(cues) / 2)
    turns: list[Turn] = []
    speaker = None  # a long turn is named only in its first cue
    for (start, _), lines in zip(cues, tagged, strict=True):
        text = " ".join(_voiced(*line, are_named and n == 0) for n, line in enumerate(lines))
        pieces = _VOICE.split(text)  # words, then a name and words for each voice
        names = [speaker, *map(_plain, pieces[1::2])]
        for name, run in groupby(zip(names, pieces[::2], strict=True), itemgetter(0)):
            if words := "".join(map(itemgetter(1), run)):
                turns.append(turn(name, _plain(words), start))
        speaker = names[-1]
    return with_whole_words(turns)


def _plain(text: str) -> str:
    if "<" in text or "{" in text:
        text = _MARKUP.sub("", _LINE_BREAK.sub(" ", text))
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


def _tagged(line: str) -> tuple[str, Tag | None]:
    """With numbered voices marked as WebVTT does it; and any other speaker's tag."""
    line = _NUMBERED_VOICE.sub(r"<v \1\2\3\4>", line)
    words = _MARKUP.sub("", line)
    return line, None if _VOICE.match(words.lstrip()) else speaker_tag(words)


def _voiced(line: str, tag: Tag | None, takes_any_name: bool) -> str:
    if tag and ((takes_any_name and tag.has_colon) or is_speaker_name(tag.name)):
        return f"<v {tag.name}>{tag.words}"
    return line
