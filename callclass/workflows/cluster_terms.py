"""The `cluster-terms` command's job: fuzzy classes of words, from unlabelled text."""

from dataclasses import dataclass, replace

import numpy as np

from callclass.arrays import Floats, Ints, pick
from callclass.clustering.cooccurrence import cooccurrences, term_distances
from callclass.clustering.fuzzy_medoids import fuzzy_medoids
from callclass.clustering.options import ClusterOptions
from callclass.clustering.poboc import build_poles, pole_memberships
from callclass.errors import CallclassError
from callclass.feedback import counted, note
from callclass.streams.reader import Source
from callclass.streams.table import read_table
from callclass.streams.writer import Destination, write_table
from callclass.text.options import TextOptions
from callclass.text.tokens import Tokens
from callclass.workflows.recipes import Wishes
from callclass.workflows.stages import table_arrival, utterance_fields
from callclass.workflows.text_vectors import incidence

# The second paper's preprocessing, for raw text that is given no other.
USUAL_TEXT = TextOptions(lemmatize="en", stopwords="spoken")


@dataclass(frozen=True)
class TermClusters:
    terms: list[str]  # commonest first
    memberships: Floats  # terms x clusters
    members: list[Ints]  # the terms to show for each cluster, ascending


def cluster_terms(
    source: Source, destination: Destination, text: TextOptions, options: ClusterOptions, view: str
) -> None:
    table = read_table(source, utterance_fields(source, ("tokens",)))
    arrived = table_arrival(table)
    utterances, said = arrived.utterances.distinct()
    if utterances.stage == "text":
        text = replace(
            text,
            lemmatize=_unless_none(text.lemmatize or (None if text.stem else USUAL_TEXT.lemmatize)),
            stopwords=_unless_none(text.stopwords or USUAL_TEXT.stopwords),
        )
    extractor = Wishes.of(text).extractor(None, utterances.stage, arrived.recipe)
    tokens = extractor.tokens(utterances).bag()
    clusters = find_clusters(tokens, np.bincount(said).astype(np.float64), options, table.name)
    if view == "clusters":
        columns = _clusters_table(clusters)
    else:
        columns = _memberships_table(clusters, str(extractor.recipe.for_tokens()))
    write_table(destination, columns, table.format)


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
        note(f"left out {left_out}; --max-terms {options.max_terms} keeps the commonest")
    if options.method == "poboc":
        memberships = pole_memberships(distances, poles)
        members = [np.sort(pole) for pole in poles.members]
    else:
        memberships = fuzzy_medoids(distances, poles.generators())[1]
        homes = memberships.argmax(axis=1)
        members = [np.flatnonzero(homes == cluster) for cluster in range(len(poles))]
    return TermClusters(pick(bags.words, terms[accompanied]), memberships, members)


def _unless_none(choice: str | None) -> str | None:
    return None if choice == "none" else choice


def _memberships_table(clusters: TermClusters, recipe: str) -> dict[str, list[object]]:
    terms, columns = np.nonzero(clusters.memberships >= 0.00005)  # the rest would print as 0
    return {
        "term": list(pick(clusters.terms, terms)),
        "cluster": (columns + 1).tolist(),
        "membership": clusters.memberships[terms, columns].tolist(),
        "recipe": [recipe] * len(terms),
    }


def _clusters_table(clusters: TermClusters) -> dict[str, list[object]]:
    return {
        "cluster": list(range(1, len(clusters.members) + 1)),
        "size": list(map(len, clusters.members)),
        "terms": [" ".join(pick(clusters.terms, members)) for members in clusters.members],
    }
