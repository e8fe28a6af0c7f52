"""A scorer's log odds for rows that each lack one word or pair."""

from typing import Protocol

import numpy as np

from callclass.classifiers.base import Classifier
from callclass.core.arrays import Floats, Ints, owners, run_lengths
from callclass.core.frozen import frozen
from callclass.data.calls import Calls
from callclass.features.featuriser import Featuriser
from callclass.features.views import Features
from callclass.model.head import Head
from callclass.text.terms import NGrams, Terms, counted_once
from callclass.text.tokens import Tokens
from callclass.text.variants import Variants, deletions


class Scoring(Protocol):
    """What is needed of a `Scorer`."""

    @property
    def featuriser(self) -> Featuriser: ...

    @property
    def classifier(self) -> Classifier: ...

    @property
    def head(self) -> Head: ...

    def scores(self, features: Features) -> Floats: ...


@frozen
class Omissions:
    """What to leave out of some calls, one at a time."""

    calls: Calls
    terms: Terms  # of the calls
    words: NGrams  # distinct in each call, as indices of `calls.words().words`
    word_of_use: Ints  # for each of `calls.words().ids`, its entry of `words`, or -1
    pairs: NGrams  # of `terms`, distinct in each call. A pair's two words stay

    def falls_by_rescoring(self, scorer: Scoring, labels: Ints) -> Floats:
        """How far the log odds of each call's label fall, for each word and then for each pair."""
        calls, featuriser = self.calls, scorer.featuriser

        def log_odds(features: Features, rows: Ints) -> Floats:
            return scorer.head.log_odds_in_place(scorer.scores(features), labels[rows])

        def without_words(rows: Ints, dropped: Ints) -> Floats:
            return log_odds(featuriser.transform(calls.take(rows).without_words(dropped)), rows)

        # An encoder reads the words that are left, so it reads the whole text in that form too.
        every, rows = np.arange(len(calls)), owners(self.words.offsets)
        whole = without_words(every, np.full(len(calls), -1))
        falls = whole[rows] - without_words(rows, self.words.ids[0])
        if not len(rows := owners(self.pairs.offsets)):
            return falls
        features = featuriser.transform(calls, self.terms)
        singles, pairs, *longer = self.terms.take(rows).ngrams
        is_other = (pairs.ids != self.pairs.ids[:, owners(pairs.offsets)]).any(axis=0)
        rest = Terms(self.terms.words, (singles, pairs.where(np.asarray(is_other)), *longer))
        less = featuriser.transform_terms(rest, features.take(rows))
        return np.append(falls, log_odds(features, every)[rows] - log_odds(less, rows))

    def falls_by_difference(self, scorer: Scoring, labels: Ints) -> Floats:
        """The same, where `adds_up` allows: only the terms that change are scored again."""
        calls, featuriser = self.calls, scorer.featuriser
        variants = self._variants(featuriser)
        nothing = counted_once(np.zeros((1, 0), np.int32), np.zeros(len(calls) + 1, np.int64))
        # The bias, and what the context adds.
        blank = scorer.classifier.scores(featuriser.transform(calls, Terms([], (nothing,))))
        scores = scorer.classifier.variant_scores(featuriser.views[0], variants, blank)
        label_scores = scorer.head.label_scores(scores)
        log_odds = scorer.head.log_odds_in_place(label_scores, labels.take(variants.rows))
        falls: Floats = log_odds[-len(calls) :].take(variants.rows) - log_odds
        return falls[: -len(calls)]

    def _variants(self, featuriser: Featuriser) -> Variants:
        """One for each word, one for each pair, and then each call as it is."""
        calls, recipe, words = self.calls, featuriser.recipe, self.calls.words()
        rows = [owners(self.words.offsets), owners(self.pairs.offsets), np.arange(len(calls))]
        places = np.arange(len(words.words) + 1, dtype=np.int32)
        alone = calls.segments.refined(Tokens(words.words, places[:-1], places), recipe)
        has_token = run_lengths(alone.offsets) > 0  # a stop word has none
        changes = deletions(
            calls.segments.tokens(recipe),
            calls.segment_weights(recipe),
            self.word_of_use[has_token.take(words.ids)],
            sum(map(len, rows)),
            recipe.ngrams or 1,
        )
        if count := len(rows[1]):
            of_words = changes[1]
            added = (np.arange(len(of_words.offsets)) - len(rows[0])).clip(0, count)
            changes[1] = NGrams(
                np.hstack([of_words.ids, self.pairs.ids]),
                np.append(of_words.values, -self.pairs.values),
                of_words.offsets + added,
            )
        return Variants(self.terms, np.concatenate(rows), Terms(self.terms.words, tuple(changes)))


def adds_up(scorer: Scoring, calls: Calls) -> bool:
    """Whether scores are sums over terms, and a word's terms are the n-grams where it stands."""
    recipe = scorer.featuriser.recipe
    counts_ngrams = not (recipe.bag or recipe.binary or recipe.term_classes)
    return scorer.classifier.is_linear and counts_ngrams and calls.segments.has_word_order
