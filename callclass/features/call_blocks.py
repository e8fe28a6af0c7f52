"""Training calls in blocks, so that the memory for their features does not grow with them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from callclass.core.arrays import Ints, offsets_of
from callclass.core.feedback import track
from callclass.core.frozen import frozen
from callclass.core.parallel import in_threads
from callclass.core.spool import Spool
from callclass.data.calls import Calls
from callclass.features.featuriser import Featuriser
from callclass.features.subwords import SubwordRows, SubwordView
from callclass.features.views import Features, View
from callclass.text.recipe import Recipe
from callclass.text.terms import Terms

Rows = TypeVar("Rows")
MOST_WHOLE, BLOCK_SIZE = 1 << 22, 1 << 21  # characters
_ROW_SIZE = 10  # what a row costs beside its characters
_LEAST_WORD_SIZE = 4  # in Chinese or Thai, each character costs as much as a word


class CallBlocks:
    """Each block is a random share of the calls, since a file may be sorted by label."""

    def __init__(self, calls: Calls, recipe: Recipe, seed: int, *, may_split: bool) -> None:
        self.calls, self._recipe = calls, recipe
        size = _size(calls) if may_split else 0
        count = min(len(calls), size // BLOCK_SIZE) if size > MOST_WHOLE else 1
        if count > 1:
            calls.segments.forget_words()
        self.block_of_call = np.resize(np.arange(count, dtype=np.uint16), len(calls))
        np.random.default_rng(seed).shuffle(self.block_of_call)
        self.members = _by_block(self.block_of_call, count)

    def __len__(self) -> int:
        return len(self.members)

    def terms(self, block: int) -> Terms:
        if len(self) == 1:
            return self._all_terms
        return self.calls.take(self.members[block]).terms(self._recipe)

    def features(self, featuriser: Featuriser) -> Features:
        if len(self) == 1:
            return featuriser.transform(self.calls, self._all_terms)
        spool: Spool[tuple[Any, ...]] = Spool()
        known = np.empty(len(self.calls), dtype=np.float32)
        made = in_threads(lambda rows: featuriser.transform(self.calls.take(rows)), self.members)
        for features, rows in zip(track(made, "featurising", len(self)), self.members, strict=True):
            subwords, known[rows] = features[SubwordView], features.known
            spool.append((subwords.phrases, subwords.words, subwords.new))
        return _Spooled({}, known, np.arange(len(known), dtype=np.int32), self, featuriser, spool)

    @cached_property
    def _all_terms(self) -> Terms:
        return self.calls.terms(self._recipe)


@frozen
class _Spooled(Features):
    """The default view of some of the calls. `blocks` reads it from disk."""

    is_whole = False

    calls: Ints
    source: CallBlocks
    featuriser: Featuriser
    spool: Spool[tuple[Any, ...]]

    def __getitem__(self, view: type[View[Rows]]) -> Rows:
        """Rows that are wanted together lie in every block, so they are made again."""
        return self.featuriser.transform(self.source.calls.take(self.calls))[view]

    def take(self, rows: Ints | slice) -> Features:
        return replace(self, known=self.known[rows], calls=self.calls[rows])

    def blocks(self, random: np.random.Generator) -> Iterator[tuple[Ints, Features]]:
        source, view = self.source, self.featuriser.views[0]
        assert isinstance(view, SubwordView)
        members = _by_block(source.block_of_call[self.calls], len(source))
        for block in random.permutation(len(source)).tolist():
            if len(rows := members[block]):
                phrases, words, new = self.spool[block]
                places = source.members[block].searchsorted(self.calls[rows])
                subwords = SubwordRows(phrases, words, new, view)[places]
                yield rows, Features({view.name: subwords}, self.known[rows])


def _size(calls: Calls) -> int:
    words = len(calls.segments.words().ids)
    return max(calls.characters(), _LEAST_WORD_SIZE * words) + _ROW_SIZE * len(calls)


def _by_block(blocks: Ints, count: int) -> list[Ints]:
    """The positions in each block, ascending."""
    order = np.argsort(blocks, kind="stable").astype(np.int32)
    return np.split(order, offsets_of(np.bincount(blocks, minlength=count))[1:-1])
