"""Cut calls into the pieces that may each state a request: turns, sentences and stretches."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Annotated

import numpy as np

from callclass.core.arrays import (
    Array,
    Bools,
    Floats,
    Ints,
    lengths_of,
    pick,
    run_lengths,
    run_sums,
)
from callclass.core.frozen import frozen
from callclass.core.stored import Between
from callclass.data.calls import CALLER, UNNAMED, Calls
from callclass.text.recipe import Recipe
from callclass.text.sentences import OVERLAP, is_unfinished, parts_of

FAR_LONGER = 1.5  # a text is cut from this multiple of the 99th percentile in training
NEVER_CUT, ALWAYS_CUT = 200, 600  # characters
USUAL_LENGTH = 60.0  # of a request, where training has only long texts
STRETCH = 1.1  # the length of a stretch, over the usual length
_TURNS_AT_ONCE = 50_000
_CHARACTERS_A_TURN = 10  # of a long text: once it is cut, they take as much memory as a turn


@frozen
class Pieces:
    """By call, then by voice, then in the order spoken. Every call has at least one."""

    calls: Calls  # a row for each piece
    rows: Ints  # the call that each is from
    voices: Ints  # a number for each speaker of each call, ascending
    speakers: Ints  # as in `Calls`
    turns: Ints
    last_turns: Ints  # a later one, for a pair: a request that may span two turns
    is_whole_row: Bools
    stretches: Ints  # for a stretch, a number that is near those of the ones it overlaps; or 0

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def is_pair(self) -> Bools:
        return self.last_turns > self.turns

    def followed_by(self, others: "Pieces") -> "Pieces":
        (calls, more), *arrays = zip(vars(self).values(), vars(others).values(), strict=True)
        return Pieces(calls.followed_by(more), *map(np.concatenate, arrays))

    def take(self, pieces: Ints) -> "Pieces":
        calls, *arrays = vars(self).values()
        return Pieces(calls.take(pieces), *(array[pieces] for array in arrays))

    def without_overlaps(self, log_odds: Floats, margin: float) -> Bools:
        """Of pieces that share words, only the surest. A pair must beat its turns by the margin."""
        is_kept, is_pair = np.ones(len(self), dtype=np.bool_), self.is_pair
        for step in range(1, OVERLAP):
            first, second = self.stretches[:-step], self.stretches[step:]
            overlap = (first > 0) & (second > first) & (second - first < OVERLAP)
            is_kept[:-step] &= ~overlap | (log_odds[:-step] >= log_odds[step:])
            is_kept[step:] &= ~overlap | (log_odds[:-step] < log_odds[step:])
        shares_a_turn = (self.last_turns[:-1] == self.turns[1:]) & (np.diff(self.voices) == 0)
        earlier = np.flatnonzero(shares_a_turn & (is_pair[:-1] != is_pair[1:]))
        pairs, singles = earlier + is_pair[earlier + 1], earlier + is_pair[earlier]
        is_kept[pairs[log_odds[pairs] <= log_odds[singles] + margin]] = False
        is_kept[singles[is_kept[pairs]]] = False
        return is_kept

    def quotes(self, pieces: Ints) -> Array:
        """As in `Ranking`."""
        said, offsets = self.calls.segments.strings, self.calls.offsets
        spans = zip(offsets[pieces].tolist(), offsets[pieces + 1].tolist(), strict=True)
        quotes = np.array([" ".join(said[start:end]) for start, end in spans], dtype=object)
        quotes[self.is_whole_row[pieces]] = None
        return quotes


@frozen
class Cutter:
    """Lengths are in characters."""

    longest: Annotated[int, Between(0, 1 << 40)] = ALWAYS_CUT  # a longer text is cut up
    stretch: Annotated[float, Between(0, 1e12)] = USUAL_LENGTH  # where it has no sentences
    backchannel: Annotated[int, Between(0, 100)] = 8  # a turn such as "Mm-hm." interrupts nothing

    @staticmethod
    def fit(lengths: Ints) -> "Cutter":
        """From those of the utterances or turns that a classifier learns from."""
        if not len(lengths):
            return Cutter()
        usual, nearly_all = np.quantile(lengths, [0.5, 0.99]).tolist()
        return Cutter(max(NEVER_CUT, round(FAR_LONGER * nearly_all)), STRETCH * usual)

    def is_call(self, calls: Calls) -> Bools:
        """Whether each row is more than one utterance."""
        return calls.has_turns | (_lengths_of_texts(calls) > self.longest)

    def pieces(self, calls: Calls, recipe: Recipe) -> Pieces:
        """Each turn that may be the caller's, each row with no turns, and parts of long ones."""
        uncut, lengths = self._uncut(calls)
        is_long = (lengths > self.longest) & ~uncut.is_pair
        is_silent = np.bincount(uncut.rows, minlength=len(calls)) == 0
        pieces = uncut
        if is_long.any():
            pieces = pieces.followed_by(self._parts(uncut.take(np.flatnonzero(is_long)), recipe))
        if is_silent.any():
            pieces = pieces.followed_by(_blank_pieces(calls, np.flatnonzero(is_silent), recipe))
        return _in_order(pieces, len(uncut))

    def _uncut(self, calls: Calls) -> tuple[Pieces, Ints]:
        """The turns and the rows that have none, then the pairs; and the length of each."""
        lengths, rows, turns = lengths_of(calls.segments.strings), calls.rows, calls.turns
        may_be_callers = calls.may_be_callers()
        goes_on = _continuations(calls, np.flatnonzero(may_be_callers))
        is_alone = may_be_callers & ~goes_on[:-1] & ~goes_on[1:]
        pairs, is_one_sentence = self._pairs(calls, is_alone, lengths)
        may_be_callers[pairs[is_one_sentence]] = False
        singles = np.flatnonzero(may_be_callers)
        # A row's hypotheses stay together.
        is_start = (turns[singles] > 0) | (np.diff(rows[singles], prepend=-1) > 0)
        starts = np.flatnonzero(is_start & ~goes_on[singles])
        segments = np.append(singles, pairs)
        offsets = np.append(starts, np.arange(len(singles), len(segments) + 1, 2))
        firsts = segments[offsets[:-1]]
        # A pair that is surely one sentence counts as one turn.
        lasts = np.append(singles[starts], np.where(is_one_sentence, *pairs.T))
        said = calls.regrouped(segments, offsets, rows[firsts])
        # Equal pieces are equal calls, wherever they stood and whoever said them.
        said = replace(
            said, turns=said.turns.clip(0, 1), speakers=np.full_like(said.speakers, CALLER)
        )
        pieces = _unordered(said, rows[firsts], calls.speakers[firsts], turns[firsts])
        pieces = replace(pieces, last_turns=turns[lasts], is_whole_row=turns[firsts] == 0)
        spoken = run_sums(lengths[singles] * is_start, np.append(starts, len(singles)))
        return pieces, np.append(spoken, lengths[pairs].max(axis=1))

    def _pairs(self, calls: Calls, is_open: Bools, lengths: Ints) -> tuple[Ints, Bools]:
        """Each two of these turns that may be one sentence, and whether their capitals show it."""
        speakers, rows = (np.append(array, [-1, -1]) for array in (calls.speakers, calls.rows))
        firsts = np.flatnonzero(is_open & (calls.turns > 0) & (calls.speakers != UNNAMED))
        is_interrupted = speakers[firsts + 1] != speakers[firsts]
        seconds = firsts + 1 + is_interrupted
        is_near = (rows[seconds] == rows[firsts]) & (speakers[seconds] == speakers[firsts])
        is_near &= is_open.take(seconds, mode="clip")
        is_near &= ~is_interrupted | (lengths.take(firsts + 1, mode="clip") <= self.backchannel)
        said, pairs = calls.segments.strings, np.column_stack([firsts[is_near], seconds[is_near]])
        pairs = pairs[np.fromiter(map(is_unfinished, pick(said, pairs[:, 0])), np.bool_)]
        is_one_sentence = [
            second == first + 2 and said[first][0].isupper() and said[second][:1].islower()
            for first, second in pairs.tolist()
        ]
        return pairs, np.array(is_one_sentence, dtype=np.bool_)

    def _parts(self, long: Pieces, recipe: Recipe) -> Pieces:
        texts_of_pieces = long.quotes(np.arange(len(long)))
        texts_of_pieces[long.is_whole_row] = pick(
            long.calls.texts, np.flatnonzero(long.is_whole_row)
        )
        parts = [parts_of(text, self.longest, self.stretch) for text in texts_of_pieces]
        sources = np.arange(len(long)).repeat(list(map(len, parts)))
        texts = long.calls.segments.alike(list(chain.from_iterable(parts)), recipe)
        steps = np.array([step for cut in parts for step in cut.values()], dtype=np.int64)
        places = long.rows[sources], long.speakers[sources], long.turns[sources]
        pieces = _unordered(long.calls.in_context(texts, sources), *places)
        return replace(pieces, stretches=steps.cumsum() * (steps > 0))


