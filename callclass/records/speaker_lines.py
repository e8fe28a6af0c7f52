"""The speakers of a transcript's lines, in the layouts that only a whole file shows."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from callclass.records.roles import (
    FULL_NAME,
    STAMP,
    Tag,
    compiled,
    role_of,
    speaker_tag,
    with_plain_spaces,
)

_NUMBERED = re.compile(r"(?:speaker|spk|channel|ch|guest|s)?[ _-]?0*(\d+|(?<=[ _-])[a-z])")
_NAME_ALONE = rf"\s*(?:{STAMP}\s+)?({FULL_NAME})(?:\s+{STAMP})?\s*"
_BRACKETED_TIME = rf"{STAMP}(?<=[\])])\s*"
_DASH = r" [-–—](?= )"
_BARE_NAME = rf"\w+(?: \w+)?(?={_DASH})|[A-Za-z]+[_-]?\d+|[A-Z]{{3,}}"
_FIRST_WORD = rf"\s*(?:{STAMP}\s+)?({_BARE_NAME})(?:{_DASH})?(?:\s+|$)"
_MOST_VOICES = 4  # in a call where each speaks only once


@lru_cache(maxsize=256)
def speaker_key(name: str) -> str:
    """`0` for `spk_0`, `SPEAKER_00` and `Channel 0`."""
    plain = name.strip().casefold()
    numbered = _NUMBERED.fullmatch(plain)
    return numbered[1] if numbered else plain


@lru_cache(maxsize=256)
def is_speaker_name(name: str) -> bool:
    """Whether it is a role, or a recogniser's number for a voice."""
    return bool(role_of(name) or _NUMBERED.fullmatch(name.casefold()))


def speaker_tags(lines: Sequence[str]) -> list[Tag | None]:
    """For each line: `speaker_tag`'s, unless more lines are like `Ann  0:04` or `Agent - hi`."""
    lines = list(map(with_plain_spaces, lines))
    usual = _with_later_times(list(map(_usual_tag, lines)))
    layouts = [usual] if all(usual) else [usual, _headings(lines), _first_words(lines)]
    return max(layouts, key=lambda tags: len(tags) - tags.count(None))


def _usual_tag(line: str) -> Tag | None:
    opening, _, words = line.partition(":")
    name = _name_in(opening) if words.startswith(" ") else None
    return Tag(name, None, words.strip(), True) if name else speaker_tag(line)


def _with_later_times(tags: list[Tag | None]) -> list[Tag | None]:
    """Of `Ann: [01:05] hi`, if most lines are so. Otherwise the time is something that was said."""
    timed = list(tags)
    for place, tag in enumerate(tags):
        is_open = tag and not tag.time and tag.words.startswith(("[", "("))
        if tag and is_open and (time := compiled(_BRACKETED_TIME).match(tag.words)):
            timed[place] = tag._replace(time=time[1], words=tag.words[time.end() :])
    are_timed = [bool(tag.time) for tag in timed if tag]
    return timed if 2 * sum(are_timed) > len(are_timed) else tags


@lru_cache(maxsize=256)
def _name_in(opening: str) -> str | None:
    """If a colon makes all of it a tag. A few such start most lines of a dialogue."""
    tag = speaker_tag(f"{opening}: ")
    return tag.name if tag and tag.has_colon and not tag.words else None


def _headings(lines: Sequence[str]) -> list[Tag | None]:
    """A name on a line of its own, with a time or else as one of two sides."""
    tags = list(map(_heading, lines))
    untimed = {role_of(tag.name) or tag.name for tag in tags if tag and not tag.time}
    # One side alone may be a caller who asks for an "agent".
    if len(untimed) < 2 or not tags[0] or any(map(all, pairwise(tags))):
        tags = [tag if tag and tag.time else None for tag in tags]
    # Each heading has words below it.
    return tags if tags and not tags[-1] else [None] * len(lines)


def _heading(line: str) -> Tag | None:
    """`come at 10:30` is speech, and so is `10:30 Yes`."""
    if not (match := compiled(_NAME_ALONE).fullmatch(line)):
        return None
    before, name, after = match.groups()
    is_name = is_speaker_name(name) or (after and (name.istitle() or "  " in line))
    return Tag(name, before or after, "", True) if is_name else None


def _first_words(lines: Sequence[str]) -> list[Tag | None]:
    tags = [
        Tag(match[2], match[1], line[match.end() :], False)
        if (match := compiled(_FIRST_WORD).match(line)) and is_speaker_name(match[2])
        else None
        for line in lines
    ]
    names = [tag.name.casefold() for tag in tags if tag]
    is_dialogue = 2 * len(names) >= len(lines) and not _may_be_call_ids(names)
    return tags if is_dialogue else [None] * len(lines)


def _may_be_call_ids(names: list[str]) -> bool:
    """As `user1` and `user2` are, or `s001` and `s002`. An id never comes twice."""
    if len(set(names)) < len(names) or set(map(role_of, names)) >= {"agent", "caller"}:
        return False
    return len(names) > _MOST_VOICES or not all(n.startswith(("speaker", "spk")) for n in names)
