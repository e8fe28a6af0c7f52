"""What a turn shows, whatever its topic, of whether it is a request and whose it is."""

from dataclasses import field
from functools import cached_property
from typing import Annotated

import numpy as np

from callclass.core.arrays import Array, Bools, Floats, Ints, run_lengths, run_sums
from callclass.core.frozen import frozen
from callclass.core.hashing import KeyIndex, sequence_keys
from callclass.core.stored import Between
from callclass.features.bag_keys import word_keys
from callclass.model.pieces import Pieces
from callclass.model.turn_terms import TurnTerms
from callclass.text.digits import has_long_number
from callclass.text.private_words import DIGITS_OF_WORD
from callclass.text.tokeniser import spaceless
from callclass.text.tokens import Tokens

# English words and pairs. They are only a start: calls in any language teach the rest.
_REQUEST = """i need, i want, i wanna, i'd like, would like, i'm calling, calling about, calling to,
calling because, trying to, wondering, can i, can you, could you, could i, how do, how can, how
much, help me, need to, want to, wanted to, like to, have to, question, problem, please"""
_ROUTINE = "thank, thanks, bye, goodbye, how are, name is, number is, address is, email is"
_AGENT = """i help, i assist, help you, assist you, for calling, anything else, for you, your,
you like, you want, you need, you can, let me, one moment, press"""
_FIRST_PERSON = "i, i'm, i've, i'd, i'll, me, my, we, we're, we've, us, our"


def _phrases(listed: str) -> list[str]:
    return [" ".join(phrase.split()) for phrase in listed.split(",")]


@frozen
class TurnFeatures:
    # A row for each turn: 1, its log length, and whether it has a request cue, a routine cue and
    # a number.
    of_request: Floats
    # Whether it has a request cue and an agent's cue, is a question, and opens the call.
    of_role: Floats
    terms: TurnTerms


@frozen
class Cues:
    request: list[str] = field(default_factory=lambda: _phrases(_REQUEST))
    routine: list[str] = field(default_factory=lambda: _phrases(_ROUTINE))
    agent: list[str] = field(default_factory=lambda: _phrases(_AGENT))
    second_person: list[str] = field(default_factory=lambda: ["you"])
    first_person: list[str] = field(default_factory=lambda: _phrases(_FIRST_PERSON))
    digits: list[str] = field(default_factory=lambda: sorted(DIGITS_OF_WORD))
    usual_words: Annotated[float, Between(1, 1000)] = 8.0
    # Lengths beyond these say no more of whether a turn is a request.
    fewest_words: Annotated[float, Between(1, 1000)] = 2.0
    most_words: Annotated[float, Between(1, 1000)] = 24.0

    def features(self, pieces: Pieces) -> TurnFeatures:
        words = pieces.calls.segments.words_of_strings()
        tokens = Tokens(words.words, words.ids, words.offsets[pieces.calls.offsets])
        terms, (index, bit_of_cue) = TurnTerms.of(tokens), self._index
        bits = terms.reduced(np.bitwise_or, bit_of_cue.take(index.find(terms.keys) + 1))
        request, routine, agent, you, me, asks = (bits & (1 << kind) > 0 for kind in range(6))
        could_be_agents = agent | (asks & you & ~me)  # either side may ask "can you ...?"
        word_counts = _word_counts(tokens).clip(self.fewest_words, self.most_words)
        length = np.log(word_counts / self.usual_words)
        others = routine & ~request, self._have_numbers(tokens) & ~request
        return TurnFeatures(
            np.column_stack([np.ones(len(pieces)), length, request, *others]),
            1.0 * np.column_stack([request & ~could_be_agents, agent, asks, pieces.turns == 1]),
            terms,
        )

    def _have_numbers(self, tokens: Tokens) -> Bools:
        """Whether each row has three digits or numbers in a run, or a long number in one word."""
        words, spoken = tokens.words, set(self.digits)
        is_long = [not word.isalpha() and bool(has_long_number(word)) for word in words]
        is_short = [word in spoken or word.isdecimal() for word in words]
        kinds = np.maximum(2 * np.array(is_long, np.int8), np.array(is_short, np.int8))
        kinds = kinds.take(tokens.ids)
        places = np.flatnonzero(kinds)
        rows = tokens.offsets.searchsorted(places, side="right") - 1
        ends_a_number = kinds[places] == 2
        ends_a_number[2:] |= (places[2:] - places[:-2] == 2) & (rows[2:] == rows[:-2])
        return np.bincount(rows[ends_a_number], minlength=len(tokens)) > 0

    @cached_property
    def _index(self) -> tuple[KeyIndex, Ints]:
        """The cues' keys; and after a 0 for other terms, a bit for the kind of each."""
        persons = self.second_person, self.first_person
        kinds = self.request, self.routine, self.agent, *persons, ["?"]
        words = (phrase.split() or [""] for phrases in kinds for phrase in phrases)
        keys = [sequence_keys(word_keys(phrase).view(np.int64)[:, None]) for phrase in words]
        bits = np.array([0, 1, 2, 4, 8, 16, 32], dtype=np.uint8).repeat([1, *map(len, kinds)])
        return KeyIndex(np.concatenate(keys)), bits


def _word_counts(tokens: Tokens) -> Array:
    """In a script without spaces, a token is about half of a word."""
    counts: Array = run_lengths(tokens.offsets)
    if (is_character := spaceless(tokens.words)).any():
        counts = counts - run_sums(is_character.take(tokens.ids) / 2, tokens.offsets)
    return counts
