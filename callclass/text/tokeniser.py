"""Split texts into tokens, by array operations on the code points of a whole batch.

A word is a run of letters, marks and digits, with inner apostrophes. `?` is a token, and so is
each character, with its marks, in scripts that are written without spaces. So is a recogniser's
tag in brackets, such as [phone ringing], whose words the caller never said.
"""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import numpy as np

from callclass.core.arrays import (
    Array,
    Bools,
    Ints,
    Keys,
    lengths_of,
    offsets_of,
    ranges,
    run_blocks,
)
from callclass.core.hashing import MULTIPLIER, distinct
from callclass.text.tokens import Tokens

# What a character does, as bits. Zero is kept for characters not yet looked up.
INSIDE, OPENS, CLOSES, LETTER, JOINS, GAP = 1, 2, 4, 8, 16, 32
WORD_LETTER = INSIDE | LETTER
ALONE = INSIDE | OPENS | CLOSES

BLOCK_CHARACTERS = 5 << 17  # a little more than a filter reads at once
_APOSTROPHES = "'’‘ʼ´`＇"
# Soft hyphens, joiners, direction marks and variation selectors: they do not end a word.
_INVISIBLE = re.compile("[\xad\u200c-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]")
# Arabic's vowel marks and tatweel, and the dot that İ leaves when its case is folded.
_OPTIONAL_MARKS = re.compile("[\u0640\u064b-\u065f\u0670]|(?<=i)\u0307")
_IN_TAG = r"[^\n\[\]<>{}]{1,64}+"
# With a space inside them, angle brackets are comparisons.
_TAGS = {
    "[": re.compile(rf"\[{_IN_TAG}\]"),
    "<": re.compile(rf"<(?! ){_IN_TAG}(?<! )>"),
    "{": re.compile(rf"\{{{_IN_TAG}\}}"),
}
# Thai and Lao, Myanmar, Khmer, kana, and Han. It is slow to compile, and ASCII does without.
_SPACELESS = (
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U000323af]"
)


def code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<u4")


