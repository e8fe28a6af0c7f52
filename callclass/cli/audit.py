import click

from callclass.classifiers.registry import DEFAULT_ALGORITHM, configure
from callclass.cli.options import (
    encoder_option,
    examples,
    reads,
    seed_option,
    table_option,
    token_options,
    writes,
)
from callclass.errors import UsageError
from callclass.streams.source import Source
from callclass.streams.writer import Destination
from callclass.text.options import TextOptions
from callclass.workflows.training_options import TrainingOptions


@click.command(
    epilog=examples(
        "callclass audit calls.tsv | head",
        "callclass audit calls.tsv -o review.csv",
        "callclass audit --table bags calls.tsv",
    )
)
@table_option("rows", "bags")
@encoder_option
@seed_option
@token_options
@writes
@reads(label=True)
def audit(
    source: Source,
    destination: Destination,
    table: str,
    encoder: str | None,
    seed: int,
    text: TextOptions,
) -> None:
    """List the rows whose label may be wrong, worst first.

    Adds the columns issue, suggested and score. The issue is conflict if rows with the same bag
    of words have another label at least as often, and disputed if a cross-validated model finds
    the label very unlikely. The score, from 0 to 1, is that model's doubt.
    """
    if table == "bags" and (encoder or text != TextOptions()):
        raise UsageError("--table bags uses no model, so it takes no text option or --encoder")
    from callclass.workflows.audit import audit_bags, audit_rows
    from callclass.workflows.corpus import read_corpus
    from callclass.workflows.recipes import Wishes
    from callclass.workflows.train import Learner

    wishes = Wishes.of(text)
    reading = read_corpus(source, needs_text=True, keep_records=table == "rows")
    if table == "bags":
        audit_bags(reading, destination)
        return
    settings, options = configure(DEFAULT_ALGORITHM), TrainingOptions(encoder=encoder, seed=seed)
    learner = Learner.of(source, reading, settings, wishes, options, calibrate=False)
    audit_rows(reading, learner.plan, destination, source.prefix)
