"""From a corpus to a model: featurise once, calibrate on held-out rows, then fit them all."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from callclass.arrays import Bools, Floats, Ints, pick
from callclass.classifiers.base import Classifier, Examples
from callclass.classifiers.registry import Settings, Value
from callclass.evaluation.splits import held_out_folds
from callclass.features.selection import best_terms
from callclass.features.subwords import Subwords
from callclass.features.terms import Terms
from callclass.features.vocabulary import Vocabulary
from callclass.model.calibration import Calibration, HeldOut
from callclass.model.extractor import Extractor
from callclass.model.featuriser import Featuriser, known_share, terms_for
from callclass.model.model import Model
from callclass.workers import meanwhile
from callclass.workflows.corpus import Corpus

if TYPE_CHECKING:
    from callclass.features.encoder import Encoder

CALIBRATION_FOLDS = 6
ENOUGH_HELD_OUT = 1500
MOST_HELD_OUT = 20_000
# `subword` keeps its commonest terms within this many weights (128 MB), and likewise its letters.
MOST_WEIGHTS = 1 << 25


@dataclass(frozen=True)
class Plan:
    settings: Settings
    extractor: Extractor
    select: str | None = None
    top: int = 0
    balance: bool = False
    calibrate: bool = True
    seed: int = 0
    encoder: "Encoder | None" = None


class Trainer:
    """A corpus, featurised once, from which classifiers can be fitted on any of its rows."""

    def __init__(self, corpus: Corpus, plan: Plan) -> None:
        self.corpus, self.plan = corpus, plan
        self._classes = len(corpus.names)
        # Rows with the same text and label are one example.
        pairs, self._example_of = np.unique(
            corpus.said.astype(np.int64) * self._classes + corpus.labels, return_inverse=True
        )
        self._said, self._labels = np.divmod(pairs, self._classes)
        reads = plan.settings.reader.reads
        # In one order, so that text and the features made from it give the same model.
        self._terms = terms_for(plan.extractor, reads, corpus.utterances).with_sorted_words()
        self.featuriser = self._fit_featuriser(self._terms, reads)
        self._features = self.featuriser.features(corpus.utterances, self._terms).in_column_order()

    def model(self) -> Model:
        plan, corpus = self.plan, self.corpus
        algorithm = plan.settings.algorithm.load()
        folds = list(self._calibration_folds())
        if not plan.calibrate:
            # The last fold tunes the classifier, which must not depend on calibration.
            folds = folds[-1:] if algorithm.needs_tuning else []
        everything = np.ones(len(corpus), dtype=np.bool_)
        if folds and algorithm.needs_tuning:
            parts = []
            for held in folds:
                tuned = self.tuned(self.fit(~held), held)
                if plan.calibrate:
                    parts.append(self.held_out(tuned, held))
            classifier = self.fit(everything).tuned_like(tuned)
        else:
            classifier, parts = meanwhile(
                lambda: self.fit(everything),
                lambda held: self.held_out(self.fit(~held), held),
                folds,
            )
        held_out = HeldOut.joined(parts) if parts else None
        return Model(
            plan.settings,
            corpus.names,
            self.featuriser,
            classifier,
            Calibration.fit(held_out),
            np.bincount(corpus.labels, minlength=self._classes),
            (),
            self._facts(held_out),
        )

    def wordless_classes(self) -> list[str]:
        """The classes whose every row has lost all its words, or never had any."""
        has_words = np.diff(self._terms.grams[0].offsets)[self._said] > 0
        usable = np.bincount(self._labels, has_words, self._classes)
        return pick(self.corpus.names, np.setdiff1d(self._labels, np.flatnonzero(usable)))

    def examples(self, rows: Bools) -> Examples:
        weights = self._example_weights(rows)
        kept = np.flatnonzero(weights)
        said = self._said[kept]
        is_every_text = np.array_equal(said, np.arange(len(self._features)))
        features = self._features if is_every_text else self._features.take(said)
        return Examples(features, self._labels[kept], weights[kept], self._classes)

    def fit(self, rows: Bools) -> Classifier:
        settings = self.plan.settings
        return settings.algorithm.load().fit(self.examples(rows), settings, self.plan.seed)

    def tuned(self, classifier: Classifier, held: Bools) -> Classifier:
        return classifier.tuned(self.examples(held))

    def held_out(self, classifier: Classifier, held: Bools) -> HeldOut:
        """What a classifier that was fitted to the other rows makes of these."""
        corpus = self.corpus
        said = corpus.said[held]
        is_known = np.zeros(len(self._terms.words), dtype=np.bool_)
        trained = np.flatnonzero(np.bincount(corpus.said[~held]))
        is_known[self._terms.grams[0].take(trained).ids[0]] = True
        verdict = classifier.verdict(self._features.take(said))
        support = np.zeros(len(said)) if verdict.support is None else verdict.support
        known = known_share(self._terms.take(said), is_known)
        return HeldOut(verdict.scores, support, known, corpus.labels[held], corpus.weights[held])

    def _calibration_folds(self) -> Iterator[Bools]:
        """As few folds as give enough held-out rows."""
        labels = self.corpus.labels
        count = max(CALIBRATION_FOLDS, -(-len(labels) // MOST_HELD_OUT))
        folds = held_out_folds(labels, count, self.plan.seed)
        total = 0
        for fold in range(count):
            held = folds == fold
            if total < ENOUGH_HELD_OUT and held.any():
                total += int(held.sum())
                yield held

    def _example_weights(self, rows: Bools) -> Floats:
        weights = self.corpus.weights * rows
        if self.plan.balance:
            totals = np.bincount(self.corpus.labels, weights, self._classes)
            even = totals.sum() / np.count_nonzero(totals)
            weights = weights * even / np.where(totals > 0, totals, 1)[self.corpus.labels]
        return np.bincount(self._example_of, weights, len(self._said)).astype(np.float64)

    def _fit_featuriser(self, terms: Terms, reads: tuple[str, ...]) -> Featuriser:
        plan = self.plan
        vocabulary = Vocabulary.of(terms)
        if plan.select:
            weights = self._example_weights(np.ones(len(self.corpus), dtype=np.bool_))
            counts = vocabulary.counts(terms)[self._said]
            vocabulary = vocabulary.select(
                best_terms(counts, self._labels, weights, self._classes, plan.select, plan.top)
            )
        if "subwords" not in reads:
            return Featuriser(plan.extractor, reads, vocabulary)
        most = MOST_WEIGHTS // self._classes
        uses: Ints = np.bincount(vocabulary.counts(terms).indices, minlength=len(vocabulary))
        if len(vocabulary) > most:
            commonest = np.sort(np.argsort(-uses, kind="stable")[:most])
            vocabulary, uses = vocabulary.select(commonest), uses[commonest]
        # Letters would bring back what selection dropped, and class names have no spelling.
        most_grams = 0 if plan.select or plan.extractor.term_classes else most
        return Featuriser(
            plan.extractor, reads, vocabulary, Subwords.fit(terms, uses, most_grams), plan.encoder
        )

    def _facts(self, held_out: HeldOut | None) -> dict[str, Value]:
        plan = self.plan
        facts: dict[str, Value] = {"rows": len(self.corpus), "seed": plan.seed}
        if plan.select:
            facts["selection"] = f"{plan.select} top {plan.top}"
        if plan.balance:
            facts["balanced"] = "yes"
        facts["held_out_rows"] = len(held_out.labels) if held_out else 0
        if held_out:
            facts["held_out_accuracy"] = held_out.accuracy()
        return facts
