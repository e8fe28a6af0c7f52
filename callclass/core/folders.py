"""The files under a folder, in sorted order. Only the names of the open folders are held."""

import os
from collections.abc import Callable, Collection, Iterator


def walk(
    top: str,
    unreadable: Callable[[str, OSError], None],
    avoided: Collection[str] = (),
) -> Iterator[tuple[str, list[str]]]:
    """Runs of neighbouring files: their folder, which ends in a slash, and their names.

    Links are followed, but not back into a folder that the walk is in, nor into the `avoided`.
    """
    real = os.path.realpath(top)
    if real in avoided:
        return
    folder = top if top.endswith("/") else top + "/"
    try:
        with os.scandir(top) as found:
            entries = sorted((e.name, e.is_dir()) for e in found if _is_wanted(e))
    except OSError as error:
        unreadable(folder, error)
        return
    names: list[str] = []
    for name, is_folder in entries:
        if is_folder:
            yield folder, names
            names = []
            yield from walk(folder + name, unreadable, {*avoided, real})
        else:
            names.append(name)
    yield folder, names


def _is_wanted(entry: os.DirEntry[str]) -> bool:
    # Excel keeps a ~$ file beside a workbook that is open.
    if entry.name.startswith((".", "~$")) or entry.name.endswith((".tmp", ".part")):
        return False
    try:
        return entry.is_file() or entry.is_dir()
    except OSError:  # a link that leads to itself
        return False
