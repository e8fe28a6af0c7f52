"""The tokens of a batch of texts. Work on a word is done once, however often it occurs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import chain, count

import numpy as np

from callclass.core.arrays import (
    Ints,
    filter_runs,
    joined_runs,
    numbered,
    offsets_of,
    owners,
    pick,
    ranked,
    renumbered,
    run_blocks,
    take_runs,
)
from callclass.core.frozen import frozen

_TOKENS_AT_ONCE = 1 << 20
_ROWS_AT_ONCE = 200_000


@frozen
class Tokens:
    """Row r holds `words[i] for i in ids[offsets[r]:offsets[r + 1]]`. The words are distinct."""

    words: list[str]
    ids: Ints
    offsets: Ints

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @staticmethod
    def joined(parts: "Iterable[Tokens]") -> "Tokens":
        """There is at least one part. Each can go as soon as it has been read."""
        parts = iter(parts)
        first, second = next(parts), next(parts, None)
        if second is None:
            return first
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        ids, offsets = bytearray(), []
        for part in chain([first, second], parts):
            new_ids = np.fromiter(map(numbers.__getitem__, part.words), np.int32, len(part.words))
            ids += new_ids.take(part.ids).data
            offsets.append(part.offsets)
        return Tokens(list(numbers), np.frombuffer(ids, np.int32), joined_runs(offsets))

    def blocks(self) -> "Iterator[Tokens]":
        """The rows in parts, for work whose temporaries are several times the size of the ids."""
        for rows in run_blocks(self.offsets, _TOKENS_AT_ONCE):
            offsets = self.offsets[rows.start : rows.stop + 1]
            yield Tokens(self.words, self.ids[offsets[0] : offsets[-1]], offsets - offsets[0])

    def uses(self) -> Ints:
        """How often each word occurs."""
        counts = (np.bincount(block.ids, minlength=len(self.words)) for block in self.blocks())
        return reduce(np.add, counts)

    def take(self, rows: Ints) -> "Tokens":
        if len(rows) > _ROWS_AT_ONCE:  # the positions would take several times the ids' memory
            parts = list(map(self.take, np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE)))
            ids = np.concatenate([part.ids for part in parts])
            return Tokens(self.words, ids, joined_runs([part.offsets for part in parts]))
        positions, offsets = take_runs(self.offsets, rows)
        return Tokens(self.words, self.ids[positions], offsets)

    def compact(self) -> "Tokens":
        """The same rows, with only the words that they hold."""
        used, ids = renumbered(self.ids)
        return Tokens(pick(self.words, used), ids, self.offsets)

    def canonical(self) -> "Tokens":
        """Compact, with the words sorted."""
        compact = self.compact()
        words, ranks = ranked(compact.words)
        return Tokens(words, ranks.take(compact.ids), self.offsets)

    def renamed(self, replacements: list[str]) -> "Tokens":
        """Give each word its replacement. An empty one removes the word."""
        if replacements == self.words:
            return self
        words, numbers = numbered(["", *replacements])
        ids = (numbers[1:] - 1).take(self.ids)
        if all(replacements):
            return Tokens(words[1:], ids, self.offsets)
        keep = ids >= 0
        return Tokens(words[1:], ids[keep], filter_runs(self.offsets, keep))

    def bag(self) -> "Tokens":
        """Each row's distinct words, sorted."""
        words, ranks = ranked(self.words)
        width = max(1, len(words))
        ids, lengths = [], []
        for block in self.blocks():
            entries = np.sort(owners(block.offsets) * width + ranks.take(block.ids))
            rows, kept = np.divmod(entries[np.diff(entries, prepend=-1) != 0], width)
            ids.append(kept.astype(np.int32))
            lengths.append(np.bincount(rows, minlength=len(block)))
        return Tokens(words, np.concatenate(ids), offsets_of(np.concatenate(lengths)))

    def strings(self) -> list[str]:
        """Each row's words, with spaces between."""
        return join_rows([word + " " for word in self.words], self.ids, self.offsets)


def join_rows(pieces: list[str], ids: Ints, offsets: Ints) -> list[str]:
    """Join each row's pieces and drop its last space. No piece holds a line break."""
    with_ends = np.insert(ids, offsets[1:], len(pieces))
    rows = "".join(pick([*pieces, "\n"], with_ends)).split("\n")[:-1]
    return list(map(str.rstrip, rows))
