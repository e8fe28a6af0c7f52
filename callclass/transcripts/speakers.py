"""Which side is the caller."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from callclass.transcripts.call import Turn

_CALLERS = ("caller", "customer", "client", "user", "member", "patient", "external")
_AGENTS = ("agent", "operator", "representative", "rep", "advisor", "adviser", "assistant", "csr")
_ROLES = dict.fromkeys(_CALLERS, "caller") | dict.fromkeys(_AGENTS, "agent")
_NUMBERED = re.compile(r"(?:speaker|spk|channel|ch|guest|s)?[ _-]?0*(\d+|(?<=[ _-])[a-z])")


@lru_cache(maxsize=256)
def _key(name: str) -> str:
    """`0` for `spk_0`, `SPEAKER_00` and `Channel 0`."""
    plain = name.strip().casefold()
    numbered = _NUMBERED.fullmatch(plain)
    return numbered[1] if numbered else plain


@lru_cache(maxsize=256)
def _role(name: str) -> str | None:
    return _ROLES.get(unicodedata.normalize("NFKC", name).casefold().rstrip("0123456789 _.:"))


def is_speaker_name(name: str) -> bool:
    return bool(_role(name) or _NUMBERED.fullmatch(name.casefold()))


def with_roles(turns: list[Turn], callers: Sequence[str]) -> list[Turn]:
    """If `callers` names a side, and only one other is left, that one is the agent."""
    names = {each.speaker for each in turns if each.speaker}
    roles = {name: _role(name) or name for name in names}
    if chosen := named_among(names, callers):
        others = names - chosen
        roles |= dict.fromkeys(chosen, "caller")
        roles |= dict.fromkeys(others if len(others) == 1 else (), "agent")
    return [Turn(roles.get(each.speaker or ""), each.text, each.start) for each in turns]


def named_among(names: set[str], callers: Sequence[str]) -> set[str]:
    wanted = set(map(_key, callers))
    return {name for name in names if _key(name) in wanted}
