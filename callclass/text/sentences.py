"""Cut a long text into sentences, and a long sentence into stretches that overlap."""

import re
from itertools import accumulate

import numpy as np

MOST_STRETCHES = 4000  # in one sentence
OVERLAP = 3  # how many stretches hold each word
_LONGEST_WORD = 12  # characters: a script without spaces is cut anywhere
_WORD = re.compile(rf"\s*\S{{1,{_LONGEST_WORD}}}")
_STOPS = ".?!؟"  # these end a sentence only before a space, and the wide ones anywhere
_ALL_STOPS = _STOPS + "。？！"
_SENTENCE = re.compile(rf"(?=\S)(?:[^{_ALL_STOPS}\n]++|[{_STOPS}](?!\s))*+[{_ALL_STOPS}]*")


def is_unfinished(text: str) -> bool:
    """Whether it has words, and no full stop at their end."""
    return text.rstrip()[-1:] not in _ALL_STOPS


def parts_of(text: str, longest: int, stretch: float) -> dict[str, int]:
    """Its distinct sentences. One over the `longest` gives stretches of that many characters.

    Each part has a step: 0 for a sentence, 1 for a stretch that overlaps the last, else OVERLAP.
    """
    parts: dict[str, int] = {}
    for sentence in _SENTENCE.findall(text):
        if len(sentence) <= longest:
            parts[sentence] = 0
        else:
            for place, part in enumerate(_stretches(sentence, stretch) or [sentence]):
                parts.setdefault(part, 1 if place else OVERLAP)
    return parts


def _stretches(text: str, size: float) -> list[str]:
    ends = np.array([0, *accumulate(map(len, _WORD.findall(text)))])
    size = max(size, 2 * len(text) // MOST_STRETCHES, _LONGEST_WORD)
    cuts = np.unique(ends[ends.searchsorted(np.arange(0, ends[-1], size / OVERLAP))]).tolist()
    stops = [*cuts[OVERLAP:], len(text)]
    return [text[start:stop].strip() for start, stop in zip(cuts, stops, strict=False)]
