"""What the readers give: calls made of turns, and labelled examples."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

from callclass.records.batch import BadRow
from callclass.records.roles import TAG_SIGNS, role_of, with_plain_spaces
from callclass.records.tagged import turns_in

_PAUSE_SECONDS = 1.5  # a longer one between words ends a turn
_OVERLAP_SECONDS = 0.2  # words this close are one turn, even if the other side talks over them
_MARKS = re.compile(r"\[(?:BLANK_AUDIO|SPEAKER_TURN)\]")  # whisper.cpp's, in all its formats
_LISTENER = re.compile(r"(?i)(?<![a-z])to(?![a-z])|recipient|receiver|addressee|target")
# Thai, Lao, Chinese and Japanese, with their punctuation.
UNSPACED_SCRIPTS = "\u0e00-\u0eff\u3001-\u30ff\u3400-\u9fff\uff01-\uff9f"


class DamagedError(Exception):
    """A file or a record gives no call. The message says why, without saying where."""

    def __init__(self, problem: str, line: int = 1) -> None:
        super().__init__(problem)
        self.line = line


# What the readers raise where a value is missing, or is of another kind than its maker writes.
LAYOUT_ERRORS = (LookupError, TypeError, AttributeError, ValueError, RecursionError, OverflowError)


def layout_problem(format: str, error: Exception) -> str:
    fault = f"it lacks {error}" if isinstance(error, KeyError) else "a value is of the wrong kind"
    return f"not laid out as {format} is ({fault}); check --from, or give --turns"


class Turn(NamedTuple):
    speaker: str | None
    text: str
    start: float | None
    end: float | None = None
    follows_space: bool = False  # which is how Whisper marks the start of a word
    key: str | None = None  # by which a later message may correct its speaker
    typed: str = ""  # the text with its line breaks, if it had any


@dataclass(slots=True)
class Call:
    turns: list[Turn]
    id: str = ""
    is_part: bool = False  # a message of a stream, or a row: the parts with one id are one call
    revises: str | None = None  # a part replaces the part before it, if both have the same
    as_part: "Call | None" = None  # what stands in its place, if the file proves to be a stream
    new_speakers: dict[str, str] = field(default_factory=dict)  # for earlier turns, by key
    is_summary: bool = False  # a part that counts only if the stream has no segments
    is_silent: bool = False  # the recogniser's last word is that nobody spoke
    unread: BadRow | None = None  # a message that has words, but gave no turn
    columns: dict[str, str] = field(default_factory=dict)  # more to pass on, as JSON
    labels: dict[str, list[Any]] = field(default_factory=dict)  # by column, a value for each row
    cells: dict[str, list[Any]] = field(default_factory=dict)  # likewise, of its date or queue


class Example(NamedTuple):
    labels: list[str]
    text: str


Found: TypeAlias = Call | Example | BadRow


def turn(speaker: Any, text: Any, start: float | None, end: float | None = None) -> Turn:
    """From JSON's values, whose numbers are still text."""
    if not isinstance(speaker, str | None):
        raise TypeError("a speaker is not a name or a number")
    text = without_marks("" if text is None else text)
    name = with_plain_spaces(speaker or "").strip()
    has_plain_spaces = text.isprintable() and "  " not in text
    words = text.strip() if has_plain_spaces else " ".join(text.split())
    known, typed = None if name in ("", "?") else name, "" if has_plain_spaces else text
    return Turn(known, words, start, end, text[:1] == " ", typed=typed)


def with_tags_read(turns: list[Turn]) -> list[Turn]:
    """A call of one turn with no speaker may be a whole transcript, as in a table's cell."""
    if len(turns) != 1 or turns[0].speaker or not any(map(turns[0].text.__contains__, TAG_SIGNS)):
        return turns
    tagged = turns_in(turns[0].typed or turns[0].text)
    return [turn(*said, turns[0].start) for said in zip(*tagged, strict=True)] if tagged else turns


def with_roles(turns: list[Turn], columns: Mapping[str, Sequence[Any]]) -> list[Turn]:
    """If no speakers are told apart, a column of any name that holds just the two roles does so."""
    for name, cells in columns.items() if len({said.speaker for said in turns}) == 1 else ():
        are_roles = len(cells) == len(turns) and all(role_of(str(cell)) for cell in cells)
        if are_roles and len(set(map(role_of, cells))) > 1 and not _LISTENER.search(name):
            return [said._replace(speaker=cell) for said, cell in zip(turns, cells, strict=True)]
    return turns


def example(label: str, text: str) -> Example:
    return Example([label.strip()] if label else [], " ".join(text.split()))


def without_marks(text: str) -> str:
    return _MARKS.sub("", text) if "[" in text else text


def failed(reason: Any) -> DamagedError:
    return DamagedError(
        f"the recogniser gave no transcript ({str(reason)[:200]}); run it again, or give `bad_rows`"
    )


def in_time_order(turns: Iterable[Turn]) -> list[Turn]:
    """Those with words. One with no time stays after the one before it."""
    timed, time = [], 0.0
    for segment in turns:
        time = time if segment.start is None else segment.start
        if segment.text:
            timed.append((time, segment))
    return [segment for _, segment in sorted(timed, key=itemgetter(0))]


def from_words(words: Iterable[Turn]) -> list[Turn]:
    """A turn ends at a pause, or where another speaker takes over."""
    runs: list[list[Turn]] = []
    latest: dict[str | None, list[Turn]] = {}
    previous = None
    for word in in_time_order(words):
        run = latest.get(word.speaker)
        if run is None or not _continues(run[-1], word, interrupted=run[-1] is not previous):
            runs.append(run := [])
            latest[word.speaker] = run
        run.append(previous := word)
    return [Turn(run[0].speaker, _joined([w.text for w in run]), run[0].start) for run in runs]


def _joined(words: list[str]) -> str:
    if (text := " ".join(words)).isascii():
        return text
    is_unspaced = re.compile(f"[{UNSPACED_SCRIPTS}]").search  # slow, so not done at start-up
    rest = (b if is_unspaced(a[-1] + b[0]) else f" {b}" for a, b in pairwise(words))
    return words[0] + "".join(rest)


def punctuate(words: list[Turn], mark: str) -> None:
    if words:
        words[-1] = words[-1]._replace(text=words[-1].text + mark)


def with_whole_words(segments: list[Turn]) -> list[Turn]:
    """whisper.cpp can give a segment for each token, which may be only a piece of a word."""
    pieces = [segment for segment in segments if segment.text]
    if not pieces or not pieces[0].follows_space or any(" " in piece.text for piece in pieces):
        return segments
    words: list[list[Turn]] = []
    for piece in pieces:
        if piece.follows_space:
            words.append([])
        words[-1].append(piece)
    return [
        word[0]._replace(text="".join(piece.text for piece in word), end=word[-1].start)
        for word in words
    ]


def _continues(last: Turn, word: Turn, interrupted: bool) -> bool:
    end = last.start if last.end is None else last.end
    if end is None or word.start is None:
        return not interrupted
    return word.start - end <= (_OVERLAP_SECONDS if interrupted else _PAUSE_SECONDS)


def ordered_turns(turns: Iterable[Turn]) -> list[Turn]:
    """Segments stay as they are, unless the recogniser was told to give one for each word."""
    ordered = in_time_order(turns)
    are_words = all(" " not in segment.text and segment.start is not None for segment in ordered)
    return from_words(ordered) if are_words else ordered
