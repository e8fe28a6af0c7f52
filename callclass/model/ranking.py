"""What a model makes of a block of calls."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

import numpy as np

from callclass.core.arrays import Array, Bools, Floats, Ints, offsets_of, pick
from callclass.core.frozen import frozen
from callclass.data.calls import Calls
from callclass.data.labels import Labels
from callclass.model.decisions import ACCEPTED, REJECTED, TO_CONFIRM, as_printed

NO_LABEL = -1


@frozen
class Ranking:
    """Each call has a row of places, best first: a label, its probability, and where it was said.

    The answer is the first place, or if `is_multi_label`, every place that has a label.
    """

    labels: Ints  # NO_LABEL in an empty place
    probabilities: Floats
    turns: Ints  # counted from 1; 0 if it is no turn
    quotes: Array  # strings; None for the row's whole text
    confidence: Floats  # that the answer is right
    highest_decision: Ints  # that the row may get, whatever its confidence
    is_multi_label: bool
    columns: dict[str, list[str]]  # that the algorithm adds to the output

    @staticmethod
    def of(
        labels: Ints, probabilities: Floats, confidence: Floats, known: Floats, *, lists: bool
    ) -> "Ranking":
        """For rows that were read whole. One with no known word is never accepted."""
        turns, quotes = np.zeros(labels.shape, np.int32), np.empty(labels.shape, object)
        highest = np.where(known > 0, ACCEPTED, TO_CONFIRM)
        return Ranking(labels, probabilities, turns, quotes, confidence, highest, lists, {})

    @staticmethod
    def joined(parts: "Sequence[Ranking]") -> "Ranking":
        if len(parts) == 1:
            return parts[0]
        width = max(part.labels.shape[1] for part in parts)

        def stacked(tables: list[Array], blank: Any) -> Array:
            gaps = (np.full((len(t), width - t.shape[1]), blank, t.dtype) for t in tables)
            return np.concatenate(list(map(np.hstack, zip(tables, gaps, strict=True))))

        return Ranking(
            stacked([part.labels for part in parts], NO_LABEL),
            stacked([part.probabilities for part in parts], 0),
            stacked([part.turns for part in parts], 0),
            stacked([part.quotes for part in parts], None),
            np.concatenate([part.confidence for part in parts]),
            np.concatenate([part.highest_decision for part in parts]),
            parts[0].is_multi_label,
            {name: list(chain(*(p.columns[name] for p in parts))) for name in parts[0].columns},
        )

    def take(self, rows: Ints) -> "Ranking":
        return Ranking(
            self.labels[rows],
            self.probabilities[rows],
            self.turns[rows],
            self.quotes[rows],
            self.confidence[rows],
            self.highest_decision[rows],
            self.is_multi_label,
            {name: pick(cells, rows) for name, cells in self.columns.items()},
        )

    def with_rows(self, rows: Ints, others: "Ranking") -> "Ranking":
        """With other answers in these rows."""
        sources = np.arange(len(self.labels))
        sources[rows] = len(sources) + np.arange(len(rows))
        return Ranking.joined([self, others]).take(sources)

    def among(self, is_valid: Bools | None, top: int | None = None) -> "Ranking":
        """Only the valid labels, of which a single answer keeps `top`. Their probabilities stay.

        An answer that had none of them is about something else, and is never accepted.
        """
        if is_valid is None:
            return self
        is_kept, was_answer = np.append(is_valid, False)[self.labels], self.in_answer()
        is_other = was_answer.any(axis=1) & ~(was_answer & is_kept).any(axis=1)
        order = np.argsort(~is_kept, axis=1, kind="stable")[:, : is_valid.sum()]
        places = np.arange(len(order))[:, None], order if self.is_multi_label else order[:, :top]
        probabilities = (self.probabilities * is_kept)[places]
        ceiling = np.where(is_other, REJECTED if self.is_multi_label else TO_CONFIRM, ACCEPTED)
        return replace(
            self,
            labels=np.where(is_kept, self.labels, NO_LABEL)[places],
            probabilities=probabilities,
            turns=self.turns[places],
            quotes=self.quotes[places],
            confidence=np.where(is_other, probabilities[:, 0], self.confidence),
            highest_decision=np.minimum(self.highest_decision, ceiling),
        )

    def in_answer(self) -> Bools:
        """Which places make up each row's answer."""
        is_first = np.arange(self.labels.shape[1]) == 0
        in_answer: Bools = (self.labels != NO_LABEL) & (is_first | self.is_multi_label)
        return in_answer

    def is_right(self, truth: Bools) -> Bools:
        """`truth` is rows x labels. A list must match its row; one label need only be in it."""
        in_answer = self.in_answer()
        found = (np.take_along_axis(truth, self.labels.clip(0), axis=1) & in_answer).sum(axis=1)
        is_complete = found == truth.sum(axis=1) if self.is_multi_label else True
        is_right: Bools = (found == in_answer.sum(axis=1)) & is_complete
        return is_right

    def as_labels(self, names: list[str]) -> Labels:
        rows = self._lists(self.labels)
        return Labels.of_rows(names, rows, is_multi_label=self.is_multi_label)

    def predicted(self, names: Sequence[Any]) -> list[Any]:
        return self.by_row(np.array([*names, None], dtype=object).take(self.labels))

    def best(self, names: Sequence[Any]) -> list[list[tuple[Any, float]]]:
        """Each row's labels, with their probabilities as printed."""
        rows = zip(self.labels.tolist(), as_printed(self.probabilities).tolist(), strict=True)
        return [[(names[n], p) for n, p in zip(*row, strict=True) if n != NO_LABEL] for row in rows]

    def printed_probabilities(self) -> list[Any]:
        return self.by_row(as_printed(self.probabilities))

    def turn_numbers(self) -> list[Any]:
        turns = self.turns.astype(object)
        turns[self.turns == 0] = None
        return self.by_row(turns)

    def quoted(self, calls: Calls) -> list[Any]:
        quotes = self.quotes.copy()
        rows, places = np.nonzero(np.equal(quotes, np.array(None)) & self.in_answer())
        quotes[rows, places] = np.array(calls.take(rows).texts, dtype=object)
        return self.by_row(quotes)

    def by_row(self, table: Array) -> list[Any]:
        """From a value for each place: that of each answer, or a list if it is multi-label."""
        return self._lists(table) if self.is_multi_label else list(table[:, 0].tolist())

    def _lists(self, table: Array) -> list[list[Any]]:
        in_answer = self.in_answer()
        values, offsets = table[in_answer].tolist(), offsets_of(in_answer.sum(axis=1))
        return [values[start:end] for start, end in pairwise(offsets.tolist())]
