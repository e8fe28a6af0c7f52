"""The page that says why people called, from calls with no labels."""

from collections.abc import Sequence

from callclass.core.feedback import counted
from callclass.evaluation.groups import Reason
from callclass.figures.page import Html, card, folded, page, percent, quote, section, tag, whole

_SHOWN = 20
_CAVEAT = "Groups go by wording, so one reason may be split, or two may be joined."


def discovery_page(
    parts: Sequence[tuple[str, Sequence[Reason], Reason]], calls: float, *, has_model: bool
) -> bytes:
    """Each part has a heading if there are several, its reasons, and its calls that fit nowhere."""
    reasons = [reason for _, found, _ in parts for reason in found]
    nowhere = sum(rest.calls for _, _, rest in parts)
    known = max(0, calls - nowhere - sum(reason.calls for reason in reasons))
    cards = [
        card(whole(calls), "calls"),
        card(whole(len(reasons)), "reasons that the model lacks" if has_model else "reasons"),
        *[card(percent(known / calls), "known to the model", _calls(known))] * has_model,
        card(percent(nowhere / calls), "fit nowhere", _calls(nowhere)),
    ]
    lead = "Calls that ask for the same thing, in groups that are named in the callers' words."
    if any(reason.requests is not None for reason in reasons):
        lead += " A call counts once, under its main request."
    largest = max((reason.calls for reason in reasons), default=0) or 1
    sections = []
    for heading, found, rest in parts:
        entries = [_entry(reason, calls, largest) for reason in found]
        if heading and rest.calls:
            entries.append(_entry(rest, calls, largest))
        total = rest.calls + sum(reason.calls for reason in found)
        about = f"{_calls(total)}, with shares of all calls." if heading else "The largest first."
        sections.append(section(heading or "The reasons", about, *_folded(entries)))
        if not heading and rest.examples:
            about = f"{_calls(rest.calls)} that no group is like, such as:"
            sections.append(section("What fits nowhere", about, *map(quote, rest.examples)))
    cards_row = tag("div", *cards, class_="cards")
    return page("Why people called", tag("p", lead), cards_row, *sections, _next_step(has_model))


def _calls(number: float) -> str:
    return counted(round(number), "call")


def _entry(reason: Reason, calls: float, largest: int) -> Html:
    volume = _calls(reason.calls)
    if (reason.requests or 0) > reason.calls:
        volume += f"; {reason.requests:,} requests, with those made later in a call"
    keywords = f" · {', '.join(reason.keywords)}" if reason.keywords else ""
    name = reason.name.replace("_", " ") or "(fits nowhere)"
    return tag(
        "div",
        tag("h3", tag("span", name), tag("span", percent(reason.calls / calls), class_="number")),
        tag("div", style=f"width:{min(1, reason.calls / largest):.1%}", class_="volume"),
        tag("small", volume, keywords),
        *map(quote, reason.examples),
        class_="group",
    )


def _folded(entries: list[Html]) -> list[Html]:
    if len(entries) <= _SHOWN + 5:
        return entries or [tag("b", "There are none.")]
    return [*entries[:_SHOWN], folded(len(entries) - _SHOWN, *entries[_SHOWN:])]


def _next_step(has_model: bool) -> Html:
    labelled, sheet = "LABELLED " * has_model, tag("code", "-o reasons.csv")
    command = f"callclass train {labelled}reasons.csv --unlabelled CALLS -o calls.model"
    steps = tag(
        "ol",
        tag("li", f"Read the quotes. {_CAVEAT}"),
        tag("li", "Run the same command with ", sheet, ", and edit its labels."),
        tag("li", "Train a router that counts and routes new calls: ", tag("code", command)),
    )
    return section("The next step", "", steps)
