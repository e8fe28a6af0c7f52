"""Build a model's stack from the bottom: scorers of utterances, then the reader of calls."""

from dataclasses import replace
from typing import TypeAlias

import numpy as np

from callclass.classifiers.parameters import Value
from callclass.core.arrays import pick
from callclass.core.errors import CallclassError
from callclass.core.feedback import listed, note, silence
from callclass.core.limits import ACCEPT
from callclass.core.parallel import in_processes
from callclass.data.calls import Calls
from callclass.data.dataset import Dataset
from callclass.data.labels import Labels, on_one_table
from callclass.learning.call_rows import are_calls, sampled_calls
from callclass.learning.distil import Student
from callclass.learning.finder_training import adapted, finder_for
from callclass.learning.label_names import with_names
from callclass.learning.labelled_calls import RequestLearner, TrainingSet
from callclass.learning.requests import (
    by_reader,
    main_requests,
    pool_of_requests,
    without_classifier,
)
from callclass.learning.scorers import fit_scorers
from callclass.learning.trainer import Trainer
from callclass.learning.training_options import TrainingOptions
from callclass.model.call_reader import CallReader
from callclass.model.predictor import Predictor, Query, Scorer
from callclass.model.reasons import Reasons
from callclass.model.whole_calls import WholeCallReader

FOLDS, ENOUGH_HELD_OUT, MOST_HELD_OUT = 6, 1000, 2000  # calls
Facts: TypeAlias = dict[str, Value]


def find_examples(
    dataset: Dataset, options: TrainingOptions, junk: int | None = None, pool: Calls | None = None
) -> TrainingSet:
    whole = np.flatnonzero(are_calls(dataset.calls)[dataset.call_of_row])
    finder = finder_for(dataset.calls, options.recipe, options.seed, pool)
    if not len(whole):
        return TrainingSet(finder, dataset, whole)
    return RequestLearner(dataset, whole, options, junk).learn(finder)


def as_requests(dataset: Dataset, options: TrainingOptions) -> Dataset:
    """The same rows, with each call cut down to its requests unless it is better read whole."""
    examples = find_examples(dataset, options)
    if examples.are_whole_calls or not len(examples.sources):
        return dataset
    if dataset.labels.is_multi_label:  # a request that went unseen would look like a wrong label
        sample = sampled_calls(dataset.calls, options.seed)
        find = without_classifier(examples.finder, options.recipe, sample)
        every = main_requests(
            dataset.calls, find, lambda found: np.flatnonzero(found.probabilities)
        )
        return dataset.with_calls(every)
    reader = CallReader.of(_trial(examples.dataset, options), examples.finder, dataset.labels)
    return dataset.with_calls(main_requests(dataset.calls, by_reader(reader)))


def build_stack(
    given: Dataset, pool: Calls | None, options: TrainingOptions, junk: int | None, ceiling: float
) -> tuple[Predictor, Facts]:
    """The stack, and facts about its training."""
    found = find_examples(given, options, junk, pool)
    finder, dataset = found.finder, with_names(found.dataset, pool, options)
    if not len(dataset):
        raise CallclassError("every text is empty, and the labels have no words")
    if unnamed := pick(dataset.names, np.flatnonzero(dataset.labels.counts() == 0)):
        note(f"{listed(unnamed)} can never be predicted, with no example and no words")
    if pool is not None and not found.are_whole_calls and are_calls(pool).any():
        trial = CallReader.of(_trial(dataset, options), finder, given.labels)
        trial = adapted(trial, sampled_calls(pool, options.seed), junk)[0]
        finder, pool = trial.finder, pool_of_requests(trial, pool, junk, options.seed) or None
    facts: Facts = {}
    if pool is not None:
        labelled, dataset = len(dataset), _with_pool(dataset, pool, options)
        if len(dataset) > labelled:
            calls = dataset.test_weights[labelled:].clip(1)[dataset.weights[labelled:] > 0]
            facts["pool_rows"] = round(float(calls.sum()))
        elif len(found.dataset):  # an unused pool leaves no trace in the names
            dataset = with_names(found.dataset, None, options)
    trainer = Student(dataset, options) if options.distil else Trainer(dataset, options)
    if wordless := trainer.wordless_classes():
        note(f"no example of {listed(wordless)} has a word left to learn from")
    scorers, held_out_facts = fit_scorers(trainer, ceiling)
    if isinstance(trainer, Student):
        scorers = scorers.with_scorers(trainer.with_borrowed_words)
    reader, facts = CallReader.of(scorers, finder, given.labels), facts | held_out_facts
    if found.are_whole_calls:
        return WholeCallReader(reader), facts
    reader, call_facts = _calibrated(reader, trainer, found, given, junk)
    return reader, facts | call_facts


