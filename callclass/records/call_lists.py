"""The lists in a record, as Python values or as JSON text: turns, and a recogniser's hypotheses."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from itertools import repeat
from typing import Any, TypeAlias

from callclass.records.fields import column_key
from callclass.records.json_paths import MISSING
from callclass.records.json_text import decode
from callclass.records.roles import TAG_SIGNS, Role, role_of, speaker_tag
from callclass.records.tagged import Turns, turns_in

Hypotheses: TypeAlias = tuple[list[str], list[float]]  # texts and log scores, the best first

_TEXT_KEYS = ("text", "transcript", "transcription", "utterance", "display", "lexical", "content")
_SPEAKER_KEYS = ("speaker", "participant", "party", "author", "sender")
_CONFIDENCE_KEYS = ("confidence", "transcriptionconfidence", "probability")
_SCORE_KEYS = ("score", "logprob", "log_prob", "log_score", "avg_logprob")


def parse_turns(value: Any) -> Turns | str:
    """A list of texts or of objects with `text` and `speaker`. Nothing at all gives ""."""
    if isinstance(value, str) and (turns := _speakers_and_texts(value)):
        return _with_tags_read(*turns)
    if (values := _as_list(value, "the turns")) is None:
        return ""
    entries = _Entries(values, "a turn")
    speakers = entries.strings(*_SPEAKER_KEYS)
    if any(roles := entries.strings("role")):
        speakers = list(map(_with_role, speakers, roles))
    return _with_tags_read(speakers, entries.texts())


def parse_spare_turns(value: Any) -> Turns | str:
    """What is no list, such as a count, is passed over."""
    is_list = (
        value.lstrip()[:1] == "[" if isinstance(value, str) else isinstance(value, list | tuple)
    )
    return parse_turns(value) if is_list else ""


def parse_hypotheses(value: Any) -> Hypotheses | str:
    """Strings, or objects with a text and a confidence or log score, used if all have one."""
    if not (values := _as_list(value, "the alternatives")):
        return ""
    entries = _Entries(values, "an alternative")
    texts = entries.texts()
    scores = list(map(_log_score, entries.column(*_CONFIDENCE_KEYS), entries.column(*_SCORE_KEYS)))
    if not all(map(math.isfinite, scores)):
        return texts, [0.0] * len(scores)
    order = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)
    return [texts[place] for place in order], [scores[place] for place in order]


class _Entries:
    """A list's objects as columns. Keys are in any case, and a bare text stands for an object."""

    def __init__(self, values: list[Any], what: str) -> None:
        self._what = what
        self._objects = values if set(map(type, values)) <= {dict} else list(map(_object, values))
        self._spellings = _spellings(frozenset().union(*self._objects))

    def column(self, *keys: str) -> list[Any]:
        """Each object's value for the first of these keys that it has, or MISSING."""
        first, *others = [
            list(map(dict.get, self._objects, repeat(spelling), repeat(MISSING)))
            for key in keys
            for spelling in self._spellings.get(key, ())
        ] or [[MISSING] * len(self._objects)]
        for other in others:
            first = [b if a is MISSING else a for a, b in zip(first, other, strict=True)]
        return first

    def strings(self, *keys: str) -> list[str]:
        return _strings(self.column(*keys))

    def texts(self) -> list[str]:
        texts = self.column(*_TEXT_KEYS)
        if set(map(type, texts)) <= {str}:
            return texts
        for text, entry in zip(texts, self._objects, strict=True):
            if entry and not (isinstance(text, str | None) or type(text) is int):
                raise ValueError(f'{self._what} is neither a string nor an object with a "text"')
        return _strings(texts)


def _object(value: Any) -> dict[Any, Any]:
    if type(value) is not str and isinstance(value, Mapping):
        return dict(value)
    return {"text": MISSING if value is None else value}


@lru_cache(64)
def _spellings(keys: frozenset[Any]) -> dict[str, list[Any]]:
    spellings: dict[str, list[Any]] = {}
    for key in sorted(keys, key=str, reverse=True):
        spellings.setdefault(column_key(str(key)), []).append(key)
    return spellings


def _strings(values: list[Any]) -> list[str]:
    if set(map(type, values)) <= {str}:
        return values
    return ["" if value is None or value is MISSING else str(value) for value in values]


def _as_list(value: Any, what: str) -> list[Any] | None:
    if isinstance(value, str):
        try:
            value = decode(value) if value.strip() else None
        except (ValueError, RecursionError):
            raise ValueError(f"{what} are not a JSON list") from None
    if not (value is None or isinstance(value, list | tuple)):
        raise ValueError(f"{what} are not a list")
    return None if value is None else list(value)


def _speakers_and_texts(listed: str) -> Turns | None:
    """From JSON in which every turn has both, and no other key matters. Those are not decoded."""
    import msgspec

    # "caller" and "agent" are matched without making a string of each.
    for has_other_names in False, True:
        with suppress(msgspec.DecodeError, ValueError, RecursionError):
            turns = _turns_decoder(has_other_names)(listed)
            speakers = [turn.speaker for turn in turns]
            is_named = not has_other_names or all(map(role_of, set(speakers)))
            if is_named or "role" not in listed.casefold():
                return speakers, [turn.text for turn in turns]
    return None


@cache
def _turns_decoder(has_other_names: bool) -> Callable[[str], list[Any]]:
    import msgspec

    fields = [("speaker", str if has_other_names else Role), ("text", str)]
    turn = msgspec.defstruct("Turn", fields, gc=False)
    return msgspec.json.Decoder(list[turn]).decode  # type: ignore[valid-type]


@lru_cache(1024)
def _with_role(name: str, role: str) -> str:
    """A name and a role give `Ann (agent)`."""
    return f"{name} ({role})" if name and not role_of(name) and role_of(role) else name or role


def _with_tags_read(speakers: list[str], texts: list[str]) -> Turns:
    """The text of a turn that has no speaker may start with a role's tag."""
    if all(speakers) or not any(map("".join(texts).__contains__, TAG_SIGNS)):
        return speakers, texts
    if len(texts) == 1 and (turns := turns_in(texts[0])):  # a whole transcript
        return turns
    for place, text in enumerate(texts):
        if not speakers[place] and (tag := speaker_tag(text)) and role_of(tag.name):
            speakers[place], texts[place] = tag.name, tag.words
    return speakers, texts


def _log_score(confidence: Any, score: Any) -> float:
    """NaN if it has none. Some recognisers write a confidence of 0 for that."""
    try:
        return float(score) if confidence is MISSING else math.log(float(confidence))
    except (TypeError, ValueError, OverflowError):
        return math.nan
