"""The one definition of a private string: where each is, in texts and in calls."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from typing import TypeAlias

import numpy as np

from callclass.core.arrays import Bools, Ints, lengths_of, offsets_of, owners, pick, run_blocks
from callclass.core.parallel import in_processes
from callclass.text.private_names import NAME_CUES, NameFinder
from callclass.text.private_numbers import CUES, FINDERS, Found, Kind
from callclass.text.private_words import WORD_CLASSES
from callclass.text.tokens import Tokens
from callclass.text.word_patterns import BETWEEN_PARTS, BETWEEN_TEXTS, Lexicon

_Located: TypeAlias = tuple[int, int, int, Kind, str]  # a text's place, and a `Found` in it

TASK_CHARACTERS = 1 << 18  # for one worker at a time
ALPHABETIC = re.compile(r"[^\W\d_]{2,}")


def private_strings(
    texts: Sequence[str],
    offsets: Ints | None = None,
    has_turns: Bools | None = None,
    words: Tokens | None = None,
) -> dict[int, list[Found]]:
    """Each text that has any, and where they are in it, in order and with no overlap.

    The texts between two `offsets` are one call's. A number may go on in its next turn, but not
    in its next hypothesis. Given the texts' `words`, only those near a cue need be read.
    """
    offsets = np.arange(len(texts) + 1) if offsets is None else offsets
    rows, names = owners(offsets), NameFinder(words)
    chosen = np.arange(len(texts)) if words is None else _near_cues(texts, words, rows)
    chosen_rows = rows[chosen]
    goes_on = (np.diff(chosen, append=0) == 1) & (np.diff(chosen_rows, append=-1) == 0)
    is_turn = False if has_turns is None else has_turns[chosen_rows]
    endings = pick([BETWEEN_TEXTS, BETWEEN_PARTS, "\n"], goes_on * (1 + is_turn))
    chosen_texts = pick(texts, chosen)

    def search(part: slice) -> list[_Located]:
        return _find(chosen_texts[part], endings[part], chosen[part], names)

    # Texts that go on from each other stay in one block.
    runs = np.append(0, np.flatnonzero(~goes_on) + 1)
    blocks = run_blocks(offsets_of(lengths_of(chosen_texts) + 1)[runs], TASK_CHARACTERS)
    parts = [slice(runs[block.start], runs[block.stop]) for block in blocks]
    found_in: defaultdict[int, list[Found]] = defaultdict(list)
    for place, start, end, kind, code in chain.from_iterable(in_processes(search, parts)):
        found_in[place].append(Found(start, end, kind, code))
    for place, found in list(_repeated_names(texts, offsets, rows, found_in, names)):
        found_in[place].append(found)
    return {place: _merged(found) if found[1:] else found for place, found in found_in.items()}


@cache
def _lexicon() -> Lexicon:
    return Lexicon(WORD_CLASSES)


def _near_cues(texts: Sequence[str], words: Tokens, rows: Ints) -> Ints:
    """The texts that have a cue, each with the next two of its call."""
    is_near = _lexicon().rows_with(CUES + NAME_CUES, words)
    # Words show neither an at sign nor a line break.
    is_near |= np.array(["@" in t or "＠" in t or not t.isprintable() for t in texts], np.bool_)
    for _ in range(2):
        is_near[1:] |= is_near[:-1] & (rows[1:] == rows[:-1])
    return np.flatnonzero(is_near)


def _find(texts: list[str], endings: list[str], places: Ints, names: NameFinder) -> list[_Located]:
    """The texts are read end to end, each followed by its ending."""
    text = _lexicon().tag("".join(chain.from_iterable(zip(texts, endings, strict=True))))
    if not (found := [string for finder in (*FINDERS, names) for string in finder(text)]):
        return []
    firsts, lasts, kinds, codes = zip(*found, strict=True)
    starts, ends = text.starts[np.array(firsts)], text.ends[np.array(lasts) - 1]
    offsets = offsets_of(lengths_of(texts) + 1)
    owner = offsets.searchsorted(starts, "right") - 1
    columns = places[owner], starts - offsets[owner], ends - offsets[owner]
    return list(zip(*(column.tolist() for column in columns), kinds, codes, strict=True))


def _repeated_names(
    texts: Sequence[str],
    offsets: Ints,
    rows: Ints,
    found_in: dict[int, list[Found]],
    names: NameFinder,
) -> Iterator[tuple[int, Found]]:
    """Elsewhere in their calls, as when the agent says one back."""
    introduced: defaultdict[int, list[str]] = defaultdict(list)
    for place, strings in found_in.items():
        for found in strings:
            if found.kind == "name":
                introduced[rows.item(place)] += ALPHABETIC.findall(
                    texts[place], found.start, found.end
                )
    for row, words in introduced.items():
        places = range(offsets.item(row), offsets.item(row + 1))
        call = " ".join(texts[places.start : places.stop])
        for word in set(words):
            if call.count(word) > words.count(word) and names.is_only_a_name(word):
                for place in [place for place in places if word in texts[place]]:
                    uses = (use for use in ALPHABETIC.finditer(texts[place]) if use[0] == word)
                    yield from ((place, Found(*use.span(), "name")) for use in uses)


def _merged(strings: list[Found]) -> list[Found]:
    """Those that overlap become one, of the kind of the longest that is always private."""
    merged: list[Found] = []
    for found in sorted(strings):
        if merged and found.start < merged[-1].end:
            last = merged.pop()
            kind = max(last, found, key=lambda span: (not span.code, span.end - span.start)).kind
            code = last.code and found.code and max(last.code, found.code, key=len)
            found = Found(last.start, max(last.end, found.end), kind, code)
        merged.append(found)
    return merged
