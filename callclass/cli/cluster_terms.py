import click

from callclass.cli.options import examples, gathered, reads, table_option, token_options, writes
from callclass.clustering.options import MOST_TERMS, ClusterOptions
from callclass.streams.source import Source
from callclass.streams.writer import Destination
from callclass.text.options import TextOptions

cluster_options = gathered(
    "options",
    ClusterOptions,
    click.option(
        "--method",
        type=click.Choice(["poboc", "fuzzy-medoids"]),
        default=ClusterOptions.method,
        help="Poles alone, or fuzzy c-medoids started from them.",
    ),
    click.option(
        "--distance",
        type=click.Choice(["euclidean", "cosine"]),
        default=ClusterOptions.distance,
        help="Between the terms' co-occurrence vectors.",
    ),
    click.option(
        "--max-terms",
        type=click.IntRange(2, MOST_TERMS),
        default=ClusterOptions.max_terms,
        metavar="N",
        help="Cluster only the N commonest terms.",
    ),
    click.option(
        "--min-count",
        type=click.IntRange(1),
        default=ClusterOptions.min_count,
        metavar="N",
        help="Leave out terms that fewer rows use.",
    ),
    click.option(
        "--stop",
        type=click.Choice(["mean", "half"]),
        default=ClusterOptions.stop,
        help="Stop when the next pole is nearer than average, or over half of it is old.",
    ),
    click.option(
        "--max-poles", type=click.IntRange(2), metavar="N", help="Make at most N clusters."
    ),
    click.option(
        "--overlap",
        type=click.Choice(["keep", "drop"]),
        default=ClusterOptions.overlap,
        help="Keep a term in all of its poles, or drop it from them.",
    ),
)


@click.command(
    "cluster-terms",
    epilog=examples(
        "callclass cluster-terms --table clusters pool.txt",
        "callclass cluster-terms pool.txt -o classes.tsv",
        "callclass train -a nearest --term-classes classes.tsv seeds.tsv -o calls.model",
    ),
)
@cluster_options
@table_option("memberships", "clusters")
@token_options
@writes
@reads()
def cluster_terms(
    source: Source, destination: Destination, options: ClusterOptions, table: str, text: TextOptions
) -> None:
    """Group words that keep the same company into fuzzy classes.

    Needs no labels. Writes the columns term, cluster, membership and recipe, which
    --term-classes reads; --table clusters lists each cluster's words instead. Raw text gets
    --stopwords spoken and, unless --stem is given, --lemmatize en. Give either as none to
    go without.
    """
    from callclass.workflows.cluster_terms import cluster_terms

    cluster_terms(source, destination, text, options, table)
