"""Callers' numbers and e-mail addresses: finding them, and masking them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import compress, count, repeat

# A number or address that this many different texts quote is the business's, not a caller's.
PUBLIC_FROM = 3

_DIGIT = re.compile(r"\d")
# Four digits or more, also in groups, as cards and phones are written and as they are dictated.
_NUMBER = re.compile(r"\d(?:[\s().,/_\-\u2010-\u2015]{0,3}+\d){3,}+")
_ADDRESS = re.compile(r"(?<![\w.%+'-])[\w.%+'-]++@[\w-]++(?:\.[\w-]++)++")
_ANY_ADDRESS = "x@x.x"
has_long_number = re.compile(r"\d{4}").search


def private_parts(texts: Sequence[str]) -> dict[int, set[str]]:
    """For each text that has any, its numbers' digits and its addresses."""
    found: dict[int, set[str]] = {}
    with_address = list(compress(count(), map(str.__contains__, texts, repeat("@"))))
    for pattern, rows in (_NUMBER, range(len(texts))), (_ADDRESS, with_address):
        for row in compress(rows, map(pattern.search, map(texts.__getitem__, rows))):
            found.setdefault(row, set()).update(map(_key, pattern.findall(texts[row])))
    return found


def public_parts(texts: Iterable[tuple[str, set[str]]]) -> set[str]:
    """From texts with their `private_parts`."""
    distinct = {" ".join(text.casefold().split()): parts for text, parts in texts}
    uses = Counter(part for parts in distinct.values() for part in parts)
    return {part for part, times in uses.items() if times >= PUBLIC_FROM}


def as_shapes(text: str, public: set[str]) -> str:
    """For training: each private number as zeros, and each address as one and the same."""

    def unless_public(mask: Callable[[str], str]) -> Callable[[re.Match[str]], str]:
        return lambda match: match[0] if _key(match[0]) in public else mask(match[0])

    text = _ADDRESS.sub(unless_public(lambda address: _ANY_ADDRESS), text)
    return _NUMBER.sub(unless_public(zeros), text)


def zeros(text: str) -> str:
    return _DIGIT.sub("0", text)


def hidden(text: str) -> str:
    """For people to read."""
    return _NUMBER.sub(lambda match: _DIGIT.sub("#", match[0]), _ADDRESS.sub("…@…", text))


def _key(part: str) -> str:
    return part.casefold() if "@" in part else "".join(_DIGIT.findall(part))
