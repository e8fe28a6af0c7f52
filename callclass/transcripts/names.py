"""What a file's name says: whose call it is, and whether it can be a transcript."""

from collections.abc import Sequence

# The richest first, for a call that is there in several formats.
_TRANSCRIPTS = ("json", "jsonl", "ndjson", "vtt", "srt", "ctm", "tsv", "csv", "txt")
_RECORDINGS = {
    *("wav", "mp3", "flac", "ogg", "oga", "opus", "m4a", "aac", "amr", "wma", "aif", "aiff", "au"),
    *("gsm", "sph", "pcm", "raw", "ulaw", "alaw", "vox", "mp4", "mkv", "mov", "avi", "webm"),
}
_OTHERS = {"png", "jpg", "jpeg", "gif", "pdf", "db", "ini", "log", "model", "lrc", "wts"}
_KNOWN = _RECORDINGS.union(_TRANSCRIPTS)


def _split(name: str) -> tuple[str, str]:
    name = name[:-3] if name.lower().endswith(".gz") else name
    start, _, ending = name.rpartition(".")
    return (start, ending.lower()) if start else (name, "")


def stem(path: str) -> str:
    """`a` for `calls/a.json.gz`, and for `a.wav.json`, which whisper.cpp makes of `a.wav`."""
    name = path.rpartition("/")[2]
    start, ending = _split(name)
    return without_endings(start if ending.isalpha() else name)


def without_endings(name: str) -> str:
    """Only those of recordings and transcripts: an id may hold dots."""
    start, ending = _split(name)
    return without_endings(start) if ending in _KNOWN else name


def transcripts_among(names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The names to read, and those that give one of the same calls in a poorer format."""
    wanted, best = [], dict[str, int]()
    for name in names:
        start, ending = _split(name)
        if ending in _RECORDINGS or ending in _OTHERS or start.upper() == "README":
            continue
        rank = _TRANSCRIPTS.index(ending) if ending in _TRANSCRIPTS else -1
        call = without_endings(start)
        wanted.append((name, call, rank))
        if rank >= 0:
            best[call] = min(rank, best.get(call, rank))
    return (
        [name for name, call, rank in wanted if rank <= best.get(call, rank)],
        [name for name, call, rank in wanted if rank > best.get(call, rank)],
    )
