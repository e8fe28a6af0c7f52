"""Find the turn where a caller states the need, with no label to go by."""

import numpy as np

from callclass.core.arrays import Floats, Ints, best_in_groups, run_sums
from callclass.data.calls import Calls
from callclass.text.recipe import Recipe
from callclass.text.stopwords import STOP_LISTS

RARE = 3  # a word in fewer turns is likelier a name than a need
# The need comes early, so the first turn that says this share of the most is taken.
ENOUGH = 0.6


def need_turns(calls: Calls, recipe: Recipe) -> Ints:
    """For each call, an index of `calls.by_turn()`'s turns, or -1 if the caller says nothing."""
    spoken, call_of_turn, _, by_caller = calls.by_turn()
    bags = spoken.tokens(recipe).bag()
    uses = np.bincount(bags.ids, minlength=len(bags.words))
    is_empty = [word in STOP_LISTS["spoken"] or not word.isalpha() for word in bags.words]
    worth = (
        np.log(len(bags) / uses.clip(1)) * np.where(uses < RARE, 0.1, 1) * ~np.array(is_empty, bool)
    )
    said: Floats = run_sums(worth[bags.ids], bags.offsets)[by_caller]
    # A formula that many callers say word for word is a greeting, however long.
    repeats = spoken.distinct()[1]
    said /= 1 + (np.bincount(repeats)[repeats[by_caller]] - 1) * 20 / max(20, len(calls))
    own = call_of_turn[by_caller]
    most = np.zeros(len(calls))
    np.maximum.at(most, own, said)
    first = best_in_groups(own, np.minimum(said, ENOUGH * most[own]), 1)
    needs = np.full(len(calls), -1)
    needs[own[first]] = by_caller[first]
    return needs
