"""The classes of words by which private strings are found."""

from string import ascii_lowercase

from callclass.text.stopwords import STOP_LISTS

_UNITS = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
# From 0 to 9, in Spanish, French, German, Italian, Portuguese, Dutch and Chinese.
_FOREIGN_UNITS = """
cero uno dos tres cuatro cinco seis siete ocho nueve
zéro un deux trois quatre cinq six sept huit neuf
null eins zwei/zwo drei vier fünf sechs sieben acht neun
zero uno due tre quattro cinque sei sette otto nove
zero um/uma dois/duas três quatro cinco seis/meia sete oito nove
nul een/één twee drie vier vijf zes zeven acht negen
零/〇 一/幺 二 三 四 五 六 七 八 九
"""
# French and Spanish callers dictate numbers in pairs. 10 to 19, the tens, and 21 to 29.
_FOREIGN_PAIRS = """
diez/dix once/onze doce/douze trece/treize catorce/quatorze quince/quinze dieciséis/seize
diecisiete dieciocho diecinueve veinte/vingt/vingts treinta/trente cuarenta/quarante
cincuenta/cinquante sesenta/soixante setenta/septante ochenta/huitante noventa/nonante
veintiuno veintidós veintitrés veinticuatro veinticinco veintiséis veintisiete veintiocho
veintinueve
"""
_FOREIGN_VALUES = [*range(10)] * 7 + [*range(10, 20), *range(20, 100, 10), *range(21, 30)]
_FOREIGN_DIGITS = {
    word: str(value)
    for value, forms in zip(_FOREIGN_VALUES, (_FOREIGN_UNITS + _FOREIGN_PAIRS).split(), strict=True)
    for word in forms.split("/")
}
DIGITS_OF_WORD = {
    **_FOREIGN_DIGITS,
    **dict.fromkeys(("oh", "o", "nought", "naught"), "0"),
    **{word: str(value) for value, word in enumerate(f"{_UNITS} {_TEENS}".split())},
    **{word: f"{value}0" for value, word in enumerate(_TENS.split(), 2)},
}
TENS = frozenset(_TENS.split())
REPEATS = {"double": 2, "triple": 3, "treble": 3, "quadruple": 4}
SCALES = {"hundred": "00", "thousand": "000", "million": "000000"}

_FILLERS = "uh uhh um umm uhm er erm eh ehm ah hm hmm mm"
FILLERS = frozenset(_FILLERS.split())
_GREETINGS = "hi hello hey morning afternoon evening"
# With the stop list: words that may stand next to a name or an address, and are no part of it.
_NOT_NAMES = """
yes yeah yep no not nope ok okay sure sorry thanks thank right wrong correct incorrect fine good
great bad nice new old same different urgent important true false what what's why how when where
who on off up down out back over under after before again now today tomorrow yesterday still
already never always only all both more most much too here don't can't won't didn't doesn't isn't
wasn't haven't need needs want wants wanted got get go going call calling called speaking spelled
pretty done since until rather instead something anything nothing somebody someone
spelt misspelled misspelt missing changed name names first last middle surname number account card
phone address email mail online website site visit sir madam ma'am dot
monday tuesday wednesday thursday friday saturday sunday look looking invalid given who's this'll
without neither beyond later away afraid glad currently
"""
# Words that nouns, adjectives and verbs follow, and names hardly ever.
_BEFORE_NO_NAME = """the a an your our their some any not very too really be been we i'll can't
don't didn't doesn't won't"""
BEFORE_NO_NAME = frozenset(_BEFORE_NO_NAME.split())

# Each of these is a class by itself.
_SINGLE_WORDS = """am and as call calling dot for from here how i in me on security speaking then
this through to with your"""

WORD_CLASSES = {
    **{word: word for word in _SINGLE_WORDS.split()},
    # Numbers
    "unit": _UNITS + " nought naught",
    "teen": _TEENS,
    "tens": _TENS,
    "oh": "oh o",
    "repeat": " ".join(REPEATS),
    "scale": " ".join(SCALES),
    "foreign": " ".join(_FOREIGN_DIGITS),
    "foreign_and": "y et",
    "aside": "yeah yes okay ok right sorry space",
    "secret": "pin passcode cvv cvc",
    "code": "code number",
    "homophone": "to too for won ate",
    "filler": _FILLERS,
    "separator": "( ) . , / _ - ‐ ‑ ‒ – — ― − · ... 、 dash hyphen slash",
    "opening": "[ < {",
    "closing": "] > }",
    "spell": "spell spelled spelt spelling",
    "letter": " ".join(ascii_lowercase),
    "initial": " ".join(sorted(set(ascii_lowercase) - {"a", "i"})),
    "alphabet": """alpha bravo charlie delta echo foxtrot golf hotel india juliet kilo lima mike
        november oscar papa quebec romeo sierra tango uniform victor whiskey yankee zulu""",
    # Dates
    "month": """january february march april may june july august september october november
        december jan feb mar apr jun jul aug sep sept oct nov dec""",
    "ordinal": """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
        thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth
        thirtieth""",
    "ordinal_ending": "st nd rd th",
    "date_link": "of the in on",
    "birth": "birth birth's birthday birthday's birthdate born dob",
    "colon": ":",
    # Addresses
    "at": "at @",
    "at_sign": "@",
    "stop": ".",
    "joiner": "dot underscore dash hyphen . _ -",
    "top_domain": "com org net edu gov co io info",
    "provider": "gmail hotmail yahoo outlook icloud aol",
    "email": "email mail",
    "street": "street road avenue lane boulevard crescent terrace",
    # Names
    "name": "name names surname",
    "name_is": "name's surname's",
    "my": "my his her",
    "is": "is was",
    "i_am": "i'm im",
    "it_is": "it's its that's",
    "called": "called myself under",
    "who": "who whom",
    "title": "mr mrs mister missus",
    "weak_title": "ms miss dr",
    "particle": "van von der den de del da di la le al el bin",
    "greeting": _GREETINGS,
    "after_name": "speaking calling here from",
    "hyphen": "-",
    # Will and May are names too.
    "common": " ".join(sorted(STOP_LISTS["spoken"] - {"will", "may"})) + _NOT_NAMES + _GREETINGS,
}
