"""Run a command that adds columns to each row: in order, in constant memory, without delay."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from callclass.core.errors import CallclassError
from callclass.core.feedback import track
from callclass.core.frozen import frozen
from callclass.records.batch import BadRow, Batch
from callclass.records.blocks import BLOCK_BYTES
from callclass.records.columns import Columns
from callclass.records.fields import Field
from callclass.records.reader import Chunk, Reader
from callclass.records.source import Source
from callclass.records.writer import Destination, RowWriter

if TYPE_CHECKING:
    from callclass.core.workers import Workers

Annotate: TypeAlias = Callable[[Batch], Columns]

# Input has a backlog once this much has come with no pause.
_BACKLOG_CHARACTERS = BLOCK_BYTES + 1


@frozen
class _Answer:
    source: str
    rendered: list[Any]
    good: int
    bad: list[BadRow]
    failure: CallclassError | None


def run_filter(
    source: Source,
    fields: Sequence[Field],
    destination: Destination,
    annotate: Annotate,
    jobs: int = 1,
    replacing: str | None = None,
) -> None:
    """Write each row with the columns from `annotate`, of which one may be `replacing` an old."""
    reader = Reader(source, fields)
    writer: RowWriter | None = None
    is_one_file = len(source.paths) == 1

    def answer(chunk: Chunk) -> _Answer:
        nonlocal writer
        batches, bad = chunk.parse()
        output, failure = [], None
        try:
            for batch in batches:
                added = annotate(batch)
                rest = batch.without(replacing) if replacing else batch
                writer = writer or destination.row_writer(rest, added, is_one_file=is_one_file)
                output.append(writer.render(rest, added))
        except CallclassError as error:
            failure = error
        good = sum(map(len, batches))
        return _Answer(chunk.parser.source, output, good, bad, failure)

    def deliver(answers: Sequence[_Answer]) -> None:
        for result in answers:
            for rendered in result.rendered:
                assert writer
                writer.write(rendered)
            if result.failure:
                raise result.failure
            reader.account(result.source, result.good, result.bad)

    workers: Workers[Chunk, _Answer] | None = None
    backlog = 0
    # A bar would get in the way of rows on the screen.
    chunks = reader.chunks() if destination.sink.is_terminal() else track(reader.chunks(), "blocks")
    try:
        for chunk in chunks:
            backlog = backlog + chunk.size() if chunk else 0
            if chunk is None:
                deliver(workers.drain() if workers else [])
                destination.sink.flush()
                continue
            # Workers inherit the writer, so the first rows are always done here.
            if workers is None and writer and jobs > 1 and backlog >= _BACKLOG_CHARACTERS:
                workers = _start(answer, jobs)
            deliver(workers.submit(chunk) if workers else [answer(chunk)])
        deliver(workers.drain() if workers else [])
    finally:
        if workers:
            workers.close()
    reader.finish()
    if writer:
        writer.close()
    else:
        destination.write_nothing()


def _start(answer: Callable[[Chunk], _Answer], jobs: int) -> "Workers[Chunk, _Answer]":
    from callclass.core.workers import Workers

    return Workers(answer, jobs)
