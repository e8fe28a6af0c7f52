"""Scores by class, and which classes are taken for which."""

import numpy as np

from callclass.core.arrays import Floats, Ints, pick
from callclass.core.frozen import frozen
from callclass.evaluation.outcomes import Metrics, Outcomes, Result, common_entries, share, shares


@frozen
class ClassScores:
    """Every class that is a gold label or a prediction, the commonest first. Undefined is 0."""

    names: list[str]
    rows: Ints
    predicted: Ints
    precision: Floats
    recall: Floats
    f1: Floats

    @staticmethod
    def of(outcomes: Outcomes) -> "ClassScores":
        gold, names = outcomes.labels, outcomes.labels.names
        guesses, is_same = gold.with_ids(outcomes.predicted), outcomes.gold == outcomes.predicted
        _, partly = common_entries(gold.take(~is_same), guesses.take(~is_same))
        both = gold.take(is_same).counts() + np.bincount(partly, minlength=len(names))
        counts = np.array([gold.counts(), guesses.counts(), both])
        order = np.argsort(-counts[0], kind="stable")
        order = order[counts[:2, order].any(axis=0)]
        rows, predicted, right = counts[:, order]
        return ClassScores(
            pick(names, order),
            rows,
            predicted,
            shares(right, predicted),
            shares(right, rows),
            shares(2 * right, rows + predicted),
        )

    def micro_f1(self) -> float:
        uses = self.rows + self.predicted
        return share((self.f1 * uses).sum(), uses.sum())

    def averages(self) -> Metrics:
        return {
            "macro_precision": share(self.precision.sum(), len(self.names)),
            "macro_recall": share(self.recall.sum(), len(self.names)),
            "macro_f1": share(self.f1.sum(), len(self.names)),
            "weighted_f1": share((self.f1 * self.rows).sum(), self.rows.sum()),
        }


def class_distribution(names: list[str], counts: Ints) -> Result:
    """How rows are spread over classes, the commonest first."""
    order = np.argsort(-counts, kind="stable")
    of_all = counts[order] / max(1, counts.sum())
    return {
        "label": pick(names, order),
        "rows": counts[order].tolist(),
        "share": of_all.tolist(),
        "cumulative_share": np.cumsum(of_all).tolist(),
    }


def class_table(outcomes: Outcomes) -> Result:
    scores = ClassScores.of(outcomes)
    return {
        "label": scores.names,
        "rows": scores.rows.tolist(),
        "predicted_rows": scores.predicted.tolist(),
        "precision": scores.precision.tolist(),
        "recall": scores.recall.tolist(),
        "f1": scores.f1.tolist(),
    }


def coverage_table(outcomes: Outcomes) -> Result:
    """Macro F1 of the commonest classes, against the share of rows that they cover."""
    scores = ClassScores.of(outcomes)
    count = np.count_nonzero(scores.rows)
    classes = np.arange(1, count + 1)
    return {
        "classes": classes.tolist(),
        "label": scores.names[:count],
        "coverage": (np.cumsum(scores.rows[:count]) / scores.rows.sum()).tolist(),
        "macro_f1": (np.cumsum(scores.f1[:count]) / classes).tolist(),
    }


def confusion_table(outcomes: Outcomes) -> Result:
    """A row for each pair that occurs, the commonest first."""
    width = len(outcomes.names)
    pairs, rows = np.unique(
        outcomes.gold.astype(np.int64) * width + outcomes.predicted, return_counts=True
    )
    order = np.argsort(-rows, kind="stable")
    gold, predicted = np.divmod(pairs[order], width)
    return {
        "label": pick(outcomes.names, gold),
        "predicted": pick(outcomes.names, predicted),
        "rows": rows[order].tolist(),
    }