def blocks_to_cut(calls: Calls) -> Iterable[Calls]:
    """Some rows at a time, so that their pieces take little memory. There is always one."""
    sizes = run_lengths(calls.offsets) + _lengths_of_texts(calls) // _CHARACTERS_A_TURN
    return calls.blocks(sizes, _TURNS_AT_ONCE)


def _continuations(calls: Calls, segments: Ints) -> Bools:
    """Which of these segments go on with the sentence of the one before. A last False follows.

    Recognisers and subtitles cut speech anywhere. A sentence runs from a capital to a full stop.
    """
    said, goes_on = calls.segments.strings, np.zeros(len(calls.rows) + 1, dtype=np.bool_)
    later = segments[calls.turns[segments] > 1]
    later = later[calls.speakers[later] == calls.speakers[later - 1]]
    for segment in later[calls.rows[later] == calls.rows[later - 1]].tolist():
        before = said[segment - 1]
        if not said[segment][:1].isupper() and is_unfinished(before):
            goes_on[segment] = goes_on[segment - 1] or before[0].isupper()
    for segment in np.flatnonzero(goes_on)[::-1].tolist():
        goes_on[segment] = goes_on[segment + 1] or not is_unfinished(said[segment])
    return goes_on


def _lengths_of_texts(calls: Calls) -> Ints:
    """That of each row which has no turns, or 0."""
    if not calls.has_turns.any():
        return lengths_of(calls.texts)
    lengths, rows = np.zeros(len(calls), dtype=np.int64), np.flatnonzero(~calls.has_turns)
    lengths[rows] = lengths_of(pick(calls.segments.strings, calls.offsets[rows]))
    return lengths


