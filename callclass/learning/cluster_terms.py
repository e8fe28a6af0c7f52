"""Fuzzy classes of words, from unlabelled text."""

from collections.abc import Iterator

import numpy as np

from callclass.clustering.cooccurrence import cooccurrences, term_distances
from callclass.clustering.fuzzy_medoids import fuzzy_medoids
from callclass.clustering.poboc import build_poles, pole_memberships
from callclass.clustering.term_options import ClusterOptions
from callclass.clustering.text_vectors import incidence
from callclass.core.arrays import Floats, pick, row_blocks
from callclass.core.errors import CallclassError
from callclass.core.feedback import counted, note
from callclass.data.calls import Calls
from callclass.data.masking import CallIds, masked
from callclass.evaluation.outcomes import Result
from callclass.text.recipe import Recipe

ROWS_AT_ONCE = 50_000


def cluster_terms(
    rows: Calls, recipe: Recipe, options: ClusterOptions, name: str, call_ids: CallIds
) -> tuple[list[str], Floats]:
    """The terms, commonest first, and their memberships: terms x clusters."""
    distinct, call_of_row = rows.distinct()
    distinct = masked(recipe, distinct, call_ids)  # a model will keep these terms
    bags, repeats = distinct.tokens(recipe).bag(), np.bincount(call_of_row).astype(np.float64)
    matrix = incidence(bags)
    uses = repeats @ matrix
    frequent = int((uses >= options.min_count).sum())
    terms = np.argsort(-uses, kind="stable")[: min(frequent, options.max_terms)]
    counts = cooccurrences(matrix[:, terms], repeats)
    accompanied = np.flatnonzero(np.diff(counts.indptr))
    too_small = CallclassError(
        f"{name}: too small to cluster, with {counted(len(accompanied), 'usable term')} in"
        f" {counted(len(rows), 'row')}; give more calls, and more varied ones"
    )
    if len(accompanied) < 2:
        raise too_small
    distances = term_distances(counts[accompanied][:, accompanied], options.distance)
    poles = build_poles(distances, options.stop, options.max_poles)
    if options.method == "poboc" and options.overlap == "drop":
        poles = poles.restricted()
    if len(poles) < 2 or not distances.any():
        raise too_small
    if frequent > len(terms):
        left_out = counted(frequent - len(terms), "rarer term")
        note(f"left out {left_out}; `max_terms` keeps the {len(terms):,} commonest")
    if options.method == "poboc":
        memberships = pole_memberships(distances, poles)
    else:
        memberships = fuzzy_medoids(distances, poles.generators())[1]
    return pick(bags.words, terms[accompanied]), memberships


def membership_tables(terms: list[str], memberships: Floats, recipe: Recipe) -> Iterator[Result]:
    """In parts, since there can be millions of rows."""
    for block in row_blocks(len(terms), memberships.shape[1], ROWS_AT_ONCE):
        rows, columns = np.nonzero(memberships[block] >= 0.00005)  # the rest would print as 0
        yield {
            "term": pick(terms[block], rows),
            "cluster": (columns + 1).tolist(),
            "membership": memberships[block][rows, columns].tolist(),
            "recipe": [str(recipe.for_tokens())] * len(rows),
        }


def clusters_table(terms: list[str], memberships: Floats) -> Result:
    """Each term stands in the clusters where its membership is highest."""
    at_home = memberships == memberships.max(axis=1, keepdims=True)
    members = [pick(terms, np.flatnonzero(column)) for column in at_home.T]
    return {
        "cluster": list(range(1, len(members) + 1)),
        "size": list(map(len, members)),
        "terms": list(map(" ".join, members)),
    }
