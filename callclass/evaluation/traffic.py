"""Calls counted by period and reason, as they stream by."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from callclass.core.arrays import Ints
from callclass.core.errors import CallclassError
from callclass.core.frozen import frozen
from callclass.core.limits import MAX_CLASSES
from callclass.data.labels import label_key
from callclass.records.label_cells import all_labels
from callclass.records.periods import Placed, latest_finished
from callclass.records.source import Rename

NOT_ACCEPTED, NO_REASON, ALL_CALLS = "(not accepted)", "(no reason)", "(all calls)"


@frozen
class Traffic:
    periods: list[str]  # in order
    reasons: list[str]  # the commonest first
    counts: Ints  # periods x reasons; a call with a list counts for each of its reasons
    calls: Ints  # in each period
    # Periods x `guesses`: the calls that were not accepted, by the model's best guess.
    guesses: list[str]
    unaccepted: Ints
    unfinished: frozenset[int] = frozenset()  # places among the periods
    first_weekday: int | None = None  # if the periods are days in a row; Monday is 0

    @property
    def latest(self) -> int:
        return latest_finished(len(self.calls), self.unfinished)


class Tally:
    """A call's key says when it came. Which period that is may be known only at the end."""

    def __init__(self, rename: Rename) -> None:
        self._rename = rename
        self._names: dict[str, str] = {}
        self._counts: defaultdict[Hashable, Counter[str]] = defaultdict(Counter)
        self._unaccepted: defaultdict[Hashable, Counter[str]] = defaultdict(Counter)
        self._calls: Counter[Hashable] = Counter()
        self._reasons_in = lru_cache(1 << 14)(self._reasons)

    @property
    def keys(self) -> list[Hashable]:
        """In order of appearance."""
        return list(self._calls)

    def add(
        self, keys: Iterable[Hashable], predicted: Sequence[str], decisions: Sequence[str] | None
    ) -> None:
        """Without decisions, every call counts as accepted."""
        rows = zip(keys, predicted, decisions or ["accept"] * len(predicted), strict=True)
        for (key, cell, decision), calls in Counter(rows).items():
            self._calls[key] += calls
            is_accepted = decision.strip().lower() == "accept"
            counter = (self._counts if is_accepted else self._unaccepted)[key]
            for reason in self._reasons_in(cell):
                counter[reason] += calls
            if not is_accepted:
                self._counts[key][NOT_ACCEPTED] += calls

    def traffic(self, placed: Placed) -> Traffic:
        periods, places = placed.periods, placed.places
        calls = np.zeros(len(periods), dtype=np.int64)
        for key, count in self._calls.items():
            calls[places[key]] += count
        reasons, counts = _count_table(self._counts, places, len(periods))
        guesses, unaccepted = _count_table(self._unaccepted, places, len(periods))
        calendar = placed.unfinished, placed.first_weekday
        return Traffic(periods, reasons, counts, calls, guesses, unaccepted, *calendar)

    def _reasons(self, cell: str) -> set[str]:
        labels = (self._rename(label).strip() for label in all_labels(cell))
        reasons = {self._names.setdefault(label_key(label), label) for label in labels if label}
        if len(self._names) > MAX_CLASSES:
            raise CallclassError(f"over {MAX_CLASSES:,} reasons are predicted; are they ids?")
        return reasons or {NO_REASON}


def _count_table(
    counters: Mapping[Hashable, Counter[str]], places: Mapping[Hashable, int], periods: int
) -> tuple[list[str], Ints]:
    totals: Counter[str] = Counter()
    for counter in counters.values():
        totals.update(counter)
    names = sorted(totals, key=lambda name: (-totals[name], name))
    counts = np.zeros((periods, len(names)), dtype=np.int64)
    for key, counter in counters.items():
        counts[places[key]] += [counter.get(name, 0) for name in names]
    return names, counts
