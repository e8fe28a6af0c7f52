"""vCon: its text messages, and the transcripts that it holds of its recordings."""

from base64 import urlsafe_b64decode
from collections.abc import Callable, Iterator
from typing import Any

from callclass.records.json_objects import Record
from callclass.transcripts.call import Call, DamagedError, Turn, turn
from callclass.transcripts.cells import as_json
from callclass.transcripts.paths import first_at, values_at
from callclass.transcripts.times import seconds


def read(vcon: Record, turns_in: Callable[[str], list[Turn]]) -> Iterator[Call]:
    """`turns_in` reads a transcript of any format."""
    dialogs = values_at(vcon, "dialog") or [{"type": "unknown"}]
    starts = [seconds(dialog.get("start")) for dialog in dialogs]
    first = min(filter(None, starts), default=0)
    transcripts: dict[int, Record] = {}  # the first of each recording
    for entry in values_at(vcon, "analysis") + values_at(vcon, "attachments"):
        if "transcript" in str(first_at(entry, "type|purpose")) and entry.get("body"):
            transcripts.setdefault(int(first_at(entry, "dialog") or 0), entry)
    turns = []
    for place, (dialog, start) in enumerate(zip(dialogs, starts, strict=True)):
        offset = start and start - first
        if dialog["type"] == "text" and dialog.get("body"):
            turns.append(turn(_sender(dialog, vcon.get("parties")), _body(dialog), offset))
        elif place in transcripts:
            spoken = turns_in(_body(transcripts[place]))
            turns += (t._replace(start=offset + (t.start or 0)) if offset else t for t in spoken)
    if not (turns or transcripts) and "recording" in values_at(dialogs, "type"):
        raise DamagedError("it holds no transcript of its recording; add one to its analysis")
    yield Call(turns, vcon.get("uuid", ""), is_silent=bool(transcripts))


def _sender(dialog: Record, parties: list[Record] | None) -> Any:
    place = first_at(dialog, "originator|parties")
    return (place and parties and first_at(parties[int(place)], "role|name")) or place


def _body(entry: Record) -> str:
    body, kind = entry["body"], (first_at(entry, "mediatype|mimetype") or "").lower()
    if kind.startswith(("image/", "audio/", "video/")):
        return ""
    if kind.startswith(("multipart/", "message/")):
        raise DamagedError(f"a message is {kind}; save its words as text/plain")
    if entry.get("encoding") == "base64url":
        return urlsafe_b64decode(body + "==").decode()
    return body if isinstance(body, str) else as_json(body)
