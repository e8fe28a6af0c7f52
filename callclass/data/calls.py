"""A block of calls: the one kind of input to training and prediction."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from callclass.core.arrays import (
    Array,
    Bools,
    Floats,
    Ints,
    joined_runs,
    numbered,
    offsets_of,
    owners,
    pick,
    run_blocks,
    run_lengths,
    run_sums,
    take_runs,
)
from callclass.core.frozen import frozen
from callclass.core.hashing import distinct, scrambled, sequence_keys
from callclass.data.texts import Texts
from callclass.text.recipe import Recipe
from callclass.text.terms import NGrams, Terms
from callclass.text.tokeniser import tokenise
from callclass.text.tokens import Tokens

# Who says a segment. A higher number is a voice with a name, which has no meaning across calls.
AGENT, CALLER, UNNAMED = range(3)


@frozen
class Calls:
    """Rows of segments: a call's turns, a recogniser's hypotheses, or just one text.

    No term spans two segments.
    """

    segments: Texts
    offsets: Ints  # where each row's segments start
    turns: Ints  # each segment's place in its call, from 1; 0 if it is no turn
    speakers: Ints
    log_scores: Floats  # of each hypothesis, against the best
    contexts: tuple[list[str], ...] = ()  # for each kind of context, a text for each row
    is_plain: bool = False  # each row is known to be one text, so the arrays need not be read

    @staticmethod
    def of(texts: list[str] | Texts, contexts: tuple[list[str], ...] = ()) -> "Calls":
        """A row for each text."""
        segments = Texts(texts) if isinstance(texts, list) else texts
        offsets = np.arange(len(texts) + 1, dtype=np.int32)
        turns, speakers, scores = _plain_segments(len(texts))
        return Calls(segments, offsets, turns, speakers, scores, contexts, not contexts)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def texts(self) -> list[str]:
        """Each row's turns on lines of their own, or its best hypothesis."""
        return self._by_row(self.segments.strings)

    def readable(self) -> list[str]:
        """The same, or whatever else shows what was said."""
        return self._by_row(self.segments.readable())

    @cached_property
    def has_turns(self) -> Bools:
        """Which rows are whole calls. Those may have no segment at all."""
        if self.is_plain:
            return np.zeros(len(self), dtype=np.bool_)
        is_turn = np.append(self.turns > 0, False)
        return np.where(run_lengths(self.offsets), is_turn[self.offsets[:-1]], True)

    @cached_property
    def rows(self) -> Ints:
        """That of each segment."""
        return owners(self.offsets)

    def may_be_callers(self) -> Bools:
        """The caller's segments or, in a row that has none, all but the agent's."""
        is_callers = self.speakers == CALLER
        has_caller = np.bincount(self.rows, is_callers, len(self)) > 0
        may_be: Bools = np.where(has_caller[self.rows], is_callers, self.speakers != AGENT)
        return may_be

    def are_silent(self) -> Bools:
        """Which rows are calls in which the caller says nothing."""
        if not self.has_turns.any():
            return self.has_turns
        said, segments = self.segments.readable(), np.flatnonzero(self.may_be_callers())
        is_silent = self.has_turns.copy()
        # The first turn nearly always settles it, and then the others need not be read.
        for some in segments[np.diff(self.rows[segments], prepend=-1) > 0], segments:
            unsettled = some[is_silent[self.rows[some]]]
            has_text = np.fromiter(map(bool, map(str.strip, pick(said, unsettled))), np.bool_)
            is_silent[self.rows[unsettled[has_text]]] = False
        return is_silent

    def segment_of(self, rows: Ints, turns: Ints) -> Ints:
        """That of one turn in each of these rows. For the turn 0 it may be one past the last."""
        width = int(self.turns.max(initial=0)) + 1
        return (self.rows * width + self.turns).searchsorted(rows * width + turns)

    def context(self, kind: int) -> list[str]:
        return self.contexts[kind] if kind < len(self.contexts) else [""] * len(self)

    def characters(self) -> int:
        return sum(map(len, self.segments.strings))

    def words(self) -> Tokens:
        """What the recipe starts from."""
        return self._joined(self.segments.words())

    def words_of_texts(self) -> Tokens:
        return self.segments.words_of_strings() if self.is_plain else tokenise(self.texts)

    def tokens(self, recipe: Recipe) -> Tokens:
        return self._joined(self.segments.tokens(recipe))

    def terms(self, recipe: Recipe) -> Terms:
        """The sum over a row's turns, or the weighted mean over its hypotheses."""
        terms = self.segments.terms(recipe)
        if self.is_plain:
            return terms
        weights, ngrams = self.segment_weights(recipe), []
        for part in terms.ngrams:
            values = part.values * weights.repeat(run_lengths(part.offsets))
            ngrams.append(NGrams(part.ids, values, part.offsets[self.offsets]))
        joined = Terms(terms.words, tuple(ngrams))
        return joined.binary() if recipe.binary else joined

    def segment_weights(self, recipe: Recipe) -> Floats:
        """1 for a turn or a text. A row's hypotheses share 1 between them."""
        weights: Floats = np.exp(self.log_scores / np.float32(recipe.hypothesis_temperature))
        weights /= np.where(self.turns > 0, 1, run_sums(weights, self.offsets)[self.rows])
        return weights

    def take(self, rows: Ints) -> "Calls":
        if self.is_plain:
            return Calls.of(self.segments.take(rows))
        return self.regrouped(*take_runs(self.offsets, rows), rows)

    def blocks(self, costs: Ints | int, most: int) -> "Iterable[Calls]":
        """Some rows at a time, whose costs add up to about `most`. There is always one block."""
        offsets = offsets_of(np.full(len(self), costs))
        if offsets[-1] <= most:
            return [self]
        return (self.take(np.arange(rows.start, rows.stop)) for rows in run_blocks(offsets, most))

    def regrouped(self, segments: Ints, offsets: Ints, rows: Ints) -> "Calls":
        """New rows of some of the segments, each with the context of one of these `rows`."""
        return Calls(
            self.segments.take(segments),
            offsets,
            self.turns[segments],
            self.speakers[segments],
            self.log_scores[segments],
            tuple(pick(context, rows) for context in self.contexts),
        )

    def keeping(self, is_kept: Bools) -> "Calls":
        """The same rows with only some of their segments."""
        offsets = offsets_of(np.bincount(self.rows[is_kept], minlength=len(self)))
        return self.regrouped(np.flatnonzero(is_kept), offsets, np.arange(len(self)))

    def in_context(self, texts: list[str] | Texts, rows: Ints) -> "Calls":
        """A row for each text, with the context of one of these rows."""
        return Calls.of(texts, tuple(pick(context, rows) for context in self.contexts))

    def distinct(self) -> "tuple[Calls, Ints]":
        """The distinct calls, and each row's index among them."""
        segments, numbers = self.segments.distinct()
        if self.is_plain:
            return Calls.of(segments), numbers
        said = numbers, self.log_scores.view(np.int32), self.turns, self.speakers
        keys = run_sums(scrambled(sequence_keys(said)), self.offsets)
        contexts = [numbered(context)[1] for context in self.contexts]
        firsts, numbers = distinct(sequence_keys([keys, *contexts]))
        return self.take(firsts), numbers

    def followed_by(self, others: "Calls") -> "Calls":
        segments = self.segments.followed_by(others.segments)
        if self.is_plain and others.is_plain:
            return Calls.of(segments)
        kinds = range(max(len(self.contexts), len(others.contexts)))
        return Calls(
            segments,
            joined_runs([self.offsets, others.offsets]),
            np.append(self.turns, others.turns),
            np.append(self.speakers, others.speakers),
            np.append(self.log_scores, others.log_scores),
            tuple(self.context(kind) + others.context(kind) for kind in kinds),
        )

    def without_words(self, dropped: Ints) -> "Calls":
        """Each row less every use of one word, given as an index of `words().words`."""
        return replace(self, segments=self.segments.without_words(dropped[self.rows]))

    def _joined(self, tokens: Tokens) -> Tokens:
        return tokens if self.is_plain else replace(tokens, offsets=tokens.offsets[self.offsets])

    def _by_row(self, said: list[str]) -> list[str]:
        if self.is_plain:
            return said
        rows = zip(pairwise(self.offsets.tolist()), self.has_turns.tolist(), strict=True)
        return [
            "\n".join(said[start:end]) if whole else said[start] for (start, end), whole in rows
        ]


@lru_cache(4)
def _plain_segments(count: int) -> list[Array]:
    """The turns, speakers and log scores of plain texts. They are read-only, and take no memory."""
    values = np.int32(0), np.int32(UNNAMED), np.float32(0)
    return [np.ndarray(count, value.dtype, value, strides=[0]) for value in values]
