"""Count how many calls have each term, a block at a time."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from callclass.core.arrays import Array, Ints, look_up, positions_of
from callclass.core.frozen import frozen
from callclass.features.vocabulary import Vocabulary, counted_rows
from callclass.text.terms import NGrams, Terms

_LEAST_MERGED = 1 << 19  # terms


@frozen
class TermCounts:
    vocabulary: Vocabulary
    uses: Array  # the calls that have each term
    calls: int

    @classmethod
    def of(cls, terms: Terms) -> Self:
        vocabulary, columns = Vocabulary.numbering(terms)
        uses = [
            np.bincount(counted_rows(term_columns, ngrams, width).indices, minlength=width)
            for term_columns, ngrams, width in zip(
                columns, terms.ngrams, np.diff(vocabulary.starts).tolist(), strict=True
            )
        ]
        return cls(vocabulary, np.concatenate(uses), len(terms))

    @staticmethod
    def total(blocks: "Iterable[TermCounts]", most: int) -> "TermCounts":
        """Exact until there are over `most` terms. Then the rarest go, and may be counted anew."""
        held: list[TermCounts] = []
        for block in blocks:
            held.append(block)
            if sum(len(counts.uses) for counts in held[1:]) > max(_LEAST_MERGED, len(held[0].uses)):
                held = [_merged(held).commonest(most)]
        return held[0] if len(held) == 1 else _merged(held)

    def commonest(self, most: int) -> "TermCounts":
        """With no more terms than that, and only their words."""
        if len(self.uses) <= most:
            return self
        return _merged([self.select(np.sort(np.argsort(-self.uses, kind="stable")[:most]))])

    def select(self, columns: Ints) -> "TermCounts":
        return TermCounts(self.vocabulary.select(columns), self.uses[columns], self.calls)

    def word_uses(self, words: list[str]) -> Array:
        """The calls that have each of these words."""
        vocabulary = self.vocabulary
        columns = vocabulary.word_columns(look_up(positions_of(vocabulary.words), words))
        return np.append(self.uses[: vocabulary.starts[1]], 0)[columns]

    def as_row(self) -> Terms:
        vocabulary = self.vocabulary
        uses = np.split(self.uses, vocabulary.starts[1:-1])
        ngrams = zip(vocabulary.ngrams, uses, strict=True)
        return Terms(
            vocabulary.words, tuple(NGrams(ids, n, np.array([0, len(n)])) for ids, n in ngrams)
        )


def _merged(parts: Sequence[TermCounts]) -> TermCounts:
    rows = Terms.joined([counts.as_row() for counts in parts])
    vocabulary, columns = Vocabulary.numbering(rows)
    uses = [
        np.bincount(term_columns, ngrams.values)
        for term_columns, ngrams in zip(columns, rows.ngrams, strict=True)
    ]
    return TermCounts(vocabulary, np.concatenate(uses), sum(counts.calls for counts in parts))
