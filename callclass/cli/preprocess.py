import click

from callclass.cli.options import examples, jobs_option, reads, token_options, writes
from callclass.streams.source import Source
from callclass.streams.writer import Destination
from callclass.text.options import TextOptions


@click.command(
    epilog=examples(
        "callclass preprocess --stopwords function --stem porter --bag calls.tsv",
        "callclass preprocess --lemmatize en calls.tsv | callclass train -o calls.model",
    )
)
@token_options
@jobs_option
@writes
@reads()
def preprocess(source: Source, destination: Destination, text: TextOptions, jobs: int) -> None:
    """Cut each text into tokens.

    Adds the columns tokens and recipe. The steps run in the order of the options below.
    """
    from callclass.workflows.annotate import advance

    advance(source, destination, text, "tokens", jobs)
