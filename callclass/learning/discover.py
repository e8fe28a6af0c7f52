"""Find the reasons in calls that have no labels."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from math import fsum
from typing import TYPE_CHECKING

import numpy as np

from callclass.clustering.medoids import pick_typical
from callclass.clustering.neighbours import neighbour_graph
from callclass.core.arrays import Bools, Floats, Ints, numbered, pick, renumbered
from callclass.core.errors import CallclassError
from callclass.core.feedback import counted, note
from callclass.core.limits import ACCEPT
from callclass.core.parallel import one_blas_thread
from callclass.data.calls import Calls
from callclass.data.quotes import hidden_quotes
from callclass.evaluation.groups import Reason
from callclass.features.featuriser import known_share
from callclass.learning.call_rows import are_calls, in_blocks
from callclass.learning.finder_training import finder_for
from callclass.learning.group_names import name_groups
from callclass.learning.plain_words import without_markup, without_stock_sentences
from callclass.learning.request_groups import (
    IF_DOUBTED,
    NEIGHBOURS,
    NOWHERE,
    USUAL,
    Embedded,
    Grouper,
)
from callclass.learning.requests import Find, main_requests
from callclass.learning.sampling import has_words
from callclass.learning.weighted_sample import WeightedSample, weighted_sample
from callclass.model.finder import RequestFinder
from callclass.model.model import Model
from callclass.model.predictor import Predictor, Query
from callclass.text.recipe import Recipe

if TYPE_CHECKING:
    from callclass.encoder.encoder import Encoder

MOST_TEXTS, MOST_WHOLE_CALLS = 12_000, 3000
MOST_REASONS = 1000
EXAMPLES, TEXTS_NAMED = 3, 300
# A model lacks a request's reason from this doubt, as averaged over so many hops of neighbours.
LEAST_DOUBT, DOUBT_HOPS = 0.35, 3


@dataclass(frozen=True)
class Discovery:
    reasons: list[Reason]  # the largest first
    rest: Reason  # the calls that fit nowhere
    calls: int  # in all, with any that a model knows
    _assign: Callable[[], Ints] = field(repr=False)

    @cached_property
    def reason_of_row(self) -> Ints:
        """NOWHERE for a call that fits none, or that the model knows."""
        return self._assign()

    @property
    def labels(self) -> list[str]:
        """The name of each row's reason, or an empty one."""
        return pick(["", *(reason.name for reason in self.reasons)], self.reason_of_row + 1)


@one_blas_thread()
def discover(
    calls: Calls,
    count: int | None = None,
    model: Model | None = None,
    encoder: "Encoder | None" = None,
    seed: int = 0,
    recipe: Recipe | None = None,
    *,
    weights: Floats | None = None,
    earlier: Sequence[tuple[str, str]] = (),
    finder: RequestFinder | None = None,
    all_doubted: bool = False,
) -> Discovery:
    """With a model, only among the calls that it is unsure of.

    `earlier` has the names and texts of an earlier sheet.
    """
    grouper = Grouper(_for_grouping(recipe), encoder, seed)
    weights, is_silent = np.ones(len(calls)) if weights is None else weights, calls.are_silent()
    total, silent = (round(fsum(part)) for part in (weights, weights[is_silent]))
    sample = _sample(calls, weights * ~is_silent, grouper)
    if not len(sample.calls):
        return Discovery([], Reason("", [], total, []), total, lambda: np.full(len(calls), NOWHERE))
    unmarked = without_markup(sample.calls, grouper.recipe)
    plain = without_stock_sentences(unmarked, sample.counts, grouper.recipe)
    sample, sources = sample.reworded(plain, grouper.recipe)
    finder = finder or (model.predictor.request_finder() if model else None)
    finder = finder or finder_for(sample.calls, grouper.recipe, seed)
    embedded, find = grouper.find_requests(sample.calls, sample.counts, finder)
    # The agent's stock questions show which answers are private.
    texts = hidden_quotes(embedded.requests.readable(), unmarked.take(sources[embedded.rows]))
    chosen: Ints = np.arange(len(texts))
    is_accepted: Bools = np.zeros(len(texts), dtype=np.bool_)
    if model:
        chosen, is_accepted = _lacking(model, embedded)
    if count and count > len(chosen):
        note(f"there are only {counted(len(chosen), 'different text')} to make {count} reasons of")
    least = IF_DOUBTED if model or all_doubted else USUAL
    groups = grouper.groups(embedded, chosen, count, least)
    kept_names = _known_names(groups, embedded, grouper, earlier, model)
    groups, order = _largest_first(_joined_by_name(groups, kept_names), sample.counts)
    # A call that joins no new reason needs none if the model accepts it.
    chosen = chosen[(groups[chosen] != NOWHERE) | ~is_accepted[chosen]]
    members = [chosen[groups[chosen] == group] for group in range(NOWHERE, len(order))]
    random = np.random.default_rng(seed)
    said = [
        [(texts[row], embedded.counts[row]) for row in _commonest(group, embedded.counts, random)]
        for group in members[1:]
    ]
    taken = [*(name for name, _ in earlier), *(model.names if model else [])]
    named = name_groups(said, [kept_names.get(group, "") for group in order.tolist()], taken)
    rest, *reasons = (
        _reason(name, keywords, group, embedded, sample, texts, seed)
        for (name, keywords), group in zip([("", []), *named], members, strict=True)
    )
    rest = replace(rest, calls=rest.calls + silent)
    return Discovery(
        reasons, rest, total, lambda: _of_all_rows(calls, sample, embedded, groups, grouper, find)
    )


