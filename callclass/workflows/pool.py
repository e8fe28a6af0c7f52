"""Learn from unlabelled calls: guess their labels, then train as usual on guesses and labels."""

from dataclasses import replace

import numpy as np

from callclass.arrays import Bools, Floats, Ints, places_in_groups, run_sums
from callclass.classifiers.base import Classifier
from callclass.errors import CallclassError
from callclass.feedback import note
from callclass.model.calibration import HeldOut
from callclass.model.extractor import Utterances
from callclass.model.model import Model
from callclass.streams.fields import listed
from callclass.text.tokens import Tokens
from callclass.workflows.corpus import Corpus
from callclass.workflows.guessing import Guesses, guess_labels
from callclass.workflows.sampling import MOST_UTTERANCES, sample_pool
from callclass.workflows.training import Plan, Trainer

MOST_BELIEFS = 1 << 24  # utterances x classes
# A class with this many labelled rows takes half of its guesses: the rest would add only noise.
WELL_LABELLED = 20
MOST_BOOST = 10.0


def train_with_pool(corpus: Corpus, pool: Utterances, plan: Plan) -> Model:
    tokens = plan.extractor.tokens(corpus.utterances)
    most = min(MOST_UTTERANCES, MOST_BELIEFS // len(corpus.names))
    sample = sample_pool(pool, plan.extractor, set(tokens.strings()), plan.seed, most)
    if not len(sample) and not sample.known_calls:
        raise CallclassError("the --unlabelled pool has no text; give some calls, or leave it out")
    if not len(sample):
        note("every text in the pool is among the labelled rows, so the pool adds nothing")
        return Trainer(corpus, plan).model()
    if sample.share < 1:
        note(f"using a random {sample.share * len(pool):,.0f} of the pool's {len(pool):,} rows")
    reachable = _reachable_classes(corpus, tokens, sample.tokens)
    if not reachable.any():
        if not sample.known_calls:
            raise CallclassError(
                "no labelled row has a word that the pool knows; check that --unlabelled names"
                " calls of the same kind"
            )
        note("the pool's new texts share no word with the labelled rows, so it adds nothing")
        return Trainer(corpus, plan).model()
    unlabelled = pool.take(sample.rows)
    guesses = guess_labels(
        corpus, np.flatnonzero(reachable[corpus.labels]), unlabelled, sample.calls, plan
    )
    class_rows = np.bincount(corpus.labels, minlength=len(corpus.names))
    kept = _worth_keeping(guesses, class_rows)
    if not len(kept):
        note("every class has labels enough, so the pool adds nothing")
        return Trainer(corpus, plan).model()
    model = _PoolTrainer(corpus, unlabelled.take(kept), guesses.take(kept), plan).model()
    facts = {**model.facts, "rows": len(corpus), "pool_rows": int(sample.calls[kept].sum())}
    if "held_out_accuracy" in facts:
        facts["estimated_accuracy"] = facts.pop("held_out_accuracy")
    facts.pop("held_out_rows", None)
    return replace(model, class_rows=class_rows, facts=facts)


def _reachable_classes(corpus: Corpus, tokens: Tokens, pool: Tokens) -> Bools:
    """Which classes have an example that shares a word with the pool."""
    pool_words = {pool.words[index] for index in np.unique(pool.ids)} - {"?"}
    is_shared = np.array([word in pool_words for word in tokens.words], dtype=np.int64)
    shared = run_sums(is_shared[tokens.ids], tokens.offsets)
    reachable = np.bincount(corpus.labels, shared[corpus.said], len(corpus.names)) > 0
    stranded = [corpus.names[index] for index in np.flatnonzero(~reachable)]
    if stranded and reachable.any():
        note(
            f"the pool knows no word of the examples of {listed(stranded)}, so it cannot help"
            " there; add an example in the callers' own words"
        )
    return reachable


def _worth_keeping(guesses: Guesses, class_rows: Ints) -> Ints:
    """Each class's surest guesses: nearly all if it has few labels, hardly any if it has many."""
    labels = guesses.labels
    order = np.lexsort([-guesses.sureness, labels])
    ranks = places_in_groups(labels[order])
    quotas = np.bincount(labels, minlength=len(class_rows)) / (
        1 + (class_rows / WELL_LABELLED) ** 2
    )
    return np.sort(order[ranks < np.rint(quotas)[labels[order]]])


class _PoolTrainer(Trainer):
    """Trains on labels and guesses, and calibrates on how likely each guess is to be right."""

    def __init__(self, corpus: Corpus, pool: Utterances, guesses: Guesses, plan: Plan) -> None:
        self._labelled_calls = calls = corpus.weights / np.median(corpus.weights)
        self._guesses = guesses
        guess_weights = guesses.calls * guesses.sureness / guesses.sureness.mean()
        # A few labels must not drown among many guesses.
        guessed = np.bincount(guesses.labels, guess_weights, len(corpus.names))[corpus.labels]
        boosts = np.clip(guessed / np.bincount(corpus.labels, calls)[corpus.labels], 1, MOST_BOOST)
        joined = Corpus(
            plan.extractor.joined([corpus.utterances, pool]),
            np.concatenate([corpus.said, len(corpus.utterances) + np.arange(len(pool))]),
            np.concatenate([corpus.labels, guesses.labels]),
            np.concatenate([calls * boosts, guess_weights]),
            corpus.names,
        )
        super().__init__(joined, plan)

    def tuned(self, classifier: Classifier, held: Bools) -> Classifier:
        """Tuning on guesses would only reward agreeing with whatever made them."""
        return classifier

    def held_out(self, classifier: Classifier, held: Bools) -> HeldOut:
        """A guessed row counts twice: as right and as wrong, by the belief in the prediction."""
        plain = super().held_out(classifier, held)
        labelled, guessed = np.split(held, [len(self._labelled_calls)])
        count = int(labelled.sum())
        guesses = self._guesses.take(np.flatnonzero(guessed))
        beliefs: Floats = guesses.beliefs
        predicted = plain.scores[count:].argmax(axis=1)
        is_predicted = np.arange(beliefs.shape[1]) == predicted[:, None]
        right = beliefs[is_predicted]
        rivals = np.where(is_predicted, -1, beliefs).argmax(axis=1)
        rows = np.r_[: len(plain.labels), count : len(plain.labels)]
        weights = self._labelled_calls[labelled], guesses.calls * right, guesses.calls * (1 - right)
        return HeldOut(
            plain.scores[rows],
            plain.support[rows],
            plain.known[rows],
            np.concatenate([plain.labels[:count], predicted, rivals]),
            np.concatenate(weights),
        )
