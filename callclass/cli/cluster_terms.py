from typing import Any

import click

from callclass.cli.options import Decorator, examples, reads, table_option, token_options, writes
from callclass.clustering.term_options import MOST_TERMS, ClusterOptions
from callclass.records.source import Source
from callclass.records.writer import Destination, write_table, write_tables


def _choice(name: str, choices: list[str], text: str) -> Decorator:
    default = getattr(ClusterOptions, name)
    return click.option(f"--{name}", type=click.Choice(choices), default=default, help=text)


@click.command(
    "cluster-terms",
    epilog=examples(
        "callclass cluster-terms --table clusters pool.txt",
        "callclass cluster-terms pool.txt -o classes.tsv",
        "callclass train -a nearest --term-classes classes.tsv seeds.tsv -o calls.model",
    ),
)
@_choice("method", ["poboc", "fuzzy-medoids"], "Poles alone, or fuzzy c-medoids started from them.")
@_choice("distance", ["euclidean", "cosine"], "Between the terms' co-occurrence vectors.")
@click.option(
    "--max-terms",
    type=click.IntRange(2, MOST_TERMS),
    default=ClusterOptions.max_terms,
    metavar="N",
    help="Cluster only the N commonest terms.",
)
@click.option(
    "--min-count",
    type=click.IntRange(1),
    default=ClusterOptions.min_count,
    metavar="N",
    help="Leave out terms that fewer rows use.",
)
@_choice(
    "stop",
    ["mean", "half"],
    "Stop when the next pole is nearer than average, or when over half of it is in earlier ones.",
)
@click.option("--max-poles", type=click.IntRange(2), metavar="N", help="Make at most N clusters.")
@_choice("overlap", ["keep", "drop"], "Keep a term in all of its poles, or drop it from them.")
@table_option("memberships", "clusters")
@token_options
@writes
@reads()
def cluster_terms(source: Source, destination: Destination, table: str, **given: Any) -> None:
    """Group words with similar contexts into fuzzy classes.

    Needs no labels. Writes the columns term, cluster, membership and recipe, which
    --term-classes reads; --table clusters lists each cluster's words instead. Raw text gets
    --stopwords spoken and, unless --stem is given, --lemmatize en. Give either as none to
    go without.
    """
    from callclass.api.recipes import recipe_of
    from callclass.cli.call_input import CallInput
    from callclass.cli.pipe.staged import stage_of
    from callclass.learning.cluster_terms import cluster_terms, clusters_table, membership_tables

    options = ClusterOptions(**{name: given.pop(name) for name in vars(ClusterOptions())})
    piped = CallInput.read(source, stages=["tokens"])
    rows = piped.table
    if not stage_of(piped.calls):  # the second paper's preprocessing
        given["lemmatize"] = given["lemmatize"] or (None if given["stem"] else "en")
        given["stopwords"] = given["stopwords"] or "spoken"
    asked = recipe_of(**{step: value for step, value in given.items() if value != "none"})
    recipe = piped.settled(asked)
    terms, memberships = cluster_terms(piped.calls, recipe, options, rows.name, piped.call_ids())
    if table == "clusters":
        write_table(destination, clusters_table(terms, memberships), rows.format)
        return
    write_tables(destination, membership_tables(terms, memberships, recipe), rows.format)
