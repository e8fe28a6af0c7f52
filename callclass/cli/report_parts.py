"""What the report quotes, and its part that needs no true labels."""

from functools import partial

import numpy as np

from callclass.cli.pipe.reading import Piped
from callclass.cli.predictions import decided
from callclass.core.arrays import Bools, Ints, pick
from callclass.core.feedback import counted
from callclass.data.calls import Calls
from callclass.data.label_column import parse_labels
from callclass.data.quotes import hidden_quotes
from callclass.data.texts import with_changes
from callclass.evaluation.groups import NewGroup
from callclass.evaluation.traffic import Tally
from callclass.evaluation.trends import Trends
from callclass.figures.changes import changes_section, groups_section, lines_section
from callclass.figures.page import Html, tag
from callclass.figures.traffic import traffic_sections
from callclass.learning.new_groups import new_groups, new_groups_of_calls
from callclass.records.fields import first_filled
from callclass.records.label_cells import all_labels
from callclass.records.periods import Placed
from callclass.records.source import Source
from callclass.records.table import Table
from callclass.records.tagged import callers_words, tagged_turns
from callclass.text.masks import hidden

_ROWS_CHECKED = 200  # to tell whether they are whole calls


def quotable(table: Table, source: Source) -> list[str]:
    """Each row's text, masked. Of a whole call, where the caller raised a reason, if anywhere."""
    texts = list(table.fields.get("text", []))
    if tagged := tagged_turns(texts):
        texts = [callers_words(text) if text in tagged else text for text in texts]
    quotes = [" ".join(all_labels(cell)) for cell in table.fields.get("quote", [])]
    texts = first_filled([column for column in (quotes, texts) if column])
    if tagged or table.fields.keys() & {"turns", "spare turns"}:
        # Searching a whole call takes time, and an accepted one is quoted only as a mistake.
        accepted, rows = decided(table, "accept"), np.arange(len(table))
        if accepted is not None and not any(table.fields.get("label", [])):
            rows = rows[~accepted]
        shown = hidden_quotes(pick(texts, rows), _calls_at(table, source, rows))
        texts = with_changes(texts, rows, shown)
    return hidden(texts)


def _calls_at(table: Table, source: Source, rows: Ints) -> Calls:
    roles = table.fields.keys() & {"text", "turns", "spare turns"}
    fields = {role: pick(table.fields[role], rows) for role in roles}
    return Piped.of(fields, table.name, source).calls


def traffic_part(
    table: Table, texts: list[str], placed: Placed, source: Source, origin: str
) -> list[Html]:
    """About the last finished period, against those before it."""
    keys, cells = table.fields["period"], table.fields["predicted"]
    places = np.fromiter(map(placed.places.__getitem__, keys), np.int64, len(keys))
    rows = np.flatnonzero(places == placed.latest)
    accepted, rejected = decided(table, "accept"), decided(table, "reject")
    trends, before = None, None
    if len(placed.periods) > 1:
        tally = Tally(source.rename)
        tally.add(keys, cells, table.fields.get("decision"))
        trends = Trends.of(tally.traffic(placed))
        before = max(trends.baselines[placed.latest].for_shares, default=None)
        origin = f" in {placed.phrase(placed.latest)}"
    earlier = np.flatnonzero(places == (-1 if before is None else before))
    found = [] if accepted is None else _groups(table, source, texts, ~accepted, rows, earlier)
    changes = [changes_section(trends, placed.unit, found)] if trends else []
    lines = [lines_section(trends)] if trends else []
    lead = tag("p", f"How the model sorted {counted(len(rows), 'call')}{origin}.", _caveat(placed))
    if not len(rows):
        return [lead, *changes, *lines]
    since = None if before is None else placed.phrase(before)
    groups = [] if accepted is None else [groups_section(found, since)]
    names = [cell.strip() or "(none)" for cell in pick(cells, rows)]
    return [
        lead,
        *traffic_sections(
            parse_labels(names, table.name, rename=source.rename),
            None if accepted is None else accepted[rows],
            None if rejected is None else rejected[rows],
            pick(texts, rows),
            [*changes, *groups, *lines],
            accepted_only=trends is not None,
        ),
    ]


def _caveat(placed: Placed) -> str:
    last = len(placed.periods) - 1
    if placed.latest in placed.unfinished:
        return f" The calls cover only part of the {placed.unit}."
    if last in placed.unfinished:
        return f" The calls of {placed.phrase(last)} are left out, as it is unfinished."
    return ""


def _groups(
    table: Table, source: Source, texts: list[str], is_doubted: Bools, now: Ints, earlier: Ints
) -> list[NewGroup]:
    """In the rows of this period, against those of the one that it is compared with."""
    calls_at = partial(_calls_at, table, source)
    if not is_doubted[now].any():
        return []
    some = now[:: 1 + len(now) // _ROWS_CHECKED]
    if len(earlier) and 2 * calls_at(some).has_turns.sum() > len(some):
        return new_groups_of_calls(calls_at, now, earlier, is_doubted)
    doubted, doubted_earlier = (pick(texts, rows[is_doubted[rows]]) for rows in (now, earlier))
    return new_groups(doubted, doubted_earlier, len(now) / len(earlier) if len(earlier) else 0)
