"""The model file: a version line, a line of JSON, arrays under zlib, and a checksum. No pickles."""

import json
import math
import zlib
from collections.abc import Mapping
from hashlib import sha256
from typing import Any, TypeAlias, TypeVar

import numpy as np

from callclass.core.errors import CallclassError
from callclass.core.files import Sink, input_name, open_input, reading
from callclass.core.parallel import in_threads
from callclass.core.rounding import from_bytes, to_bytes
from callclass.core.stored import DamageError, require
from callclass.core.storing import Arrays

FORMAT_VERSION = 3
Header: TypeAlias = dict[str, Any]
Entry = TypeVar("Entry")

_MAGIC = b"callclass model "
_ALIGNMENT = 64
_CHECKSUM_BYTES = 4
_MOST_EXPANSION = 50  # so that a small file cannot ask for much memory
_ZLIB_HEADER, _PIECE = b"\x78\x01", 1 << 20  # bytes
_TYPES = ("<f4", "<f8", "|i1", "<i2", "<i4", "<i8", "|u1", "<u8")


def write_container(sink: Sink, header: Mapping[str, Any], arrays: Arrays) -> None:
    listing, pieces = [], [np.zeros(0, "u1")]
    for name, array in arrays.items():
        step, packed = 0.0, np.asarray(array, array.dtype.newbyteorder("<"), order="C")
        if packed.dtype == np.float32:
            step, packed = to_bytes(packed) or (step, packed)
        listing.append([name, packed.dtype.str, array.shape, *([step] if step else [])])
        pieces += [packed.reshape(-1).view(np.uint8), np.zeros(-packed.nbytes % _ALIGNMENT, "u1")]
    description = json.dumps({**header, "arrays": listing}, allow_nan=False)
    head = b"%s%d\n%s\n" % (_MAGIC, FORMAT_VERSION, description.encode())
    plain = np.concatenate(pieces).data
    body = _compressed(plain).ljust(len(plain) // _MOST_EXPANSION + 1, b"\0")
    content = head + bytes(-len(head) % _ALIGNMENT) + body
    sink.write(content + zlib.crc32(content).to_bytes(_CHECKSUM_BYTES, "little"))


def read_container(path: str) -> tuple[int, Header, Arrays, str]:
    """Its version, its content, and the SHA-256 of its bytes."""
    # One open and one pass: a model that is replaced meanwhile is still read whole.
    with open_input(path) as file, reading(path):
        first_line = file.readline(len(_MAGIC) + 10)
        version = _version(first_line, input_name(path))
        description = file.readline()
        head = first_line + description
        head += file.read(-len(head) % _ALIGNMENT)
        content = file.read()
    body, stated = memoryview(content)[:-_CHECKSUM_BYTES], content[-_CHECKSUM_BYTES:]
    checksum = zlib.crc32(body, zlib.crc32(head))
    require(checksum.to_bytes(_CHECKSUM_BYTES, "little") == stated, "its checksum does not match")
    try:
        header = json.loads(description)
    except (ValueError, RecursionError):
        raise DamageError("its header is not JSON") from None
    arrays = _arrays(entry(header, "arrays", list), _expanded(body, version))
    return version, header, arrays, sha256(head + content).hexdigest()


def _compressed(plain: memoryview) -> bytes:
    """One zlib stream, whose pieces are made on several cores."""

    def piece(start: int) -> bytes:
        # Runs of zeros are nearly all that there is to gain, and finding only those is quick.
        packer, end = zlib.compressobj(wbits=-zlib.MAX_WBITS, strategy=zlib.Z_RLE), start + _PIECE
        flush = zlib.Z_SYNC_FLUSH if end < len(plain) else zlib.Z_FINISH
        return packer.compress(plain[start:end]) + packer.flush(flush)

    pieces = in_threads(piece, range(0, max(1, len(plain)), _PIECE))
    return b"".join([_ZLIB_HEADER, *pieces, zlib.adler32(plain).to_bytes(4, "big")])


def _expanded(body: memoryview, version: int) -> memoryview:
    if version == 1:
        return body
    unpacker = zlib.decompressobj()
    try:
        expanded = unpacker.decompress(body, _MOST_EXPANSION * len(body) + 1)
    except zlib.error:
        raise DamageError("its arrays do not expand") from None
    require(unpacker.eof, "its arrays expand too far")
    return memoryview(expanded)


def _arrays(listings: list[Any], body: memoryview) -> Arrays:
    """They are made of the body's bytes, so no header can claim more."""
    arrays, position = {}, 0
    for listing in listings:
        types = list(map(type, listing)) if type(listing) is list else []
        require(types in ([str, str, list], [str, str, list, float]), "a bad array")
        name, kind, shape, *step = listing
        is_shape = len(shape) < 5 and all(type(n) is int and 0 <= n < 1 << 31 for n in shape)
        require(kind in _TYPES and is_shape, "a bad array")
        require(not step or (kind == "|i1" and 0 < step[0] < 1e30), "a bad array")
        size = math.prod(shape) * np.dtype(kind).itemsize
        require(position + size <= len(body), "it is shorter than its header says")
        array = np.frombuffer(body[position : position + size], kind).reshape(shape)
        arrays[name] = from_bytes(step[0], array) if step else array
        position += size + -size % _ALIGNMENT
    return arrays


def entry(header: object, name: str, kind: type[Entry]) -> Entry:
    value = header.get(name) if isinstance(header, dict) else None
    if not isinstance(value, kind):
        raise DamageError(f"its header has no {name}")
    return value


def _version(first_line: bytes, name: str) -> int:
    version = first_line.removeprefix(_MAGIC).strip()
    if not first_line.startswith(_MAGIC) or not version.isdigit() or not int(version):
        raise CallclassError(f"{name}: not a callclass model; make one with callclass train")
    if int(version) > FORMAT_VERSION:
        raise CallclassError(
            f"{name}: its format version is {int(version)}, and this release reads up to"
            f" {FORMAT_VERSION}; upgrade callclass"
        )
    return int(version)
