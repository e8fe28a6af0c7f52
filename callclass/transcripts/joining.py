"""Another table's columns, added to each call."""

import re

from callclass.core.errors import CallclassError
from callclass.core.feedback import counted, listed, note
from callclass.records.call_ids import CALL_IDS, OTHER_CALL_IDS, VAGUE_CALL_IDS
from callclass.records.fields import Field, column_key
from callclass.records.reader import Reader
from callclass.records.source import Source
from callclass.records.usual_fields import TEXT_NAMES
from callclass.transcripts.cells import LABEL_COLUMNS, as_json, merged, merged_labels
from callclass.transcripts.file_names import without_endings

_FILE_NAMES = ("file", "filename", "file_name", "file name", "audio")
_KEYS = (*CALL_IDS, "id", *_FILE_NAMES, *OTHER_CALL_IDS, *VAGUE_CALL_IDS)


class Join:
    def __init__(self, source: Source, call_column: str | None) -> None:
        self._name = source.name()
        # Not `chosen`, since the option may be meant for the transcripts alone.
        names = (call_column, *_KEYS) if call_column else _KEYS
        key = Field("call", names, advice="name it with --call-column")
        self._columns: dict[str, str] = {}  # as first written, by key
        self._rows: dict[str, list[dict[str, str]]] = {}
        for batch in Reader(source, [key]).batches():
            columns = [(name, cells) for name, cells in batch.columns() if name.strip()]
            for place in key.find([name for name, _ in columns]):
                del columns[place]
            for name, _ in columns:
                self._columns.setdefault(column_key(name), name.strip())
            for row, call in enumerate(batch.fields.get("call", [])):
                cells = {column_key(name): values[row] for name, values in columns}
                self._rows.setdefault(call.strip(), []).append(cells)
        if not self._rows:
            raise CallclassError(f"{self._name}: no rows to join; is it the right file?")
        self._by_normal_form: dict[str, list[str]] = {}
        for call in self._rows:
            self._by_normal_form.setdefault(_normal_form(call), []).append(call)
        self._used: set[str] = set()
        self._unmatched, self._shared, self._first_unmatched = 0, 0, list[str]()

    def columns_for(self, call: str, path: str | None, taken: set[str]) -> dict[str, str]:
        """As JSON. `path` is the file's, if it holds this call alone."""
        found = self._match(call, path)
        if found is None:
            self._unmatched += 1
            self._first_unmatched += [call] * (self._unmatched <= 3)
        else:
            self._shared += found in self._used
            self._used.add(found)
        columns = {}
        for key, name in self._columns.items():
            if key in taken or key in TEXT_NAMES:  # a text would be read in place of the turns
                note(f"{self._name}: its column {name!r} is added as {'joined_' + name!r}")
                name = f"joined_{name}"
            values = [row.get(key, "") for row in self._rows[found]] if found is not None else []
            merge = merged_labels if key in LABEL_COLUMNS else merged
            columns[name] = as_json(merge(values) if values else None)
        return columns

    def _match(self, call: str, path: str | None) -> str | None:
        if call in self._rows:
            return call
        for name in filter(None, [call, path]):
            near = self._by_normal_form.get(_normal_form(name), [])
            if len(near) > 1:  # the same name in several folders
                whole = "/" + without_endings(path or name)
                near = [key for key in near if whole.endswith("/" + without_endings(key))]
            if len(near) == 1:
                return near[0]
        return None

    def report(self) -> None:
        unused = [call for call in self._rows if call not in self._used]
        if self._unmatched:
            calls, some = counted(self._unmatched, "call"), listed(self._first_unmatched)
            note(f"{self._name}: has no row for {calls}, such as {some}")
        if unused:
            calls = counted(len(unused), "call")
            note(f"{self._name}: names {calls} with no transcript, such as {listed(unused[:3])}")
        if self._shared:
            calls = counted(self._shared, "call")
            note(f"{self._name}: {calls} matched the same row as an earlier call")


def _normal_form(call: str) -> str:
    """Without its folder, ending and case, or the zeros that a spreadsheet takes off a number."""
    name = without_endings(call.replace("\\", "/").rpartition("/")[2]).casefold()
    number = re.fullmatch(r"0*(\d+)(?:\.0)?", name)
    return number[1] if number else name
