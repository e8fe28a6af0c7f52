import click

from callclass.classifiers.registry import configure, parse_assignments
from callclass.cli.fitting import (
    WithAlgorithms,
    algorithm_options,
    training_options,
)
from callclass.cli.options import examples, feature_options, reads, writes_bytes
from callclass.errors import UsageError
from callclass.streams.files import Sink
from callclass.streams.source import Source
from callclass.text.options import TextOptions
from callclass.workflows.training_options import TrainingOptions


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
@training_options
@feature_options
@writes_bytes
@reads(label=True)
def train(
    source: Source,
    sink: Sink,
    algorithm: str,
    parameters: tuple[str, ...],
    no_calibrate: bool,
    training: TrainingOptions,
    text: TextOptions,
) -> None:
    """Learn a model from labelled calls.

    Uses the features column if the rows have one, else tokens, else the text. The model keeps
    the recipe, so predict needs nothing else. The defaults need no tuning.
    """
    settings = configure(algorithm, parse_assignments(parameters))
    if sink.is_terminal():
        raise UsageError("a model is not text; give -o FILE, or redirect the output")
    from callclass.workflows.train import train

    train(source, settings, text, training, calibrate=not no_calibrate).save(sink)
