"""Amazon's Call Analytics and Contact Lens, which share a layout and know each side's role."""

from collections.abc import Iterator

from callclass.records.json_objects import Record
from callclass.transcripts.amazon import no_transcript
from callclass.transcripts.call import Call, Turn, failed, turn
from callclass.transcripts.paths import first_at
from callclass.transcripts.times import seconds


def read(response: Record) -> Iterator[Call]:
    if job := response.get("CallAnalyticsJob"):
        raise no_transcript(job)
    if response.get("JobStatus", "COMPLETED") != "COMPLETED":
        raise failed(response["JobStatus"])
    event_type = response.get("EventType") or response.get("StreamingEventType")
    if event_type == "FAILED":
        raise failed(event_type)
    if "Transcript" in response:
        people = response.get("Participants") or []
        roles = {person.get("ParticipantId"): person.get("ParticipantRole") for person in people}
        contact = first_at(response, "CustomerMetadata.ContactId|ContactId|InitialContactId")
        turns = [_turn(segment, roles) for segment in response["Transcript"]]
        yield Call(turns, contact or response.get("JobName", ""))
    elif "Segments" in response or event_type:
        segments = [] if _is_unredacted_copy(response) else response.get("Segments") or []
        turns = [_turn(part["Transcript"], {}) for part in segments if "Transcript" in part]
        yield Call(turns, response.get("ContactId", ""), is_part=True)
    elif "CategoryEvent" not in response:
        event = response["UtteranceEvent"]
        turns = [_turn({**event, "Content": event.get("Transcript")}, {})]
        yield Call([] if event.get("IsPartial") else turns, is_part=True)


def _is_unredacted_copy(event: Record) -> bool:
    """A chat's stream can hold each segment twice."""
    output = first_at(event, "StreamingSettings.Output")
    return bool(output == "RedactedAndRaw" and event.get("OutputType") == "Raw")


def _turn(segment: Record, roles: Record) -> Turn:
    who = segment.get("ParticipantId")
    role = segment.get("ParticipantRole") or (who and roles.get(who)) or who
    start = seconds(first_at(segment, "Time.AbsoluteTime|AbsoluteTime|BeginOffsetMillis"), 1000)
    is_text = segment.get("ContentType", "text/").startswith("text/")
    return turn(role, segment.get("Content") if is_text else None, start)
