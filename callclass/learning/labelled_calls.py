"""Find which pieces of labelled calls gave them their labels: multiple-instance learning by EM.

The posterior that a piece gave its call the label y is in proportion to P(it is the main request)
times p(y), with p from a classifier that never saw the call. The classifier then learns from the
pieces by that weight, and the finder learns to tell them from the others.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from callclass.core.arrays import Bools, Floats, Ints, lengths_of, offsets_of, owners, take_runs
from callclass.core.feedback import silence, track
from callclass.core.frozen import frozen
from callclass.core.parallel import in_processes
from callclass.data.calls import Calls
from callclass.data.dataset import Dataset
from callclass.data.labels import Labels, on_one_table
from callclass.learning.call_rows import in_blocks, sampled_rows
from callclass.learning.finder_training import ROUNDS, CallPieces, request_targets
from callclass.learning.label_names import with_names
from callclass.learning.scorers import fit_scorers, prior_head
from callclass.learning.trainer import Trainer
from callclass.learning.training_options import TrainingOptions
from callclass.model.call_reader import CallReader
from callclass.model.finder import RequestFinder, Requests
from callclass.model.pieces import Cutter, Pieces
from callclass.model.predictor import Query
from callclass.model.ranking import NO_LABEL, Ranking
from callclass.model.reasons import Reasons, reason_confidence

FOLDS = 4
MOST_UTTERANCES = 3000  # beside the calls, in the classifiers that are only trials
LEAST_POSTERIOR = 0.1  # for a piece to be a training row
LEAST_TRUST = 0.02  # in a label, so that a rare class is not lost
LEAST_DOUBT = 0.02  # that a classifier keeps for the labels that it does not name
FIRST_BONUS = 3.0  # the log likelihood by which "the last request" must beat "the first"
SURE_POSTERIOR = 0.9
LIST_SHARE = 0.1  # of the calls, that must have a request of several labels for those to be lists
FEWEST_TO_COMPARE = 20  # calls, before they may be read whole


@frozen
class TrainingSet:
    """What a classifier is to learn from."""

    finder: RequestFinder
    dataset: Dataset  # the utterances and then the requests, unless `are_whole_calls`
    sources: Ints  # for each request's row, the labelled row that it is from; otherwise -1
    are_whole_calls: bool = False
    # The finder as it would be without some labelled rows, to calibrate on those.
    finder_without: Callable[[Ints], RequestFinder] | None = None


@frozen
class _Examples:
    """Pieces of calls, each with one label and the posterior that it gave the call that label."""

    pieces: Calls
    labels: Ints
    posteriors: Floats
    trust: Floats  # the probability that the label is right
    rows: Ints

    def take(self, kept: Ints) -> "_Examples":
        pieces, *arrays = vars(self).values()
        return _Examples(pieces.take(kept), *(array[kept] for array in arrays))

    def followed_by(self, others: "_Examples") -> "_Examples":
        arrays = zip([*vars(self).values()][1:], [*vars(others).values()][1:], strict=True)
        return _Examples(self.pieces.followed_by(others.pieces), *map(np.concatenate, arrays))

    def label_lists(self) -> list[list[int]] | None:
        """Each one's label and any others that surely came from its piece, unless few have any."""
        pieces = list(zip(self.rows.tolist(), self.pieces.texts, strict=True))
        sure: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
        for place in np.flatnonzero(self.posteriors > SURE_POSTERIOR).tolist():
            sure[pieces[place]].append(int(self.labels[place]))
        if sum(len(labels) > 1 for labels in sure.values()) <= LIST_SHARE * len({*self.rows}):
            return None
        return [
            [label, *sure[piece]] for label, piece in zip(self.labels.tolist(), pieces, strict=True)
        ]


