"""Find the labels that are likeliest to be wrong."""

from dataclasses import replace
from itertools import chain, compress

import numpy as np

from callclass.core.arrays import Bools, Floats, Ints, numbered, offsets_of, pick
from callclass.core.feedback import track
from callclass.core.hashing import sequence_keys
from callclass.core.parallel import in_processes
from callclass.core.softmax import softmax_in_place
from callclass.data.dataset import Dataset
from callclass.data.labels import Labels, on_one_table
from callclass.data.splits import held_out_folds
from callclass.evaluation.bags import BagLabels
from callclass.evaluation.outcomes import Result
from callclass.features.bag_keys import BAG_OF_STEMS, bag_keys
from callclass.learning.trainer import Trainer
from callclass.learning.training_options import TrainingOptions
from callclass.model.held_out import HeldOut
from callclass.model.logistic import fit_rising, sigmoid
from callclass.text.masks import hidden
from callclass.text.tokeniser import tokenise

# More folds leave each model more rows, which matters less the more there are.
MOST_FOLDS, CLASS_ROWS_FOR_TWO = 6, 10_000
DISPUTED = 0.1  # the score from which a row is listed
SLIP_RATE = 0.02  # the prior probability that a label was picked at random


def doubtful_rows(dataset: Dataset, options: TrainingOptions) -> tuple[Ints, Bools, Labels, Floats]:
    """The rows, worst first. For each: whether its bag conflicts, a better label, and the doubt."""
    trainer = Trainer(dataset, options)
    trusted: Bools = np.ones(len(dataset), dtype=np.bool_)
    probabilities = []
    # Wrong labels mislead the models too, so a second round does without the doubtful ones.
    for done in track(range(2), "auditing", 2):
        given, best, probability = _cross_validate(trainer, trusted, options.seed + done)
        probabilities.append(probability)
        doubt = _doubt(np.exp(np.log(probabilities).mean(axis=0)), len(dataset.names))
        trusted = doubt < DISPUTED
    bags = _bag_labels(replace(dataset, labels=given))
    conflict, usual = bags.contested_rows(), bags.usual_labels()
    disputed = (best != given.ids) & (doubt >= DISPUTED)
    suggested = np.where(disputed | ~bags.outvoted_rows(), best, usual)
    rows = np.flatnonzero(conflict | disputed)
    rows = rows[np.argsort(-doubt[rows], kind="stable")]
    return rows, conflict[rows], given.with_ids(suggested[rows]), doubt[rows]


def ambiguous_bags(dataset: Dataset) -> Result:
    """A row for each ambiguous bag, those with the most outvoted rows first."""
    bags = _bag_labels(dataset)
    names = dataset.labels.cells()
    entries = bags.commonest_entries(len(names))
    starts = offsets_of(np.bincount(bags.entry_bags))
    sizes = np.bincount(bags.bag_of_row)
    outvoted = sizes - bags.entry_rows[entries[starts[:-1]]]
    listed = np.flatnonzero(bags.ambiguous())
    listed = listed[np.argsort(-outvoted[listed], kind="stable")]
    first_rows = np.unique(bags.bag_of_row, return_index=True)[1][listed]
    examples = hidden(pick(dataset.calls.texts, dataset.call_of_row[first_rows]))

    def tally(bag: int) -> str:
        in_bag = entries[starts[bag] : starts[bag + 1]]
        counted = zip(bags.entry_labels[in_bag], bags.entry_rows[in_bag], strict=True)
        return ", ".join(f"{names[label]} ({rows})" for label, rows in counted)

    return {
        "bag": BAG_OF_STEMS.tokens(tokenise(examples)).strings(),
        "rows": sizes[listed].tolist(),
        "outvoted": outvoted[listed].tolist(),
        "suggested": pick(names, bags.usual_labels()[first_rows]),
        "labels": list(map(tally, listed.tolist())),
        "example": examples,
    }


def _bag_labels(dataset: Dataset) -> BagLabels:
    """A "yes" to another prompt is another bag."""
    keys = bag_keys(dataset.calls)
    for context in dataset.calls.contexts:
        keys = np.where(keys, sequence_keys([keys, numbered(context)[1]]), keys)
    return BagLabels.of(keys[dataset.call_of_row], dataset.labels.ids)


def _cross_validate(trainer: Trainer, trusted: Bools, seed: int) -> tuple[Labels, Ints, Floats]:
    """The rows' labels; and by a model that never saw a row, its best set and the given one's."""
    dataset, labels = trainer.dataset, trainer.dataset.labels
    strata, classes = labels.strata(), len(dataset.names)
    folds = held_out_folds(strata, _fold_count(len(dataset.calls), classes), seed)
    judge = _judge_lists if labels.is_multi_label else _judge_single

    def judge_fold(fold: int) -> list[tuple[Ints, Labels, Floats]]:
        training = (folds != fold) & trusted
        # A class must not vanish because all its rows were doubted.
        vanished = np.bincount(strata[training], minlength=classes + 1) == 0
        classifier = trainer.fit(training | ((folds != fold) & vanished[strata]))
        blocks = trainer.verdicts(classifier, np.flatnonzero(folds == fold))
        return [(rows, *judge(held, dataset.names)) for rows, held in blocks]

    used = np.unique(folds[folds >= 0]).tolist()
    # An encoder's models use threads of their own.
    answers = map(judge_fold, used) if trainer.options.encoder else in_processes(judge_fold, used)
    blocks = list(chain.from_iterable(answers))
    given, *predicted = on_one_table([labels, *(block[1] for block in blocks)])
    best, probability = given.ids.copy(), np.ones(len(labels))
    for (rows, _, of_given), found in zip(blocks, predicted, strict=True):
        best[rows], probability[rows] = found.ids, of_given
    return given, best, probability


def _fold_count(calls: int, classes: int) -> int:
    """The fewest that leave enough rows. It is even, so that two cores share them."""
    rows = calls / classes
    return 2 if rows >= CLASS_ROWS_FOR_TWO else 4 if rows >= CLASS_ROWS_FOR_TWO / 4 else MOST_FOLDS


def _judge_single(held: HeldOut, names: list[str]) -> tuple[Labels, Floats]:
    """Each row's best class, and the probability of the one that it was given."""
    given = np.arange(len(held.scores)), held.true_labels()
    probabilities = softmax_in_place(held.scores / held.best_temperature())[given]
    return Labels.single(names, held.scores.argmax(axis=1)), probabilities


def _judge_lists(held: HeldOut, names: list[str]) -> tuple[Labels, Floats]:
    """Each row's likeliest list, and the probability of the least likely part of the given one."""
    truth, scores = held.truth[:, :-1], held.scores.clip(-1e3).ravel().astype(np.float64)
    fit = fit_rising(scores[:, None], 1.0 * truth.ravel(), np.ones(len(scores)), np.eye(2)[0])
    log_odds = (fit[0] * scores + fit[1]).reshape(truth.shape)
    listed = (compress(range(len(names)), row) for row in (log_odds > 0).tolist())
    probabilities = sigmoid(np.where(truth, log_odds, -log_odds).min(axis=1))
    return Labels.of_rows(names, listed, is_multi_label=True), probabilities


def _doubt(probability: Floats, classes: int) -> Floats:
    """By Bayes' rule: a slip picks any other label, and a true label follows the model."""
    slip = SLIP_RATE * (1 - probability) / max(1, classes - 1)
    doubt: Floats = slip / (slip + (1 - SLIP_RATE) * probability)
    return doubt
