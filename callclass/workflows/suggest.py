"""The `suggest` command's job: choose the rows most worth labelling."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from callclass.arrays import Ints, pick, row_blocks
from callclass.clustering.medoids import pick_medoids, pick_typical, represented
from callclass.errors import CallclassError
from callclass.feedback import counted, note
from callclass.model.extractor import Extractor, Utterances
from callclass.model.featuriser import texts_of
from callclass.model.model import Model, sound_arithmetic
from callclass.streams.json_paths import is_path
from callclass.streams.source import Source
from callclass.streams.table import Table, read_table
from callclass.streams.writer import Destination, Numbers, write_rows
from callclass.text.options import TextOptions
from callclass.workflows.recipes import Wishes
from callclass.workflows.sampling import sample_pool
from callclass.workflows.stages import (
    read_utterances,
    require_recipe,
    table_arrival,
    utterance_fields,
)
from callclass.workflows.text_vectors import text_vectors, with_encoder
from callclass.workflows.train import training_encoder

CANDIDATES_A_PICK = 12
LAST_CANDIDATE_WEIGHT = 0.05
SPARE_LABELS = 3  # added to each class, so that one label against two is no great difference


def suggest(
    source: Source,
    destination: Destination,
    count: int,
    model: Model | None,
    exclude: Sequence[str],
    encoder_name: str | None,
    seed: int,
) -> None:
    encoder = None
    if model:
        source = replace(source, usual_text=model.text_columns)
        model = model.with_encoder_at(encoder_name)
        encoder = model.featuriser.encoder
    if encoder_name and not encoder:
        encoder = training_encoder(encoder_name)
    needs_text = bool(encoder or (model and model.featuriser.reads_text))
    fields = [*utterance_fields(source, needs_text=needs_text), source.label(optional=True)]
    table = read_table(source, fields, keep_records=True)
    pool, extractor = _pool(source, table, model)
    known: set[str] = set()
    for path in exclude:
        done, _ = read_utterances(source.side_file(path), extractor, table.name)
        known.update(extractor.tokens(done).strings())
    sample = sample_pool(pool, extractor, known, seed)
    if not len(sample) and not sample.known_calls:
        raise CallclassError(f"{table.name}: the pool has no text, so there is nothing to suggest")
    if len(sample) < count:
        note(f"the pool has {counted(len(sample), 'distinct text')} left, fewer than -n {count}")
    if sample.share < 1:
        looked_at = f"{sample.share * len(pool):,.0f} of {len(pool):,} rows"
        note(f"choosing among a random {looked_at}, so similar_rows is an estimate")
    picks: Ints = np.arange(len(sample))
    volumes = sample.calls
    if len(sample) > count:
        vectors = text_vectors(sample.tokens, seed)
        if encoder:
            vectors = with_encoder(vectors, encoder.encode(texts_of(pool.take(sample.rows))))
        if model:
            doubts = _by_doubt(model, pool.take(sample.rows))[: count * CANDIDATES_A_PICK]
            weights = sample.calls[doubts] * np.geomspace(1, LAST_CANDIDATE_WEIGHT, len(doubts))
            picks = doubts[pick_typical(vectors[doubts], weights, count, seed)]
        else:
            picks = pick_medoids(vectors, sample.calls, count, seed)
        volumes = represented(vectors, sample.calls, picks)
    order = np.lexsort([picks, -volumes])
    added = {
        source.prefix + "similar_rows": Numbers(f"{n:.0f}" for n in volumes[order] / sample.share),
        **({} if "label" in table.fields else {"label": [""] * len(picks)}),
    }
    rows = sample.rows[picks[order]]
    write_rows(destination, table, rows.tolist(), {**_nested_text(source, table, rows), **added})


def _nested_text(source: Source, table: Table, rows: Ints) -> dict[str, list[str]]:
    """A text from inside a JSON value gets a column, named by its path so that train finds it."""
    path = next(iter(source.text_columns or source.usual_text), "")
    if table.format == "jsonl" and "text" in table.fields and is_path(path, table.names):
        return {path: pick(table.fields["text"], rows)}
    return {}


def _pool(source: Source, table: Table, model: Model | None) -> tuple[Utterances, Extractor]:
    arrived = table_arrival(table, source)
    if model:
        extractor = model.featuriser.extractor
        return require_recipe(arrived, extractor, "the model", table.name), extractor
    stage = arrived.utterances.stage
    return arrived.utterances, Wishes.of(TextOptions()).extractor(None, stage, arrived.recipe)


@sound_arithmetic()
def _by_doubt(model: Model, utterances: Utterances) -> Ints:
    """The rows, from those whose best two classes score most alike and have the fewest labels."""
    margins = np.empty(len(utterances))
    for rows in row_blocks(len(utterances), len(model.labels)):
        scores = model.verdict(utterances.take(np.arange(rows.start, rows.stop)))[0].scores
        rivals = np.argsort(scores, axis=1)[:, -2:]
        margins[rows] = np.ptp(np.take_along_axis(scores, rivals, axis=1), axis=1)
        margins[rows] *= np.sqrt(model.class_rows[rivals].mean(axis=1) + SPARE_LABELS)
    return np.argsort(margins, kind="stable")