def require_text(calls: Calls) -> None:
    if not any(any(map(str.isalnum, text)) for text in calls.segments.readable()):
        raise CallclassError("there is no text, so there is nothing to discover")


def finder_of(calls: Calls, recipe: Recipe, seed: int) -> RequestFinder:
    """For discovery in parts of these calls, within which a request would pass for routine."""
    grouper = Grouper(_for_grouping(recipe), None, seed)
    return finder_for(
        _sample(calls, np.ones(len(calls)), grouper, is_noted=False).calls, grouper.recipe, seed
    )


def _for_grouping(recipe: Recipe | None) -> Recipe:
    return replace(recipe or Recipe(), ngrams=2, term_classes=None, memberships=None)


def _sample(
    calls: Calls, weights: Floats, grouper: Grouper, *, is_noted: bool = True
) -> WeightedSample:
    most = MOST_WHOLE_CALLS if 2 * calls.has_turns.sum() > len(calls) else MOST_TEXTS
    sample = weighted_sample(calls, weights, grouper.recipe, most, grouper.seed)
    if is_noted and (seen := (sample.place_of_row >= 0).sum()) < np.count_nonzero(weights):
        looked_at = f"{seen:,} of {len(calls):,} rows"
        note(f"looking at a random {looked_at}, so the numbers of calls are estimates")
    return sample


def _lacking(model: Model, embedded: Embedded) -> tuple[Ints, Bools]:
    """The requests whose reason the model may lack, and which of all it accepts.

    A new reason is doubted throughout, though some of its calls pass for an old one.
    """
    ranking, graph = model.rank(embedded.requests), neighbour_graph(embedded.vectors, NEIGHBOURS)
    terms = embedded.requests.terms(model.featuriser.recipe)
    vocabulary = model.featuriser.vocabulary
    known = known_share(terms, vocabulary.were_trained(vocabulary.word_numbers(terms)))
    confidence = ranking.confidence / model.predictor.scorer.head.ceiling * known**2
    is_known = (ranking.labels[:, 0] >= 0) & (ranking.labels[:, 0] != model.out_of_scope)
    doubt = 1 - confidence * is_known
    for _ in range(DOUBT_HOPS):
        doubt = (doubt + graph @ doubt) / 2
    return np.flatnonzero(doubt > LEAST_DOUBT), is_known & (ranking.confidence >= ACCEPT)