class _Pairs:
    """Each piece of some calls, with each label of its call."""

    def __init__(self, pieces: Pieces, labels: Labels, shares: Floats) -> None:
        calls, classes, _ = labels.entries()
        starts = offsets_of(np.bincount(pieces.rows, minlength=len(labels)))
        self.pieces, offsets = take_runs(starts, calls)
        self.groups = owners(offsets)  # one for each label of each call
        self.labels, self._shares = classes[self.groups], shares
        self._are_lists = labels.is_multi_label
        # A text that recurs in calls of other labels is routine, whatever a classifier makes of it.
        texts = pieces.calls.distinct()[1]
        _, same, uses = np.unique(
            texts[self.pieces].astype(np.int64) * len(shares) + self.labels,
            return_inverse=True,
            return_counts=True,
        )
        self._agreement = uses[same] / np.bincount(texts)[texts[self.pieces]]

    def likelihoods(self, ranked: Ranking) -> Floats:
        named = ranked.probabilities * (ranked.labels != NO_LABEL)
        doubt = (1 - named.sum(axis=1)).clip(LEAST_DOUBT)[self.pieces]
        is_label = ranked.labels[self.pieces] == self.labels[:, None]
        found: Floats = (named[self.pieces] * is_label).sum(axis=1)
        found += doubt * self._shares[self.labels]
        return found

    def joint(
        self, requests: Requests, likelihoods: Floats | float, *, ordered: bool = True
    ) -> Floats:
        prior = requests.main() if ordered and not self._are_lists else requests.any()
        joint: Floats = prior[self.pieces] * likelihoods * self._agreement
        return joint

    def posteriors(self, joint: Floats) -> Floats:
        posteriors: Floats = joint / np.bincount(self.groups, joint).clip(1e-300)[self.groups]
        return posteriors

    def targets(self, requests: Requests, likelihoods: Floats) -> Floats:
        """The probability that each piece is a request, given its call's labels."""
        posteriors = self.posteriors(self.joint(requests, likelihoods))
        labelled: Floats = np.minimum(
            np.bincount(self.pieces, posteriors, len(requests.pieces)), 1.0
        )
        return labelled if self._are_lists else request_targets(requests, labelled)

    def trust(self, joint: Floats) -> Floats:
        """The probability that each pair's label is right. EM finds the share of wrong ones."""
        evidence = np.bincount(self.groups, joint)
        by_chance = self._shares[self.labels[self.groups.searchsorted(np.arange(len(evidence)))]]
        wrong = 0.1
        for _ in range(20):
            right: Floats = (1 - wrong) * evidence / ((1 - wrong) * evidence + wrong * by_chance)
            wrong = (1 + (1 - right).sum()) / (20 + len(right))
        return right[self.groups]

    def examples(self, requests: Requests, joint: Floats, rows: Ints) -> _Examples:
        """The likely ones, and always a label's likeliest. `rows` are where the calls stand."""
        posteriors, highest = self.posteriors(joint), np.zeros(len(self.groups))
        np.maximum.at(highest, self.groups, posteriors)
        is_kept = (posteriors >= np.minimum(LEAST_POSTERIOR, highest[self.groups])) & (joint > 0)
        trust = self.trust(joint).clip(LEAST_TRUST)
        pieces, chosen = requests.pieces, self.pieces[is_kept]
        found = self.labels[is_kept], posteriors[is_kept], trust[is_kept], rows[pieces.rows[chosen]]
        return _Examples(pieces.calls.take(chosen), *found)


