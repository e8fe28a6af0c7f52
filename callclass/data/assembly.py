"""From the values that were read for each row (text, turns, hypotheses, context) to calls."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from callclass.core.arrays import Ints, numbered, offsets_of, owners
from callclass.core.errors import UsageError
from callclass.core.feedback import listed, note
from callclass.data.calls import AGENT, CALLER, UNNAMED, Calls
from callclass.data.texts import Texts
from callclass.records.call_lists import Hypotheses
from callclass.records.parts import Parts
from callclass.records.roles import names_in, role_of
from callclass.records.tagged import Turns, tagged_turns
from callclass.text.tokeniser import folded

_ROLES = {"agent": AGENT, "caller": CALLER}


def calls_of(
    texts: list[str],
    turns: Sequence[Turns | str] | None,
    hypotheses: Sequence[Hypotheses | str] | None,
    contexts: list[list[str]],
    parts: Parts,
    given: Parts,
) -> Calls:
    """A call is its turns, else its hypotheses, else its text. A string stands for no list.

    A text with roles' tags has turns too. `given` are the `parts` that the user named this time.
    """
    nothing = [""] * len(texts)
    if tagged := tagged_turns(texts):
        listed_turns = zip(turns or nothing, texts, strict=True)
        turns = [given_turns or tagged.get(text, "") for given_turns, text in listed_turns]
    if turns is None and hypotheses is None:
        return Calls.of(texts, tuple(contexts))
    if turns and given.alternatives and any(turns):
        raise UsageError("`alternatives` are for one utterance, and some calls have turns; drop it")
    if turns and hypotheses and any(map(all, zip(turns, hypotheses, strict=True))):
        note("some calls have both turns and alternatives; they are judged by their turns")
    rows = list(map(_segments, texts, turns or nothing, hypotheses or nothing))
    said = list(chain.from_iterable(row[0] for row in rows))
    offsets = offsets_of(np.array([len(row[0]) for row in rows], dtype=np.int64))
    names, name_of_segment = numbered(list(chain.from_iterable(row[1] for row in rows)))
    is_turn = np.array([name is not None for name in names], dtype=np.bool_)[name_of_segment]
    log_scores = np.zeros(len(said), dtype=np.float32)
    log_scores[~is_turn] = list(chain.from_iterable(row[2] for row in rows))
    calls = Calls(
        Texts(said),
        offsets,
        (np.arange(len(said)) - offsets[owners(offsets)] + 1) * is_turn,
        _voices(names)[name_of_segment],
        log_scores,
        tuple(contexts),
    )
    if parts.speaker is None:
        return calls
    return _one_side(calls, parts.speaker, names, name_of_segment)


def _segments(
    text: str, turns: Turns | str, hypotheses: Hypotheses | str
) -> tuple[list[str], Sequence[str | None], list[float]]:
    """Texts and their speakers. What is no turn has the speaker None, and a log score up to 0."""
    if not isinstance(turns, str):
        return turns[1], turns[0], []
    texts, scores = ([], []) if isinstance(hypotheses, str) else hypotheses
    if not texts or (text.strip() and text not in texts):  # it may be a correction
        texts, scores = [text, *texts], [*(scores[:1] or [0.0]), *scores]
    return texts, [None] * len(texts), [score - scores[0] for score in scores]


def _voices(names: list[str | None]) -> Ints:
    """As `Calls` numbers them: by role, or else by name."""
    voices = [
        _ROLES.get(role_of(name) or "", UNNAMED + 1 + place) if name else UNNAMED
        for place, name in enumerate(names)
    ]
    return np.array(voices, dtype=np.int32)


def _one_side(calls: Calls, wanted: str, names: list[str | None], name_of_segment: Ints) -> Calls:
    """The speaker who was asked for stands for the caller, whatever their role."""
    matches = np.array([_match(name, wanted) for name in names], dtype=int)[name_of_segment]
    best = np.ones(len(calls), dtype=np.int64)
    np.maximum.at(best, calls.rows, matches)
    is_kept = matches == best[calls.rows]
    if (is_lost := ~np.isin(calls.rows, calls.rows[is_kept])).any():
        others = {names[place] or "" for place in name_of_segment[is_lost].tolist()} - {""}
        note(f"some calls have no turn by {wanted!r}, only by {listed(sorted(others))}")
    return replace(calls, speakers=np.full_like(calls.speakers, CALLER)).keeping(is_kept)


def _match(name: str | None, wanted: str) -> int:
    """2 for the wanted speaker, 1 for another of that role, 0 for the rest."""
    key = folded(wanted).strip()
    if name is None or key in (folded(name).strip(), role_of(name), *names_in(folded(name))):
        return 2
    return int(role_of(name) is not None and role_of(name) == role_of(wanted))
