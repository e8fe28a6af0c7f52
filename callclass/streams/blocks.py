"""Bytes to blocks of whole lines, handed on as soon as they have arrived."""

import codecs
import os
import re
import select
import stat
from collections.abc import Iterator
from io import BufferedIOBase, IncrementalNewlineDecoder

from callclass.streams.files import reading

BLOCK_BYTES = 1 << 19
MAX_RECORD_BYTES = 16 << 20
_BUSY_BYTES = 1 << 12  # a writer that sends this much at once is not waiting for an answer
_BUSY_WAIT_SECONDS = 0.02
_BOM_AT_LINE_START = re.compile("(?m)^\ufeff")


class LineError(Exception):
    """A fault some lines past the last block. Only the reader knows which line that is."""

    def __init__(self, problem: str, lines_ahead: int = 0) -> None:
        super().__init__(problem)
        self.lines_ahead = lines_ahead


def line_blocks(file: BufferedIOBase, path: str, encoding: str | None) -> Iterator[str | None]:
    """Blocks that end in a line feed, and None before each wait for more input.

    Bytes that are not in the encoding become lone surrogates, so that their row can be set aside.
    """
    characters = codecs.getincrementaldecoder(encoding or "utf-8")("surrogateescape")
    decoder = IncrementalNewlineDecoder(characters, translate=True)
    rest = ""
    for data in _byte_blocks(file, path):
        if data is None:
            yield None
            continue
        try:
            text = rest + decoder.decode(data, final=not data)
        except UnicodeError as error:
            good = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            ahead = good.decode(encoding or "utf-8", "ignore").count("\n")
            raise LineError(undecodable(encoding), ahead) from None
        if oversized(text.partition("\n")[0] if rest else ""):
            raise LineError("a record of more than 16 MiB; write one call a line")
        if not data and text.strip("\ufeff"):
            text = text.removesuffix("\n") + "\n"
        cut = text.rfind("\n") + 1
        block, rest = text[:cut], text[cut:]
        if block:
            # A BOM also turns up mid-stream, where cat has joined files.
            yield _BOM_AT_LINE_START.sub("", block) if "\ufeff" in block else block


def oversized(text: str) -> bool:
    return len(text) > MAX_RECORD_BYTES // 4 and (
        len(text.encode("utf-8", "replace")) > MAX_RECORD_BYTES
    )


def is_decoded(text: str) -> bool:
    """False if some bytes were not in the encoding."""
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False


def undecodable(encoding: str | None) -> str:
    return (
        f"not {encoding or 'UTF-8'} text; give --encoding NAME, such as cp1252 or utf-16"
        " (or unpack it, if it is compressed or a workbook)"
    )


def _byte_blocks(file: BufferedIOBase, path: str) -> Iterator[bytes | None]:
    """Whatever has arrived, up to a block at a time; None before a wait; b"" at the end."""
    with reading(path):
        never_waits = stat.S_ISREG(os.fstat(file.fileno()).st_mode)
        pieces: list[bytes] = []
        size, busy = 0, False
        while True:
            patience = _BUSY_WAIT_SECONDS if busy else 0
            waits = not (never_waits or select.select([file], [], [], patience)[0])
            if pieces and (waits or size >= BLOCK_BYTES):
                yield b"".join(pieces)
                pieces, size = [], 0
            if waits:
                yield None
                select.select([file], [], [])  # a non-blocking pipe would read as ended
            piece = file.read1(BLOCK_BYTES - size)
            if not piece:
                break
            pieces.append(piece)
            size += len(piece)
            busy = len(piece) >= _BUSY_BYTES or (busy and not size % BLOCK_BYTES)
        if pieces:
            yield b"".join(pieces)
        yield b""
