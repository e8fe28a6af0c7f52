"""The `compare` command's job: train and test entrants on the same rows."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from callclass.arrays import Ints
from callclass.errors import CallclassError
from callclass.evaluation.classes import ClassScores
from callclass.evaluation.outcomes import Outcomes, Result
from callclass.evaluation.significance import interval_over_draws, p_value_over_draws
from callclass.evaluation.splits import first_of_each_class, nested_order, stratified_folds
from callclass.feedback import note, track
from callclass.streams.source import Source
from callclass.streams.writer import Destination, Tiny, write_table
from callclass.text.labels import matching
from callclass.workflows.corpus import Corpus, read_corpus
from callclass.workflows.entrants import Entrant
from callclass.workflows.recipes import Wishes
from callclass.workflows.stages import Arrival, require_recipe
from callclass.workflows.train import Learner


@dataclass(frozen=True)
class Protocol:
    """How rows are divided. With neither a test file nor folds, the rows not drawn are tested."""

    test: str | None
    folds: int | None
    sizes: Sequence[int | None]  # None is every row
    per_class: int | None
    draws: int
    seed: int


@dataclass(frozen=True)
class _Trial:
    size: int  # its place among the sizes
    draw: int
    train: Ints
    test: Ints | None  # None for the test file


@dataclass
class _Record:
    """One entrant's results at one size."""

    draws: dict[int, list[Outcomes]] = field(default_factory=dict)
    train_rows: list[int] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)

    def by_draw(self) -> list[Outcomes]:
        """A draw's folds are pooled, so that each row counts once."""
        return [
            Outcomes(
                folds[0].names,
                np.concatenate([fold.gold for fold in folds]),
                np.concatenate([fold.predicted for fold in folds]),
            )
            for folds in self.draws.values()
        ]

    def accuracy(self) -> float:
        return float(np.mean([draw.right.mean() for draw in self.by_draw()]))


def compare(
    source: Source, destination: Destination, entrants: Sequence[Entrant], protocol: Protocol
) -> None:
    wishes = {text: Wishes.of(text) for text in dict.fromkeys(each.text for each in entrants)}
    reading = read_corpus(source, entrants[0].training.weight_column)
    corpus = reading.corpus
    learners = [
        Learner.of(
            source, reading, each.settings, wishes[each.text], each.training, calibrate=False
        )
        for each in entrants
    ]
    corpus.utterances.parsed()
    test = None
    if protocol.test:
        tested = read_corpus(source.alike(protocol.test))
        for learner in learners:
            arrived = Arrival(tested.corpus.utterances, tested.recipe)
            require_recipe(arrived, learner.plan.extractor, "the training input", protocol.test)
        test = _in_classes_of(corpus, tested.corpus)
        test.utterances.parsed()
    trials = _trials(corpus, protocol, source.name())
    records: dict[int, list[_Record]] = {t.size: [_Record() for _ in entrants] for t in trials}
    runs = [(trial, entrant) for trial in trials for entrant in range(len(entrants))]
    for trial, entrant in track(runs, "comparing", len(runs)):
        rows = test if trial.test is None else corpus.take(trial.test)
        assert rows is not None
        training = corpus.take(trial.train)
        start = time.perf_counter()
        predicted = learners[entrant].model(training).predict(rows.utterances).ranking[:, 0]
        record = records[trial.size][entrant]
        record.seconds.append(time.perf_counter() - start)
        record.train_rows.append(len(training))
        outcomes = Outcomes(rows.names, rows.labels, predicted[rows.said])
        record.draws.setdefault(trial.draw, []).append(outcomes)
    result: Result = {}
    for size in sorted(records):
        best = max(records[size], key=_Record.accuracy)
        for each, record in zip(entrants, records[size], strict=True):
            for name, value in {"algorithm": each.name, **_row(record, best)}.items():
                result.setdefault(name, []).append(value)
    write_table(destination, result, reading.table.format)


def _in_classes_of(corpus: Corpus, test: Corpus) -> Corpus:
    """Renumber the test labels. One that training lacks follows the others, and is never right."""
    ids = matching(corpus.names, test.names)
    new = np.flatnonzero(ids < 0)
    ids[new] = len(corpus.names) + np.arange(len(new))
    names = corpus.names + [test.names[index] for index in new]
    return Corpus(test.utterances, test.said, ids[test.labels], test.weights, names)


def _trials(corpus: Corpus, protocol: Protocol, name: str) -> list[_Trial]:
    everything = np.arange(len(corpus))
    fold_count = min(protocol.folds or 0, len(corpus))
    if fold_count == 1:
        raise CallclassError(f"{name}: one labelled row cannot be both trained and tested on")
    if fold_count < (protocol.folds or 0):
        note(f"{name}: {fold_count} rows make only {fold_count} folds")
    trials = []
    for draw in range(protocol.draws):
        seed = protocol.seed + draw
        parts: list[tuple[Ints, Ints | None]] = [(everything, None)]
        if fold_count:
            folds = stratified_folds(corpus.labels, fold_count, seed)
            parts = [(everything[folds != k], everything[folds == k]) for k in range(fold_count)]
        # Sizes beyond the rows at hand are all one.
        least = min(len(train) for train, _ in parts)
        sizes = sorted({size if size and size < least else len(corpus) for size in protocol.sizes})
        for train, test in parts:
            if protocol.per_class:
                train = train[first_of_each_class(corpus.labels[train], protocol.per_class, seed)]
            if test is None and not protocol.test:
                test = np.setdiff1d(everything, train)
                if not len(test):
                    raise CallclassError(f"{name}: --per-class leaves no row to test; give --test")
            order = train[nested_order(corpus.labels[train], seed)]
            trials += [_Trial(i, draw, np.sort(order[:size]), test) for i, size in enumerate(sizes)]
    return trials


def _row(record: _Record, best: _Record) -> dict[str, object]:
    draws, rivals = record.by_draw(), best.by_draw()
    accuracies = np.array([draw.right.mean() for draw in draws])
    rights = [draw.right for draw in draws]
    low, high = interval_over_draws(rights)
    p_value = p_value_over_draws(rights, [rival.right for rival in rivals])
    spread = accuracies if len(draws) > 1 else [fold.right.mean() for fold in record.draws[0]]
    return {
        "size": round(np.mean(record.train_rows)),
        "test_rows": len(draws[0]),
        "accuracy": float(accuracies.mean()),
        "accuracy_low": low,
        "accuracy_high": high,
        "accuracy_sd": float(np.std(spread, ddof=1)) if len(spread) > 1 else None,
        "macro_f1": float(np.mean([ClassScores.of(draw).f1.mean() for draw in draws])),
        "seconds": float(np.mean(record.seconds)),
        "p_value": None if record is best else Tiny(p_value),
    }
