"""The text, the label and the other fields that most commands want, and their columns' names."""

from collections.abc import Sequence

from callclass.records.fields import Field

TEXT_NAMES = ("text", "utterance", "transcript", "sentence")
LABEL_NAMES = ("label", "category", "intent", "class", "reason")
# Call centres' names for what the agent picks after a call. Beside one of the names above, such a
# column more often holds how the call ended.
DISPOSITION_NAMES = frozenset(
    gap.join(filter(None, (start, name, end)))
    for start in ("", "call")
    for name in ("disposition", "wrapup", "wrap-up", "wrap up", "wrap_up")
    for end in ("", "code", "name")
    for gap in ("", " ", "_", "-")
)
# What databases and spreadsheets write for a missing value, and nobody names a class.
NO_LABEL = frozenset(["\\N", "#N/A", "#NULL!", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!"])
# A decimal comma is left out on purpose: 1,500 could mean two things.
NUMBER_PATTERN = (
    r"\s*\+?(?:[0-9]{1,15}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE](?:-[0-9]+|\+?0?[0-9]{1,2}))?\s*"
)


def text_field(
    chosen: Sequence[str] = (), first: Sequence[str] = (), unless: Sequence[str] = ()
) -> Field:
    """The utterance. `first` names columns to try before the usual ones."""
    return Field(
        "text",
        (*first, TEXT_NAMES[0]),
        TEXT_NAMES[1:],
        tuple(chosen),
        "joined",
        "name it with --text-column",
        unless=tuple(unless),
        joins=True,
    )


def label_field(chosen: Sequence[str] = (), *, optional: bool = False) -> Field:
    return Field(
        "label",
        LABEL_NAMES[:1],
        LABEL_NAMES[1:],
        tuple(chosen),
        advice="name it with --label-column",
        presence="optional" if optional and not chosen else "some",
        blanks=NO_LABEL,
        keeps_lists=True,
        fallbacks=DISPOSITION_NAMES,
    )


def flags_field(chosen: Sequence[str]) -> Field:
    """The label, as a list of the names of those columns whose flag is set."""
    return Field(
        "label",
        chosen=tuple(chosen),
        several="flags",
        advice="check --flag-columns",
        presence="some",
        blanks=frozenset(["\\N"]),  # a spreadsheet's error does not say that a flag is unset
    )


def named_field(role: str, column: str, option: str) -> Field:
    """A column that the user named with `option`."""
    return Field(role, chosen=(column,), advice=f"check {option}", presence="some")
