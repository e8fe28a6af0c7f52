"""Keys for bags of stems: texts that say the same words get the same key."""

from collections.abc import Sequence

import numpy as np

from callclass.arrays import Keys, lengths_of, offsets_of, owners, run_sums
from callclass.hashing import MULTIPLIER, scrambled
from callclass.text.preprocessor import BAG_OF_STEMS
from callclass.text.tokeniser import code_points
from callclass.text.tokens import Tokens


def bag_keys(raw_tokens: Tokens) -> Keys:
    """A hash of each row's set of stems, less function words. The empty set gives 0."""
    bags = BAG_OF_STEMS.refine(raw_tokens)
    return run_sums(_word_keys(bags.words).take(bags.ids), bags.offsets)


def _word_keys(words: Sequence[str]) -> Keys:
    offsets = offsets_of(lengths_of(words))
    places = (np.arange(offsets[-1]) - offsets[owners(offsets)]).astype(np.uint64)
    letters = scrambled((code_points("".join(words)) + (places << np.uint64(32))) * MULTIPLIER)
    return scrambled(run_sums(letters, offsets))
