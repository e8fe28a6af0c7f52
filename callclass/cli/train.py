from dataclasses import replace
from typing import Any

import click

from callclass.classifiers.registry import parse_assignments
from callclass.cli.learning_options import WithAlgorithms, algorithm_options, learning_options
from callclass.cli.options import examples, feature_options, maps_labels, reads, writes_bytes
from callclass.core.errors import UsageError
from callclass.core.files import Sink
from callclass.records.parts import Parts
from callclass.records.source import Source


@click.command(
    cls=WithAlgorithms,
    epilog=examples(
        "callclass train calls.tsv -o calls.model",
        "callclass train -a c45 --select chi2 --top 50 calls.tsv -o tree.model",
        "callclass train seeds.tsv --unlabelled day.jsonl -o calls.model",
    ),
)
@algorithm_options
@click.option("--no-calibrate", is_flag=True, help="Quicker, but confidences are only rough.")
@click.option(
    "--out-of-scope",
    metavar="LABEL",
    help="The label of calls that fit no reason. They are always rejected.",
)
@learning_options
@click.option("--distil", is_flag=True, help="Use --encoder in training only, for a fast model.")
@feature_options
@writes_bytes
@reads(label=True)
@maps_labels
def train(
    source: Source,
    sink: Sink,
    algorithm: str,
    parameters: tuple[str, ...],
    no_calibrate: bool,
    weight_column: str | None,
    unlabelled: str | None,
    **keywords: Any,
) -> None:
    """Learn a model from labelled calls.

    Uses the features or tokens of an earlier stage if the rows have them, else the text. The
    model keeps the recipe, so predict needs nothing else. The defaults need no tuning. A file
    with only a label column is a list of reasons, which is enough beside --unlabelled.
    """
    if sink.is_terminal():
        raise UsageError("a model is not text; give -o FILE, or redirect the output")
    from callclass.api.keywords import training_options
    from callclass.cli.call_input import CallInput, label_fields, reads_text
    from callclass.learning.training import train

    if keywords["out_of_scope"] is not None:
        keywords["out_of_scope"] = source.rename(keywords["out_of_scope"])
    assigned = parse_assignments(parameters)
    options = training_options(algorithm, assigned, calibrate=not no_calibrate, **keywords)
    if unlabelled:  # the pool alone may have context or hypotheses, as beside a sheet from discover
        source = replace(source, parts=Parts(source.parts.speaker), usual_parts=source.parts)
    fields = label_fields(source, weight_column)
    given = CallInput.read(source, *fields, needs_text=reads_text(options), takes_names=True)
    training = given.training(options, unlabelled)
    del given  # the table may be large
    train(*training).write(sink)
