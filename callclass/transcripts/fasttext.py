"""fastText's training files: any word that starts with `__label__` is a label."""

from collections.abc import Iterator

from callclass.transcripts.call import Example
from callclass.transcripts.document import Document

_PREFIX = "__label__"


def read_lines(document: Document) -> Iterator[Example]:
    for _, line in document.lines():
        if words := line.split():
            labels = (word.removeprefix(_PREFIX) for word in words if word.startswith(_PREFIX))
            text = " ".join(word for word in words if not word.startswith(_PREFIX))
            yield Example(list(dict.fromkeys(filter(None, labels))), text)
