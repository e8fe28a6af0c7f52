from dataclasses import replace

import click

from callclass.cli.options import Share, examples, maps_labels, reads, writes_bytes
from callclass.cli.paths import FILE
from callclass.core.errors import CallclassError, UsageError
from callclass.core.feedback import counted, note
from callclass.core.files import Sink
from callclass.records.source import Source


@click.command(
    epilog=examples(
        "callclass calibrate -m calls.model test.tsv -o live.model",
        "callclass calibrate -m calls.model test.tsv --target-precision 0.9 -o live.model",
    )
)
@click.option("-m", "--model", type=FILE, required=True, metavar="FILE", help="A model from train.")
@click.option(
    "--target-precision",
    type=Share(ends=False),
    metavar="P",
    help="Store a threshold at which this share of accepted calls is right, with 90% assurance.",
)
@click.option(
    "--like", type=FILE, metavar="FILE", help="Take the target and label map of this earlier model."
)
@click.option("--encoder", metavar="FOLDER", help="Where the model's encoder is, if it has moved.")
@writes_bytes
@reads(label=True)
@maps_labels
def calibrate(
    source: Source,
    sink: Sink,
    model: str,
    target_precision: float | None,
    like: str | None,
    encoder: str | None,
) -> None:
    """Fit a model's confidence to labelled live calls.

    Give a random sample of real traffic, including calls that fit no reason. A label that the
    model lacks counts as out of scope. Calls that the model was trained on are refused. Only the
    confidences change, though a list may then gain or lose a doubtful label.

    With --target-precision, the model stores a threshold, which predict uses unless you give
    --accept. If the calls cannot assure the target, no model is written and the status is 3.
    With --label-map, the new model answers with the mapped labels.

    With --like, give as --label-map any map that train was given. If the earlier model was never
    calibrated, the calls are only checked, and the model is written unchanged.
    """
    if sink.is_terminal():
        raise UsageError("a model is not text; give -o FILE, or redirect the output")
    from callclass.cli.call_input import CallInput, label_fields
    from callclass.data.label_map import LabelMap, chained
    from callclass.learning.calibrate import calibrate, refuse_training_rows, require_known_map
    from callclass.model.loading import load, read_model

    loaded, given = load(model, encoder=encoder), source.rename
    earlier = read_model(like) if like else None
    kept = LabelMap.of((earlier or loaded).label_map)
    # With an earlier model, train has applied the given map, and the kept one comes after it.
    first, second = (given, kept) if earlier else (kept, given)
    added = second.entries if isinstance(second, LabelMap) else {}
    source = replace(source, usual_text=loaded.text_columns, usual_parts=loaded.parts)
    source = replace(source, rename=lambda label: second(first(label)))
    loaded = replace(loaded.mapped(source.rename), label_map=chained(loaded.label_map, added))
    live = CallInput.read(source, *label_fields(source), needs_text=loaded.featuriser.reads_text)
    live.made_by(loaded.featuriser.recipe, "the model")
    dataset = live.labelled[0]
    refuse_training_rows(loaded, dataset, live.name)
    if earlier:
        if "calibration_rows" not in earlier.facts:
            note(f"{like} was never calibrated, so the model is unchanged")
            loaded.write(sink)
            return
        require_known_map(loaded, earlier.mapped(source.rename))
        if isinstance(target := earlier.facts.get("target_precision"), float):
            target_precision = target_precision or target
    if chosen := live.rows_with("keywords") + live.rows_with("similar_rows"):
        problem = (
            f"{live.table.name}: discover or suggest chose {counted(chosen, 'row')}, and only a"
            " random sample shows how often a model is right; label some calls drawn at random,"
            " by suggest --random"
        )
        if target_precision is not None:
            raise CallclassError(problem)
        note(problem)
    calibrate(loaded, dataset, target_precision).write(sink)
