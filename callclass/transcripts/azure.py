"""Azure Speech: batch and fast transcription, and the results of live recognition."""

from collections.abc import Iterator
from typing import Any

from callclass.records.json_objects import Record
from callclass.transcripts.call import Call, failed, seconds, turn

_TICKS = 10_000_000  # in a second
_PHRASES = ("recognizedPhrases", "phrases", "combinedRecognizedPhrases", "combinedPhrases")
_NO_FAULT = ("Success", "NoMatch", "InitialSilenceTimeout", "BabbleTimeout", "EndOfDictation")


def read(found: Record) -> Iterator[Call]:
    if "RecognitionStatus" in found:
        if found["RecognitionStatus"] not in _NO_FAULT:
            raise failed(found["RecognitionStatus"])
        text = found.get("DisplayText") or (found.get("NBest") or [{}])[0].get("Display")
        speaker = None if found.get("SpeakerId") == "Unknown" else found.get("SpeakerId")
        yield Call([turn(speaker, text, seconds(found.get("Offset"), _TICKS))], is_part=True)
        return
    lists = [found[key] or [] for key in _PHRASES if key in found]
    phrases = next(filter(None, lists), lists[0])
    side = "channel" if len({each.get("channel") for each in phrases}) > 1 else "speaker"
    yield Call([turn(each.get(side), _text(each), _start(each)) for each in phrases])


def _text(phrase: Record) -> Any:
    best = (phrase.get("nBest") or [phrase])[0]
    return best.get("display") or best.get("text") or best.get("lexical")


def _start(phrase: Record) -> float | None:
    if "offsetInTicks" in phrase:
        return seconds(phrase["offsetInTicks"], _TICKS)
    return seconds(phrase.get("offsetMilliseconds"), 1000)
