"""Evidence beside the caller's words, such as the prompt. Each kind has separate columns."""

from functools import cached_property
from typing import Annotated, Self

import numpy as np

from callclass.core.arrays import Floats, Ints, Keys, owners, run_lengths, run_sums
from callclass.core.frozen import frozen
from callclass.core.hashing import KeyIndex, distinct, scrambled, sequence_keys
from callclass.core.sparse_rows import SparseRows
from callclass.core.stored import Between, Shape, require
from callclass.data.calls import Calls
from callclass.features.bag_keys import word_keys
from callclass.features.views import View
from callclass.text.terms import Terms
from callclass.text.tokeniser import tokenise

LENGTH = 0.4  # of each block's vector
# A kind with so few values, such as who spoke last, changes what the other kinds mean.
MOST_CATEGORIES = 12
MOST_TERMS = 1 << 16  # of each block
ALONE = -1


@frozen
class ContextView(View[SparseRows]):
    """A block holds one kind's words and pairs, or its first and last words under a category."""

    name = "context"
    # For each: a kind, and the kind that is its category or ALONE.
    blocks: Annotated[Ints, Shape(None, 2), Between(ALONE, 999)]
    keys: tuple[Annotated[Keys, Shape(None)], ...]  # of each block's terms
    length: Annotated[float, Between(0, 1e3)] = LENGTH

    @classmethod
    def fit(cls, calls: Calls, kinds: int) -> Self:
        categories = [k for k in range(kinds) if len(set(calls.context(k))) <= MOST_CATEGORIES]
        blocks = np.array([(k, by) for k in range(kinds) for by in (ALONE, *categories) if by != k])
        kept = []
        for keys, _ in _term_keys(calls, blocks):
            firsts, numbers = distinct(keys)
            uses = np.bincount(numbers, minlength=len(firsts))
            order = np.lexsort([keys[firsts], -uses])[: min(MOST_TERMS, (uses > 1).sum())]
            kept.append(keys[firsts[order]])
        return cls(blocks, tuple(kept))

    def transform(self, calls: Calls, terms: Terms, numbers: Ints) -> SparseRows:
        blocks = []
        found = zip(_term_keys(calls, self.blocks), self._indexes, self.keys, strict=True)
        for (keys, offsets), index, known in found:
            sizes = run_lengths(offsets)
            values: Floats = (self.length / np.sqrt(sizes.clip(1))).astype(np.float32).repeat(sizes)
            rows = SparseRows.of_entries(index.find(keys), values, offsets, len(known))
            blocks.append(rows.summed())
        return SparseRows.side_by_side(blocks, len(calls))

    @property
    def kinds(self) -> int:
        return int(self.blocks.max()) + 1

    def with_sizes(self, sizes: dict[str, int]) -> dict[str, int]:
        widened = "terms" if sizes["terms"] >= 0 else "phrases"
        return sizes | {widened: sizes[widened] + sum(map(len, self.keys))}

    def check(self) -> None:
        kinds, categories = self.blocks.T
        require(0 < len(kinds) == len(self.keys) and kinds.min() >= 0, "the context has no kinds")
        require(np.isin(categories, [ALONE, *kinds]).all(), "a category is not in the context")

    @cached_property
    def _indexes(self) -> list[KeyIndex]:
        return list(map(KeyIndex, self.keys))


def _term_keys(calls: Calls, blocks: Ints) -> list[tuple[Keys, Ints]]:
    """For each block, a hash for each term of each call, and where each call's start."""
    terms = {k: Terms.of(tokenise(calls.context(k)), 2, extras=True) for k in set(blocks[:, 0])}
    hashes = {kind: word_keys(of_kind.words) for kind, of_kind in terms.items()}

    def words_and_pairs(kind: int) -> tuple[Keys, Ints]:
        singles, pairs = terms[kind].ngrams[:2]
        keys = np.append(*(sequence_keys(hashes[kind][part.ids]) for part in (singles, pairs)))
        rows = np.append(owners(singles.offsets), owners(pairs.offsets))
        return keys[np.argsort(rows, kind="stable")], singles.offsets + pairs.offsets

    def edges_under(kind: int, category: int) -> tuple[Keys, Ints]:
        pairs, values = terms[kind].ngrams[1], terms[category].ngrams[0]
        edges = pairs.where(~terms[kind].inner(pairs))
        value_keys = scrambled(run_sums(hashes[category][values.ids[0]], values.offsets))
        symbols = [*hashes[kind][edges.ids], value_keys[owners(edges.offsets)]]
        return sequence_keys(symbols), edges.offsets

    return [
        words_and_pairs(kind) if category == ALONE else edges_under(kind, category)
        for kind, category in blocks.tolist()
    ]
