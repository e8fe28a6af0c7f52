from dataclasses import replace
from functools import partial

import click

from callclass.cli.options import Share, examples, jobs_option, label_map_option, reads, writes
from callclass.cli.paths import FILE
from callclass.core.errors import UsageError
from callclass.core.limits import ACCEPT, MAX_CLASSES, REJECT
from callclass.core.parallel import use_threads
from callclass.records.batch import Batch
from callclass.records.columns import Columns, SomeRows
from callclass.records.filtering import run_filter
from callclass.records.source import Source
from callclass.records.writer import Destination


def _parse_top(ctx: click.Context, param: click.Parameter, typed: str) -> int | str:
    if typed == "all":
        return typed
    if not (typed.isdecimal() and len(typed) < 10 and 1 <= int(typed) <= MAX_CLASSES):
        raise click.BadParameter(f"{typed!r} is not all, or a number from 1 to {MAX_CLASSES}")
    return int(typed)


@click.command(
    epilog=examples(
        'echo "my remote stopped working" | callclass predict -m calls.model',
        "callclass predict -m calls.model --top 3 --explain day.jsonl",
        "callclass predict -m calls.model --bad-rows bad.txt -o labelled.tsv.gz day.jsonl",
    )
)
@click.option("-m", "--model", type=FILE, required=True, metavar="FILE", help="A model from train.")
@click.option(
    "--top", default="1", callback=_parse_top, metavar="K", help="Give the K best labels, or all."
)
@click.option(
    "--among",
    multiple=True,
    metavar="LABEL,...",
    help="Choose among these labels. A text about another is not accepted.",
)
@click.option("--all-reasons", is_flag=True, help="List every reason that is raised in a call.")
@click.option("--explain", is_flag=True, help="Add evidence: the words and pairs that decided.")
@click.option(
    "--accept",
    type=Share(),
    metavar="P",
    help=f"Accept at this confidence.  [default: the model's, else {ACCEPT}]",
)
@click.option(
    "--reject",
    type=Share(),
    metavar="P",
    help=f"Reject below this confidence.  [default: {REJECT}]",
)
@click.option("--encoder", metavar="FOLDER", help="Where the model's encoder is, if it has moved.")
@label_map_option
@jobs_option
@writes
@reads()
def predict(
    source: Source,
    destination: Destination,
    model: str,
    top: int | str,
    among: tuple[str, ...],
    all_reasons: bool,
    explain: bool,
    accept: float | None,
    reject: float | None,
    encoder: str | None,
    label_map: str | None,
    jobs: int,
) -> None:
    """Label each row with a model.

    Adds the columns predicted (the best guess), confidence (the probability that it is right)
    and decision (accept, confirm or reject). A text with no known word is never accepted.
    Each line is answered as soon as it arrives. For whole calls it adds turn and quote: the
    caller's request. A list of labels also gets confidences and decisions, one for each. With
    --label-map, the confidence is that of the whole group.
    """
    from callclass.model.loading import load

    # First, since reading it overlaps the slowest of the imports.
    loaded = load(model, encoder=encoder).with_label_map(label_map, accept)
    from callclass.cli.pipe.reading import Piped, call_fields
    from callclass.cli.prediction_columns import prediction_columns, quote_columns
    from callclass.model.decisions import Thresholds

    thresholds = Thresholds.of(accept, reject, loaded.accept)
    query = loaded.query(top, among or None, all_reasons)
    if len(source.parts.context_column) > len(loaded.parts.context_column):
        raise UsageError(
            "the model was trained without that context; give --context-column to train"
        )
    source = replace(source, usual_text=loaded.text_columns, usual_parts=loaded.parts)
    featuriser = loaded.featuriser

    def annotate(batch: Batch) -> Columns:
        calls = Piped.of_batch(batch, source).made_by(featuriser.recipe, "the model")
        ranking = loaded.rank(calls, query)
        columns = prediction_columns(loaded, ranking, thresholds, query.top)
        if all_reasons or "turns" in batch.fields:
            columns |= quote_columns(ranking, calls)
        elif calls.has_turns.any():
            rows = calls.has_turns.tolist()
            columns |= {
                n: SomeRows(cells, rows) for n, cells in quote_columns(ranking, calls).items()
            }
        if explain:
            columns["evidence"] = loaded.predictor.explain(calls, ranking)
        return {source.prefix + name: cells for name, cells in (columns | ranking.columns).items()}

    # An encoder runs outside the GIL, so threads share one copy of it and of its memory.
    use_threads(jobs)
    fields = call_fields(source, needs_text=featuriser.reads_text)
    on_folder = click.get_current_context().obj  # label-folder brings its own
    run = partial(on_folder, loaded.digest) if on_folder else run_filter
    run(source, fields, destination, annotate, 1 if featuriser.encoder else jobs)