class RequestLearner:
    """From a data set of which the rows `whole` are calls, and the rest utterances."""

    def __init__(
        self, dataset: Dataset, whole: Ints, options: TrainingOptions, junk: int | None
    ) -> None:
        self._dataset, self._whole, self._junk = dataset, whole, junk
        self._options = options.for_trials()
        self._plain = np.setdiff1d(np.arange(len(dataset)), whole)
        random = np.random.default_rng(options.seed)
        self._some_plain = np.sort(random.permutation(self._plain)[:MOST_UTTERANCES])
        self._shares = dataset.labels.counts() / len(dataset)

    def learn(self, prior: RequestFinder) -> TrainingSet:
        dataset, seed = self._dataset, self._options.seed
        sample = sampled_rows(dataset.row_calls(), self._whole, seed)
        labels, calls = dataset.labels.take(sample), dataset.calls.take(dataset.call_of_row[sample])
        with_no_reason = float(np.mean(np.diff(labels.offsets)[labels.ids] == 0))
        finder = prior = replace(prior, no_request=max(prior.no_request, with_no_reason))
        cut = CallPieces.of(calls, prior, self._options.recipe)
        pairs, requests = _Pairs(cut.pieces, labels, self._shares), cut.requests(prior)
        examples = pairs.examples(requests, pairs.joint(requests, 1.0, ordered=False), sample)
        for _ in track(range(ROUNDS), "finding requests", ROUNDS):
            ranked = self._cross_validated(cut, examples, sample)
            confidence = reason_confidence(ranked, self._junk)
            likelihoods, requests = pairs.likelihoods(ranked), cut.requests(finder, confidence)
            for _ in range(2):  # the finder is cheap beside the classifiers
                requests = _in_likelier_order(requests, pairs, likelihoods)
                prior = replace(prior, backwards=requests.backwards)
                refit = partial(cut.refitted, prior, requests, pairs.targets(requests, likelihoods))
                finder = refit(confidence)
                requests = cut.requests(finder, confidence)
            examples = pairs.examples(requests, pairs.joint(requests, likelihoods), sample)
        reader = self._reader(examples, finder)
        is_right = reader.answers(Reasons(requests, ranked), Query()).is_right(labels.dense())
        if self._whole_is_better(sample, is_right):
            return TrainingSet(refit(None), dataset, sample[:0], are_whole_calls=True)
        rest = list(in_blocks(dataset.row_calls(), np.setdiff1d(self._whole, sample)))
        more = in_processes(lambda rows: self._examples_of(rows, reader), rest)
        examples = reduce(_Examples.followed_by, [examples, *more])
        cutter = replace(
            prior.cutter, stretch=Cutter.fit(lengths_of(examples.pieces.texts)).stretch
        )

        def finder_without(rows: Ints) -> RequestFinder:
            is_kept = ~np.isin(sample, rows)[cut.pieces.rows]
            return replace(finder if is_kept.all() else refit(confidence, is_kept), cutter=cutter)

        sources = np.append(np.full(len(self._plain), -1), examples.rows)
        lists = examples.label_lists() if dataset.labels.is_multi_label else None
        found = self._as_dataset(self._plain, examples, lists)
        return TrainingSet(finder_without(sample[:0]), found, sources, False, finder_without)

    def _cross_validated(self, cut: CallPieces, examples: _Examples, sample: Ints) -> Ranking:
        """Each piece, as ranked by a classifier that learnt nothing from its call."""
        folds = cut.pieces.rows % FOLDS

        def ranked(fold: int) -> Ranking:
            others = examples.take(np.flatnonzero(~np.isin(examples.rows, sample[fold::FOLDS])))
            reader = self._reader(others if len(others.rows) + len(self._plain) else examples)
            return reader.rank_pieces(cut.pieces.calls.take(np.flatnonzero(folds == fold)))

        parts = in_processes(ranked, np.unique(folds).tolist())
        return Ranking.joined(parts).take(np.argsort(np.argsort(folds, kind="stable")))

    def _reader(self, examples: _Examples, finder: RequestFinder | None = None) -> CallReader:
        """A trial, with the default algorithm."""
        with silence():
            dataset = with_names(self._as_dataset(self._some_plain, examples), None, self._options)
            scorer = fit_scorers(Trainer(dataset, self._options))[0]
        return CallReader.of(scorer, finder or RequestFinder(), self._dataset.labels)

    def _examples_of(self, rows: Ints, reader: CallReader) -> _Examples:
        """For calls that the reader has not learnt from."""
        dataset = self._dataset
        calls = dataset.calls.take(dataset.call_of_row[rows])
        found = reader.reasons(calls, Query(out_of_scope=self._junk))
        pairs = _Pairs(found.requests.pieces, dataset.labels.take(rows), self._shares)
        joint = pairs.joint(found.requests, pairs.likelihoods(found.ranked))
        return pairs.examples(found.requests, joint, rows)

    def _as_dataset(
        self, plain: Ints, examples: _Examples, lists: list[list[int]] | None = None
    ) -> Dataset:
        """Its labels are lists only if some utterance's must be, or the examples' are given."""
        dataset, names = self._dataset, self._dataset.names
        given = dataset.labels.take(plain)
        sets = given.sets()
        given = Labels.of_rows(names, (sets[number] for number in given.ids.tolist()))
        found = Labels.of_rows(names, lists) if lists else Labels.single(names, examples.labels)
        given, found = on_one_table([given, found])
        calls = dataset.calls.take(dataset.call_of_row[plain]).followed_by(examples.pieces)
        distinct, call_of_row = calls.distinct()
        weights = (
            np.append(weights[plain], weights[examples.rows] * examples.posteriors * examples.trust)
            for weights in (dataset.weights, dataset.test_weights)
        )
        return Dataset(
            distinct, call_of_row, given.with_ids(np.append(given.ids, found.ids)), *weights
        )

    def _whole_is_better(self, sample: Ints, by_requests: Bools) -> bool:
        """A sign test on the same folds, which whole calls must win by over a standard error."""
        if len(sample) < FEWEST_TO_COMPARE:
            return False
        dataset = self._dataset.take(np.append(sample, self._some_plain))
        trainer, head = Trainer(dataset, self._options), prior_head(dataset.labels)
        folds = np.append(np.arange(len(sample)) % FOLDS, np.full(len(self._some_plain), -1))

        def right(fold: int) -> Bools:
            held = trainer.held_out(trainer.fit(folds != fold), folds == fold)
            return head.answers(held).is_right(held.truth)

        whole = np.empty(len(sample), dtype=np.bool_)
        for fold, is_right in enumerate(in_processes(right, range(FOLDS))):
            whole[fold::FOLDS] = is_right
        return bool(whole.sum() - by_requests.sum() > np.sqrt((whole != by_requests).sum()))


def _in_likelier_order(requests: Requests, pairs: _Pairs, likelihoods: Floats) -> Requests:
    """Whether the labels are those of the first requests or of the last."""

    def log_likelihood(order: Requests) -> float:
        joint = pairs.joint(order, likelihoods)
        return float(np.log(np.bincount(pairs.groups, joint) + 1e-3).sum())

    first, last = (replace(requests, backwards=backwards) for backwards in (False, True))
    return last if log_likelihood(last) > log_likelihood(first) + FIRST_BONUS else first
