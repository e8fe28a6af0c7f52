"""Azure Speech's live results. Its batch and fast transcriptions are a row of `listings.py`."""

from collections.abc import Iterator

from callclass.records.json_objects import Record
from callclass.transcripts import listings
from callclass.transcripts.call import Call, Found, Turn, failed, turn
from callclass.transcripts.paths import first_at
from callclass.transcripts.times import seconds

_TICKS = 10_000_000  # in a second
_NORMAL_STATUSES = (
    *("Success", "NoMatch", "InitialSilenceTimeout", "BabbleTimeout", "EndOfDictation"),
    *("0", "1", "2", "3", "5"),  # the same, as the JavaScript SDK numbers them
)


def read(response: Record) -> Iterator[Found]:
    if "RecognitionStatus" in response:
        yield Call([_live(response)], is_part=True)
    elif "Text" in response:  # a hypothesis, which a result will replace
        yield Call([], is_part=True)
    else:
        yield from listings.read("azure", response)


def _live(result: Record) -> Turn:
    if result["RecognitionStatus"] not in _NORMAL_STATUSES:
        raise failed(result["RecognitionStatus"])
    text = first_at(result, "DisplayText|NBest.0.Display|NBest.0.DisplayText")
    speaker = None if result.get("SpeakerId") == "Unknown" else result.get("SpeakerId")
    return turn(speaker, text, seconds(result.get("Offset"), _TICKS))
