"""Find numbers, dates, codes and addresses."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain
from typing import Literal, NamedTuple, TypeAlias

from callclass.text.private_words import DIGITS_OF_WORD, FILLERS, REPEATS, SCALES, TENS
from callclass.text.word_patterns import TaggedText

SHORT_DIGITS, LONG_DIGITS, CARD_DIGITS = 4, 7, 13  # the fewest of each
LONGEST_ACRONYM = 4  # as in "h d m i"
Kind: TypeAlias = Literal["typed", "spoken", "card", "date", "letters", "address", "house", "name"]


class Found(NamedTuple):
    """A private string. The finders count tokens, and `private_strings` counts characters."""

    start: int
    end: int
    kind: Kind
    code: str = ""  # the digits or letters of a short run, which is public if many callers say it


_SPOKEN = "unit|teen|tens|oh|repeat|scale"
_NUMERAL = f"<digit|{_SPOKEN}>"
# Whatever the finders find has one of these pairs of words in its turn, or in the two before.
CUES = (
    ("digit|initial|month|birth|spell|secret|street|dot|top_domain|provider", "digit|word|wall"),
    (_SPOKEN, f"{_SPOKEN}|filler|separator|homophone|and|then|wall"),
    ("foreign", "foreign|foreign_and"),
    ("ordinal", "date_link"),
    ("security", "code"),
    ("email", "word"),
    ("alphabet", "alphabet"),
)
# In a text that holds a whole call, a tag such as "Speaker 2:" may open the line.
_TAG = "(?: <word> <word|mark|digit>{0,4}? <colon> )?"
NEXT_TURN = f"<newline|part> {_TAG}"
_PAUSE = "(?: <separator|filler> | <opening><word>{1,2}<closing> ){0,4}+"
# Recognisers write "to" and "for" among digits.
_LINK = f"""(?: (?<=<digit|unit|oh>{{3}}) <separator>? <aside> )? {_PAUSE}
    (?: (?: (?<=<scale>)<and> | (?<=<unit|oh><unit|oh>)<homophone>{{1,2}} | <and>?<then> )
    {_PAUSE} )?"""
_RUN = f"{_NUMERAL} (?: {_LINK} {_NUMERAL} )*+"
# A long number is dictated in groups, and the listener may say a word or two between them.
_NEXT_GROUP = f"""<mark>{{0,3}}+ <newline> {_TAG}
    (?: <!wall|newline|digit|unit|teen|tens>{{1,4}}+ <newline> {_TAG} )?
    <filler|mark|and|then>{{0,3}}+"""
_NUMBER = f"{_NUMERAL} (?: (?: | {_LINK} | {_NEXT_GROUP} ) {_NUMERAL} (?!<colon><word>) )++"
_SECRET = f"""<word|mark>{{0,8}}? (?: {NEXT_TURN} <word|mark>{{0,3}}? )?
    ( (?: <digit|unit|oh|repeat> <separator|filler>{{0,2}} ){{2,5}} <digit|unit|oh> )
    (?!{_NUMERAL})"""
_FOREIGN_NUMBER = "<foreign> (?: <separator|foreign_and>{0,2}+ <foreign> ){3,}+"
_LETTERS = "<letter> (?: <separator|filler|repeat>{0,3}+ <letter|unit|teen|tens> ){2,}+"
_SPELLING_CUE = "<name|name_is|spell> <!wall>*"
_ILLUSTRATED = "<letter> (?:<for>|<as><in>) <word>"
_ALPHABETS = (
    f"{_ILLUSTRATED} (?: <separator|filler|and>{{0,3}}+ (?:{_ILLUSTRATED}|<letter>) ){{2,}}+",
    "<alphabet> (?: <separator|filler>{0,3}+ <alphabet> ){2,}+",
)
# British and Canadian postcodes, and any word in which letters and digits take turns.
_MIXED_CODE = re.compile(
    r"(?:[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] \d[a-z]\d|(?:[a-z]+\d+){2,}[a-z]*)\b", re.I
)

_DAY = """(?: <digit>{1,2}<ordinal_ending>? | <tens><separator>?<ordinal|unit>
    | <ordinal|unit|teen|tens> )"""
_YEAR = """(?: <digit>{2}(?:<digit>{2})?(?!<digit|colon>)
    | (?: <teen|tens|oh><separator|filler>{0,3}<unit|teen|tens|oh|scale> | <unit><scale> | <tens> )
      (?: <separator|and>?<unit|teen|tens> ){0,2} )"""
_IN_DATE = "<separator|filler|date_link>{0,4}"
_DATE_PART = "<digit|unit|teen|tens|ordinal|month>"
_ANY_DATE = f"({_DATE_PART} (?: {_IN_DATE} (?:{_DATE_PART}|<oh|scale|ordinal_ending>) )++)"
_STATED_BIRTH = f"<is|it_is|date_link|filler|mark>{{0,5}}+ {_ANY_DATE}"
_ASKED_BIRTH = f"""<word|mark>{{0,8}}+ {NEXT_TURN} <word|mark>{{0,6}}? (?<!<month>)
    {_ANY_DATE}"""
_is_year_or_range = re.compile(r"\D*(?:\d{4}|\d\d?[-–]\d\d)").fullmatch
_MARKS = re.compile(r"[\W_]+")
_NUMERIC_DATE = re.compile(r"\d\d?([./-])\d\d?\1\d\d(?:\d\d)?")

_NOT_IN_MAILBOX = re.compile(r"[^\w.%+'-]")
_HOST = re.compile(r"[\w-]++(?:[.．][\w-]++)*+")
_ENDING = "(?: <opening|separator>?<dot><closing|separator>?<word> | <stop><top_domain> )"
_DOMAIN = f"""<at> <closing|separator>?
    (?: (?: <word|digit>|<joiner> ){{1,12}}? {_ENDING} | <provider> ) {_ENDING}*"""
_HOUSE = (
    "<digit|unit|teen|tens> <digit|unit|teen|tens|oh|scale|hyphen>* (?:(?!<common>)<word>){1,2}"
)
_MAILBOX_WORD = "(?: <letter|digit|unit|teen|tens> | (?!<common>)<word> )"
_MAILBOX = f"""(?: {_MAILBOX_WORD} <joiner>? )??
    (?> <letter|digit|unit|teen|tens|oh|repeat> <joiner>? | <word><joiner> )*
    {_MAILBOX_WORD} <digit|unit|teen|tens|oh>* <filler|separator|opening>{{0,3}}"""


def _numbers(text: TaggedText) -> Iterator[Found]:
    for match in text.matches(_NUMBER):
        start, end = match.span()
        string = text.string(start, end)
        kind, digits = _read(string, text, start, end)
        if len(digits) < SHORT_DIGITS:
            continue
        if "\n" in string:
            yield from _groups(text, start, end)
        else:
            code = "" if _NUMERIC_DATE.fullmatch(string) else _if_short(digits)
            yield Found(start, end, kind, code)
    for _, secret in text.pairs(["<secret>", "<security><code>"], _SECRET):
        span = secret.span(1)
        yield Found(*span, _read(text.string(*span), text, *span)[0])
    for match in text.matches(_FOREIGN_NUMBER):
        digits = "".join(DIGITS_OF_WORD.get(word, "") for word in text.words(*match.span()))
        kind = "card" if len(digits) >= CARD_DIGITS else "spoken"
        yield Found(*match.span(), kind, _if_short(digits))


def _letter_sequences(text: TaggedText) -> Iterator[Found]:
    for match in text.matches(_LETTERS):
        words = text.words(*match.span())
        letters = [word for word in words if len(word) == 1 and word.isalpha()]
        code = "".join(word if word in letters else DIGITS_OF_WORD.get(word, "") for word in words)
        if len(letters) > 2 and text.match_before(_SPELLING_CUE, match.start(), 10):
            yield Found(*match.span(), "letters")
        elif len(code) > LONGEST_ACRONYM and len(set(letters)) > 2:  # or it is a stammer
            yield Found(*match.span(), "letters", _if_short(code))
    for match in chain(*map(text.matches, _ALPHABETS)):
        yield Found(*match.span(), "letters")
    for digit in text.matches("<digit> (?<=<word><digit>) <digit>{0,3}+ <word>"):
        if mixed := _MIXED_CODE.match(text.text, text.starts.item(digit.start() - 1)):
            code = mixed[0].replace(" ", "").lower()
            if len(code) > LONGEST_ACRONYM:
                yield Found(*text.span(*mixed.span()), "letters", _if_short(code))


def _dates(text: TaggedText) -> Iterator[Found]:
    """Any date with a day and a year may be one of birth. Less will do where that is said."""
    for month in chain(text.matches("<month>"), text.matches("<ordinal>(?<=<date_link><word>)")):
        rest = text.match_at(f"{_IN_DATE} {_DAY} {_IN_DATE} {_YEAR}", month.end())
        if rest and not _is_year_or_range(text.string(*rest.span())):
            yield Found(month.start(), rest.end(), "date")
        if (year := text.match_at(_IN_DATE + _YEAR, month.end())) and (
            day := text.match_before(_DAY + _IN_DATE, month.start(), 7)
        ):
            yield Found(day.start(), year.end(), "date")
    for pattern in _STATED_BIRTH, _ASKED_BIRTH:
        for _, date in text.pairs(["<birth>"], pattern):
            yield Found(*date.span(1), "date")


def _addresses(text: TaggedText) -> Iterator[Found]:
    for sign in text.matches("<at_sign>"):
        at = text.starts.item(sign.start())
        backwards = text.text[max(0, at - 200) : at][::-1]
        mailbox_start = at - len(_NOT_IN_MAILBOX.split(backwards, 1)[0])
        if mailbox_start < at and (host := _HOST.match(text.text, at + 1)):
            yield Found(*text.span(mailbox_start, host.end()), "address")
    for domain in text.matches(_DOMAIN):
        # In "at home, or jo at example dot org", the address has the last "at".
        at = max(match.start() for match in text.matches("<at>", *domain.span()))
        if mailbox := text.match_before(_MAILBOX, at, 40):
            yield Found(mailbox.start(), domain.end(), "address")
        elif mailbox := text.match_before(f"({_MAILBOX}) <newline>", at, 40):
            yield Found(*mailbox.span(1), "address")
    for street in text.matches("<street>"):
        if house := text.match_before(_HOUSE, street.start(), 10):
            yield Found(*house.span(), "house")


FINDERS = (_numbers, _letter_sequences, _dates, _addresses)


def _if_short(code: str) -> str:
    """A long one is private however many callers say it."""
    return code if len(code) < LONG_DIGITS else ""


def _groups(text: TaggedText, start: int, end: int) -> list[Found]:
    """The parts of a number that runs over several turns. One that is read back is no longer."""
    spans = (run.span() for run in text.matches(_RUN + "(?!<colon>)", start, end))
    groups = [Found(*span, *_read(text.string(*span), text, *span)) for span in spans]
    codes = [group.code for group in groups]
    if sum(map(len, set(codes))) >= LONG_DIGITS or sum(map(len, codes)) >= CARD_DIGITS:
        return [Found(*group[:3]) for group in groups]
    return [group for group in groups if len(group.code) >= SHORT_DIGITS]


def _read(string: str, text: TaggedText, start: int, end: int) -> tuple[Kind, str]:
    """A number's kind and digits."""
    digits = string if string.isdecimal() else _MARKS.sub("", string)
    if not (is_typed := digits.isdecimal()):
        digits = _spoken_digits(text.words(start, end))
    if not digits.isascii():
        digits = "".join(str(unicodedata.decimal(digit)) for digit in digits)
    return "card" if len(digits) >= CARD_DIGITS else "typed" if is_typed else "spoken", digits


def _spoken_digits(words: list[str]) -> str:
    """Nothing for a round amount such as "two thousand five hundred", or for "oh, oh, oh, oh"."""
    digits, zeros, repeats, follows_tens = "", 0, 1, False
    for word in words:
        if word in REPEATS:
            repeats = REPEATS[word]
        elif word in SCALES:
            digits, zeros = digits + SCALES[word], zeros + len(SCALES[word])
            follows_tens = False
        elif word not in FILLERS and (
            value := word if word.isdecimal() else DIGITS_OF_WORD.get(word)
        ):
            is_compound = follows_tens and repeats == 1 and len(value) == 1 and value != "0"
            digits = digits[: -1 if is_compound else None] + value * repeats
            repeats, follows_tens = 1, word in TENS
    is_amount = zeros and len(digits) - zeros < SHORT_DIGITS
    return "" if is_amount or set(filter(str.isalnum, words)) == {"oh"} else digits
