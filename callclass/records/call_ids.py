"""The names of the column that says which call a row belongs to."""

import re
from collections.abc import Sequence

from callclass.records.fields import column_key


def _spellings(names: str) -> tuple[str, ...]:
    gaps = "", " ", "_", "-"
    return tuple(dict.fromkeys(gap.join(name.split()) for name in names.split(",") for gap in gaps))


CALL_IDS = _spellings("""
    call, call id, conversation, conversation id, contact id, interaction id, dialogue id,
    dialog id, session id, recording id, recording
""")
# These count only after any `id` or `file`.
OTHER_CALL_IDS = _spellings("""
    call sid, call uuid, call number, call no, call ref, ucid, conv id, conversation sid, chat id,
    transcript id, ticket, ticket id, ticket number, ticket no, case id, case number, case no
""")
# Beside a turn's words, such a column may mean something else.
VAGUE_CALL_IDS = ("contact", "interaction", "session", "case", "sid")
# Of a record that is a whole call.
RECORD_IDS = (*CALL_IDS, "id", *OTHER_CALL_IDS, *VAGUE_CALL_IDS)


def column_among(names: Sequence[str], chosen: str | None, usual: Sequence[str]) -> str | None:
    """The chosen column or path, else the first of the usual ones, by its letters alone."""
    if chosen:
        return next((name for name in names if column_key(name) == column_key(chosen)), chosen)
    plain = {re.sub(r"[\W_]", "", name.casefold()): name for name in reversed(names)}
    return next((plain[name] for name in usual if name in plain), None)
