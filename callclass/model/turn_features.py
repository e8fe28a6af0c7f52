"""What a turn shows, whatever its topic, of whether it is a request and whose it is."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

import numpy as np

from callclass.core.arrays import Bools, Floats, Ints, Keys, Sparse, owners, run_lengths, run_sums
from callclass.core.hashing import KeyIndex, sequence_keys
from callclass.core.stored import Between
from callclass.features.bag_keys import word_keys
from callclass.model.pieces import Pieces
from callclass.text.digits import has_long_number
from callclass.text.private_words import DIGITS_OF_WORD
from callclass.text.terms import Terms
from callclass.text.tokeniser import spaceless
from callclass.text.tokens import Tokens

# English words and pairs. They are only a start: calls in any language teach the rest.
_REQUEST = """i need, i want, i wanna, i'd like, would like, i'm calling, calling about, calling to,
calling because, trying to, wondering, can i, can you, could you, could i, how do, how can, how
much, help me, need to, want to, wanted to, like to, have to, question, problem, please"""
_ROUTINE = "thank, thanks, bye, goodbye, how are, name is, number is, address is, email is"
_AGENT = """i help, i assist, help you, assist you, for calling, anything else, for you, your,
you like, you want, you need, let me, one moment"""


def _phrases(listed: str) -> list[str]:
    return [" ".join(phrase.split()) for phrase in listed.split(",")]


@dataclass(frozen=True)
class TurnFeatures:
    # A row for each turn: 1, its log length, and whether it has a request cue, a routine cue and
    # a number.
    of_request: Floats
    # Whether it has a request cue and an agent's cue, is a question, and opens the call.
    of_role: Floats
    keys: Keys  # a hash of each word and pair
    turn_of_key: Ints
    word_count: int  # the keys after these are pairs

    def term_values(self) -> Floats:
        """For each turn, the value of each of its terms, so that all turns have length 1."""
        counts = np.bincount(self.turn_of_key, minlength=len(self.of_role))
        values: Floats = 1 / np.sqrt(counts.clip(1))
        return values

    @cached_property
    def term_matrix(self) -> tuple[Keys, Sparse]:
        """For training: the terms that are said more than once, and turns x those."""
        from scipy.sparse import csr_array

        keys, columns, uses = np.unique(self.keys, return_inverse=True, return_counts=True)
        entries = self.term_values()[self.turn_of_key], (self.turn_of_key, columns)
        matrix: Sparse = csr_array(entries, shape=(len(self.of_role), len(keys)))
        return keys[uses > 1], matrix[:, np.flatnonzero(uses > 1)]


@dataclass(frozen=True)
class Cues:
    request: list[str] = field(default_factory=lambda: _phrases(_REQUEST))
    routine: list[str] = field(default_factory=lambda: _phrases(_ROUTINE))
    agent: list[str] = field(default_factory=lambda: _phrases(_AGENT))
    digits: list[str] = field(default_factory=lambda: sorted(DIGITS_OF_WORD))
    usual_words: Annotated[float, Between(1, 1000)] = 8.0
    # Lengths beyond these say no more of whether a turn is a request.
    fewest_words: Annotated[float, Between(1, 1000)] = 2.0
    most_words: Annotated[float, Between(1, 1000)] = 24.0

    def features(self, pieces: Pieces) -> TurnFeatures:
        words = pieces.calls.segments.words_of_strings()
        tokens = Tokens(words.words, words.ids, words.offsets[pieces.calls.offsets])
        terms = Terms.of(tokens, 2, extras=True)
        hashes = word_keys(terms.words).view(np.int64)
        keys = np.concatenate([sequence_keys(hashes[part.ids]) for part in terms.ngrams[:2]])
        turn_of_key = np.concatenate([owners(part.offsets) for part in terms.ngrams[:2]])
        index, kinds = self._index
        found = index.find(keys)
        has = np.zeros((4, len(pieces)), dtype=np.bool_)
        has[kinds[found[found >= 0]], turn_of_key[found >= 0]] = True
        request, routine, agent, asks = has
        # In a script without spaces, a token is only part of a word.
        sizes = run_sums((1 - spaceless(tokens.words) / 2)[tokens.ids], tokens.offsets)
        length = np.log(sizes.clip(self.fewest_words, self.most_words) / self.usual_words)
        others = routine & ~request, self._have_numbers(tokens) & ~request
        return TurnFeatures(
            np.column_stack([np.ones(len(pieces)), length, request, *others]),
            1.0 * np.column_stack([request & ~agent, agent, asks, pieces.turns == 1]),
            keys,
            turn_of_key,
            len(tokens.ids),
        )

    def _have_numbers(self, tokens: Tokens) -> Bools:
        """Whether each row has three digits in a run of words, or four in one word."""
        spoken = set(self.digits)
        digits = [
            3
            if not word.isalpha() and has_long_number(word)
            else word in spoken or word.isdecimal()
            for word in tokens.words
        ]
        counts = np.array(digits, dtype=np.int8)[tokens.ids]
        rows = np.arange(len(tokens)).repeat(run_lengths(tokens.offsets))
        is_run = counts == 3
        is_run[2:] |= (counts[:-2] * counts[1:-1] * counts[2:] > 0) & (rows[:-2] == rows[2:])
        return np.bincount(rows[is_run], minlength=len(tokens)) > 0

    @cached_property
    def _index(self) -> tuple[KeyIndex, Ints]:
        """The cues' keys, and the kind of each."""
        kinds = self.request, self.routine, self.agent, ["?"]
        words = (phrase.split() or [""] for phrases in kinds for phrase in phrases)
        keys = [sequence_keys(word_keys(phrase).view(np.int64)[:, None]) for phrase in words]
        return KeyIndex(np.concatenate(keys)), np.arange(4).repeat(list(map(len, kinds)))
