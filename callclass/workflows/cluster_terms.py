"""The `cluster-terms` command's job: fuzzy classes of words, from unlabelled text."""

from dataclasses import dataclass, replace

import numpy as np

from callclass.arrays import Floats, pick, row_blocks
from callclass.clustering.cooccurrence import cooccurrences, term_distances
from callclass.clustering.fuzzy_medoids import fuzzy_medoids
from callclass.clustering.options import ClusterOptions
from callclass.clustering.poboc import build_poles, pole_memberships
from callclass.errors import CallclassError
from callclass.feedback import counted, note
from callclass.streams.batch import Format
from callclass.streams.source import Source
from callclass.streams.table import read_table
from callclass.streams.writer import Destination, write_table
from callclass.text.options import TextOptions
from callclass.text.tokens import Tokens
from callclass.workflows.recipes import Wishes
from callclass.workflows.stages import table_arrival, utterance_fields
from callclass.workflows.text_vectors import incidence

# The second paper's preprocessing, for raw text that is given no other.
USUAL_TEXT = TextOptions(lemmatize="en", stopwords="spoken")
ROWS_AT_ONCE = 50_000


@dataclass(frozen=True)
class TermClusters:
    terms: list[str]  # commonest first
    memberships: Floats  # terms x clusters


def cluster_terms(
    source: Source, destination: Destination, text: TextOptions, options: ClusterOptions, view: str
) -> None:
    bags, calls, recipe, input_format = _read_bags(source, text)
    clusters = find_clusters(bags, calls, options, source.name())
    if view == "clusters":
        write_table(destination, _clusters_table(clusters), input_format)
        return
    # There can be millions of memberships.
    terms, width = clusters.memberships.shape
    for rows in row_blocks(terms, width, ROWS_AT_ONCE):
        columns = _memberships_table(clusters.terms[rows], clusters.memberships[rows], recipe)
        write_table(destination, columns, input_format, continued=rows.start > 0)


def _read_bags(source: Source, text: TextOptions) -> tuple[Tokens, Floats, str, Format]:
    """The distinct rows' bags of words, how many calls say each, the recipe and the format."""
    table = read_table(source, utterance_fields(source, ("tokens",)))
    arrived = table_arrival(table, source)
    utterances, said = arrived.utterances.distinct()
    if utterances.stage == "text":
        text = replace(
            text,
            lemmatize=_unless_none(text.lemmatize or (None if text.stem else USUAL_TEXT.lemmatize)),
            stopwords=_unless_none(text.stopwords or USUAL_TEXT.stopwords),
        )
    extractor = Wishes.of(text).extractor(None, utterances.stage, arrived.recipe)
    calls = np.bincount(said).astype(np.float64)
    bags = extractor.tokens(utterances).bag()
    return bags, calls, str(extractor.recipe.for_tokens()), table.format


def find_clusters(bags: Tokens, calls: Floats, options: ClusterOptions, name: str) -> TermClusters:
    """`calls` says how often each bag of words occurred."""
    matrix = incidence(bags)
    uses = calls @ matrix
    frequent = int((uses >= options.min_count).sum())
    terms = np.argsort(-uses, kind="stable")[: min(frequent, options.max_terms)]
    counts = cooccurrences(matrix[:, terms], calls)
    accompanied = np.flatnonzero(np.diff(counts.indptr))
    too_small = CallclassError(
        f"{name}: too small to cluster, with {counted(len(accompanied), 'usable term')} in"
        f" {counted(int(calls.sum()), 'row')}; give more calls, and more varied ones"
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
        note(f"left out {left_out}; --max-terms keeps the {len(terms):,} commonest")
    if options.method == "poboc":
        memberships = pole_memberships(distances, poles)
    else:
        memberships = fuzzy_medoids(distances, poles.generators())[1]
    return TermClusters(pick(bags.words, terms[accompanied]), memberships)


def _unless_none(choice: str | None) -> str | None:
    return None if choice == "none" else choice


def _memberships_table(
    terms: list[str], memberships: Floats, recipe: str
) -> dict[str, list[object]]:
    rows, columns = np.nonzero(memberships >= 0.00005)  # the rest would print as 0
    return {
        "term": list(pick(terms, rows)),
        "cluster": (columns + 1).tolist(),
        "membership": memberships[rows, columns].tolist(),
        "recipe": [recipe] * len(rows),
    }


def _clusters_table(clusters: TermClusters) -> dict[str, list[object]]:
    """Each term stands in the clusters where its membership is highest."""
    at_home = clusters.memberships == clusters.memberships.max(axis=1, keepdims=True)
    members = [pick(clusters.terms, np.flatnonzero(column)) for column in at_home.T]
    return {
        "cluster": list(range(1, len(members) + 1)),
        "size": list(map(len, members)),
        "terms": list(map(" ".join, members)),
    }
