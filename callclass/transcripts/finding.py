"""The files to convert, from the names of files and folders."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from callclass.core.feedback import counted, note
from callclass.core.files import STANDARD, identity
from callclass.core.folders import walk
from callclass.transcripts.names import transcripts_among


def transcripts_in(
    paths: Sequence[str], own_files: Sequence[str], unreadable: Callable[[str, str], None]
) -> Iterator[str]:
    """A file that is named is always read. In a folder, the command's `own_files` are not."""
    own = {identity(path, 1) for path in own_files} - {None}
    copies, example = 0, ""
    for path in paths:
        if path == STANDARD or not Path(path).is_dir():
            yield path
            continue
        is_empty = True
        for folder, names in walk(path, lambda name, error: unreadable(name, f"{error.strerror}")):
            others = [name for name in names if not own or identity(folder + name, 1) not in own]
            wanted, poorer = transcripts_among(others)
            copies += len(poorer)
            example = example or "".join(folder + name for name in poorer[:1])
            is_empty = is_empty and not wanted
            yield from (folder + name for name in wanted)
        if is_empty:
            note(f"{path}: holds no transcripts")
    if copies:
        note(
            f"passed over {counted(copies, 'file')} with the same name as one in a richer format,"
            f" such as {example}"
        )
