"""Dense vectors for texts, learnt from those texts alone. They need no word list or language."""

from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from callclass.clustering.embedding import embed
from callclass.core.arrays import Floats, Sparse, numbered, offsets_of, owners, ranges, unit_rows
from callclass.features.vocabulary import Vocabulary
from callclass.text.terms import Terms
from callclass.text.tokens import Tokens

# Co-occurrence is quadratic in a text's length.
WORDS_READ = 48
LETTERS_READ = 20
PIECE_LETTERS, STEM_LETTERS = 4, 5
PIECE_DIMENSIONS, PHRASE_DIMENSIONS = 100, 150
MOST_PIECES, MOST_PHRASES = 6_000, 12_000
LEARNT_SHARE = 0.4
AGREEMENT = 0.1, 0.4  # the mean cosines at which the rest of a call counts for nothing, and fully
SMOOTHING_ROWS = 10  # rows of zeros in every mean, so that a rare word has little effect


def text_vectors(tokens: Tokens, seed: int) -> Floats:
    """Unit rows that join two views: pieces of words, and rough stems with their pairs."""
    lengths = np.minimum(np.diff(tokens.offsets), WORDS_READ)
    ids = tokens.ids[ranges(tokens.offsets[:-1], lengths)]
    openings = Tokens(tokens.words, ids, offsets_of(lengths)).canonical()
    stems = openings.renamed([word[:STEM_LETTERS] for word in openings.words])
    phrases = Terms.of(stems, 2, extras=False)
    piece_bags = _commonest(
        incidence(openings) @ incidence(_pieces(openings.words)), 2, MOST_PIECES
    )
    phrase_bags = _commonest(Vocabulary.of(phrases).counts(phrases), 3, MOST_PHRASES)
    views = embed(piece_bags, PIECE_DIMENSIONS, seed), embed(phrase_bags, PHRASE_DIMENSIONS, seed)
    return unit_rows(np.hstack(views))


def with_encoder(learnt: Floats, encoded: Floats) -> Floats:
    """Join an encoder's vectors to those of `text_vectors`, which know the callers' jargon."""
    return unit_rows(
        np.hstack([learnt * LEARNT_SHARE**0.5, _centred(encoded) * (1 - LEARNT_SHARE) ** 0.5])
    )


def with_rest_of_call(vectors: Floats, requests: Tokens, calls: Tokens) -> Floats:
    """Add to each main request, for each other word of its call, the mean of the calls with it.

    The main requests come first. The addition counts as far as it agrees with them, which it does
    not where the rest of a call is small talk. A greeting's mean is near zero in any case.
    """
    size, bags = len(calls), incidence(Tokens.joined([calls, requests]).bag())
    bags, main = (bags[:size] - bags[size : 2 * size]).maximum(0), _centred(vectors[:size])
    shares = 1 / (bags.sum(axis=0) + SMOOTHING_ROWS)
    rest = bags @ ((bags.T @ main) * shares[:, None]) - (bags @ shares)[:, None] * main
    agreement = np.einsum("ij,ij->i", main, _centred(rest)).mean()
    weight = np.interp(agreement, AGREEMENT, [0, 1])
    if not weight:
        return vectors
    rest = np.pad(rest, [(0, len(vectors) - size), (0, 0)])
    return _centred(unit_rows(_centred(vectors) + weight * rest)).astype(vectors.dtype)


def _centred(vectors: Floats) -> Floats:
    return unit_rows(vectors - vectors.mean(axis=0))


def incidence(tokens: Tokens) -> Sparse:
    """Rows x words, with a 1 for each token."""
    ones = np.ones(len(tokens.ids), dtype=np.float32)
    entries = ones, tokens.ids, tokens.offsets.astype(np.int32)
    return csr_array(entries, shape=(len(tokens), len(tokens.words)))


def tf_idf(tokens: Tokens) -> Sparse:
    """Unit rows, in which a word counts once."""
    vectors = incidence(tokens.bag())
    vectors.data[:] = np.log((len(tokens) + 1) / np.bincount(vectors.indices)[vectors.indices])
    vectors.data /= np.sqrt(vectors.power(2).sum(axis=1))[owners(vectors.indptr)]
    return vectors


def mean_cosines(members: Sparse, vectors: Sparse) -> Floats:
    """For each row of `members`, over all pairs of the unit `vectors` that it has."""
    sizes = members.sum(axis=1).clip(2)
    cosines: Floats = ((members @ vectors).power(2).sum(axis=1) - sizes) / (sizes * (sizes - 1))
    return cosines


def _pieces(words: list[str]) -> Tokens:
    """A row for each word, holding its runs of letters, which its other forms mostly share."""
    padded = [f" {word[:LETTERS_READ]} " for word in words]
    rows = [
        [word[at : at + PIECE_LETTERS] for at in range(max(1, len(word) + 1 - PIECE_LETTERS))]
        for word in padded
    ]
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    return Tokens(*numbered(list(chain.from_iterable(rows))), offsets_of(lengths))


def _commonest(counts: Sparse, fewest_rows: int, most: int) -> Sparse:
    """Binary rows over at most `most` columns, each of which `fewest_rows` use."""
    uses = np.bincount(counts.indices, minlength=counts.shape[1])
    columns = np.argsort(-uses, kind="stable")[: min(most, (uses >= fewest_rows).sum())]
    bags: Sparse = counts[:, columns]
    bags.data[:] = 1
    return bags
