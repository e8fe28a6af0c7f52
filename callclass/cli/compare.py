from dataclasses import replace
from functools import cache
from typing import Any

import click

from callclass.classifiers.parameters import Parameter
from callclass.classifiers.registry import parse_assignments
from callclass.cli.learning_options import WithAlgorithms, complete_algorithms, learning_options
from callclass.cli.options import examples, feature_options, maps_labels, reads, writes
from callclass.cli.paths import FILE
from callclass.core.errors import UsageError
from callclass.records.source import Source
from callclass.records.writer import Destination, write_table

FOLDS = 5
ENTRANTS = "subword", "naive-bayes", "majority"


def _size(typed: str) -> int | None:
    if typed.strip() == "all":
        return None
    if not typed.strip().isdecimal() or len(typed) > 12 or not int(typed):
        raise UsageError(f"--sizes takes numbers of rows, such as 100,1000,all, not {typed!r}")
    return int(typed)


def _entrant(typed: str, shared: dict[str, Any]) -> dict[str, Any]:
    """The options of `train` for one such as `maxent:ngrams=3`, which override the shared ones."""
    algorithm, _, rest = typed.partition(":")
    parameters, options = parse_assignments(filter(None, rest.split(","))), dict(shared)
    for keyword, value in shared.items():
        name = keyword.replace("_", "-")
        if name in parameters and keyword != "seed":  # every entrant gets the same folds
            setting = parameters.pop(name)
            if isinstance(value, bool):
                options[keyword] = Parameter(name, "", "", ("yes", "no")).parse(setting) == "yes"
            else:
                options[keyword] = setting or None
    return {"algorithm": algorithm, "parameters": parameters, **options}


@click.command(
    cls=WithAlgorithms,
    epilog=examples(
        "callclass compare -a subword -a naive-bayes -a maxent:ngrams=3,variance=2 calls.tsv",
        "callclass compare calls.tsv --test test.tsv --sizes 100,300,all",
        "callclass compare -a nearest:binary=yes calls.tsv --per-class 1 --draws 10",
    ),
)
@click.option(
    "-a",
    "--algorithm",
    "algorithms",
    multiple=True,
    metavar="NAME[:A=B,...]",
    shell_complete=complete_algorithms,
    help="An algorithm to compare, with any parameters and options. Can be repeated."
    f"  [default: those of {', '.join(ENTRANTS)} that can learn the labels]",
)
@click.option("--test", type=FILE, metavar="FILE", help="Test on this file.")
@click.option(
    "--folds",
    type=click.IntRange(2, 1000),
    metavar="K",
    help=f"Cross-validate.  [default: {FOLDS}, without --test or --per-class]",
)
@click.option("--sizes", metavar="N,N,all", help="Train on nested samples of these sizes.")
@click.option(
    "--per-class", type=click.IntRange(1), metavar="N", help="Train on N rows of each class."
)
@click.option(
    "--draws",
    type=click.IntRange(1, 1000),
    default=1,
    metavar="N",
    help="Repeat with N different samples or folds.",
)
@learning_options
@feature_options
@writes
@reads(label=True)
@maps_labels
def compare(
    source: Source,
    destination: Destination,
    algorithms: tuple[str, ...],
    test: str | None,
    folds: int | None,
    sizes: str | None,
    per_class: int | None,
    draws: int,
    weight_column: str | None,
    **shared: Any,
) -> None:
    """Train and test several algorithms on the same rows.

    Gives a row for each algorithm and size: accuracy with its 95% interval, its spread over
    folds or draws, macro F1, seconds for one fit and test, and the p-value of a paired test
    against the best. The interval is Wilson's, and the test is McNemar's. With --draws, both also
    allow for the variation between draws. With --per-class and no --test, the rows that were not
    drawn are the test rows.
    """
    if test and folds:
        raise UsageError("give --test or --folds, not both")
    if sizes and per_class:
        raise UsageError("give --sizes or --per-class, not both")
    if test and draws > 1 and not (sizes or per_class):
        raise UsageError("--draws needs something to draw: --per-class, --sizes or --folds")
    wanted = list(map(_size, (sizes or "all").split(",")))
    folds = folds or (None if test or per_class else FOLDS)
    from callclass.api.keywords import open_encoder, training_options
    from callclass.api.recipes import recipe_of
    from callclass.cli.call_input import CallInput, label_fields, reads_text
    from callclass.learning.compare import Entrant, Protocol, compare

    # A file may be a pipe, and an encoder remembers its vectors.
    readers: dict[str, Any] = {"read_recipe": cache(recipe_of), "read_encoder": cache(open_encoder)}
    keywords = [_entrant(typed, shared) for typed in algorithms or ENTRANTS]
    pools = [given.pop("unlabelled") for given in keywords]
    asked = [training_options(**given, **readers, calibrate=False) for given in keywords]
    needs_text = any(map(reads_text, asked))
    training = CallInput.read(source, *label_fields(source, weight_column), needs_text=needs_text)
    entrants = [
        Entrant(name, *training.training(options, pool))
        for name, options, pool in zip(algorithms or ENTRANTS, asked, pools, strict=True)
    ]
    if not algorithms:
        entrants = [each for each in entrants if each.options.can_learn(each.dataset.labels)]
    tested = None
    if test:
        test_source = replace(source.alike(test), usual_parts=training.origin.parts)
        test_input = CallInput.read(test_source, *label_fields(test_source), needs_text=needs_text)
        for entrant in entrants:
            test_input.made_by(entrant.options.recipe, "the training input")
        tested = test_input.labelled[0]
    protocol = Protocol(folds, wanted, per_class, draws, shared["seed"])
    result = compare(entrants, tested, protocol, source.name())
    write_table(destination, result, training.table.format)
