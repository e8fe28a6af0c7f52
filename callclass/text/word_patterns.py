"""Regular expressions over words.

A text is rewritten with one character for each token, which says what word classes the token is
in. In a pattern, `<month>` matches a token of that class, `<month|digit>` one of either, and
`<!month|digit>` one of neither. So each distinct word is looked up once, and a pattern that
starts with a class skips other words at the speed of a search for one character. One that starts
with a choice does not.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import chain, repeat

import numpy as np

from callclass.core.arrays import Array, Bools, Ints, run_lengths
from callclass.core.frozen import frozen
from callclass.text.tokeniser import ALONE, GAP, Tokeniser, normalised, role_in_text
from callclass.text.tokens import Tokens

# Characters that part texts. They are tokens of the class `wall`, as "\n" is of `newline`.
BETWEEN_PARTS, BETWEEN_TEXTS = "\x1e", "\x00"
_NEWLINE = "\v"  # to a Tokeniser, "\n" must be a gap
_MARKS = {_NEWLINE: ("newline",), BETWEEN_PARTS: ("wall", "part"), BETWEEN_TEXTS: ("wall",)}
# The tags of tokens that are in no list. Each digit is a token.
_DIGIT, _MARK, _WORD = range(3)
_has_digit_or_bracket = re.compile(r"[\d\[]").search


def _role(character: str) -> int:
    role = role_in_text(character)
    if character.isspace() or not character.isprintable():
        return ALONE if character in _MARKS else GAP
    return ALONE if role == GAP or character.isdecimal() else role


_TOKENISER = Tokeniser(_role)


class Lexicon:
    """Named classes of words, each given as a string with spaces between. They may overlap."""

    def __init__(self, word_classes: Mapping[str, str]) -> None:
        classes_of: defaultdict[str, tuple[str, ...]] = defaultdict(tuple)
        for name, words in word_classes.items():
            for word in words.split():
                classes_of[word] += (name,)
        kind_of = _MARKS | {
            word: ("word" if word[0].isalpha() else "mark", *classes)
            for word, classes in classes_of.items()
        }
        kinds = dict.fromkeys([("digit",), ("mark",), ("word",), *sorted(kind_of.values())])
        tags = {kind: tag for tag, kind in enumerate(kinds)}
        self._tag_of = {word: tags[kind] for word, kind in kind_of.items()}
        # A capital adds this to a word's tag. All must fit in a byte.
        self._capital = len(kinds)
        self._members = {"capitalised": set(range(self._capital, 2 * self._capital))}
        for kind, tag in tags.items():
            for name in kind:
                self._members.setdefault(name, set()).update((tag, tag + self._capital))
        self.compiled = cache(self._compiled)
        self._character_set = cache(self._as_character_set)

    def tag(self, text: str) -> "TaggedText":
        tokens, starts, ends = _TOKENISER.locate(text.replace("\n", _NEWLINE))
        words = [word.lower() if word.isascii() else normalised([word])[0] for word in tokens.words]
        tags = np.frombuffer(bytes(map(self._tag, tokens.words, words)), np.uint8).take(tokens.ids)
        return TaggedText(
            self, text, tags.tobytes().decode("latin-1"), words, tokens.ids, starts, ends
        )

    def rows_with(self, pairs: Iterable[tuple[str, str]], tokens: Tokens) -> Bools:
        """Which rows of `tokenise` have a word of the first classes before one of the second.

        A row ends with a `wall`. A word with a digit, or a recogniser's tag, is a `digit`.
        """
        is_pair = np.zeros((256, 256), np.bool_)
        for first, second in pairs:
            is_pair[np.ix_(self._in(first), self._in(second))] = True
        of_word = self._tags_of_words(tokens.words)

        def in_block(block: Tokens) -> Bools:
            tags = of_word.take(block.ids)
            following = np.roll(tags, -1)
            following[block.offsets[1:][run_lengths(block.offsets) > 0] - 1] = self._tag_of["\0"]
            places = np.flatnonzero(is_pair.take(tags.astype(np.uint16) << 8 | following))
            found = np.zeros(len(block), np.bool_)
            found[block.offsets.searchsorted(places, "right") - 1] = True
            return found

        return np.concatenate(list(map(in_block, tokens.blocks())))

    def _tags_of_words(self, words: list[str]) -> Array:
        tags = np.fromiter(map(self._tag_of.get, words, repeat(_WORD)), np.uint8, len(words))
        others = np.flatnonzero(~np.fromiter(map(str.isalpha, words), np.bool_, len(words)))
        tags[[place for place in others.tolist() if _has_digit_or_bracket(words[place])]] = _DIGIT
        return tags

    def _tag(self, typed: str, word: str) -> int:
        if not typed[0].isalpha():
            return _DIGIT if typed.isdecimal() else self._tag_of.get(word, _MARK)
        is_capitalised = typed[0].isupper() and not typed.isupper()
        return self._tag_of.get(word, _WORD) + self._capital * is_capitalised

    def _in(self, names: str) -> list[int]:
        """The tags that `month|digit` or `!month|digit` stands for."""
        tags = set[int]().union(*(self._members[name] for name in names.lstrip("!").split("|")))
        return sorted(set(range(256)) - tags if names.startswith("!") else tags)

    def _compiled(self, pattern: str) -> re.Pattern[str]:
        expanded = re.sub(r"<(!?[a-z_|]+)>", lambda names: self._character_set(names[1]), pattern)
        return re.compile(expanded, re.VERBOSE)

    def _as_character_set(self, names: str) -> str:
        """In ranges, which are quicker to compile."""
        runs: defaultdict[int, str] = defaultdict(str)
        for place, tag in enumerate(self._in(names)):
            runs[tag - place] += chr(tag)
        ranges = (f"{re.escape(run[0])}-{re.escape(run[-1])}" for run in runs.values())
        return f"[{''.join(ranges)}]"


@frozen
class TaggedText:
    """Positions count tokens, but for `starts` and `ends`, which say where those are in `text`."""

    lexicon: Lexicon
    text: str
    tags: str
    vocabulary: list[str]  # in lower case, so a word may be listed more than once
    ids: Ints
    starts: Ints
    ends: Ints

    def matches(self, pattern: str, start: int = 0, end: int = 1 << 62) -> Iterator[re.Match[str]]:
        return self.lexicon.compiled(pattern).finditer(self.tags, start, end)

    def pairs(
        self, cues: Iterable[str], pattern: str
    ) -> Iterator[tuple[re.Match[str], re.Match[str]]]:
        """Each match of a cue that the pattern follows. That is compiled only if a cue is there."""
        for cue in chain.from_iterable(map(self.matches, cues)):
            if match := self.match_at(pattern, cue.end()):
                yield cue, match

    def match_at(self, pattern: str, position: int) -> re.Match[str] | None:
        return self.lexicon.compiled(pattern).match(self.tags, position)

    def match_before(self, pattern: str, position: int, reach: int) -> re.Match[str] | None:
        """The longest match that ends at the position, of at most `reach` tokens."""
        return next(self.matches(rf"(?:{pattern})\Z", max(0, position - reach), position), None)

    def span(self, start: int, end: int) -> tuple[int, int]:
        """The tokens that lie between two positions in `text`."""
        return int(self.ends.searchsorted(start, "right")), int(self.starts.searchsorted(end))

    def string(self, start: int, end: int) -> str:
        return self.text[self.starts.item(start) : self.ends.item(end - 1)]

    def word(self, position: int) -> str:
        return self.vocabulary[self.ids.item(position)]

    def words(self, start: int, end: int) -> list[str]:
        return list(map(self.vocabulary.__getitem__, self.ids[start:end].tolist()))
