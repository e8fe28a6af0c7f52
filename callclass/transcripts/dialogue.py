"""Text with `Speaker: words` lines. In one that names nobody, each line is a turn."""

import re
from collections import Counter
from collections.abc import Iterator

from callclass.records.roles import Tag
from callclass.records.speaker_lines import is_speaker_name, speaker_tags
from callclass.records.tagged import form_lines, turns_in
from callclass.transcripts.call import Call, DamagedError, Turn, turn
from callclass.transcripts.document import Document
from callclass.transcripts.times import seconds

_WORDS_BEFORE_COLONS = """first second third next also note error warning message problem issue
    question reason example update ps"""
_CREDIT = re.compile(r"\s*Transcribed by https?://\S+\s*")


def read_lines(document: Document) -> Iterator[Call]:
    typed = [line for _, line in document.lines()]
    lines = list(filter(str.strip, typed))
    if lines and _CREDIT.fullmatch(lines[-1]):
        lines.pop()
    tags = speaker_tags(lines)
    speakers, form = _speakers([tag for tag in tags if tag], len(lines)), form_lines(typed, tags)
    is_run_together = len(lines) == 1 and len((turns_in(lines[0]) or [[]])[0]) > 1
    if not speakers or is_run_together:
        yield Call([turn(None, line, None) for line in lines])
        return
    turns: list[Turn] = []
    later_lines: dict[int, list[str]] = {}  # by turn
    has_begun = False
    for place, (line, tag) in enumerate(zip(lines, tags, strict=True)):
        if place in form:
            continue
        if tag and tag.name in speakers:
            turns.append(turn(tag.name, tag.words, seconds(tag.time) if tag.time else None))
            has_begun = True
        elif has_begun:
            later_lines.setdefault(len(turns) - 1, []).append(line)
        else:
            turns.append(turn(None, line, None))
    if not turns:
        raise DamagedError("it has headings, such as Name:, but no turns; rename the speakers")
    for place, rest in later_lines.items():
        said = turns[place]
        turns[place] = turn(said.speaker, " ".join([said.text, *rest]), said.start)
    yield Call(turns)


def _speakers(tags: list[Tag], line_count: int) -> set[str]:
    """`Date:` comes once and is no role, and `[laughs]` is a sound."""
    names = Counter([tag.name for tag in tags if tag.has_colon or is_speaker_name(tag.name)])
    if len(tags) > max(names.total(), line_count / 2) and len({tag.name for tag in tags}) > 1:
        names.update(t.name for t in tags if not t.has_colon and t.words and t.name.istitle())
    certain = {name for name, count in names.items() if count > 1 or is_speaker_name(name)}
    certain |= {tag.name for tag in tags if tag.time and tag.has_colon}
    are_all_tagged = names.total() == line_count > 1
    if not certain:
        return set(names) if are_all_tagged else set()
    once = (name for name in names if name.casefold() not in _WORDS_BEFORE_COLONS.split())
    return certain | {n for n in once if _is_capitalised(n) or (are_all_tagged and " " not in n)}


def _is_capitalised(name: str) -> bool:
    """Such as `Ann McKay (she/her)`, but not the `It says` of `It says: error`."""
    return all(word[0].isupper() or word[0].isdigit() for word in name.partition("(")[0].split())
