"""Group the requests in calls. The groups are labels, from which the finder learns in turn."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from callclass.clustering.boilerplate import is_boilerplate, without
from callclass.clustering.merging import find_groups
from callclass.clustering.neighbours import neighbour_graph
from callclass.clustering.text_vectors import (
    STEM_LETTERS,
    mean_cosines,
    text_vectors,
    tf_idf,
    with_encoder,
    with_rest_of_call,
)
from callclass.core.arrays import (
    Bools,
    Floats,
    Ints,
    Sparse,
    owners,
    places_in_groups,
    renumbered,
    run_lengths,
    unit_rows,
)
from callclass.core.feedback import silence
from callclass.core.frozen import frozen
from callclass.data.calls import Calls
from callclass.data.dataset import Dataset
from callclass.data.labels import Labels
from callclass.data.masking import masked
from callclass.features.columns import group_sums
from callclass.learning.call_rows import are_calls, sampled_calls
from callclass.learning.finder_training import CallPieces, adapted
from callclass.learning.group_names import NO_TOPIC, SMALL_TALK
from callclass.learning.requests import Find, past_routine, requests_in
from callclass.learning.routine import Routine
from callclass.learning.scorers import fit_scorers
from callclass.learning.trainer import Trainer
from callclass.learning.training_options import TrainingOptions
from callclass.model.call_reader import CallReader
from callclass.model.finder import RequestFinder, Requests
from callclass.model.predictor import Predictor
from callclass.model.turn_terms import TurnTerms
from callclass.text.masks import stand_in
from callclass.text.private_numbers import Found
from callclass.text.recipe import Recipe
from callclass.text.tokens import Tokens

if TYPE_CHECKING:
    from callclass.encoder.encoder import Encoder

NOWHERE = -1
NEIGHBOURS = 10
ROUNDS = 2
LEAST_SHARED = 0.045  # the mean cosine between the stems of a group's requests
LIKELY_REQUEST = 0.5
INTRODUCTION_WORDS, _NAME = 3, "[name]"
# A text that is said this often, and by this share of the callers, is a reason by itself.
OFTEN, OFTEN_SHARE = 5, 0.01


@frozen
class Tightness:
    """What it takes for a request to fit its group."""

    likeness: float  # its cosine to the rest of the group
    # The sum of the cosines between a typical member's stems and each other's. A few texts that
    # share one word by chance have little.
    support: float = 0


USUAL, TO_TEACH = Tightness(0.1), Tightness(0.35)
IF_DOUBTED = Tightness(0.25, 1)  # much of what a model doubts is junk


@frozen
class Embedded:
    """The main request of each call in turn, and then the other requests, ready to group."""

    requests: Calls
    rows: Ints  # the call that each is from
    counts: Floats  # how many calls each stands for
    vectors: Floats
    stems: Sparse  # tf-idf, of the words that may name a topic
    has_words: Bools  # other than greetings, boilerplate and routine


@frozen
class Grouper:
    recipe: Recipe
    encoder: "Encoder | None"
    seed: int

    def find_requests(
        self, calls: Calls, counts: Floats, finder: RequestFinder
    ) -> tuple[Embedded, Find]:
        """The requests, and what finds them in other calls."""
        if not (sample := sampled_calls(calls, self.seed)):
            find = past_routine(finder, self.recipe, None)
            return self._embedded(calls, counts, find, None), find
        routine = CallPieces.of(sample, finder, self.recipe).routine(finder)
        find = past_routine(finder, self.recipe, routine)
        embedded = self._embedded(calls, counts, find, routine)
        for _ in range(ROUNDS):
            groups = self.groups(embedded, np.arange(len(embedded.rows)), None, TO_TEACH)
            fitting = np.flatnonzero(groups[: len(calls)] >= 0)
            used, labels = renumbered(groups[fitting])
            if len(used) < 2:
                break
            scorer = self.classifier(embedded.requests.take(fitting), labels)
            reader, routine = adapted(CallReader(scorer, finder, False), sample, None)
            find = past_routine(reader.finder, self.recipe, routine, reader)
            embedded = self._embedded(calls, counts, find, routine)
        return embedded, find

    def groups(
        self, embedded: Embedded, chosen: Ints, count: int | None = None, least: Tightness = USUAL
    ) -> Ints:
        """The group of each request. Those that are not chosen are NOWHERE."""
        result, chosen = np.full(len(embedded.rows), NOWHERE), chosen[embedded.has_words[chosen]]
        if not len(chosen):
            return result
        copies = _copies(embedded.counts)[chosen]
        vectors = embedded.vectors[chosen.repeat(copies)]
        weights = (np.sqrt(embedded.counts[chosen]) / copies).repeat(copies)
        graph = neighbour_graph(vectors, min(NEIGHBOURS, 1 + len(vectors) // 20))
        groups = find_groups(vectors, graph, weights, count and min(count, len(chosen)), self.seed)
        firsts = np.cumsum(copies) - copies
        sums = group_sums(vectors, groups, groups.max() + 1, weights)
        vectors, groups = vectors[firsts], groups[firsts]
        likeness = np.einsum("ij,ij->i", vectors, unit_rows(sums[groups] - vectors))
        fits = likeness >= least.likeness
        if not (count or self.encoder):  # an encoder knows that different words mean the same
            fits &= _share_words(embedded.stems[chosen], groups, least.support)
        result[chosen] = np.where(fits | (copies > 1), groups, NOWHERE)
        return result

    def classifier(self, requests: Calls, groups: Ints) -> Predictor:
        labels = Labels.single(list(map(str, range(groups.max() + 1))), groups)
        dataset = Dataset(requests, np.arange(len(groups)), labels, *np.ones((2, len(groups))))
        options = TrainingOptions(recipe=self.recipe, calibrate=False, seed=self.seed)
        with silence():
            return fit_scorers(Trainer(dataset, options))[0]

    def _embedded(
        self, calls: Calls, counts: Floats, find: Find, routine: Routine | None
    ) -> Embedded:
        requests, rows = requests_in(calls, find, _main_then_others)
        order = np.argsort(places_in_groups(rows) > 0, kind="stable")
        requests, rows = requests.take(order), rows[order]
        counts, copies, is_piece = counts[rows], _copies(counts[rows]), are_calls(calls)[rows]
        tokens = _without_introductions(requests, self.recipe)
        tokens = without(tokens, is_boilerplate(tokens, counts))
        is_filler = _are(tokens, NO_TOPIC.__contains__)
        topics = without(tokens, is_filler)
        # In a conversation, most of a request's words only frame it. An utterance has few to spare.
        tokens = without(tokens, is_filler & is_piece[owners(tokens.offsets)])
        says_nothing = _are(tokens, lambda word: word in SMALL_TALK or word[0] in "[<{")
        has_words = run_lengths(without(tokens, says_nothing).offsets) > 0
        if routine:
            has_words &= ~is_piece | (routine.stock(TurnTerms.of(requests.words_of_texts())) <= 0.5)
        copied = tokens.take(np.arange(len(rows)).repeat(copies))
        vectors = text_vectors(copied, self.seed)[np.cumsum(copies) - copies]
        if 2 * calls.has_turns.sum() > len(calls):
            said = calls.tokens(self.recipe)
            vectors = with_rest_of_call(vectors, requests.tokens(self.recipe), said)
        if self.encoder:
            vectors = with_encoder(vectors, self.encoder.encode(requests.readable()))
        stems = tf_idf(topics.renamed([word[:STEM_LETTERS] for word in topics.words]))
        return Embedded(requests, rows, counts, vectors, stems, has_words)


def _share_words(stems: Sparse, groups: Ints, support: float) -> Bools:
    """For each row: whether its group has words in common. Stray texts gather in one without."""
    rows = np.flatnonzero(run_lengths(stems.indptr))
    shape = groups.max() + 1, len(groups)
    members = csr_array((np.ones(len(rows)), (groups[rows], rows)), shape)
    others, cosines = run_lengths(members.indptr) - 1, mean_cosines(members, stems)
    shares_words: Bools = (others < 1) | ((cosines > LEAST_SHARED) & (others * cosines > support))
    return shares_words[groups]


def _main_then_others(requests: Requests) -> Ints:
    best = requests.best()
    return np.append(best, np.setdiff1d(np.flatnonzero(requests.any() > LIKELY_REQUEST), best))


def _without_introductions(requests: Calls, recipe: Recipe) -> Tokens:
    """Their masked tokens, less each name that is introduced and the words that lead up to it."""

    def mask(string: str, found: Found) -> str:
        return _NAME if found.kind == "name" else stand_in(string, found)

    tokens = masked(recipe, requests, mask=mask).tokens(recipe)
    is_name = _are(tokens, _NAME.__eq__)
    names, is_dropped = np.flatnonzero(is_name), is_name.copy()
    starts = tokens.offsets[owners(tokens.offsets)[names]]
    is_dropped[np.maximum(names - np.arange(INTRODUCTION_WORDS + 1)[:, None], starts)] = True
    return without(tokens, is_dropped)


def _are(tokens: Tokens, test: Callable[[str], bool]) -> Bools:
    return np.fromiter(map(test, tokens.words), np.bool_)[tokens.ids]


def _copies(counts: Floats) -> Ints:
    """A text that many say has itself for neighbours, and its words occur in several rows."""
    return np.where(counts >= max(OFTEN, OFTEN_SHARE * counts.sum()), NEIGHBOURS + 1, 1)
