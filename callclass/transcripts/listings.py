"""The JSON formats that are a path to a list, and paths within its items: see `paths.py`."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from callclass.records.json_objects import Record
from callclass.transcripts.call import Call, Example, example, from_words, turn
from callclass.transcripts.paths import first_at, values_at
from callclass.transcripts.times import seconds

_ID_IN_ADDRESS = re.compile(r"/(?:Transcripts|conversations)/([^/?]+)")
# The times that are not in seconds.
_PER_SECOND = {
    "offsetInTicks": 10**7,
    "start_timestamp_usec": 10**6,
    "offsetMilliseconds": 1000,
    "offset.milliseconds": 1000,
    "startTimeMs": 1000,
    "sentences.start": 1000,
}


class Items(NamedTuple):
    path: str
    within: str = ""  # each call or intent, where the other paths start
    id: str | None = None
    only: tuple[str, ...] = ()  # a key, and its values in the items that are speech
    repeats: Literal["continue", "replace"] | None = None  # what more records of a call do


class TurnKeys(NamedTuple):
    text: str
    speaker: str | None
    start: str
    channel: str | None = None  # the speaker, if there are several channels
    word_end: str | None = None  # given if the items are single words


class ExampleKeys(NamedTuple):
    text: str
    label: str  # in the item, or else in its intent


_AZURE_TEXT = "nBest.0.display|nBest.0.lexical|display|text|lexical"
_VAPI_SPEECH = "role", "user", "bot", "assistant"
LISTINGS: dict[str, tuple[Items, TurnKeys | ExampleKeys]] = {
    "azure": (
        Items("recognizedPhrases|phrases|combinedRecognizedPhrases|combinedPhrases"),
        TurnKeys(_AZURE_TEXT, "speaker", "offsetInTicks|offsetMilliseconds", channel="channel"),
    ),
    "elevenlabs": (
        Items("words|transcripts.words", within="data.transcription|", only=("type", "word")),
        TurnKeys("text", "speaker_id", "start", channel="channel_index", word_end="end"),
    ),
    "elevenlabs-agent": (
        Items("transcript", within="data|", id="conversation_id"),
        TurnKeys("message", "role", "time_in_call_secs"),
    ),
    "genesys": (
        Items("transcripts.phrases", id="conversationId"),
        TurnKeys("decoratedText|text", "participantPurpose", "startTimeMs|offset.milliseconds"),
    ),
    "gong": (
        Items("transcript", within="callTranscripts", id="callId"),
        TurnKeys("sentences.text", "speakerId", "sentences.start"),
    ),
    "insights": (
        Items("entries|transcript.transcriptSegments", within="conversations|", id="name"),
        TurnKeys(
            "text",
            "role|segmentParticipant.role|user_id|channelTag",
            "start_timestamp_usec|messageTime|words.0.startOffset",
        ),
    ),
    "retell": (
        Items("transcript_object", within="call|", id="call_id", repeats="replace"),
        TurnKeys("content", "role", "words.0.start"),
    ),
    "rev": (Items("monologues"), TurnKeys("elements.value", "speaker", "elements.ts")),
    "twilio": (
        Items("sentences", id="meta.url", repeats="continue"),
        TurnKeys("transcript", "media_channel", "start_time"),
    ),
    "vapi": (
        Items("artifact.messages|messages", "message|", "call.id|id", _VAPI_SPEECH, "replace"),
        TurnKeys("message", "role", "secondsFromStart"),
    ),
    "vosk": (
        Items("alternatives.0|", repeats="continue"),
        TurnKeys("text", None, "result.0.start"),
    ),
    "clu": (Items("assets.utterances"), ExampleKeys("text", "intent")),
    "dialogflow": (
        Items("trainingPhrases|userSays|", within="intents|"),
        ExampleKeys("parts.text|data.text", "displayName|name"),
    ),
    "lex": (
        Items("sampleUtterances", within="resource.intents|resource|"),
        ExampleKeys("utterance|", "intentName|name"),
    ),
    "luis": (Items("utterances"), ExampleKeys("text", "intent")),
    "rasa": (Items("rasa_nlu_data.common_examples"), ExampleKeys("text", "intent")),
}


def read(name: str, record: Record) -> Iterator[Call | Example]:
    items, keys = LISTINGS[name]
    for group in values_at(record, items.within):
        if isinstance(keys, TurnKeys):
            yield _call(group, items, keys)
            continue
        for item in values_at(group, items.path):
            if parts := values_at(item, keys.text):
                label = first_at(item, keys.label) or first_at(group, keys.label)
                yield example(label or "", "".join(parts))


def _call(call: Record, items: Items, keys: TurnKeys) -> Call:
    listed = values_at(call, items.path)
    speech = [item for item in listed if not items.only or item[items.only[0]] in items.only[1:]]
    has_channels = keys.channel and len({first_at(item, keys.channel) for item in speech}) > 1
    turns = [
        turn(
            first_at(item, keys.channel if has_channels else keys.speaker),
            _joined(pieces) if pieces[1:] else pieces[0],
            _start(item, keys),
            seconds(item.get(keys.word_end)) if keys.word_end else None,
        )
        for item in speech
        if (pieces := values_at(item, keys.text))
    ]
    call_id = first_at(call, items.id) or ""
    replaces = items.repeats == "replace" and bool(call_id)
    return Call(
        from_words(turns) if keys.word_end else turns,
        found[1] if (found := _ID_IN_ADDRESS.search(call_id)) else call_id,
        is_part=replaces or items.repeats == "continue",
        revises=call_id if replaces else None,
        is_silent=bool(listed) and not speech,
    )


def _start(item: Record, keys: TurnKeys) -> float | None:
    for path in keys.start.split("|"):
        if values := values_at(item, path):
            return seconds(values[0], _PER_SECOND.get(path, 1))
    return None


def _joined(pieces: list[str]) -> str:
    """Words and sentences get a space between them. Marks and spaces stay as they are."""
    has_word = re.compile(r"\w").search
    rest = (f" {b}" if has_word(a) and has_word(b) else b for a, b in pairwise(pieces))
    return pieces[0] + "".join(rest)
