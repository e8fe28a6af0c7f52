from typing import Any

import click

from callclass.cli.options import examples, jobs_option, reads, token_options, writes
from callclass.records.source import Source
from callclass.records.writer import Destination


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
def preprocess(source: Source, destination: Destination, jobs: int, **text: Any) -> None:
    """Cut each text into tokens.

    Adds the columns tokens and recipe. The steps run in the order of the options below.
    """
    from callclass.api.recipes import recipe_of
    from callclass.cli.pipe.writing import add_stage

    add_stage(source, destination, recipe_of(**text), "tokens", jobs)
