import click

from callclass.cli.options import examples, feature_options, jobs_option, reads, writes
from callclass.streams.source import Source
from callclass.streams.writer import Destination
from callclass.text.options import TextOptions


@click.command(
    epilog=examples(
        "callclass featurize --ngrams 3 calls.tsv",
        "callclass preprocess --stem porter calls.tsv | callclass featurize |"
        " callclass train -a maxent -o calls.model",
    )
)
@feature_options
@jobs_option
@writes
@reads()
def featurize(source: Source, destination: Destination, text: TextOptions, jobs: int) -> None:
    """Count each row's words and n-grams.

    Adds the columns features and recipe, from tokens if the rows have them, else from the text.
    A feature is a term and its value, as in remote:1 remote+dead:1.
    """
    from callclass.workflows.annotate import advance

    advance(source, destination, text, "features", jobs)
