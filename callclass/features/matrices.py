"""What a classifier sees of a batch of utterances."""

from dataclasses import dataclass, replace

from callclass.arrays import Floats, Ints, Keys, Sparse


@dataclass(frozen=True)
class Spelling:
    """Features of single words, kept as the product `words @ grams` so a word is cut once."""

    words: Sparse  # rows x the batch's distinct words
    grams: Sparse  # those words x known words, then letter n-grams


@dataclass(frozen=True)
class Features:
    """One row per utterance. The optional views are there when the algorithm asks for them.

    `terms` is float32 and never negative. It holds counts, with sorted columns and no
    duplicate entries, unless the algorithm reads subwords: then it holds the tf-idf of the
    terms of several words.
    """

    terms: Sparse
    spelling: Spelling | None = None
    bags: Keys | None = None  # a hash of each text's set of stems; 0 for the empty set
    vectors: Floats | None = None  # from a sentence encoder

    def __len__(self) -> int:
        return int(self.terms.shape[0])

    def in_column_order(self) -> "Features":
        """The same values, laid out alike however the terms of a row were ordered."""
        spelling = self.spelling and replace(self.spelling, words=_in_order(self.spelling.words))
        return replace(self, terms=_in_order(self.terms), spelling=spelling)

    def take(self, rows: Ints | slice) -> "Features":
        spelling = self.spelling
        return Features(
            self.terms[rows],
            None if spelling is None else Spelling(spelling.words[rows], spelling.grams),
            None if self.bags is None else self.bags[rows],
            None if self.vectors is None else self.vectors[rows],
        )


def _in_order(matrix: Sparse) -> Sparse:
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix
