from typing import Any

import click

from callclass.cli.options import examples, feature_options, jobs_option, reads, writes
from callclass.records.source import Source
from callclass.records.writer import Destination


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
def featurize(source: Source, destination: Destination, jobs: int, **text: Any) -> None:
    """Count each row's words and n-grams.

    Adds the columns features and recipe, from tokens if the rows have them, else from the text.
    A feature is a term and its value, as in remote:1 remote+dead:1.
    """
    from callclass.api.recipes import recipe_of
    from callclass.cli.pipe.writing import add_stage

    add_stage(source, destination, recipe_of(**text), "features", jobs)
