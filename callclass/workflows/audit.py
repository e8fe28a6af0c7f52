"""The `audit` command's job: find the labels that are likeliest to be wrong."""

from dataclasses import dataclass

import numpy as np

from callclass.arrays import Bools, Floats, Ints, offsets_of, pick, row_blocks
from callclass.classifiers.linear import softmax
from callclass.evaluation.bags import BagLabels
from callclass.evaluation.outcomes import Result
from callclass.evaluation.splits import stratified_folds
from callclass.features.bags import bag_keys
from callclass.feedback import track
from callclass.model.calibration import Calibration
from callclass.model.featuriser import raw_tokens
from callclass.streams.writer import Destination, Numbers, write_rows, write_table
from callclass.text.preprocessor import BAG_OF_STEMS
from callclass.workflows.corpus import Corpus, Reading
from callclass.workflows.training import Plan, Trainer

FOLDS = 5
DISPUTED = 0.5  # the score from which a row is listed
# A label may be wrong for no reason in the text. This is the chance assumed, before looking.
SLIP_RATE = 0.02


@dataclass(frozen=True)
class _Opinion:
    """What models that never saw a row make of it."""

    best: Ints
    doubt: Floats  # the chance that its label is a slip


def audit_rows(reading: Reading, plan: Plan, destination: Destination, prefix: str) -> None:
    corpus = reading.corpus
    trainer = Trainer(corpus, plan)
    opinion = _cross_validate(trainer, np.ones(len(corpus), dtype=np.bool_))
    # Wrong labels mislead the models too, so ask again without the doubtful ones.
    opinion = _cross_validate(trainer, opinion.doubt < DISPUTED)
    bags = _bag_labels(corpus)
    leaders = bags.commonest_entries(1)[bags.bag_of_row]
    own_rows = bags.entry_rows[bags.entry_of_row]
    outvoted = own_rows < bags.entry_rows[leaders]
    # In a tie every side is listed, and a side that the model takes is suggested.
    sharing = np.bincount(
        bags.entry_bags,
        bags.entry_rows == bags.entry_rows[bags.commonest_entries(1)][bags.entry_bags],
    )
    conflict = bags.ambiguous()[bags.bag_of_row] & (outvoted | (sharing[bags.bag_of_row] > 1))
    disputed = (opinion.best != corpus.labels) & (opinion.doubt >= DISPUTED)
    suggested = np.where(conflict & outvoted & ~disputed, bags.entry_labels[leaders], opinion.best)
    rows = np.flatnonzero(conflict | disputed)
    rows = rows[np.argsort(-opinion.doubt[rows], kind="stable")]
    added = {
        "issue": pick(["disputed", "conflict"], conflict[rows].astype(np.int8)),
        "suggested": pick(corpus.names, suggested[rows]),
        "score": Numbers(f"{doubt:.4f}" for doubt in opinion.doubt[rows].tolist()),
    }
    prefixed = {prefix + name: values for name, values in added.items()}
    write_rows(destination, reading.table, reading.rows[rows].tolist(), prefixed)


def audit_bags(reading: Reading, destination: Destination) -> None:
    """A row for each ambiguous bag, those with the most outvoted rows first."""
    corpus = reading.corpus
    bags = _bag_labels(corpus)
    entries = bags.commonest_entries(len(corpus.names))
    starts = offsets_of(np.bincount(bags.entry_bags))
    sizes = np.bincount(bags.bag_of_row)
    outvoted = sizes - bags.entry_rows[entries[starts[:-1]]]
    listed = np.flatnonzero(bags.ambiguous())
    examples = corpus.utterances.take(
        corpus.said[np.unique(bags.bag_of_row, return_index=True)[1][listed]]
    )
    spelt = BAG_OF_STEMS.refine(raw_tokens(examples)).strings()
    result: Result = {
        name: [] for name in ("bag", "rows", "outvoted", "suggested", "labels", "example")
    }
    for place in sorted(range(len(listed)), key=lambda i: (-outvoted[listed[i]], spelt[i])):
        bag = listed[place]
        own = entries[starts[bag] : starts[bag + 1]]
        names = pick(corpus.names, bags.entry_labels[own])
        tally = ", ".join(
            f"{name} ({n})" for name, n in zip(names, bags.entry_rows[own], strict=True)
        )
        row = (
            spelt[place],
            int(sizes[bag]),
            int(outvoted[bag]),
            names[0],
            tally,
            (examples.texts or spelt)[place],
        )
        for column, value in zip(result.values(), row, strict=True):
            column.append(value)
    write_table(destination, result, reading.table.format)


def _bag_labels(corpus: Corpus) -> BagLabels:
    return BagLabels.of(bag_keys(raw_tokens(corpus.utterances))[corpus.said], corpus.labels)


def _cross_validate(trainer: Trainer, trusted: Bools) -> _Opinion:
    """A class's only row is never held out, since no model could then agree with it."""
    corpus = trainer.corpus
    labels, classes = corpus.labels, len(corpus.names)
    folds = stratified_folds(labels, FOLDS, trainer.plan.seed)
    folds[np.bincount(labels)[labels] == 1] = -1
    best, doubt = labels.copy(), np.zeros(len(labels))
    for fold in track(np.unique(folds[folds >= 0]), "auditing", FOLDS):
        training = (folds != fold) & trusted
        # A class must not vanish because all its rows were doubted.
        training |= (folds != fold) & (np.bincount(labels[training], minlength=classes) == 0)[
            labels
        ]
        classifier = trainer.fit(training)
        rows = np.flatnonzero(folds == fold)
        temperature = None
        for block in row_blocks(len(rows), classes, 1 << 23):
            part = np.zeros(len(labels), dtype=np.bool_)
            part[rows[block]] = True
            held = trainer.held_out(classifier, part)
            temperature = temperature or Calibration.fit(held).temperature
            best[part] = held.scores.argmax(axis=1)
            own = softmax(held.scores / temperature)[np.arange(len(held.labels)), held.labels]
            # Bayes: a slip picks any other label, and an honest label follows the model.
            slip = SLIP_RATE * (1 - own) / max(1, classes - 1)
            doubt[part] = slip / (slip + (1 - SLIP_RATE) * own)
    return _Opinion(best, doubt)
