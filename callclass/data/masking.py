"""Keep callers' private strings out of whatever is learnt from their calls."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from callclass.core.arrays import Ints, owners, pick
from callclass.core.frozen import frozen
from callclass.data.calls import Calls
from callclass.data.texts import with_changes
from callclass.text.masks import Mask, replaced, stand_in
from callclass.text.private import private_strings
from callclass.text.private_numbers import Found
from callclass.text.recipe import Recipe

# A short code that this many different calls say is the business's, not a caller's.
PUBLIC_FROM = 3
Changes: TypeAlias = dict[int, str]  # new texts, by their places in `_Search.texts`
CallIds: TypeAlias = Mapping[str, str]  # by text, where a call is spread over several rows


def masked(
    recipe: Recipe, calls: Calls, call_ids: CallIds | None = None, mask: Mask = stand_in
) -> Calls:
    return with_masks(recipe, [calls], masking_changes([calls], call_ids or {}, mask))[0]


def masking_changes(
    blocks: Sequence[Calls], call_ids: CallIds, mask: Mask = stand_in
) -> list[Changes]:
    """The slow half of `masked`, whose answer is small enough to come from a worker.

    Short codes are counted over all the blocks.
    """
    searches = list(map(_Search.of, blocks))
    public = _public_codes(searches, call_ids)
    return [search.changes(public, mask) for search in searches]


def with_masks(recipe: Recipe, blocks: Sequence[Calls], changes: list[Changes]) -> list[Calls]:
    return [_reworded(*pair, recipe) for pair in zip(blocks, changes, strict=True)]


@frozen
class _Search:
    texts: list[str]  # row by row: its contexts, then its segments
    offsets: Ints  # where each row's texts start
    contexts: int  # in each row
    found: dict[int, list[Found]]  # by text

    @staticmethod
    def of(calls: Calls) -> "_Search":
        texts, offsets, words = calls.segments.readable(), _text_offsets(calls), None
        if kinds := len(calls.contexts):
            contexts = np.array(calls.contexts, dtype=object).T.ravel()
            starts = calls.offsets[:-1].repeat(kinds)
            texts = np.insert(np.array(texts, object), starts, contexts).tolist()
        elif texts is calls.segments.strings:
            words = calls.segments.words_of_strings()
        found = private_strings(texts, offsets, calls.has_turns, words)
        return _Search(texts, offsets, kinds, found)

    def call_that_says(self, place: int, call_ids: CallIds) -> str:
        """The call's id, or else all that is said in it. Nothing if the text is context."""
        next_row = self.offsets.searchsorted(place, "right")
        start, end = self.offsets[next_row - 1] + self.contexts, self.offsets[next_row]
        said = " ".join(self.texts[start:end]) if place >= start else ""
        return call_ids.get(said) or " ".join(said.casefold().split())

    def changes(self, public: set[str], mask: Mask) -> Changes:
        return {
            place: replaced(self.texts[place], private, mask)
            for place, strings in self.found.items()
            if (private := [found for found in strings if found.code not in public])
        }


def _text_offsets(calls: Calls) -> Ints:
    return calls.offsets + len(calls.contexts) * np.arange(len(calls) + 1)


def _reworded(calls: Calls, changes: Changes, recipe: Recipe) -> Calls:
    if not changes:
        return calls
    places, new = np.fromiter(changes, np.int64), [*changes.values()]
    offsets, kinds = _text_offsets(calls), len(calls.contexts)
    rows = owners(offsets)[places]
    place_in_row = places - offsets[rows]
    contexts = []
    for kind, context in enumerate(calls.contexts):
        chosen = np.flatnonzero(place_in_row == kind)
        contexts.append(with_changes(context, rows[chosen], pick(new, chosen)))
    said = np.flatnonzero(place_in_row >= kinds)
    changed = places[said] - kinds * (rows[said] + 1)
    segments = calls.segments.reworded(changed, pick(new, said), recipe)
    return replace(calls, segments=segments, contexts=tuple(contexts))


def _public_codes(searches: list[_Search], call_ids: CallIds) -> set[str]:
    """A call counts once, however often it is given. Context is a copy, and does not count."""
    uses: defaultdict[str, list[tuple[_Search, int]]] = defaultdict(list)
    for search in searches:
        for place, strings in search.found.items():
            for found in strings:
                if found.code:
                    uses[found.code].append((search, place))
    public = set()
    for code in (code for code in uses if len(uses[code]) >= PUBLIC_FROM):
        different = set()
        calls = (search.call_that_says(place, call_ids) for search, place in uses[code])
        for call in filter(None, calls):
            different.add(call)
            if len(different) == PUBLIC_FROM:
                public.add(code)
                break
    return public
