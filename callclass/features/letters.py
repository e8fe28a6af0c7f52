"""The runs of letters inside words, by which a word that was never seen still scores."""

from functools import cached_property
from typing import Annotated

import numpy as np

from callclass.core.arrays import Floats, Ints, Keys, lengths_of, offsets_of, run_sums
from callclass.core.frozen import frozen
from callclass.core.hashing import KeyIndex, chain, sequence_keys
from callclass.core.sparse_rows import SparseRows
from callclass.core.stored import Between, Shape, require
from callclass.text.tokeniser import code_points

LONGEST_RUN = 5
LETTERS_READ = 32  # of any one word


def letter_runs(
    words: list[str], longest: int = LONGEST_RUN, read: int = LETTERS_READ
) -> tuple[Keys, Ints]:
    """The hashes of each word's runs of two letters or more, with a space on either side."""
    if "[" in "".join(words):  # a tag such as [noise] is not a spoken word
        words = ["" if word.startswith("[") else word for word in words]
    lengths = lengths_of(words)
    if lengths.max(initial=0) > read:
        return letter_runs([word[:read] for word in words], longest, read)
    codes = code_points(f" {'  '.join(words)} " + " " * longest)
    offsets = offsets_of(lengths + 2)
    size = int(offsets[-1])
    room = offsets[1:].repeat(lengths + 2) - np.arange(size)
    sizes = np.arange(2, longest + 1)
    windows = np.empty((size, len(sizes)), dtype=np.uint64)
    keys = sequence_keys([codes[:size]])
    for column, length in enumerate(sizes.tolist()):
        windows[:, column] = keys = chain(keys, codes[length - 1 : size + length - 1])
    counts = np.maximum(lengths[:, None] + 3 - sizes, 0).sum(axis=1)
    return windows[room[:, None] >= sizes], offsets_of(counts)


@frozen
class Letters:
    keys: Annotated[Keys, Shape("runs")]  # of the runs that have a column
    idf: Annotated[Floats, Shape("runs+1")]  # for an unknown run, then for each of those
    longest: Annotated[int, Between(2, 255)] = LONGEST_RUN
    read: Annotated[int, Between(2, 255)] = LETTERS_READ

    def of_words(self, words: list[str]) -> tuple[SparseRows, Floats]:
        """Words x runs, and each row's squared length, in which unknown runs count too."""
        keys, offsets = letter_runs(words, self.longest, self.read)
        columns = self._index.find(keys)
        idf = self.idf.take(columns + 1)
        squares = run_sums(idf * idf, offsets) * bool(len(self.keys))
        return SparseRows.of_entries(columns, idf, offsets, len(self.keys)), squares

    def check(self) -> None:
        require(self.longest <= self.read, "the runs of letters are too long")

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(self.keys)
