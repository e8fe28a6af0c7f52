"""Find the names with which people introduce themselves, in English."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain

import numpy as np

from callclass.core.arrays import pick
from callclass.text.private_numbers import NEXT_TURN, Found
from callclass.text.private_words import BEFORE_NO_NAME, FILLERS
from callclass.text.tokeniser import has_spaceless
from callclass.text.tokens import Tokens
from callclass.text.word_patterns import TaggedText

# Every name stands beside one of these pairs of words, or in the next turn.
NAME_CUES = (
    ("name|name_is|title|weak_title|speaking", "word|wall"),
    ("this", "is"),
    ("i", "am"),
    ("call", "me"),
    ("through", "to"),
    ("i_am|it_is|called|greeting", "!common|wall"),
    ("i_am|called", "filler"),
    ("!common", "here"),
)
_NAME_WORD = "(?!<common|unit|teen|tens|repeat|title>)<word>"
_CONTENT_WORD = "(?!<common|filler>)<word>"
_NAME = f"""<filler|colon|separator>{{0,3}}+ (?:<title|weak_title><stop>?(?=<!common>))?
    ( {_NAME_WORD} (?: <hyphen|filler>? {_NAME_WORD} ){{0,3}} )"""
_INTRODUCTIONS = ("<name> (?:<on><word>{2})? <is|colon>", "<name_is|title> <stop>?")
# These more often lead to something else.
_WEAK_INTRODUCTIONS = (
    "<i><am>",
    "<call><me>",
    "<speaking|through><with|to>",
    "<i_am|name|called|weak_title> (?=<!common>|<filler>)",
    "<greeting> (?=<separator>?<capitalised>)",
    "<it_is> (?=<!common|month>) (?=<capitalised>|<word>{1,2}<here|speaking|calling|from>)",
)
_AFTER_NAMES = ("<speaking|here> <!word>", "<and><my><word>{0,2}<birth>")
_QUESTIONS = ("<your> <word>{0,4}? <name>", "<who><am><i><speaking>")
_ANSWER = f"<word|mark>{{0,8}}+ {NEXT_TURN} (<word|mark>{{1,12}}+)"
_IN_NAME = "(?: <hyphen> | <particle>{1,2} | (?!<i>)<letter><stop>? )?"
_CAPITALISED_NAME = f"<capitalised> (?: {_IN_NAME} (?!<common>)<capitalised> ){{0,4}}"
_END_OF_CLAUSE = "<!word>|<and|after_name|i|i_am|my|how>"
# Endings of adjectives and adverbs that hardly any name has.
_is_modifier = re.compile(".{3}(?:ing|ous|ful|[ai]ble|ive|less|[et]ely|ally|[^mr]ed)$").search
_ENOUGH_TOKENS = 50_000  # to show how the commoner words are used
_ORDINARY_SHARE = 0.05  # of a word's uses: those after a word that no name follows


@dataclass
class NameFinder:
    """It tells "this is olga" from "this is fraud" by how a corpus uses the word, if it has one."""

    corpus: Tokens | None

    def __call__(self, text: TaggedText) -> Iterator[Found]:
        # A recogniser may end its segment at the pause before the name.
        for _, name in text.pairs(_INTRODUCTIONS, f"<newline>? {_NAME}"):
            word = text.word(name.start(1))
            is_remark = _is_modifier(word) and word in self._ordinary  # "my name is showing"
            if not is_remark or _is_capitalised(text, name.start(1)):
                yield self._name(text, *name.span(1))
        for _, name in text.pairs(["<this><is>"], _NAME):
            if _is_capitalised(text, name.start(1)) or self._this_is_a_name(text, name):
                yield self._name(text, *name.span(1))
        for cue, name in text.pairs(_WEAK_INTRODUCTIONS, _NAME):
            if self._is_name_after(text, cue, name):
                yield self._name(text, *name.span(1))
        for cue in chain(*map(text.matches, _AFTER_NAMES)):
            if before := text.match_before(f"(?:{_NAME_WORD}){{1,2}}", cue.start(), 2):
                last = before.end() - 1
                is_likely = text.word(cue.start()) == "speaking" or _is_capitalised(text, last)
                if is_likely and self._looks_like_name(text.word(last)):
                    yield Found(*before.span(), "name")
        for _, answer in text.pairs(_QUESTIONS, _ANSWER):
            yield from self._names_in_answer(text, *answer.span(1))

    def is_only_a_name(self, word: str) -> bool:
        """Of a word in a name: whether it is that name wherever else it is written so."""
        return word.istitle() or word.lower() not in self._ordinary

    def _name(self, text: TaggedText, start: int, end: int) -> Found:
        """The first word, and those after it that go on with the name."""
        if capitalised := text.match_at(_CAPITALISED_NAME, start):
            return Found(start, capitalised.end(), "name")
        words = text.words(start, end)
        # Many surnames are ordinary words, but a second word that ends the phrase is one.
        length = 2 if len(words) == 2 and not _is_modifier(words[1]) else 1
        while length < len(words) and (
            "-" in words[length - 1 : length + 1]
            or self._looks_like_name(words[length + (words[length] in FILLERS)])
        ):
            length += 1
        return Found(start, start + length, "name")

    def _this_is_a_name(self, text: TaggedText, match: re.Match[str]) -> bool:
        words = text.words(*match.span(1))
        return not _is_modifier(words[0]) and bool(
            text.match_before("<greeting><mark|filler>{0,3}<this><is>", match.start(), 6)
            or text.match_at("<after_name>", match.end())
            or any(map(self._looks_like_name, words[:2]))
        )

    def _is_name_after(self, text: TaggedText, cue: re.Match[str], name: re.Match[str]) -> bool:
        """A name in lower case must end the clause. After "I am" it would have a capital."""
        word, start = text.word(name.start(1)), cue.start()
        is_capitalised = _is_capitalised(text, name.start(1))
        ends_clause = bool(text.match_at(_END_OF_CLAUSE, name.end()))
        # "True Hi Speed is down" greets nobody. A joined subject line may come before a greeting.
        is_greeting = text.match_at("<greeting>", start)
        if is_greeting and not ends_clause and text.match_before(_CONTENT_WORD, start, 1):
            return False
        if is_greeting and is_capitalised and ends_clause and not _is_modifier(word):
            # "Hi Daisy," is a name though it is a flower, but "Hello, Billing." is a request.
            return cue.end() == name.start(1) or self._looks_like_name(word)
        if text.match_at("<it_is|called|through|greeting>", start):  # things follow these too
            return (is_capitalised or ends_clause) and self._looks_like_name(word)
        is_cased = text.text[text.starts[start]] == "I"
        return is_capitalised or (not is_cased and ends_clause and self._looks_like_name(word))

    def _names_in_answer(self, text: TaggedText, start: int, end: int) -> Iterator[Found]:
        for match in text.matches(f"(?:{_NAME_WORD})+", start, end):
            is_proper_noun = match.start() > start and _is_capitalised(text, match.start())
            if is_proper_noun or any(map(self._looks_like_name, text.words(*match.span())[:2])):
                yield self._name(text, *match.span())

    def _looks_like_name(self, word: str) -> bool:
        """It is no ordinary word, or is a proper noun as well."""
        if len(word) == 1 or _is_modifier(word) or has_spaceless(word):
            return False
        return word not in self._ordinary or word.title() in self._ordinary

    @cached_property
    def _ordinary(self) -> Container[str]:
        """A dictionary is slow to load, so it is asked last, and only where the texts are few."""
        if self.corpus is None or len(self.corpus.ids) < _ENOUGH_TOKENS:
            return _english_words()
        words = self.corpus.words
        is_sign = np.fromiter(map(BEFORE_NO_NAME.__contains__, words), np.bool_)
        after_signs = np.zeros(len(words), dtype=np.int64)
        for block in self.corpus.blocks():
            signs = np.append(False, is_sign.take(block.ids))
            signs[block.offsets] = False  # the word before is another text's
            after_signs += np.bincount(block.ids[signs[:-1]], minlength=len(words))
        is_ordinary = after_signs > 1 + _ORDINARY_SHARE * self.corpus.uses()
        return set(pick(words, np.flatnonzero(is_ordinary)))


@cache
def _english_words() -> Container[str]:
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    return DefaultDictionaryFactory().get_dictionary("en")


def _is_capitalised(text: TaggedText, position: int) -> bool:
    return bool(text.match_at("<capitalised>", position))
