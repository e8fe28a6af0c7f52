"""Dialogflow's exports, which name an intent only once for all its phrases."""

import json
import re
from collections.abc import Iterator
from urllib.parse import unquote

from callclass.records.batch import BadRow
from callclass.records.fields import Field
from callclass.records.json_objects import Record
from callclass.transcripts.call import DamagedError, Example, example
from callclass.transcripts.document import Document
from callclass.transcripts.paths import first_at

# Each gives the folder of the intent's own file, and that file's stem.
_ES_PHRASES = re.compile(r"(.*/|)([^/]+)_usersays_[\w-]+\.json")
_CX_PHRASES = re.compile(r"((?:.*/)?([^/]+)/)trainingPhrases/[\w-]+\.json")
_ANNOTATION = re.compile(r"\(([^()]*)\)\[@[^\[\]]*\]")


def with_intent(record: Record, document: Document) -> Record:
    """A file's name cannot hold every character, so the intent's own file is asked first."""
    if record.keys() & {"intents", "displayName", "name"}:
        return record
    if not (found := _ES_PHRASES.match(document.path) or _CX_PHRASES.match(document.path)):
        raise DamagedError("only its name in the export says its intent; convert the whole export")
    settings = document.neighbour(f"{found[1]}{found[2]}.json")
    name = first_at(json.loads(settings or "{}"), "displayName|name")
    return {**record, "name": name or unquote(found[2])}


def read_table(document: Document) -> Iterator[Example | BadRow]:
    intent = ""
    fields = [Field("text", ("phrase",)), Field("label", ("intent display name",))]
    for found in document.rows(fields, document.source.format):
        if isinstance(found, BadRow):
            yield found
            continue
        batch, place = found
        intent = batch.fields["label"][place].strip() or intent
        if phrase := batch.fields["text"][place].strip():
            yield example(intent, _ANNOTATION.sub(r"\1", phrase))
