"""Amazon's Call Analytics and Contact Lens, which share a layout and know each side's role."""

from collections.abc import Iterator

from callclass.records.json_objects import Record
from callclass.transcripts.call import Call, DamagedError, Turn, failed, seconds, turn


def read(found: Record) -> Iterator[Call]:
    if job := found.get("CallAnalyticsJob"):
        if "FailureReason" in job:
            raise failed(job["FailureReason"])
        raise DamagedError("a job's status, not its transcript; fetch its TranscriptFileUri")
    if found.get("JobStatus", "COMPLETED") != "COMPLETED":
        raise failed(found["JobStatus"])
    if "Transcript" in found:
        people = found.get("Participants") or []
        roles = {each.get("ParticipantId"): each.get("ParticipantRole") for each in people}
        contact = (found.get("CustomerMetadata") or {}).get("ContactId")
        turns = [_turn(each, roles) for each in found["Transcript"]]
        yield Call(turns, contact or found.get("JobName", ""))
    elif "Segments" in found:
        turns = [
            _turn(each["Transcript"], {}) for each in found["Segments"] if "Transcript" in each
        ]
        yield Call(turns, found.get("ContactId", ""), is_part=True)
    elif "CategoryEvent" not in found:
        event = found["UtteranceEvent"]
        turns = [_turn({**event, "Content": event.get("Transcript")}, {})]
        yield Call([] if event.get("IsPartial") else turns, is_part=True)


def _turn(said: Record, roles: Record) -> Turn:
    who = said.get("ParticipantId")
    role = said.get("ParticipantRole") or (who and roles.get(who)) or who
    return turn(role, said.get("Content"), seconds(said.get("BeginOffsetMillis"), 1000))
