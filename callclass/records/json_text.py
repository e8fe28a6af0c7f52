"""The text of JSON records. Numbers are not converted, so they pass through as typed."""

import json
import math
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

MAX_DEPTH = 100

# NaN is how pandas spells a missing value.
_DECODER = json.JSONDecoder(
    parse_float=str, parse_int=str, parse_constant=lambda name: None if name == "NaN" else name
)
decode, decode_start = _DECODER.decode, _DECODER.raw_decode

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_NOT_BRACKETS = re.compile(r"[^\[\]{}]+")
_BETWEEN = re.compile(r"[\s{,:]?\s*[,:]?\s*")


def too_deep(record: str) -> bool:
    # To find the last list is far quicker than to count through the rest.
    opened = record.count("[", 0, record.rfind("[") + 1) + record.count("{")
    # An object that follows its sibling, as a turn does, is no deeper.
    if opened <= MAX_DEPTH or opened - record.count("}, {") - record.count("},{") <= MAX_DEPTH:
        return False
    brackets = _NOT_BRACKETS.sub("", _STRING.sub("", record))
    depths = accumulate(1 if bracket in "[{" else -1 for bracket in brackets)
    return any(depth > MAX_DEPTH for depth in depths)


def members(record: str) -> Iterator[tuple[str, str, str]]:
    """For each member of a valid object: its key, then its key and value as typed."""
    position = _skip(record, 0)
    while record[position] != "}":
        key, key_end = decode_start(record, position)
        value_start = _skip(record, key_end)
        value_end = decode_start(record, value_start)[1]
        yield key, record[position:key_end], record[value_start:value_end]
        position = _skip(record, value_end)


def _skip(record: str, position: int) -> int:
    match = _BETWEEN.match(record, position)
    return match.end() if match else position


def scalar_text(value: Any) -> str | None:
    """A string, number, truth value or null as a cell. None for a list or an object."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):  # pandas makes floats of whole numbers that have gaps
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None else None
