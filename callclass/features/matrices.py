"""What a classifier sees of a batch of utterances."""

from dataclasses import dataclass

from callclass.arrays import Floats, Ints, Keys, Sparse


@dataclass(frozen=True)
class Spelling:
    """Character n-gram features, kept as the product `words @ grams` so a word is cut once."""

    words: Sparse  # rows x the batch's distinct words
    grams: Sparse  # those words x character n-grams


@dataclass(frozen=True)
class Features:
    """One row per utterance. The optional views are there when the algorithm asks for them.

    `terms` is float32 and never negative. It holds counts, with sorted columns and no
    duplicate entries, unless the algorithm reads subwords: then it holds normalised tf-idf.
    """

    terms: Sparse
    spelling: Spelling | None = None
    bags: Keys | None = None  # a hash of each text's set of stems; 0 for the empty set
    vectors: Floats | None = None  # from a sentence encoder

    def __len__(self) -> int:
        return int(self.terms.shape[0])

    def take(self, rows: Ints | slice) -> "Features":
        spelling = self.spelling
        return Features(
            self.terms[rows],
            None if spelling is None else Spelling(spelling.words[rows], spelling.grams),
            None if self.bags is None else self.bags[rows],
            None if self.vectors is None else self.vectors[rows],
        )
