"""What takes the place of a private string, in a model or on a page."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import TypeAlias

from callclass.core.arrays import lengths_of, numbered, offsets_of, pick, run_blocks
from callclass.core.parallel import in_processes
from callclass.text.digits import DIGIT, SPOKEN_STAND_IN, zeros
from callclass.text.private import ALPHABETIC, TASK_CHARACTERS, private_strings
from callclass.text.private_numbers import Found

Mask: TypeAlias = Callable[[str, Found], str]

_STAND_INS = {
    "spoken": SPOKEN_STAND_IN,
    "card": "0000 0000 0000 0000",
    "date": "00/00/0000",
    "letters": "x x x x",
    "address": "x@x.x",
    "house": "x",
    "name": "x",
}
_PLACEHOLDERS = {"date": "##/##/####", "letters": "…", "address": "…@…", "house": "…", "name": "…"}
# A word is a name everywhere if at least this share of its uses are introductions.
_INTRODUCED_SHARE = 0.1


def replaced(text: str, strings: Iterable[Found], mask: Mask) -> str:
    pieces, position = list[str](), 0
    for found in strings:
        pieces += text[position : found.start], mask(text[found.start : found.end], found)
        position = found.end
    return "".join([*pieces, text[position:]])


def stand_in(string: str, found: Found) -> str:
    """For training: it says what kind of string was there, and nothing of its content."""
    return zeros(string) if found.kind == "typed" else _STAND_INS[found.kind]


def placeholder(string: str, found: Found) -> str:
    """For people to read."""
    if found.kind in _PLACEHOLDERS:
        return _PLACEHOLDERS[found.kind]
    return (
        "####" if ALPHABETIC.search(string) or not DIGIT.search(string) else DIGIT.sub("#", string)
    )


def hidden(texts: Sequence[str]) -> list[str]:
    """The texts as they may be quoted. A name that one introduces is hidden in all of them."""
    distinct, text_of_row = numbered(texts)
    shown, introduced = list(distinct), Counter[str]()
    for row, strings in private_strings(distinct).items():
        text = distinct[row]
        shown[row] = replaced(text, strings, placeholder)
        introduced.update(_name_words(text, strings))
    return pick(_without_names(shown, introduced) if introduced else shown, text_of_row)


def hidden_terms(terms: list[str]) -> list[str]:
    """A model's terms. Its short codes are public, but an old model may hold long numbers."""
    shown = terms.copy()
    for row, strings in private_strings(terms).items():
        long = (found for found in strings if not found.code and found.kind != "name")
        shown[row] = replaced(terms[row], long, placeholder)
    return shown


def _without_names(texts: list[str], introduced: Counter[str]) -> list[str]:
    def name_words(part: slice) -> list[tuple[str, ...]]:
        return [tuple(introduced.keys() & ALPHABETIC.findall(text)) for text in texts[part]]

    blocks = list(run_blocks(offsets_of(lengths_of(texts)), TASK_CHARACTERS))
    words = list(chain.from_iterable(in_processes(name_words, blocks)))
    other_uses = Counter(chain.from_iterable(words))
    known = {
        word
        for word, uses in other_uses.items()
        if introduced[word] >= _INTRODUCED_SHARE * (introduced[word] + uses)
    }
    return [
        text
        if known.isdisjoint(held)
        else ALPHABETIC.sub(lambda w: "…" if w[0] in known else w[0], text)
        for text, held in zip(texts, words, strict=True)
    ]


def _name_words(text: str, strings: list[Found]) -> list[str]:
    spans = (found[:2] for found in strings if found.kind == "name")
    return [word for span in spans for word in ALPHABETIC.findall(text, *span)]
