"""Train and test entrants on the same rows."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from callclass.core.arrays import Ints
from callclass.core.errors import CallclassError
from callclass.core.feedback import note, track
from callclass.core.frozen import frozen
from callclass.core.numbers import Tiny
from callclass.data.calls import Calls
from callclass.data.copies import note_copies
from callclass.data.dataset import Dataset
from callclass.data.labels import Labels, on_one_table
from callclass.data.splits import first_of_each_class, nested_order, stratified_folds
from callclass.evaluation.classes import ClassScores
from callclass.evaluation.outcomes import Outcomes, Result
from callclass.evaluation.significance import interval_over_draws, p_value_over_draws
from callclass.learning.training import train
from callclass.learning.training_options import TrainingOptions


@frozen
class Entrant:
    name: str
    dataset: Dataset  # the same rows for every entrant
    options: TrainingOptions
    pool: Calls | None


@frozen
class Protocol:
    """How rows are divided."""

    folds: int | None
    sizes: Sequence[int | None]  # None is every row
    per_class: int | None
    draws: int
    seed: int


@frozen
class _Trial:
    size_index: int
    draw: int
    train: Ints
    test: Ints | None  # None for the test file


@dataclass
class _Record:
    """One entrant's results at one size."""

    # For each draw, each fold's gold and predicted labels.
    draws: dict[int, list[tuple[Labels, Labels]]] = field(default_factory=dict)
    test_rows: list[int] = field(default_factory=list)
    train_rows: list[int] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)

    @cached_property
    def by_draw(self) -> list[Outcomes]:
        """A draw's folds are pooled, so that each row counts once."""
        return [
            Outcomes.of(*map(_pooled, zip(*folds, strict=True))) for folds in self.draws.values()
        ]

    def accuracy(self) -> float:
        return float(np.mean([draw.right.mean() for draw in self.by_draw]))


def compare(
    entrants: Sequence[Entrant], test: Dataset | None, protocol: Protocol, origin: str
) -> Result:
    """With neither `test` nor folds, the rows not drawn are tested."""
    dataset = entrants[0].dataset
    note_copies(dataset.call_of_row, dataset.labels.ids, origin)
    for given in filter(None, [test, *(entrant.dataset for entrant in entrants)]):
        given.calls.words()  # once, and outside the timings
    trials = _trials(dataset, protocol, test is not None, origin)
    records = {trial.size_index: [_Record() for _ in entrants] for trial in trials}
    runs = [(trial, place) for trial in trials for place in range(len(entrants))]
    for trial, place in track(runs, "comparing", len(runs)):
        entrant, record = entrants[place], records[trial.size_index][place]
        rows = test if trial.test is None else entrant.dataset.take(trial.test)
        assert rows is not None
        training = entrant.dataset.take(trial.train)
        start = time.perf_counter()
        model = train(training, entrant.options, entrant.pool)
        predicted = model.rank(rows.calls).as_labels(model.names).take(rows.call_of_row)
        record.seconds.append(time.perf_counter() - start)
        record.train_rows.append(len(training))
        record.test_rows.append(len(rows))
        record.draws.setdefault(trial.draw, []).append((rows.labels, predicted))
    result: Result = {}
    for _, rivals in sorted(records.items()):
        best = max(rivals, key=_Record.accuracy)
        for entrant, record in zip(entrants, rivals, strict=True):
            row = {"algorithm": entrant.name, **_row(record, best)}
            for name, value in row.items():
                result.setdefault(name, []).append(value)
    return result


def _pooled(folds: Sequence[Labels]) -> Labels:
    parts = on_one_table(folds)
    return parts[0].with_ids(np.concatenate([part.ids for part in parts]))


def _trials(dataset: Dataset, protocol: Protocol, has_test: bool, name: str) -> list[_Trial]:
    everything, strata = np.arange(len(dataset)), dataset.labels.strata()
    fold_count = min(protocol.folds or 0, len(dataset))
    if fold_count == 1:
        raise CallclassError(f"{name}: one labelled row cannot be both trained and tested on")
    if fold_count < (protocol.folds or 0):
        note(f"{name}: {fold_count} rows make only {fold_count} folds")
    trials = []
    for draw in range(protocol.draws):
        seed = protocol.seed + draw
        parts: list[tuple[Ints, Ints | None]] = [(everything, None)]
        if fold_count:
            folds = stratified_folds(strata, fold_count, seed)
            parts = [(everything[folds != k], everything[folds == k]) for k in range(fold_count)]
        # Sizes beyond the rows at hand are all one.
        least = min(len(rows) for rows, _ in parts)
        sizes = sorted({size if size and size < least else len(dataset) for size in protocol.sizes})
        for rows, test in parts:
            if protocol.per_class:
                rows = rows[first_of_each_class(strata[rows], protocol.per_class, seed)]
            if test is None and not has_test:
                test = np.setdiff1d(everything, rows)
                if not len(test):
                    raise CallclassError(f"{name}: `per_class` leaves no row to test; give `test`")
            order = rows[nested_order(strata[rows], seed)]
            trials += [_Trial(i, draw, np.sort(order[:size]), test) for i, size in enumerate(sizes)]
    return trials


def _row(record: _Record, best: _Record) -> dict[str, object]:
    draws = record.by_draw
    rights = [draw.right for draw in draws]
    low, high = interval_over_draws(rights)
    p_value = p_value_over_draws(rights, [draw.right for draw in best.by_draw])
    # The spread is over draws, or over the folds of the only one.
    parts = rights if len(draws) > 1 else np.split(rights[0], np.cumsum(record.test_rows)[:-1])
    spread = [part.mean() for part in parts]
    scores = list(map(ClassScores.of, draws))
    micro_f1 = float(np.mean([draw.micro_f1() for draw in scores]))
    return {
        "size": round(np.mean(record.train_rows)),
        "test_rows": len(draws[0]),
        "accuracy": record.accuracy(),
        "accuracy_low": low,
        "accuracy_high": high,
        "accuracy_sd": float(np.std(spread, ddof=1)) if len(spread) > 1 else None,
        "macro_f1": float(np.mean([draw.f1.mean() for draw in scores])),
        **({"micro_f1": micro_f1} if draws[0].labels.is_multi_label else {}),
        "seconds": float(np.mean(record.seconds)),
        "p_value": None if record is best else Tiny(p_value),
    }
