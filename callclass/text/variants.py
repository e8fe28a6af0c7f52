"""Variants of rows, each given by the few terms that it gains and loses."""

import numpy as np

from callclass.core.arrays import Bools, Floats, Ints, offsets_of, owners
from callclass.core.frozen import frozen
from callclass.text.terms import NGrams, Terms
from callclass.text.tokeniser import spaceless
from callclass.text.tokens import Tokens


@frozen
class Variants:
    terms: Terms  # of the whole rows
    rows: Ints  # which of those each variant is of
    changes: Terms  # for each variant, with the same words; a loss has a negative value


def deletions(
    tokens: Tokens, weights: Floats, variant_of_token: Ints, variants: int, longest: int
) -> list[NGrams]:
    """For each variant, how `Recipe.terms` changes once its tokens are gone.

    Each row of tokens has a weight. A token of the variant -1 stays. A variant's tokens go one
    by one from the left: each takes the n-grams that hold it, and adds those that span its gap.
    """
    is_character = np.append(spaceless(tokens.words), [False, False])
    most = longest + bool(longest > 1 and is_character.any())
    rows = owners(tokens.offsets)
    ids, places = _padded(tokens, rows, most - 1)
    owner = np.full(len(ids), -1, dtype=np.int32)
    owner[places] = variant_of_token
    gone = variant_of_token.argsort(kind="stable")[np.count_nonzero(variant_of_token < 0) :]
    places, values = places.take(gone), weights.take(rows.take(gone))
    offsets = offsets_of(np.bincount(owner.take(places), minlength=variants))
    before = [ids.take(earlier) for earlier in _earlier_places(owner, places, most - 1)]
    after = [ids.take(places + step) for step in range(1, most)]
    token, changes = ids.take(places), []
    for length in range(1, most + 1):
        lost = [[*before[most - 1 - n :], token, *after[: length - 1 - n]] for n in range(length)]
        gained = [[*before[most - 1 - n :], *after[: length - n]] for n in range(1, length)]
        ngrams = np.array(
            [np.column_stack(place).ravel() for place in zip(*lost, *gained, strict=True)]
        )
        signed = np.column_stack([-values] * len(lost) + [values] * len(gained)).ravel()
        signed *= _are_terms(ngrams, is_character, longest)
        changes.append(NGrams(ngrams, signed, offsets * (len(lost) + len(gained))))
    return changes


def _padded(tokens: Tokens, rows: Ints, width: int) -> tuple[Ints, Ints]:
    """The ids with so many STARTs before each row and ENDs after it, and each token's place."""
    start, end = len(tokens.words), len(tokens.words) + 1
    ids = np.full(len(tokens.ids) + 2 * width * len(tokens), end, dtype=np.int32)
    places = np.arange(len(rows)) + (2 * rows + 1) * width
    for step in range(1, width + 1):
        ids[places - step] = start
    ids[places] = tokens.ids
    return ids, places


def _earlier_places(owner: Ints, places: Ints, count: int) -> list[Ints]:
    """The `count` places before each, left to right, that are not its own variant's."""
    is_new_run = np.diff(owner, prepend=-2) != 0
    run_starts = np.maximum.accumulate(np.arange(len(owner)) * is_new_run)
    variants, earlier = owner.take(places), list[Ints]()
    for _ in range(count):
        places = places - 1
        places = np.where(owner.take(places) == variants, run_starts.take(places) - 1, places)
        earlier.insert(0, places)
    return earlier


def _are_terms(ids: Ints, is_character: Bools, longest: int) -> Bools:
    """Which of these n-grams `Terms.of` would count."""
    if len(ids) > longest:
        return np.asarray(is_character.take(ids).all(axis=0))
    are_words = ids < len(is_character) - 2
    return np.asarray(are_words.any(axis=0) if len(ids) == 2 else are_words.all(axis=0))
