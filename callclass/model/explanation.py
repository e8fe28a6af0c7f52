"""Which words and pairs decided a row, and which terms speak for each class.

Both ask the classifier itself, so they are faithful to every algorithm. A term's evidence is
how far the log odds of the predicted class fall when the row lacks it.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from callclass.core.arrays import (
    Bools,
    Floats,
    Ints,
    best_in_groups,
    offsets_of,
    owners,
    places_in_groups,
    renumbered,
    row_blocks,
    run_blocks,
    run_lengths,
)
from callclass.core.hashing import distinct, sequence_keys
from callclass.data.calls import Calls
from callclass.model.omissions import Omissions, Scoring, adds_up
from callclass.text.terms import NGrams, Terms, counted_once, escaped
from callclass.text.tokens import Tokens, join_rows

SHOWN = 5
_LEAST_EVIDENCE = 0.005


class _Method(NamedTuple):
    falls: Callable[[Omissions, Scoring, Ints], Floats]
    words_tried: int  # in a longer text, the most promising
    pairs_tried: int
    words_at_once: int


_RESCORING = _Method(Omissions.falls_by_rescoring, 24, 6, 10_000)
_DIFFERENCE = _Method(Omissions.falls_by_difference, 200, 200, 25_000)


def evidence(scorer: Scoring, calls: Calls, predicted: Ints) -> list[str]:
    """The terms that weigh most for each row's label, as in `remote:3.10 not+working:0.92`."""
    method = _DIFFERENCE if adds_up(scorer, calls) else _RESCORING
    cells = np.full(len(calls), "", dtype=object)
    labelled = np.flatnonzero(predicted >= 0)
    sizes = offsets_of(np.diff(calls.words().offsets)[labelled] + 1)
    at_once = min(method.words_at_once, (1 << 21) // len(scorer.head.label_of_class))
    for block in run_blocks(sizes, at_once) if len(labelled) else []:
        rows = labelled[block]
        part = calls.take(rows)
        part = replace(part, segments=part.segments.compact())
        omissions = _omissions(scorer, part, predicted[rows], method)
        cells[rows] = _cells(omissions, method.falls(omissions, scorer, predicted[rows]))
    return list(cells.tolist())


def strongest_terms(scorer: Scoring, most: int) -> tuple[Ints, Ints, Floats]:
    """Classes, term columns and strengths: the log odds by which a class wins on a term alone."""
    vocabulary = scorer.featuriser.vocabulary
    terms = _each_alone(vocabulary.words, vocabulary.ngrams)
    blank = np.array([len(vocabulary)])
    usual = scorer.scores(scorer.featuriser.transform_terms(terms.take(blank)))
    classes, strengths = np.zeros(len(vocabulary), dtype=np.int64), np.zeros(len(vocabulary))
    for block in row_blocks(len(vocabulary), len(scorer.head.label_of_class), 1 << 23):
        part = terms.take(np.arange(block.start, block.stop))
        scores = scorer.scores(scorer.featuriser.transform_terms(part))
        classes[block] = scores.argmax(axis=1)
        two_best = np.sort(scores, axis=1)[:, -2:]
        lead = (two_best[:, -1] - two_best[:, 0]) / scorer.head.temperature
        strengths[block] = lead * (scores != usual).any(axis=1)
    columns = best_in_groups(classes, strengths, most)
    columns = columns[strengths[columns] > _LEAST_EVIDENCE]
    return classes[columns], columns, strengths[columns]


def _omissions(scorer: Scoring, calls: Calls, labels: Ints, method: _Method) -> Omissions:
    """Each row's words, and its pairs that have a column."""
    recipe, vocabulary = scorer.featuriser.recipe, scorer.featuriser.vocabulary
    said, terms = calls.words(), calls.terms(recipe)

    def words_alone(ids: Ints) -> Terms:
        alone = Tokens(said.words, ids[0], np.arange(ids.shape[1] + 1))
        return recipe.terms(calls.segments.refined(alone, recipe))

    def pairs_alone(ids: Ints) -> Terms:
        return _each_alone(terms.words, (np.zeros((1, 0), dtype=np.int32), ids))

    firsts, word_of_use = distinct(sequence_keys([owners(said.offsets), said.ids]))
    words = counted_once(said.ids.take(firsts)[None], firsts.searchsorted(said.offsets))
    is_tried = _most_promising(scorer, words, words_alone, labels, method.words_tried)
    word_of_use = np.where(is_tried, is_tried.cumsum() - 1, -1).take(word_of_use)
    pairs = terms.of_length(2)
    is_known = np.zeros(len(pairs.values), dtype=np.bool_)
    if len(vocabulary.ngrams) > 1:
        is_known = vocabulary.columns(pairs.ids, vocabulary.word_numbers(terms)) >= 0
    pairs = pairs.where(is_known & terms.inner(pairs)).merged()
    pairs = pairs.where(_most_promising(scorer, pairs, pairs_alone, labels, method.pairs_tried))
    return Omissions(calls, terms, words.where(is_tried), word_of_use, pairs)


def _most_promising(
    scorer: Scoring, ngrams: NGrams, alone: Callable[[Ints], Terms], labels: Ints, most: int
) -> Bools:
    """Which entries are among the `most` of their row that, taken alone, favour its label most."""
    lengths = run_lengths(ngrams.offsets)
    is_kept: Bools = (lengths <= most).repeat(lengths)
    if is_kept.all():
        return is_kept
    entries = np.flatnonzero(~is_kept)
    rows, promise = owners(ngrams.offsets)[entries], np.zeros(len(entries))
    firsts, numbers = distinct(sequence_keys(ngrams.ids[:, entries]))
    for block in row_blocks(len(firsts), len(scorer.head.label_of_class), 1 << 22):
        terms = alone(ngrams.ids[:, entries[firsts[block]]])
        scores = scorer.scores(scorer.featuriser.transform_terms(terms))
        inside = np.flatnonzero((block.start <= numbers) & (numbers < block.stop))
        places = numbers[inside] - block.start
        promise[inside] = scores[places, labels[rows[inside]]] - scores.mean(axis=1)[places]
    is_kept[entries[best_in_groups(rows, promise, most)]] = True
    return is_kept


def _cells(omissions: Omissions, falls: Floats) -> list[str]:
    words, pairs = omissions.words, omissions.pairs
    # A term is written in three pieces: a word, "+" and another or else nothing, and its fall.
    said, in_pairs = escaped(omissions.calls.words().words), escaped(omissions.terms.words)
    seconds, of_second = renumbered(pairs.ids[1])
    pieces = [*said, *in_pairs, "", *("+" + in_pairs[word] for word in seconds.tolist())]
    first = np.append(words.ids[0], len(said) + pairs.ids[0])
    second = len(said) + len(in_pairs) + np.append(0 * words.ids[0], 1 + of_second)
    rows = np.append(owners(words.offsets), owners(pairs.offsets))
    shown = _strongest(rows, falls, lambda term: pieces[first[term]] + pieces[second[term]])
    hundredths = np.rint(falls.take(shown) * 100).astype(np.uint64)
    firsts, numbers = distinct(hundredths)
    ids = np.column_stack([first.take(shown), second.take(shown), len(pieces) + numbers])
    pieces += [f":{number / 100:.2f} " for number in hundredths.take(firsts).tolist()]
    counts = np.bincount(rows.take(shown), minlength=len(omissions.calls))
    return join_rows(pieces, ids.ravel(), 3 * offsets_of(counts))


def _strongest(rows: Ints, falls: Floats, name: Callable[[int], str]) -> Ints:
    """The terms to show: by row, and then the largest fall first."""
    terms = np.flatnonzero(falls > _LEAST_EVIDENCE)
    # Positive floats are in the order of their bits, and one key sorts far sooner than two.
    keys = (rows.take(terms) << 32) - falls.take(terms).astype(np.float32).view(np.int32)
    order = keys.argsort()
    terms, keys = terms.take(order), keys.take(order)
    is_shown = places_in_groups(rows.take(terms)) < SHOWN
    # Ties go by name, since the order of words in a batch depends on the other rows.
    last_shown = np.maximum.accumulate(np.where(is_shown, keys, keys[:1]))
    equal = np.flatnonzero(keys[1:] == last_shown[:-1])
    tied = np.union1d(equal, equal + 1)
    by_name = sorted(zip(keys[tied].tolist(), map(name, terms[tied]), terms[tied], strict=True))
    terms[tied] = [term for *_, term in by_name]
    shown: Ints = terms[is_shown]
    return shown


def _each_alone(words: list[str], ngrams: tuple[Ints, ...]) -> Terms:
    """A row for each n-gram, in order, and then an empty row."""
    starts = offsets_of(np.array([ids.shape[1] for ids in ngrams]))
    rows = np.arange(starts[-1] + 2)
    return Terms(
        words,
        tuple(
            counted_once(ids, np.clip(rows - start, 0, ids.shape[1]))
            for ids, start in zip(ngrams, starts, strict=False)
        ),
    )
