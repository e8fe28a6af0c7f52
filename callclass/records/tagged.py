"""Turns inside one text, such as `Agent: hello`, a line break, `Customer: my remote is dead`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, takewhile
from typing import TypeAlias

from callclass.records.roles import TAG_SIGNS, Tag, mentions_role, role_of, speaker_tag, tags_within

Turns: TypeAlias = tuple[list[str], list[str]]  # speakers and texts
_TagSpan: TypeAlias = tuple[str, int, int]  # a tag's name, where it starts, and where its words do
_BLOCK_TEXTS = 10_000  # joined at once, which copies them
_IN_TIME = re.compile(r"(?<=\d):\d\d")
_COLON = re.compile(r":(?!\d)")  # not that of a time
_NUMBERED = r"(?i:(?:speaker|spk)[ _]?(?:\d+|[a-d]))\b"
_SEPARATOR = r"(?:[|;]|<br ?/?>|\\n)\s*\Z"  # what stands for a line break in one line
_REQUEST_FIELD = r"(?i)subject|issue|description|problem|request|question|message|body|summary"
_SUBJECT_PREFIX = r"(?i)(?:in|ex)ternal|support|helpdesk|system|ivr|ai|staff|employee"
_FORM_FIELD = r"(?i)call|(?:.* )?(?:date|time|duration|id|name|number|file|subject|queue|language)"


def tagged_turns(texts: Sequence[str]) -> dict[str, Turns]:
    """Those texts that hold turns."""
    rest, found = iter(texts), {}
    while block := list(islice(rest, _BLOCK_TEXTS)):
        for text in _with_signs(block):
            if text not in found and (turns := turns_in(text)):
                found[text] = turns
    return found


def _with_signs(texts: list[str]) -> Iterator[str]:
    """The texts with a colon or bracket. Searching them end to end skips the others quickly."""
    joined = "\0".join(texts)
    for sign in TAG_SIGNS:
        end = 0
        while (place := joined.find(sign, end)) >= 0:
            if _IN_TIME.match(joined, place):
                end = place + 1
                continue
            end = joined.find("\0", place) % (len(joined) + 1)
            yield joined[joined.rfind("\0", 0, place) + 1 : end]


def turns_in(text: str) -> Turns | None:
    """None unless its tags name a role, or numbered speakers. Other lines continue a turn."""
    if "\n" not in text and not (
        (mentions_role(text) or re.match(rf"\W*{_NUMBERED}", text))
        and (len(_COLON.findall(text)) > 1 or speaker_tag(text))
    ):
        return None
    lines = text.splitlines(keepends=True)
    # TSV turns a line break into a space, so a text of one line may hold several tags.
    is_one_line = len(text.strip().splitlines()) == 1
    tags = tags_within(text) if is_one_line else list(_of_lines(lines))
    if not (spans := _of_speakers(tags)):
        return None
    ends = [start for _, start, _ in spans[1:]] + [len(text)]
    speakers = [name for name, _, _ in spans]
    spoken = [text[words:end].strip() for (_, _, words), end in zip(spans, ends, strict=True)]
    if is_one_line:
        spoken = [re.sub(_SEPARATOR, "", words).strip() for words in spoken]
    opening = text[: spans[0][1]].strip()
    if (opening or not role_of(speakers[0])) and not _is_dialogue(speakers, spoken):
        return None
    if _is_ticket([name for name, _, _ in tags], speakers, spoken):
        return None
    # Above a log of who did what, the opening is the request. Above a call, it is a heading.
    body = " ".join(line for line in opening.splitlines() if not speaker_tag(line)).strip()
    said = (words for name, words in zip(speakers, spoken, strict=True) if role_of(name) != "agent")
    if body and len(body.split()) > len(" ".join(said).split()):
        return ["caller", *speakers], [body, *spoken]
    return speakers, spoken


def callers_words(text: str) -> str:
    """The text less the agent's turns, if it has turns."""
    turns = zip(*turns_in(text) or ([""], [text]), strict=True)
    return " ".join(words for speaker, words in turns if role_of(speaker) != "agent")


def form_lines(lines: Sequence[str], tags: Sequence[Tag | None]) -> set[int]:
    """Which opening `tags` are no speech: `Date: today`, and with it `Customer: Ann Lee`."""
    uses, paragraph = Counter(tag.name for tag in tags if tag), len([*takewhile(str.strip, lines)])
    fields, others = list[int](), list[int]()
    for place, tag in ((place, tag) for place, tag in enumerate(tags) if tag):
        is_once = uses[tag.name] == 1
        if re.fullmatch(_FORM_FIELD, tag.name):
            fields.append(place)
        elif not tag.time and (_is_full_name(tag.words) if role_of(tag.name) else is_once):
            others.append(place)
        else:
            # "Customer: Pay My Bill" may open a chat, so a blank line or a field must follow.
            end = max(*fields, paragraph if 1 < paragraph <= place else 0, 0)
            return {*fields, *(other for other in others if other < end)}
    return set(fields)


def _is_full_name(words: str) -> bool:
    return words.istitle() and 0 < words.count(" ") < 4 and words[-1].isalpha()


def _of_lines(lines: list[str]) -> Iterator[_TagSpan]:
    tags, starts = list(map(speaker_tag, lines)), list(accumulate(map(len, lines), initial=0))
    form = form_lines(lines, tags)
    for place, (line, tag) in enumerate(zip(lines, tags, strict=True)):
        is_heading = tag and place in form and not re.fullmatch(_REQUEST_FIELD, tag.name)
        if tag and (tag.has_colon or role_of(tag.name)) and not is_heading:
            yield tag.name, starts[place], starts[place] + len(line.rstrip()) - len(tag.words)


def _of_speakers(spans: list[_TagSpan]) -> list[_TagSpan]:
    """Beside a known caller, a name that is no role and comes once is a word such as `Note:`."""
    uses = Counter(name for name, _, _ in spans)
    if "caller" not in map(role_of, uses):
        return spans
    return [span for span in spans if role_of(span[0]) or uses[span[0]] > 1]


def _is_ticket(tags: list[str], speakers: list[str], spoken: list[str]) -> bool:
    """Whether the tags are those of a form, or one such as `[External]` before a subject."""
    if len(set(speakers)) < len(speakers):
        return False
    if len(speakers) == 1 and re.fullmatch(_SUBJECT_PREFIX, speakers[0]):
        return True
    values = [words.partition("\n")[0] for words in spoken]
    has_body = values != spoken and all(value.istitle() or "@" in value for value in values)
    return has_body or any(re.fullmatch(_REQUEST_FIELD, name) for name in tags)


def _is_dialogue(speakers: list[str], spoken: list[str]) -> bool:
    """Whether speakers speak twice. In a form, `Customer:` and `Agent:` stand before names."""
    turns = zip(speakers, spoken, strict=True)
    said = (words for name, words in turns if role_of(name) or re.fullmatch(_NUMBERED, name))
    speech = [words for words in said if not words.istitle()]
    return sum(any(map(str.isalpha, words)) for words in speech) > 1
