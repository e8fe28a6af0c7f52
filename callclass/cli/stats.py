from dataclasses import replace
from typing import Any

import click

from callclass.cli.options import (
    examples,
    feature_options,
    maps_labels,
    reads,
    table_option,
    writes,
)
from callclass.cli.paths import FILE
from callclass.core.errors import CallclassError, UsageError
from callclass.core.limits import SELECTIONS
from callclass.records.source import Source
from callclass.records.writer import Destination, write_table


@click.command(
    epilog=examples(
        "callclass stats calls.tsv",
        "callclass stats test.tsv --against calls.tsv",
        "callclass stats --table terms --ngrams 2 --top 20 calls.tsv",
    )
)
@table_option("summary", "classes", "terms")
@click.option(
    "--against",
    type=FILE,
    metavar="FILE",
    help="Also give the share of bags and words that occur in this other file.",
)
@click.option(
    "--rank",
    type=click.Choice([*SELECTIONS, "count"]),
    help="The order of terms.  [default: chi2 if there are labels, else count]",
)
@click.option("--top", type=click.IntRange(1), metavar="N", help="List only the first N terms.")
@feature_options
@writes
@reads(label=True)
@maps_labels
def stats(
    source: Source,
    destination: Destination,
    table: str,
    against: str | None,
    rank: str | None,
    top: int | None,
    **text: Any,
) -> None:
    """Describe a corpus.

    A bag is a text's set of Porter stems, less function words. It is ambiguous if it has more
    than one label. Labels are needed only for the figures that are about them.
    """
    if against and table != "summary":
        raise UsageError("--against adds to --table summary")
    if (rank or top) and table != "terms":
        raise UsageError("--rank and --top go with --table terms")

    from callclass.api.recipes import recipe_of
    from callclass.cli.call_input import CallInput
    from callclass.cli.label_input import checked_labels
    from callclass.evaluation.classes import class_distribution
    from callclass.evaluation.corpus import corpus_summary, term_ranking
    from callclass.evaluation.outcomes import metric_table

    wished = recipe_of(**text)
    needs_labels = table == "classes" or (rank or "").startswith("chi2")
    label = source.label(optional=not needs_labels)
    given = CallInput.read(source, label, needs_text=table == "summary")
    rows = given.table
    if not len(rows):
        raise CallclassError(f"{rows.name}: there are no rows")
    labels = checked_labels(rows, source)
    recipe = given.settled(wished)
    recipe = replace(recipe, ngrams=recipe.ngrams or 1)
    if needs_labels:
        labels.labelled_rows(rows.name)
    if table == "classes":
        result = class_distribution(labels.names, labels.counts())
    elif table == "terms":
        result = term_ranking(given.calls, given.call_ids(), recipe, labels, rank, top)
    else:
        others = None
        if against:
            others = given.beside(against, recipe, needs_text=True).calls
            if not len(others):
                raise CallclassError(f"{against}: there are no rows")
        result = metric_table(corpus_summary(given.calls, recipe, labels, others))
    write_table(destination, result, rows.format)
