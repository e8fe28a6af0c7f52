"""The words in labels such as card_arrival, CheckBalance or bookflight."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence

# Letters, with the marks of any script. Digits make a code of whatever they touch.
_WORD = re.compile(r"[^\s\d!-&(-/:-@\[-`{-~]+")
_HUMP = re.compile(r"(?<=[a-zß-ÿ])(?=[A-ZÀ-Þ])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_CODE = re.compile(r"(?<![A-Za-z])[A-Za-z]{1,3}(?=\d)|(?<=\d)[A-Za-z]{1,3}(?![A-Za-z])")
_SPEAKABLE = re.compile(r"(?=.*[aeiouy]).{4}|.*[^\x00-\x7f]")
LONGEST_WORD = 20


def words_of_labels(labels: Sequence[str], spoken: Mapping[str, float]) -> list[str]:
    """Each label as a text, or "" if it says nothing. `spoken` counts the callers' words."""
    total = sum(spoken.values()) + 1
    texts = []
    for label in labels:
        words = _WORD.findall(_HUMP.sub(" ", _CODE.sub(" ", label)).casefold())
        cut = (part for word in words for part in _cut(word, spoken, total))
        texts.append([w for w in cut if (len(w) > 1 and w in spoken) or _SPEAKABLE.match(w)])
    # What most labels share, such as "intent", tells none from another.
    uses = Counter(word for words in texts for word in set(words))
    spelt = [" ".join(w for w in words if uses[w] <= max(1, len(labels) * 0.6)) for words in texts]
    repeats = Counter(spelt)
    return [text if repeats[text] == 1 else "" for text in spelt]


def _cut(word: str, spoken: Mapping[str, float], total: float) -> list[str]:
    """The likeliest way to spell it from the callers' words, if it is none of them."""
    if word in spoken or len(word) > 5 * LONGEST_WORD or not word.isascii():
        return [word]
    # For each length: the cost and the parts of the best way to spell so much. A letter that no
    # caller's word covers costs about as much as a rare word's three.
    best: list[tuple[float, list[str]]] = [(0, [])]
    for end in range(1, len(word) + 1):
        ways = []
        for start in range(max(0, end - LONGEST_WORD), end):
            part = word[start:end]
            if len(part) > 1 and part in spoken:
                cost = math.log(total / spoken[part])
            elif len(part) > 3 or len(part) == len(word):
                cost = math.log(total) * (1 + len(part) / 5)
            else:
                continue
            ways.append((best[start][0] + cost, [*best[start][1], part]))
        best.append(min(ways, default=(math.inf, [word])))
    parts = best[-1][1]
    # Otherwise it is likelier one rare word, such as "not-ificati-on".
    known = [part for part in parts if part in spoken]
    return parts if known == parts or sum(len(part) > 2 for part in known) > 1 else [word]
