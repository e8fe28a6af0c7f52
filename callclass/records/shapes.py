"""How other programs' files are known. `convert` reads them, and other commands name it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import PurePath
from typing import Any, NamedTuple

from callclass.records.speaker_lines import is_speaker_name, speaker_tags


class Shape(NamedTuple):
    name: str  # as `--from` takes it
    title: str
    pattern: str = ""  # in the opening lines of a text
    # A JSON object has all the paths of one of these. `a.b|c` is b or c within a, or within its
    # first element, and `*` is an object's first key. After `=` comes a pattern for the value.
    marks: Sequence[str] = ()
    only_keys: str = ""  # all that it may have, where its marks alone are too common
    fits_lines: Callable[[Sequence[str]], bool] | None = None  # where no pattern can tell
    may_be_plain: bool = False  # one call a line can look like this too


_AMAZON = (
    "results.transcripts|audio_segments",
    "Transcript.Results",
    "TranscriptionJob|TranscriptEvent",
)
_CONTACT_LENS = (
    "Transcript.Content|ParticipantId|ParticipantRole",
    "Segments.Transcript|Categories",
    "UtteranceEvent|CategoryEvent|CallAnalyticsJob",
    "Transcript JobStatus|Participants|InitialContactId",
    "ContactId Version EventType|StreamingEventType",
)
_DEEPGRAM = (
    "results.channels",
    "channel.alternatives",
    "err_code",
    "type=Metadata|UtteranceEnd|TurnInfo|Connected|ConfigureSuccess|ConfigureFailure",
    "type=Error code description",
    "type=SpeechStarted channel",
)
_SPEECHMATICS = (
    "results.start_time results.type",
    "format job results",
    "message=RecognitionStarted|AudioAdded|ChannelAudioAdded|AddPartialTranscript|AddTranscript",
    "message=EndOfUtterance|EndOfTranscript|AudioEventStarted|AudioEventEnded|SpeakersResult",
    "message=AddPartialTranslation|AddTranslation",
    "message=Info|Warning|Error reason type",
)
_WATSON = ("results.final", "results result_index", "speaker_labels.from")
_AZURE = (
    "recognizedPhrases|combinedRecognizedPhrases|combinedPhrases|RecognitionStatus",
    "Text Offset Duration",
)
_ASSEMBLYAI = (
    "status=completed|error|queued|processing audio_url|words|utterances|error",
    "type=Begin|Turn|SpeechStarted|Termination|SpeakerRevision|LLMGatewayResponse|Heartbeat",
    "type=Warning|Error warning_code|error",
)
_ELEVENLABS = (
    "language_code language_probability words",
    "transcripts.language_probability",
    "data.transcription.language_probability",
)
_ELEVENLABS_AGENT = (
    "transcript.time_in_call_secs",
    "agent_id conversation_id transcript metadata.call_duration_secs",
    "type=post_call_transcription data.transcript",
)
_INSIGHTS = (
    "entries.start_timestamp_usec|user_id",
    "entries conversation_info",
    "transcript.transcriptSegments",
    "conversations.transcript.transcriptSegments",
)
_VAPI = (
    "artifact.messages",
    "messages.secondsFromStart",
    "message.type message.artifact|call",
    "orgId type=inboundPhoneCall|outboundPhoneCall|webCall",
)
_DIALOGFLOW = (
    "trainingPhrases|userSays",
    "data.text isTemplate",
    "data.userDefined",
    "intents.displayName",
)
_LEX = ("sampleUtterances", "identifier parentIntentSignature", "resource metadata.importType=LEX")
_LABEL_STUDIO = ("data annotations.result", "data completions.result", "data annotations project")
_GOOGLE = (
    "results.alternatives|resultEndTime|resultEndOffset|result_end_time",
    "results.*.inlineResult|inline_result|cloudStorageResult|transcript|error",
    "totalBilledTime|total_billed_time|totalBilledDuration|speechEventType|speech_event_type",
    "metadata.totalBilledDuration|total_billed_duration",
    "metadata.@type=.*google.cloud.speech.*",
    "response.@type=.*google.cloud.speech.*",
)
_WHISPER = (
    "segments.text",
    r"segments=\[\]",
    "chunks.timestamp",
    "text usage|task",
    "text language duration words",
    "type=transcript.text..*",
)
_WHISPER_CPP = ("transcription.timestamps|offsets", r"transcription=\[\]")
_GENESYS = ("transcripts communicationId", "transcripts.phrases")
_VOSK_KEYS = "text result partial partial_result alternatives spk spk_frames"


def _is_kaldi(lines: Sequence[str]) -> bool:
    """Each starts with an id of its own, which is no date and no name such as `SPEAKER_00`."""
    lines = list(filter(None, lines))
    has_ids = bool(lines) and all(re.fullmatch(_UTTERANCE, line) for line in lines)
    if not has_ids or len({line.split()[0] for line in lines}) <= len(lines) / 2:
        return False
    return not any(tag and (tag.time or not tag.has_colon) for tag in speaker_tags(lines))


def _is_dialogue(lines: Sequence[str]) -> bool:
    lines = list(filter(None, lines))
    tags = filter(None, speaker_tags(lines) if len(lines) > 1 else [])
    return sum(tag.has_colon or is_speaker_name(tag.name) for tag in tags) > 1


_TIME = r"(?:\d+:)?\d\d:\d\d[.,]\d+"
_UTTERANCE = r"(?=[\w.-]*\d)(?=[\w.-]*[A-Za-z_-])[\w.-]{4,}(?: [^\t\n]*)?"
_DIALOGFLOW_HEADER = r"(?i)^(?=.*\bintent display name\b).*[,;\t]\W*(?:phrase|language)\b"
_SEGMENT = r"(?:\S+[ \t]+){3}(?:0|\d+\.\d+)[ \t]+\d+\.\d+(?:[ \t].*)?"
_CTM_LINE = r"^\S+[ \t]+\S+[ \t]+\d+\.\d+[ \t]+\d+\.\d+[ \t]+\S+(?:[ \t]+-?[\d.]+)?\s*$"
_WHISPER_CPP_LINES = rf"^\[\d\d:{_TIME} --> |\A\(speaker [\d?]\)"
_WHISPER_LINES = "|".join(
    [
        rf"^\[{_TIME} --> ",
        r"^Transcript: \[[\d.]+ --> ",  # WhisperX
        r"^\[[\d.]+s -> [\d.]+s\]",  # faster-whisper
        # A table with no rows, or whose first or second row ends too late to be in seconds.
        r"\Astart([\t,])end\1(?:speaker\1)?text(?:\s*\Z|(?:\n\d+\1\d+(?:\1.*)?)?\n\d+\1\d{3,}\1)",
    ]
)

# The first that fits is taken.
SHAPES = (
    Shape("vosk", "Vosk's output", marks=["text|partial|alternatives"], only_keys=_VOSK_KEYS),
    Shape("amazon", "Amazon Transcribe's output", marks=_AMAZON),
    Shape("contact-lens", "Call Analytics or Contact Lens output", marks=_CONTACT_LENS),
    Shape("deepgram", "Deepgram's output", marks=_DEEPGRAM),
    Shape("speechmatics", "Speechmatics' output", marks=_SPEECHMATICS),
    Shape("watson", "IBM Watson's output", marks=_WATSON),
    Shape("watson", "IBM Watson's output", marks=["state=listening"], only_keys="state"),
    Shape("riva", "NVIDIA Riva's output", marks=["results.audioProcessed|audio_processed"]),
    Shape("retell", "Retell's output", marks=["transcript_object", "call.transcript_object"]),
    Shape("google", "Google Speech-to-Text's output", marks=_GOOGLE),
    Shape("azure", "Azure Speech's output", marks=_AZURE),
    Shape("assemblyai", "AssemblyAI's output", marks=_ASSEMBLYAI),
    Shape("elevenlabs", "ElevenLabs' output", marks=_ELEVENLABS),
    Shape("elevenlabs-agent", "an ElevenLabs agent's call", marks=_ELEVENLABS_AGENT),
    Shape("genesys", "a Genesys Cloud transcript", marks=_GENESYS),
    Shape("gong", "Gong's transcripts", marks=["callTranscripts"]),
    Shape("insights", "a CCAI Insights conversation", marks=_INSIGHTS),
    Shape("rev", "Rev.ai's output", marks=["monologues"]),
    Shape("twilio", "Twilio's output", marks=["sentences.media_channel", "meta.key=sentences"]),
    Shape("vapi", "a Vapi call", marks=_VAPI),
    Shape("vcon", "a vCon", marks=["vcon dialog|parties", "uuid parties dialog"]),
    Shape("clu", "an Azure CLU project", marks=["assets.utterances"]),
    Shape("dialogflow", "a Dialogflow export", _DIALOGFLOW_HEADER, _DIALOGFLOW),
    Shape("label-studio", "a Label Studio export", marks=_LABEL_STUDIO),
    Shape("lex", "an Amazon Lex export", marks=_LEX),
    Shape("luis", "a LUIS app", marks=["luis_schema_version", "intents utterances.intent"]),
    Shape("fasttext", "a fastText training file", r"(?:^|\s)__label__\S"),
    Shape("vtt", "WebVTT subtitles", r"\AWEBVTT"),
    Shape("srt", "SRT subtitles", rf"^{_TIME} +--> "),
    Shape("whisper-cpp", "whisper.cpp's output", _WHISPER_CPP_LINES, _WHISPER_CPP),
    Shape("whisper", "Whisper's output", _WHISPER_LINES, _WHISPER),
    Shape("ctm", "a CTM file", _CTM_LINE),
    Shape("stm", "an STM file", rf"\A(?:;;.*\n|\n)*+{_SEGMENT}(?:\s*\Z|\n+;;|\n+{_SEGMENT})"),
    Shape("rasa", "Rasa training data", r"^nlu:\s*$|^\s*- intent: |^## intent:", ["rasa_nlu_data"]),
    Shape("kaldi", "Kaldi's text file", fits_lines=_is_kaldi, may_be_plain=True),
    Shape("text", "a dialogue", fits_lines=_is_dialogue, may_be_plain=True),
)
# Where the exports of Dialogflow ES, Dialogflow CX and Lex keep phrases. The rest is settings.
PHRASE_FILES = (
    "intents/*_usersays_*.json",
    "intents/*/trainingPhrases/*.json",
    "*/BotLocales/*/Intents/*/Intent.json",
)


def is_phrase_file(path: str) -> bool:
    return any(map(PurePath(path).match, PHRASE_FILES))


def shape_of_lines(lines: Sequence[str]) -> Shape | None:
    lines = [line[:1000].rstrip() for line in lines]
    text = "\n".join(lines)
    for shape in SHAPES:
        if shape.pattern and re.search(shape.pattern, text, re.MULTILINE):
            return shape
        if shape.fits_lines and shape.fits_lines(lines):
            return shape
    return None


def shape_of_object(record: Mapping[str, Any]) -> Shape | None:
    return next(_shapes_of(record), None)


def may_be(name: str, record: Mapping[str, Any]) -> bool:
    """For a format that the user has named: False if its own marks are missing."""
    is_common = any(shape.only_keys for shape in SHAPES if shape.name == name)
    return is_common or any(shape.name == name for shape in _shapes_of(record))


def _shapes_of(record: Mapping[str, Any]) -> Iterator[Shape]:
    for shape, paths in _possible_marks(tuple(record)):
        if all(_has_path(record, path) for path in paths):
            yield shape


@lru_cache(maxsize=256)
def _possible_marks(keys: tuple[str, ...]) -> list[tuple[Shape, list[str]]]:
    """Those that these keys leave open, so that each row tries only a few."""

    def starts_here(path: str) -> bool:
        return any(key in keys for key in re.split("[.=]", path)[0].split("|"))

    return [
        (shape, paths)
        for shape in SHAPES
        if not shape.only_keys or set(keys) <= set(shape.only_keys.split())
        for paths in map(str.split, shape.marks)
        if all(map(starts_here, paths))
    ]


def _has_path(value: Any, path: str) -> bool:
    steps, _, pattern = path.partition("=")
    for step in steps.split("."):
        if isinstance(value, list) and value and step != "*":
            value = value[0]
        if not isinstance(value, dict):
            return False
        keys = [key for key in (value if step == "*" else step.split("|")) if key in value]
        if not keys:
            return False
        value = value[keys[0]]
    text = value if isinstance(value, str) else "[]" if value == [] else ""
    return not pattern or bool(re.fullmatch(pattern, text))


def convert_advice(shape: Shape) -> str:
    return f"this looks like {shape.title}, which callclass convert reads"
