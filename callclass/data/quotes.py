"""Words from whole calls, as they may be shown without the rest of the call."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence

from callclass.data.calls import Calls
from callclass.text.masks import hidden, placeholder, replaced
from callclass.text.private import private_strings
from callclass.text.private_numbers import Found

_SHORTEST_PASSAGE = 12  # characters: fewer may be in the call by chance


def hidden_quotes(quotes: Sequence[str], calls: Calls) -> list[str]:
    """There is a quote for each call, and only the call may show that some of it is private.

    "It is 737" may answer "and the security code?", and a name may be introduced in another turn.
    """
    said, introductions = calls.segments.readable(), []
    of_row: defaultdict[int, list[Found]] = defaultdict(list)  # placed in its joined segments
    for place, strings in sorted(private_strings(said, calls.offsets, calls.has_turns).items()):
        row = calls.rows.item(place)
        start = sum(len(text) + 1 for text in said[calls.offsets[row] : place])
        of_row[row] += (f._replace(start=start + f.start, end=start + f.end) for f in strings)
        if any(found.kind == "name" for found in strings):
            introductions.append(said[place])
    shown = list(map(_single_spaced, quotes))
    for row, strings in of_row.items():
        call = " ".join(said[calls.offsets[row] : calls.offsets[row + 1]])
        shown[row] = _masked(quotes[row], call, strings)
    return hidden([*shown, *introductions])[: len(shown)]


def _masked(quote: str, call: str, strings: list[Found]) -> str:
    """By where they stand in the call, as a quote may stop inside one; then wherever they recur."""
    pieces = []
    for passage, at in _passages(re.sub(r"\s", " ", quote), re.sub(r"\s", " ", call)):
        inside = (
            found._replace(start=max(found.start - at, 0), end=found.end - at)
            for found in strings
            if 0 <= at < found.end and found.start < at + len(passage)
        )
        pieces.append(replaced(passage, inside, placeholder))
    shown = _single_spaced("".join(pieces))
    kinds = {_single_spaced(call[found.start : found.end]): found for found in strings}
    for string in sorted(filter(shown.__contains__, kinds), key=len, reverse=True):
        parts = re.split(rf"(?<!\w){re.escape(string)}(?!\w)", shown)
        shown = placeholder(string, kinds[string]).join(parts)
    return shown


def _passages(quote: str, call: str) -> Iterator[tuple[str, int]]:
    """The quote in parts, each with its place in the call or -1."""

    def is_lacking(size: int) -> bool:
        return quote[:size] not in call

    while quote:
        passage = quote[: bisect(range(1, len(quote) + 1), False, key=is_lacking)]
        if len(passage) >= min(_SHORTEST_PASSAGE, len(quote)):
            yield passage, call.find(passage)
        else:
            passage = quote.partition(" ")[0] or " "
            yield passage, -1
        quote = quote[len(passage) :]


def _single_spaced(text: str) -> str:
    return " ".join(text.split())
