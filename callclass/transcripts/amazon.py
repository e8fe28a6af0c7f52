"""Amazon Transcribe: a batch job's result, or the events of a stream."""

from collections.abc import Iterator, Mapping
from typing import Any

from callclass.records.json_objects import Record
from callclass.transcripts.call import Call, DamagedError, Turn, failed, from_words, punctuate, turn
from callclass.transcripts.paths import values_at
from callclass.transcripts.times import seconds


def read(response: Record) -> Iterator[Call]:
    if job := response.get("TranscriptionJob"):
        raise no_transcript(job)
    if "results" not in response:
        results = response.get("TranscriptEvent", response)["Transcript"]["Results"]
        finals = [result for result in results if not result.get("IsPartial")]
        yield Call([said for result in finals for said in _streamed(result)], is_part=True)
    elif response.get("status", "COMPLETED") != "COMPLETED":
        raise failed(response["status"])
    else:
        yield Call(_turns(response["results"]), response.get("jobName", ""))


def no_transcript(job: Record) -> DamagedError:
    if "FailureReason" in job:
        return failed(job["FailureReason"])
    return DamagedError("a job's status, not its transcript; fetch its TranscriptFileUri")


def _turns(results: Record) -> list[Turn]:
    channels = values_at(results, "channel_labels.channels")
    side = "channel_label" if len(channels) > 1 else "speaker_label"
    segments = results.get("audio_segments") or []
    is_divided = len(channels) > 1 or results.get("speaker_labels")
    if segments and (not is_divided or side in segments[0]):
        return [turn(s.get(side), s["transcript"], seconds(s.get("start_time"))) for s in segments]
    if len(channels) > 1:
        return from_words(w for c in channels for w in _words(c["items"], {}, c["channel_label"]))
    items = results.get("items") or []
    if items and "start_time" in items[0]:
        # Older results name a word's speaker only here, by its time.
        labelled = values_at(results, "speaker_labels.segments")
        speakers = {item["start_time"]: s["speaker_label"] for s in labelled for item in s["items"]}
        return from_words(_words(items, speakers))
    return [turn(None, whole["transcript"], None) for whole in results["transcripts"]]


def _words(items: list[Record], speakers: Mapping[str, str], channel: Any = None) -> list[Turn]:
    words: list[Turn] = []
    for item in items:
        text, start = item["alternatives"][0]["content"], item.get("start_time")
        if item.get("type") == "punctuation":
            punctuate(words, text)
        else:
            speaker = channel or item.get("speaker_label") or speakers.get(start or "")
            words.append(turn(speaker, text, seconds(start), seconds(item.get("end_time"))))
    return words


def _streamed(result: Record) -> list[Turn]:
    best = (result.get("Alternatives") or [{}])[0]
    items = best.get("Items") or []
    if result.get("ChannelId") or not any("Speaker" in item for item in items):
        start = seconds(result.get("StartTime"))
        return [turn(result.get("ChannelId"), best.get("Transcript"), start)]
    words: list[Turn] = []
    for item in items:
        if item.get("Type") == "punctuation":
            punctuate(words, item["Content"])
        elif item.get("Type") != "speaker-change":
            times = seconds(item.get("StartTime")), seconds(item.get("EndTime"))
            words.append(turn(item.get("Speaker"), item["Content"], *times))
    return from_words(words)
