"""Label Studio's JSON export: each task's text, with the choices that were made for it."""

from collections import Counter
from collections.abc import Sequence

from callclass.core.feedback import listed
from callclass.records.fields import column_key
from callclass.records.json_objects import Record
from callclass.records.source import Source
from callclass.records.usual_fields import LABEL_NAMES, TEXT_NAMES
from callclass.transcripts.call import DamagedError, Example
from callclass.transcripts.paths import values_at


def read(tasks: Sequence[Record], source: Source) -> list[Example]:
    """They are read together, since a task need not answer every question."""
    results = values_at(tasks, "annotations.result|completions.result")
    names = sorted({column_key(result["from_name"]) for result in results if _choices(result)})
    usual = [name for name in names if name in LABEL_NAMES]
    wanted = list(map(column_key, source.label_columns)) or usual or names
    if results and not names:
        raise DamagedError("its annotations have no choices or taxonomy to take a label from")
    if set(wanted) - set(names) or (len(wanted) > 1 and not source.label_columns):
        raise DamagedError(f"it has choices under {listed(names)}; name one with --label-column")
    return [Example(_labels(task, wanted), _text(task["data"], source)) for task in tasks]


def _labels(task: Record, wanted: list[str]) -> list[str]:
    """A ground truth wins, then the most frequent answer, then the latest."""
    done = [a for a in values_at(task, "annotations|completions") if not a.get("was_cancelled")]
    answers: Counter[frozenset[str]] = Counter()
    for annotation in reversed([a for a in done if a.get("ground_truth")] or done):
        results = (r for r in annotation["result"] if column_key(r.get("from_name", "")) in wanted)
        answers[frozenset(label for result in results for label in _choices(result))] += 1
    return sorted(next((labels for labels, _ in answers.most_common() if labels), ()))


def _choices(result: Record) -> list[str]:
    paths = result.get("value", {}).get("taxonomy") or []
    return values_at(result, "value.choices") + list(map("/".join, paths))


def _text(data: Record, source: Source) -> str:
    names = source.text_columns or (list(data) if len(data) == 1 else TEXT_NAMES)
    found = [values_at(data[name], "") if name in data else values_at(data, name) for name in names]
    if any(found) or not data.keys().isdisjoint(names):
        return " ".join(next(filter(any, found), []))
    raise DamagedError(f"no text among {listed(list(data))}; name it with --text-column")
