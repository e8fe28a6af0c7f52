"""Key words for each group of texts, and for its name a short phrase that its callers say."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import takewhile
from math import log
from typing import TypeAlias

from callclass.text.private_words import FILLERS, SCALES, WORD_CLASSES
from callclass.text.stopwords import STOP_LISTS
from callclass.text.tokeniser import has_spaceless, spaceless, tokenise

Said: TypeAlias = Sequence[tuple[str, float]]  # texts, and how often each is said
Phrase: TypeAlias = tuple[str, ...]

KEYWORDS, NAME_WORDS = 6, 5
SHARE_POWER = 0.15  # how far a phrase gains by being said often, rather than by its key words
WORD_COST = 0.1  # of the first key word's score
LEAST_SHARE = 0.03  # of a group's calls, that must say its name
# A name sounds cut off if its last word seldom ends a clause. That costs as much as some words.
ENDING_SHARE, OPEN_END_COST = 0.15, 3
STEM_LETTERS = 4
LONGEST_RUN = 10  # characters of a script without spaces
MOST_CHARACTERS, FEWEST_TEXTS = 100_000, 20  # in all, and of a group
WORDS_READ = 100
_END = ""
_NUMBER_OR_TAG = re.compile(r"[\d\[<{?]")
_MASK_OR_PAUSE = re.compile(r"[#…]+|[.,;:!\n](?!\w)")
SMALL_TALK = FILLERS | frozenset(["hi", "hello", "hey", "oh", "ok", "okay", "please", "?"])
_NUMBERS = {*SCALES, *(w for kind in ("unit", "teen", "tens") for w in WORD_CLASSES[kind].split())}
_NEVER = SMALL_TALK | _NUMBERS
# Beyond the stop list: these frame a request, and never name it.
_FRAMES = """yes yeah no want wanted need needed know tell get got help how what what's why when
where who wondering calling trying see look make sure able thanks thank don't can't won't"""
NO_TOPIC = STOP_LISTS["spoken"] | SMALL_TALK | set(_FRAMES.split())


def name_groups(
    groups: Sequence[Said], given: Sequence[str], taken: Collection[str] = ()
) -> list[tuple[str, list[str]]]:
    """The name and key words of each. A name is made only where none is `given`."""
    # Without spaces each character starts several terms, so a sample must do.
    characters = sum(len(text) for group in groups for text, _ in group if has_spaceless(text))
    step = 1 + characters // MOST_CHARACTERS
    shares = [_shares(g[:: max(1, min(step, len(g) // FEWEST_TEXTS))]) for g in groups]
    everywhere: defaultdict[str, float] = defaultdict(float)
    sizes = [sum(count for _, count in group) ** 0.5 for group in groups]
    for phrases, size in zip(shares, sizes, strict=True):
        for word, share in _single(phrases):
            everywhere[word] += share * size / sum(sizes)
    used = {_words_of(name) for name in [*given, *taken]}
    named = []
    for phrases, name in zip(shares, given, strict=True):
        scores = {
            word: share * log(1 + share / everywhere[word]) * _size(word)
            for word, share in _single(phrases)
            if word not in NO_TOPIC
        }
        keywords = _unlike_each_other(sorted(scores, key=lambda word: (-scores[word], word)))
        chosen = name or next(n for n in _names(phrases, scores) if _words_of(n) not in used)
        used.add(_words_of(chosen))
        named.append((chosen, keywords))
    return named


def _shares(group: Said) -> dict[Phrase, float]:
    """The share of the group's calls that says each phrase."""
    total = sum(count for _, count in group)
    shares: defaultdict[Phrase, float] = defaultdict(float)
    # No phrase spans a pause or a masked string, which a digit stands in for.
    texts = tokenise([_MASK_OR_PAUSE.sub(" 0 ", text) for text, _ in group]).strings()
    for text, (_, count) in zip(texts, group, strict=True):
        for phrase in dict.fromkeys(_phrases(text.split()[:WORDS_READ])):
            shares[phrase] += count / total
    return shares


def _phrases(words: list[str]) -> Iterator[Phrase]:
    """Without spaces, a run of characters stands for a word, and there are no longer phrases."""
    is_character = spaceless(words).tolist()
    is_word = [
        not (character or word in _NEVER or _NUMBER_OR_TAG.search(word))
        for word, character in zip(words, is_character, strict=True)
    ]
    for start in range(len(words)):
        if is_character[start]:
            run = takewhile(is_character.__getitem__, range(start, len(words))[:LONGEST_RUN])
            yield from [("".join(words[start : last + 1]),) for last in run][1:]
        else:
            run = takewhile(is_word.__getitem__, range(start, len(words))[:NAME_WORDS])
            yield from (tuple(words[start : last + 1]) for last in run)
            if is_word[start] and not any(is_word[start + 1 : start + 2]):
                yield words[start], _END


def _single(phrases: dict[Phrase, float]) -> Iterator[tuple[str, float]]:
    return ((p[0], share) for p, share in phrases.items() if len(p) == 1 and len(p[0]) > 1)


def _names(phrases: dict[Phrase, float], scores: dict[str, float]) -> Iterable[str]:
    """The best first, and without end. A name starts and ends with a key word if it can."""
    cost = WORD_COST * max(scores.values(), default=0)

    def merit(phrase: Phrase) -> float:
        stems = {word[:STEM_LETTERS]: scores.get(word, 0) for word in phrase}
        is_open = phrases.get((phrase[-1], _END), 0) < ENDING_SHARE * phrases[phrase[-1:]]
        worth = sum(stems.values()) - cost * (len(phrase) + OPEN_END_COST * is_open)
        return float(worth * phrases[phrase] ** SHARE_POWER)

    fitting = [phrase for phrase in phrases if phrase[0] in scores and phrase[-1] in scores]
    ranked = sorted(fitting, key=lambda p: (phrases[p] < LEAST_SHARE, -merit(p), p))
    said = (phrase for phrase in phrases if phrase[-1] != _END)
    ranked = ranked or sorted(said, key=lambda phrase: (-phrases[phrase], -len(phrase), phrase))
    names = ["_".join(phrase).replace("'", "") for phrase in ranked] or ["reason"]
    yield from names
    yield from (f"{names[0]}_{number}" for number in range(2, 1 << 30))


def _words_of(name: str) -> frozenset[str]:
    """Names with the same words are too alike."""
    words = frozenset(re.split(r"[\s_-]+", name.casefold()))
    return words - STOP_LISTS["function"] or words


def _size(term: str) -> float:
    """Of runs of characters that come equally often, the longest is the word."""
    return len(term) ** 0.5 if has_spaceless(term) else 1


def _unlike_each_other(terms: list[str]) -> list[str]:
    kept: list[str] = []
    for term in terms:
        if len(kept) == KEYWORDS:
            break
        is_alike = _overlap if has_spaceless(term) else _are_forms
        if not any(is_alike(term, other) for other in kept):
            kept.append(term)
    return kept


def _overlap(run: str, other: str) -> bool:
    starts = range(max(1, len(run) - STEM_LETTERS + 1))
    return any(run[at : at + STEM_LETTERS] in other for at in starts)


def _are_forms(first: str, second: str) -> bool:
    letters = max(3, min(STEM_LETTERS, len(first), len(second)))
    return first[:letters] == second[:letters]