class Tokeniser:
    """Cuts texts by the role that a function gives each character."""

    def __init__(self, role_of: Callable[[str], int], *, keeps_tags: bool = False) -> None:
        self._role_of, self._keeps_tags = role_of, keeps_tags
        self._roles = np.zeros(0x110000, dtype=np.uint8)
        self._powers: Keys = np.ones(0, dtype=np.uint64)

    def cut(self, texts: Sequence[str]) -> Tokens:
        return Tokens.joined(self.blocks(texts))

    def blocks(self, texts: Sequence[str]) -> Iterator[Tokens]:
        offsets = offsets_of(lengths_of(texts) + 1)
        for rows in run_blocks(offsets, BLOCK_CHARACTERS):
            yield self._cut_block(texts[rows], offsets[rows.start : rows.stop + 1])[0]

    def locate(self, text: str) -> tuple[Tokens, Ints, Ints]:
        """One text's tokens, and where each starts and ends in it."""
        tokens, starts, ends = self._cut_block([text], np.array([0, len(text) + 1]))
        return tokens, starts - 1, ends - 1

    def _cut_block(self, texts: Sequence[str], offsets: Ints) -> tuple[Tokens, Ints, Ints]:
        text = "\n".join(["", *texts, ""])
        points = code_points(text)
        codes = points.astype(np.int64)
        roles = self._roles_of(codes)
        if self._keeps_tags and (openers := list(filter(text.__contains__, _TAGS))):
            tags = [tag.span() for opener in openers for tag in _TAGS[opener].finditer(text)]
            starts, ends = np.array(tags, int).reshape(-1, 2).T
            roles[ranges(starts, ends - starts)] = INSIDE
            roles[starts], roles[ends - 1] = INSIDE | OPENS, INSIDE | CLOSES
        starts, ends = _spans(roles)
        # A polynomial hash of each token, shifted so that its place in the text cancels out.
        powers = self._powers_up_to(len(codes) + 1)
        running = codes.view(np.uint64)
        running *= powers[: len(codes)]
        np.add.accumulate(running, out=running)
        sums = running.take(ends - 1) - running.take(starts - 1)
        firsts, ids = distinct(sums * powers.take(len(codes) - starts))
        words = _strings(points, starts.take(firsts), ends.take(firsts))
        return Tokens(words, ids, starts.searchsorted(offsets - (offsets[0] - 1))), starts, ends

    def _roles_of(self, codes: Array) -> Array:
        roles = self._roles.take(codes)
        if not roles.all():
            for code in np.flatnonzero(np.bincount(codes[roles == 0])).tolist():
                self._roles[code] = self._role_of(chr(code))
            roles = self._roles.take(codes)
        return roles

    def _powers_up_to(self, count: int) -> Keys:
        powers = self._powers  # read once, since another thread may replace it
        if len(powers) < count:
            self._powers = powers = np.full(count + count // 8, MULTIPLIER).cumprod()
        return powers


def _strings(points: Array, starts: Ints, ends: Ints) -> list[str]:
    """These spans of code points, which hold no line break."""
    sizes = ends - starts + 1
    lines = points.take(ranges(starts, sizes))
    lines[sizes.cumsum() - 1] = ord("\n")
    return lines.tobytes().decode("utf-32-le", "surrogatepass").split("\n")[:-1]


def _spans(roles: Array) -> tuple[Ints, Ints]:
    """Where tokens start and end. The first and the last character are gaps."""
    joiners = (roles == JOINS).nonzero()[0]
    if len(joiners):
        follows_word = roles[joiners - 1] & (INSIDE | CLOSES) == INSIDE
        roles[joiners[follows_word & (roles[joiners + 1] & LETTER > 0)]] = INSIDE
    inside = (roles & INSIDE).view(np.bool_)
    # Shifted left, one character's CLOSES meets the next one's LETTER.
    is_joined = roles[1:] & (OPENS | (roles[:-1] & CLOSES) << 1) == 0
    is_joined &= inside[1:] & inside[:-1]
    starts = (inside[1:] > is_joined).nonzero()[0] + 1
    ends = (inside[:-1] > is_joined).nonzero()[0] + 1
    return starts, ends


def role_in_text(character: str) -> int:
    if character in _APOSTROPHES:
        return JOINS
    if _INVISIBLE.match(character):
        return INSIDE
    plain = unicodedata.normalize("NFKC", character)[0]
    if plain in "?؟":
        return ALONE
    kind = unicodedata.category(plain)[0]
    if kind not in "LMN" or unicodedata.category(character)[0] not in "LMN":
        return GAP
    if has_spaceless(plain):
        return INSIDE | CLOSES if kind == "M" else ALONE
    return INSIDE if kind == "M" else WORD_LETTER


def has_spaceless(text: str) -> bool:
    return not text.isascii() and bool(re.search(_SPACELESS, text))


def spaceless(words: list[str]) -> Bools:
    """Which words are characters of a script that is written without spaces."""
    if not has_spaceless("".join(itertools.filterfalse(str.isascii, words))):
        return np.zeros(len(words), dtype=np.bool_)
    return np.array([has_spaceless(word[:1]) for word in words], dtype=np.bool_)


def role_between_spaces(character: str) -> int:
    return GAP if character.isspace() else WORD_LETTER


def normalised(words: list[str]) -> list[str]:
    """One spelling for each word, whatever its case, Unicode form or apostrophe."""
    whole = "".join(words)
    if "[" in whole or "<" in whole or "{" in whole:
        words = [_tag(word) if word.startswith(("[", "<", "{")) else word for word in words]
    elif whole.isascii() and whole == whole.lower():
        return words
    return [word.lower() if word.isascii() else _normalised(word) for word in words]


def _tag(typed: str) -> str:
    """In square brackets, so that none can pass for the mark of a text's start or end."""
    return f"[{'_'.join(typed[1:-1].split())}]"


@lru_cache(1 << 14)
def _normalised(word: str) -> str:
    word = re.sub(f"[{_APOSTROPHES}]", "'", _INVISIBLE.sub("", word)).replace("؟", "?")
    return folded(word).replace(" ", "")  # a few ligatures unfold into phrases


def folded(text: str) -> str:
    """One spelling, whatever its case, Unicode form or optional marks."""
    plain = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    return _OPTIONAL_MARKS.sub("", plain)


_TEXT = Tokeniser(role_in_text, keeps_tags=True)
_SPACED = Tokeniser(role_between_spaces)


def tokenise(texts: Sequence[str]) -> Tokens:
    return Tokens.joined(block.renamed(normalised(block.words)) for block in _TEXT.blocks(texts))


def split_tokens(rows: Sequence[str]) -> Tokens:
    """Words as they stand, with spaces between."""
    return _SPACED.cut(rows)
