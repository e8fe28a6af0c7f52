"""Who is speaking: the names of the two roles, and the speaker's tag at the start of a line."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Literal, NamedTuple, TypeAlias

Role: TypeAlias = Literal["caller", "agent"]

# In lower case and without accents. The agent is whatever answers the call, person or machine.
_NAMES: dict[Role, str] = {
    "caller": """
        caller, customer, cust, client, user, end user, human, visitor, member, patient,
        consumer, subscriber, prospect, requester, external,
        cliente, usuario, usuaria, llamante, paciente, utente, chiamante, paziente, appelant,
        appelante, utilisateur, utilisatrice, kunde, kundin, anrufer, anruferin, nutzer, benutzer,
        klant, beller, gebruiker, kund, asiakas, klient, klientka, musteri, arayan, pelanggan,
        клиент, абонент, пользователь, клієнт, العميل, عميل, المتصل, לקוח, ग्राहक, ลูกค้า,
        客户, 客戶, 顾客, 顧客, 用户, 用戶, お客様, お客さま, ユーザー, 고객, 사용자
    """,
    "agent": """
        agent, operator, representative, rep, advisor, adviser, assistant, csr, associate,
        supervisor, receptionist, staff, employee, support, helpdesk, internal, customer service,
        customer support, customer care, bot, chatbot, voicebot, system, ivr, ai, transfer target,
        agente, operador, operadora, asesor, asesora, asistente, atendente, assistente, operatore,
        operatrice, operateur, conseiller, conseillere, agentin, berater, beraterin, kundenberater,
        kundenberaterin, mitarbeiter, mitarbeiterin, assistent, medewerker, konsultant,
        konsultantka, temsilci, musteri temsilcisi, agen,
        оператор, агент, консультант, бот, الموظف, موظف, الوكيل, נציג, נציגה, एजेंट, เจ้าหน้าที่,
        客服, 坐席, 座席, オペレーター, オペレータ, 担当者, 상담원, 상담사
    """,
}
# Words that stand before a role and leave it what it is, as in HUMAN_AGENT.
_QUALIFIERS = "human|live|virtual|automated|custom|ai|voice|sales|service|support|customer|care"
_QUALIFIABLE = ("agent", "assistant", "bot", "rep", "representative")
_QUALIFIED = rf"(?:(?:{_QUALIFIERS}) ?)+?({'|'.join(_QUALIFIABLE)})"
_AS_SPACES = str.maketrans("(),|", "    ")

_CLOCK = r"\d+:\d\d(?::\d\d)?(?:[.,]\d+)?(?: ?[AaPp]\.?[Mm]\b\.?)?"
_DATED = rf"\d+[-/.]\d\d?[-/.]\d+(?:,? |T){_CLOCK}(?:Z|[+-]\d\d:?\d\d| UTC| GMT)?"
# A time, with or without a date. Of a range, the group has only the start.
STAMP = rf"[\[(]?({_DATED}|{_CLOCK})(?: ?[-–] ?{_CLOCK})?[\])]?"
# Indic and Thai vowel signs are no letters to `\w`.
_LETTER = r"\w\u0300-\u036f\u0900-\u0e7f"
_NAME_WORD = rf"[{_LETTER}.'#-]{{1,40}}+"
SPEAKER = rf"(?=[^\W\d]){_NAME_WORD}(?: {_NAME_WORD}){{0,2}}"
_BOLD = r"(?:\*\*?|__)?"
TAG_SIGNS = ":\uff1a[<"  # every tag has one


def _with_remark(speaker: str) -> str:
    return rf"{speaker}(?: ?\([^\W\d][^():\n]{{0,40}}\)| [-|] {speaker})?"


def _tag_pattern(name: str) -> str:
    return (
        rf"(?:(?:[-*]|>>?) )?{_BOLD}(?:{STAMP}{_BOLD}\s++(?:- )?{_BOLD})?"
        rf"(?:[\[<]?({name})[\]>]?{_BOLD}(?: {STAMP}{_BOLD})? ?[:\uff1a](?!//|\d\d\b)"
        rf"|[\[<]({name})[\]>]){_BOLD}"
    )


# Meeting programs show names such as `Doe, Pat` and `Pat Doe (she/her)`.
FULL_NAME = _with_remark(rf"{SPEAKER}(?:, (?![a-z]){SPEAKER})?")
_TAG = rf"\s*+{_tag_pattern(FULL_NAME)}"
# Amid other words a name has no clear start, so it is one word, with any qualifiers and number.
_SHORT_NAME = rf"(?:(?i:{_QUALIFIERS}|end) ){{0,2}}[^\W\d][{_LETTER}]{{0,39}}+(?: \d++)?"
_INNER_TAG = rf"(?:(?<![^\s|;>.?!])|(?<=\\n)){_tag_pattern(_with_remark(_SHORT_NAME))}"
_AGENT_BY_NAME = (
    r"(?:Agent|AGENT) (?!(?i:id|name|n(?:umber|otes?)|comments?|remarks?|summary)\b)[A-Z]\w*"
)
compiled = cache(re.compile)  # when first used, to keep start-up quick


class Tag(NamedTuple):
    name: str  # as written, such as `Agent (Sarah)`
    time: str | None  # as written, such as `01:05`
    words: str  # the rest of the line
    has_colon: bool  # without one it may be a sound, such as `[laughs]`


def speaker_tag(line: str) -> Tag | None:
    """Reads `Ann: hi`, `[Ann] hi`, `Agent (Ann): hi` and `**Ann:** hi`, also with a time.

    Any name will do, so `Date: today` has a tag too. `role_of` tells which names are roles.
    """
    found = compiled(_TAG).match(with_plain_spaces(line))
    if not found:
        return None
    time_before, name, time_after, bracketed_name = found.groups()
    words = line[found.end() :].strip()
    return Tag((name or bracketed_name).strip("_"), time_before or time_after, words, bool(name))


def tags_within(line: str) -> list[tuple[str, int, int]]:
    """The name, start and end of each tag in a line that was once several."""
    line = with_plain_spaces(line)
    first = compiled(_TAG).match(line)
    matches = [
        *filter(None, [first]),
        *compiled(_INNER_TAG).finditer(line, first.end() if first else 0),
    ]
    tags = [
        (name, *found.span())
        for found in matches
        if role_of(name := (found[2] or found[4]).strip("_"))
        or (found[2] and (found is first or name[:1].isupper()))
    ]
    # "I told the agent: no" has no tag, where the caller's tag has a capital.
    capitalised = [tag for tag in tags if not tag[0].islower() or tag[1] == 0]
    has_capitals = any(role_of(name) == "caller" and not name.islower() for name, _, _ in tags)
    return capitalised if has_capitals else tags


def with_plain_spaces(line: str) -> str:
    """Word processors and phones put no-break spaces inside `Speaker 1` and `9:00 AM`."""
    return line.replace("\xa0", " ").replace("\u202f", " ")


def names_in(name: str) -> list[str]:
    """`Agent` and `Sarah` for `Agent (Sarah)`."""
    return [part.strip() for part in re.split(r"[()]| - ", name) if part.strip()]


def _name_key(name: str) -> str:
    """`end user` for `END_USER_1:`."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name).casefold())
    return " ".join(re.sub(r"[\d_.:#*\[\]<>-]", " ", plain).split())


@cache
def _roles() -> dict[str, Role]:
    return {_name_key(name): role for role, names in _NAMES.items() for name in names.split(",")}


def mentions_role(text: str) -> bool:
    """Whether any word might name one. This spares most plain lines the patterns of tags."""
    words = _name_key(text).translate(_AS_SPACES).split()
    return any(word in _roles() or word.endswith(_QUALIFIABLE) for word in words)


@lru_cache(maxsize=1024)
def role_of(name: str) -> Role | None:
    """Also of `AGENT_2`, `Virtual Agent`, `Agent Sarah` and `Sarah (Agent)`."""
    for key in map(_name_key, names_in(name)):
        qualified = re.fullmatch(_QUALIFIED, key[:60])
        if role := _roles().get(qualified[1] if qualified else key):
            return role
    return "agent" if re.match(_AGENT_BY_NAME, name) else None
