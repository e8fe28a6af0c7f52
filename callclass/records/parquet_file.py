"""A Parquet file's rows, a block at a time and within limits."""

from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from callclass.core.errors import CallclassError, cause_of
from callclass.core.limits import memory_for_file
from callclass.core.process import each_within_memory
from callclass.records.arrow_values import simplified
from callclass.records.blocks import MAX_RECORD_BYTES

_BLOCK_ROWS, _BLOCK_BYTES = 1 << 14, 1 << 20  # the most rows, and the usual size
_PROBE_ROWS = 8
_FEWEST_ROWS = 1 << 12  # from which the size of the rest is judged
_MIN_ROW_BYTES = 32  # what even an empty row costs
_MIN_TOTAL, _MAX_EXPANSION = 1 << 30, 1000  # bytes, and more for each of the file's
_EXPANDS = "it expands to far more than a file of this size holds, or is damaged"


def blocks_in(file: BinaryIO, name: str) -> Iterator[pa.RecordBatch]:
    """The first is empty, and gives the columns."""
    size = file.seek(0, 2)
    try:
        # The sizes that a file states may be false, so only a cap on memory is safe.
        yield from each_within_memory(_blocks(file, size, name), memory_for_file(size))
    except MemoryError:
        raise CallclassError(f"{name}: {_EXPANDS}; export it again, as JSONL") from None


def _blocks(file: BinaryIO, size: int, name: str) -> Iterator[pa.RecordBatch]:
    try:
        parquet = pq.ParquetFile(
            file,
            buffer_size=_BLOCK_BYTES,
            pre_buffer=False,
            coerce_int96_timestamp_unit="us",  # Spark's, whose years overflow nanoseconds
            page_checksum_verification=True,
        )
        yield pa.RecordBatch.from_pylist([], parquet.schema_arrow)
        total_rows, rows, unpacked = parquet.metadata.num_rows, 0, 0
        for block in _row_groups_in_blocks(parquet):
            block.validate(full=True)
            unpacked += _MIN_ROW_BYTES * len(block) + _checked_size(block, name, rows + 1)
            rows += len(block)
            # Judged by the rows so far, so that the refusal comes at once.
            expected = unpacked * max(1, total_rows / max(rows, _FEWEST_ROWS))
            if expected > _MIN_TOTAL + _MAX_EXPANSION * size:
                raise MemoryError
            yield block
        if rows != total_rows:
            raise ValueError(f"it has {rows:,} rows, and should have {total_rows:,}")
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise CallclassError(
            f"{name}: not Parquet, or damaged or cut short ({cause_of(error)}); write it again, or"
            " name its format with --format"
        ) from None


def _row_groups_in_blocks(parquet: pq.ParquetFile) -> Iterator[pa.RecordBatch]:
    # The stated sizes count a repeated text once, so the first rows are measured too.
    first = next(parquet.iter_batches(_PROBE_ROWS, use_threads=False), None)
    if first is None:
        return
    first.validate(full=True)
    first_bytes = sum(simplified(column).nbytes for column in first.columns) // _PROBE_ROWS
    for number in range(parquet.num_row_groups):
        group = parquet.metadata.row_group(number)
        row_bytes = max(group.total_byte_size // max(group.num_rows, 1), first_bytes, 1)
        rows = max(1, min(_BLOCK_BYTES // row_bytes, _BLOCK_ROWS))
        yield from parquet.iter_batches(rows, [number], use_threads=False)


def _checked_size(block: pa.RecordBatch, name: str, first_row: int) -> int:
    """In bytes, with each repeated value written out."""
    columns = list(map(simplified, block.columns))
    size: int = sum(column.nbytes for column in columns)
    for row in range(len(block) if size > MAX_RECORD_BYTES else 0):
        if sum(column.slice(row, 1).nbytes for column in columns) > MAX_RECORD_BYTES:
            problem = f"a record of more than {MAX_RECORD_BYTES >> 20} MiB; write one call a row"
            raise CallclassError(f"{name}:{first_row + row}: {problem}")
    return size
