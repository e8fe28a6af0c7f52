"""SRT and WebVTT: a turn for each cue, or for each voice in it."""

import html
import re
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from callclass.records.shapes import SPEAKER
from callclass.transcripts.call import Call, DamagedError, Turn, seconds, turn
from callclass.transcripts.document import Document
from callclass.transcripts.speakers import is_speaker_name

Cue: TypeAlias = tuple[float | None, list[str]]

_TIMES = re.compile(r"\s*([\d:.,]+)\s*-->\s*[\d:.,]+")
_NO_CUE = re.compile(r"WEBVTT|(?:NOTE|STYLE|REGION)(?:\s|$)")
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s+([^>]*)>|\(speaker ([\d?]+)\)|\[(SPEAKER_\d+)\]:?")
_NAMED = re.compile(rf"\s*(?:- |>> )?\[?({SPEAKER})\]?:(?:\s|$)")
_MARKUP = re.compile(r"</?[A-Za-z\d][^<>]*>|\{\\[^{}]*\}|\[BLANK_AUDIO\]|\[SPEAKER_TURN\]")


def read_lines(document: Document) -> Iterator[Call]:
    cues: list[Cue] = []
    loose: list[tuple[int, str]] = []  # lines since the last cue ended
    is_open = False
    for number, line in document.lines():
        if times := _TIMES.match(line):
            if is_open and cues[-1][1] and cues[-1][1][-1].strip().isdecimal():
                cues[-1][1].pop()  # this cue's number, with no blank line above it
            _place(loose[:-1], cues)  # the last is this cue's name
            cues.append((seconds(times[1]), []))
            loose, is_open = [], True
        elif "-->" in line:
            raise DamagedError("a cue's times cannot be read; write 00:00:01,000 --> ...", number)
        elif not line.strip():
            is_open = False
        elif is_open:
            cues[-1][1].append(line)
        else:
            loose.append((number, line))
    has_rest = loose and not _NO_CUE.match(loose[0][1])
    if has_rest and (not cues or re.fullmatch(r"[\d:.,\s-]+", loose[-1][1])):
        raise DamagedError("a cue has no times; is the file cut short?", loose[-1][0])
    _place(loose, cues)
    yield Call(cue_turns(cues))


def _place(loose: list[tuple[int, str]], cues: list[Cue]) -> None:
    """Words after a blank line still belong to their cue. Headers and comments do not."""
    if cues and loose and not _NO_CUE.match(loose[0][1]):
        cues[-1][1].extend(line for _, line in loose)


def cue_turns(cues: Sequence[Cue]) -> list[Turn]:
    """`Name:` is a speaker if it is a role or a number, or if most cues start with such a name."""
    named = sum(bool(lines and _NAMED.match(lines[0])) for _, lines in cues)
    are_named = named > max(1, len(cues) / 2)
    turns: list[Turn] = []
    speaker = None  # a long turn is named only in its first cue
    for start, lines in cues:
        parts: list[tuple[str | None, str]] = [(speaker, "")]
        for line in lines:
            name = _NAMED.match(line)
            if name and (is_speaker_name(name[1]) or (are_named and line is lines[0])):
                parts.append((name[1], ""))
                line = line[name.end() :]
            end = 0
            for voice in _VOICE.finditer(line):
                parts[-1] = parts[-1][0], f"{parts[-1][1]} {line[end : voice.start()]}"
                who = html.unescape(voice[1] or voice[2] or voice[3] or "")
                parts.append((None if who == "?" else who, ""))
                end = voice.end()
            parts[-1] = parts[-1][0], f"{parts[-1][1]} {line[end:]}"
        speaker = parts[-1][0]
        turns += (turn(who, html.unescape(_MARKUP.sub("", text)), start) for who, text in parts)
    return turns
