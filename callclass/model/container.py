"""The model file: a version line, a line of JSON, plain arrays, and a checksum. No pickles."""

import json
import math
import zlib
from collections.abc import Mapping
from typing import Any, TypeAlias, TypeVar

import numpy as np

from callclass.core.errors import CallclassError
from callclass.core.files import Sink, input_name, open_input, reading
from callclass.core.stored import Arrays, DamageError, require

FORMAT_VERSION = 2
Header: TypeAlias = dict[str, Any]
Entry = TypeVar("Entry")

_MAGIC = b"callclass model "
_ALIGNMENT = 64
_CHECKSUM_BYTES = 4
_TYPES = ("<f4", "<f8", "|i1", "<i2", "<i4", "<i8", "|u1", "<u8")


def write_container(sink: Sink, header: Mapping[str, Any], arrays: Arrays) -> None:
    arrays = {n: np.asarray(a, a.dtype.newbyteorder("<"), order="C") for n, a in arrays.items()}
    listing = [[name, array.dtype.str, array.shape] for name, array in arrays.items()]
    description = json.dumps({**header, "arrays": listing}, allow_nan=False)
    pieces = [memoryview(b"%s%d\n%s\n" % (_MAGIC, FORMAT_VERSION, description.encode()))]
    pieces += [array.reshape(-1).view(np.uint8).data for array in arrays.values()]
    checksum = 0
    for piece in pieces:
        for data in piece, bytes(-len(piece) % _ALIGNMENT):
            sink.write(data)
            checksum = zlib.crc32(data, checksum)
    sink.write(checksum.to_bytes(_CHECKSUM_BYTES, "little"))


def read_container(path: str) -> tuple[int, Header, Arrays]:
    return unpacked(*read_pieces(path))


def read_pieces(path: str) -> tuple[int, tuple[bytes, ...]]:
    """Its version, and all its bytes."""
    # One open and one pass: a model that is replaced meanwhile is still read whole.
    with open_input(path) as file, reading(path):
        first_line = file.readline(len(_MAGIC) + 10)
        version = _version(first_line, input_name(path))
        description = file.readline()
        start = len(first_line) + len(description)
        padding = file.read(-start % _ALIGNMENT)
        return version, (first_line, description, padding, file.read())


def unpacked(version: int, pieces: tuple[bytes, ...]) -> tuple[int, Header, Arrays]:
    """The arrays are views of the file's bytes, so no header can claim more."""
    first_line, description, padding, content = pieces
    body, stated = memoryview(content)[:-_CHECKSUM_BYTES], content[-_CHECKSUM_BYTES:]
    checksum = zlib.crc32(body, zlib.crc32(first_line + description + padding))
    require(checksum.to_bytes(_CHECKSUM_BYTES, "little") == stated, "its checksum does not match")
    try:
        header = json.loads(description)
    except (ValueError, RecursionError):
        raise DamageError("its header is not JSON") from None
    arrays, position = {}, 0
    for listing in entry(header, "arrays", list):
        require(
            type(listing) is list and list(map(type, listing)) == [str, str, list], "a bad array"
        )
        name, kind, shape = listing
        is_shape = len(shape) < 5 and all(type(n) is int and 0 <= n < 1 << 31 for n in shape)
        require(kind in _TYPES and is_shape, "a bad array")
        size = math.prod(shape) * np.dtype(kind).itemsize
        require(position + size <= len(body), "it is shorter than its header says")
        arrays[name] = np.frombuffer(body[position : position + size], kind).reshape(shape)
        position += size + -size % _ALIGNMENT
    return version, header, arrays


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
