"""Google Speech-to-Text v1 and v2: responses, operations, batches and streams."""

from collections.abc import Iterator
from typing import Any

from callclass.records.json_objects import Record
from callclass.transcripts.call import Call, DamagedError, Turn, failed, from_words, turn
from callclass.transcripts.file_names import stem
from callclass.transcripts.paths import first_at, values_at
from callclass.transcripts.times import seconds


def read(response: Record) -> Iterator[Call]:
    if error := response.get("error"):
        raise failed(error.get("message", error))
    if "name" in response and "metadata" in response and not response.get("done"):
        raise failed("the operation is not done")
    response = response.get("response", response)
    results = response.get("results") or []
    if isinstance(results, dict):
        yield from (Call(_turns(_inline(file)), stem(uri)) for uri, file in results.items())
    elif field(response, "speech_event_type") is not None or any(map(is_streamed, results)):
        finals = [result for result in results if field(result, "is_final")]
        yield Call(_turns(finals), is_part=True, revises=_opening(finals[0]) if finals else None)
    else:
        # Only a final result has a confidence. An interim one may leave out its other marks.
        is_final = any(values_at(result, "alternatives.0.confidence") for result in results)
        yield Call(_turns(results), as_part=None if is_final else Call([], is_part=True))


def field(response: Record, name: str) -> Any:
    """The REST interface writes `resultEndTime`, and the client libraries `result_end_time`."""
    first, *rest = name.split("_")
    return response.get(name, response.get(first + "".join(map(str.title, rest))))


def is_streamed(result: Record) -> bool:
    return "stability" in result or field(result, "is_final") is not None


def _opening(result: Record) -> str | None:
    """With speakers, each result of a v1 stream starts again from the same first word."""
    words = _words(result)
    if not words or not words[0].speaker or words[0].start is None:
        return None
    return f"{field(result, 'channel_tag')} {words[0].start} {words[0].text}"


def _inline(file: Record) -> Any:
    if (file.get("error") or {}).get("message"):
        raise failed(file["error"]["message"])
    transcript = (field(file, "inline_result") or file).get("transcript")
    if transcript is None and (file.get("uri") or field(file, "cloud_storage_result")):
        raise DamagedError("it only says where the transcripts are stored; fetch those")
    return (transcript or {}).get("results") or []


def _turns(results: list[Record]) -> list[Turn]:
    channels = {field(result, "channel_tag") for result in results} - {None, "0"}
    if len(channels) > 1:
        results = sorted(results, key=lambda result: _end(result) or 0)
    names_channel = len(channels) > 1 or any(map(is_streamed, results))
    turns: list[Turn] = []
    words: list[Turn] = []
    last_end = None
    for result in results:
        result_words = _words(result)
        if any(word.speaker for word in result_words):
            # With speakers, v1 repeats every word from the start of the audio. v2 does not.
            if _starts_with(result_words, words):
                words.clear()
            words += result_words
        channel = field(result, "channel_tag")
        speaker = channel if names_channel and channel in channels else None
        # Without its words' times a result has only an end, so it starts where the last ended.
        start = result_words[0].start if result_words else last_end
        turns.append(turn(speaker, first_at(result, "alternatives.0.transcript"), start))
        last_end = _end(result)
    return from_words(words) if words and len(channels) < 2 else turns


def _starts_with(words: list[Turn], earlier: list[Turn]) -> bool:
    """Whoever is said to speak them. Without times, only all the words are proof."""
    if not earlier or len(words) < len(earlier):
        return False
    compared = 1 if words[0].start is not None else len(earlier)
    return [word[1:] for word in words[:compared]] == [word[1:] for word in earlier[:compared]]


def _end(result: Record) -> float | None:
    return _time(field(result, "result_end_time") or field(result, "result_end_offset"))


def _words(result: Record) -> list[Turn]:
    return list(map(_word, values_at(result, "alternatives.0.words")))


def _word(word: Record) -> Turn:
    tag = field(word, "speaker_tag")
    start = _time(field(word, "start_time") or field(word, "start_offset"))
    end = _time(field(word, "end_time") or field(word, "end_offset"))
    if start is None and end is not None:  # a zero is left out of the JSON
        start = 0.0
    speaker = field(word, "speaker_label") or (None if tag == "0" else tag)
    return turn(speaker, word.get("word"), start, end)


def _time(value: Any) -> float | None:
    if isinstance(value, dict):
        return (seconds(value.get("seconds")) or 0) + (seconds(value.get("nanos"), 10**9) or 0)
    return seconds(value)
