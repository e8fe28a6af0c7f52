"""NVIDIA Riva: a response, or the messages of a stream. Its times are in milliseconds."""

from collections.abc import Iterator

from callclass.records.json_objects import Record
from callclass.transcripts.call import Call, Turn, from_words, turn
from callclass.transcripts.google import field, is_streamed
from callclass.transcripts.paths import first_at, values_at
from callclass.transcripts.times import seconds


def read(response: Record) -> Iterator[Call]:
    results = response.get("results") or []
    if any(map(is_streamed, results)):
        finals = [result for result in results if field(result, "is_final")]
        yield Call(_turns(finals, in_stream=True), is_part=True)
    else:
        yield Call(_turns(results, in_stream=False), as_part=Call([], is_part=True))


def _turns(results: list[Record], *, in_stream: bool) -> list[Turn]:
    """A zero is left out of the JSON, whether it is a time or a speaker."""
    has_channels = len({field(result, "channel_tag") for result in results}) > 1
    all_words = values_at(results, "alternatives.0.words")
    has_speakers = in_stream or any(field(w, "speaker_tag") not in (None, "0") for w in all_words)
    turns: list[Turn] = []
    for result in results:
        channel = field(result, "channel_tag") if has_channels else None
        words = [
            turn(
                channel or ((field(word, "speaker_tag") or "0") if has_speakers else None),
                word["word"],
                seconds(field(word, "start_time") or 0, 1000),
                seconds(field(word, "end_time"), 1000),
            )
            for word in values_at(result, "alternatives.0.words")
        ]
        if len({word.speaker for word in words}) > 1:
            turns += from_words(words)
        else:  # the transcript has punctuation that the words may lack
            speaker, start = (words[0].speaker, words[0].start) if words else (channel, None)
            turns.append(turn(speaker, first_at(result, "alternatives.0.transcript"), start))
    return turns