def _known_names(
    groups: Ints,
    embedded: Embedded,
    grouper: Grouper,
    earlier: Sequence[tuple[str, str]],
    model: Model | None,
) -> dict[int, str]:
    """A group has an earlier reason's name if it takes that reason's typical calls.

    It has the name of a model's reason if the model accepts most of its calls as that.
    """
    names: dict[int, str] = {}
    grouped = np.flatnonzero(groups >= 0)
    if model and len(grouped):
        ranking = model.rank(embedded.requests.take(grouped))
        is_sure = (ranking.confidence >= ACCEPT) & (ranking.labels[:, 0] != model.out_of_scope)
        pairs = np.column_stack([groups[grouped], ranking.labels[:, 0]])[is_sure].tolist()
        sizes = np.bincount(groups[grouped])
        for (group, label), votes in Counter(map(tuple, pairs)).items():
            if label >= 0 and 2 * votes > sizes[group]:
                names[group] = model.names[label]
    if earlier and len(grouped):
        old_names, texts = zip(*sorted(earlier), strict=True)
        found = grouper.classifier(embedded.requests, groups + 1).rank(Calls.of([*texts]), Query())
        takers = np.where(found.confidence > 0.5, found.labels[:, 0] - 1, NOWHERE).tolist()
        counts, examples = Counter(zip(takers, old_names, strict=True)), Counter(old_names)
        for (group, name), votes in reversed(counts.most_common()):
            if group >= 0 and 2 * votes > min(EXAMPLES, examples[name]):
                names[group] = name
    return names


def _joined_by_name(groups: Ints, names: dict[int, str]) -> Ints:
    group_of_name = {name: group for group, name in sorted(names.items())}
    merged = np.append(np.arange(groups.max() + 1), NOWHERE)
    for group, name in names.items():
        merged[group] = group_of_name[name]
    return merged[groups]


def _largest_first(groups: Ints, counts: Floats) -> tuple[Ints, Ints]:
    """New numbers, and the old one of each. A group that is no call's main reason goes."""
    sizes = np.bincount(groups[: len(counts)] + 1, counts, groups.max() + 2)[1:]
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    numbers = np.full(len(sizes) + 1, NOWHERE)
    numbers[order] = np.arange(len(order))
    return numbers[groups], order


def _commonest(requests: Ints, counts: Floats, random: np.random.Generator) -> Ints:
    """Enough to name a group by. Ties are broken at random."""
    shuffled = random.permutation(requests)
    return shuffled[np.argsort(-counts[shuffled], kind="stable")[:TEXTS_NAMED]]


def _reason(
    name: str,
    keywords: list[str],
    requests: Ints,
    embedded: Embedded,
    sample: WeightedSample,
    texts: list[str],
    seed: int,
) -> Reason:
    main = requests[requests < len(sample.calls)]
    calls, raised = (
        round(sample.scale * sample.counts[rows].sum())
        for rows in (main, np.unique(embedded.rows[requests]))
    )
    shown = _commonest(main[embedded.has_words[main]], embedded.counts, np.random.default_rng(seed))
    shown = shown[np.unique(numbered(pick(texts, shown))[1], return_index=True)[1]]
    typical = pick_typical(embedded.vectors[shown], np.sqrt(embedded.counts[shown]), EXAMPLES, seed)
    has_later = bool(name) and are_calls(sample.calls).any()
    return Reason(name, keywords, calls, pick(texts, shown[typical]), raised if has_later else None)


@one_blas_thread()
def _of_all_rows(
    calls: Calls,
    sample: WeightedSample,
    embedded: Embedded,
    groups: Ints,
    grouper: Grouper,
    find: Find,
) -> Ints:
    """A call outside the sample gets the group that a classifier of the sample gives it."""
    reasons = np.append(groups, NOWHERE)[sample.place_of_row]
    used, classes = renumbered(groups + 1)
    classifier: Callable[[], Predictor] = cache(
        lambda: grouper.classifier(embedded.requests, classes)
    )
    for block in in_blocks(calls, np.flatnonzero(sample.place_of_row < 0)):
        part = without_markup(calls.take(block), grouper.recipe)
        requests = main_requests(part, find)
        worded = np.flatnonzero(list(map(has_words, requests.tokens(grouper.recipe).strings())))
        if len(worded):
            best = classifier().rank(requests.take(worded), Query()).labels[:, 0]
            reasons[block[worded]] = np.append(used - 1, NOWHERE)[best]
    return reasons