def _unordered(said: Calls, rows: Ints, speakers: Ints, turns: Ints) -> Pieces:
    """Pieces of one turn each, whose voices `_in_order` has yet to number."""
    zeros = np.zeros_like(rows)
    return Pieces(said, rows, zeros, speakers, turns, turns, zeros.astype(np.bool_), zeros)


def _blank_pieces(calls: Calls, rows: Ints, recipe: Recipe) -> Pieces:
    """For calls in which the caller has no turn."""
    said = calls.in_context(calls.segments.alike([""] * len(rows), recipe), rows)
    return _unordered(said, rows, np.full_like(rows, CALLER), np.zeros_like(rows))


def _in_order(pieces: Pieces, uncut: int) -> Pieces:
    """The first so many pieces are `uncut`, and come after their parts.

    Voices go by who speaks first, since the numbers of their names depend on the other rows.
    """
    names = pieces.rows * (pieces.speakers.max(initial=0) + 1) + pieces.speakers
    _, firsts, voices = np.unique(names, return_index=True, return_inverse=True)
    first_turns = pieces.turns[firsts]
    np.minimum.at(first_turns, voices, pieces.turns)
    ranks = np.lexsort([first_turns, pieces.rows[firsts]]).argsort()
    pieces = replace(pieces, voices=ranks[voices])
    order = np.lexsort(
        [np.arange(len(pieces)) < uncut, pieces.last_turns, pieces.turns, pieces.voices]
    )
    return pieces if (np.diff(order) > 0).all() else pieces.take(order)
