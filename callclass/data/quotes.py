"""Words from whole calls, as they may be shown without the rest of the call."""

import re
from collections import defaultdict
from collections.abc import Sequence

from callclass.data.calls import Calls
from callclass.text.masks import hidden, placeholder
from callclass.text.private import private_strings


def hidden_quotes(quotes: Sequence[str], calls: Calls) -> list[str]:
    """There is a quote for each call, and only the call may show that some of it is private.

    "It is 737" may answer "and the security code?", and a name may be introduced in another turn.
    """
    said, introductions = calls.segments.readable(), []
    masks: defaultdict[int, dict[str, str]] = defaultdict(dict)  # by row, for each private string
    for place, strings in private_strings(said, calls.offsets, calls.has_turns).items():
        for found in strings:
            string = " ".join(said[place][found.start : found.end].split())
            masks[calls.rows.item(place)][string] = placeholder(string, found)
        if any(found.kind == "name" for found in strings):
            introductions.append(said[place])
    shown = [" ".join(quote.split()) for quote in quotes]
    for row, of_row in masks.items():
        for string in sorted(filter(shown[row].__contains__, of_row), key=len, reverse=True):
            shown[row] = re.sub(rf"(?<!\w){re.escape(string)}(?!\w)", of_row[string], shown[row])
    return hidden([*shown, *introductions])[: len(shown)]