def _trial(dataset: Dataset, options: TrainingOptions, *, with_encoder: bool = False) -> Predictor:
    options = options if with_encoder else options.for_trials()
    with silence():
        return fit_scorers(Trainer(dataset, replace(options, calibrate=True)))[0]


def _with_pool(dataset: Dataset, pool: Calls, options: TrainingOptions) -> Dataset:
    """Lists are not spread among neighbours as single labels are: a trial's sure ones are taken."""
    if not dataset.labels.is_multi_label:
        from callclass.learning.pool import with_guesses

        return with_guesses(dataset, pool, options)
    pool = pool.take(np.random.default_rng(options.seed).permutation(len(pool))[: 4 * len(dataset)])
    ranking = _trial(dataset, options, with_encoder=options.distil).rank(pool, Query())
    sure = np.flatnonzero(ranking.confidence >= ACCEPT)
    given, guessed = on_one_table([dataset.labels, ranking.take(sure).as_labels(dataset.names)])
    labels = given.with_ids(np.append(given.ids, guessed.ids))
    weights = np.median(dataset.weights) * ranking.confidence[sure]
    return dataset.with_rows(pool.take(sure), labels, weights, 0 * weights)


def _calibrated(
    reader: CallReader, trainer: Trainer, found: TrainingSet, given: Dataset, junk: int | None
) -> tuple[CallReader, Facts]:
    """Where most rows are calls, on what it makes of some when it is fitted without them."""
    calls = np.flatnonzero(are_calls(given.calls)[given.call_of_row])
    finder_without, options = found.finder_without, trainer.options
    if not finder_without or 2 * len(calls) <= len(given):
        return reader, {}
    # The finder's sample came from the other end of this order.
    calls = np.random.default_rng(options.seed).permutation(calls)[::-1]
    size = min(MOST_HELD_OUT, len(calls) // FOLDS) * options.calibrate
    if not size:
        return reader, {"trained_on": "calls"}

    def read(start: int) -> tuple[Reasons, Labels]:
        rows, held = calls[start : start + size], np.zeros(len(trainer.dataset), dtype=np.bool_)
        held[: len(found.sources)] = np.isin(found.sources, rows)
        of_fold = trainer.without_labels_of(held)
        scorer = Scorer(of_fold.featuriser, reader.scorer.head, of_fold.fit(~held))
        trial = replace(reader, inner=scorer, finder=finder_without(rows))
        reasons = trial.reasons(given.calls.take(given.call_of_row[rows]), Query(out_of_scope=junk))
        return reasons, given.labels.take(rows)

    starts = range(0, min(ENOUGH_HELD_OUT, FOLDS * size), size)
    # An encoder's models use threads of their own.
    held_out = list(map(read, starts)) if options.encoder else in_processes(read, starts)
    reader = reader.fitted(held_out)
    is_right = [reader.answers(part, Query()).is_right(gold.dense()) for part, gold in held_out]
    accuracy, rows = float(np.concatenate(is_right).mean()), size * len(starts)
    return reader, {"trained_on": "calls", "held_out_rows": rows, "held_out_accuracy": accuracy}
