"""Files to JSON records, with the damaged ones set aside."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, groupby, islice
from json.encoder import encode_basestring
from operator import itemgetter
from pathlib import Path

from callclass.core.errors import CallclassError, UsageError
from callclass.core.feedback import counted, listed, note
from callclass.core.files import STANDARD, input_name
from callclass.records.bad_rows import MostlyBadError
from callclass.records.batch import BadRow
from callclass.records.fields import column_key
from callclass.records.roles import role_of
from callclass.records.source import Source
from callclass.records.speaker_lines import speaker_key
from callclass.transcripts import formats
from callclass.transcripts.call import Call, DamagedError, Example, Turn, ordered_turns
from callclass.transcripts.cells import as_json, merged, merged_labels
from callclass.transcripts.document import Layout, open_document
from callclass.transcripts.file_names import stem
from callclass.transcripts.joining import Join
from callclass.transcripts.times import on_one_timeline


class Converter:
    def __init__(self, source: Source, layout: Layout, join: Join | None = None) -> None:
        self._source, self._layout, self._join = source, replace(layout, joins=bool(join)), join
        self._good_count = self._bad_count = self._without_caller = 0
        self._other_speakers: list[str] = []
        self._options_used: set[str] = set()
        self.has_calls = False

    def records(self, path: str) -> Iterator[str]:
        """Each as one line of JSON, without its end."""
        for name, found in groupby(self._items_in(path), itemgetter(0)):
            yield from self._records(name, map(itemgetter(1), found))

    def _records(self, name: str, items: Iterator[Call | Example]) -> Iterator[str]:
        first = list(islice(items, 2))
        for number, item in enumerate(chain(first, items), 1):
            self._good_count += 1
            if isinstance(item, Example):
                label = item.labels if len(item.labels) > 1 else "".join(item.labels)
                yield f'{{"label": {as_json(label)}, "text": {as_json(item.text)}}}'
            elif len(first) == 1:
                yield self._record(item, item.id or stem(name), name, is_alone=True)
            else:
                yield self._record(item, item.id or f"{stem(name)}-{number}", name, is_alone=False)

    def set_aside(self, path: str, problem: str, line: int = 1) -> None:
        """A whole file stands among the bad rows by its name."""
        self._add_bad(path, BadRow(line, problem, input_name(path)), None)

    def refuse_unused_options(self) -> None:
        """Those that none of the files so far had a use for."""
        source, layout = self._source, self._layout
        given = {
            "--call-column": layout.call_column and not self._join,
            "--speaker-column": layout.speaker_column,
            "--text-column": source.text_columns,
            "--label-column": source.label_columns,
            "--columns": source.columns,
            "--format": source.format,
            "--delimiter": source.delimiter and not self._join,
            "--sheet": source.sheet and not self._join,
            "--caller": layout.callers and not self.has_calls,
            "--join": self._join and not self.has_calls,
        }
        for option, is_given in given.items():
            if is_given and self._good_count and option not in self._options_used:
                raise UsageError(f"the format of {source.name()} has no use for {option}; drop it")

    def finish(self) -> None:
        if self._join:
            self._join.report()
        if self._without_caller:
            calls = counted(self._without_caller, "call")
            speakers = listed(self._other_speakers) if self._other_speakers else "nobody"
            note(f"`caller` names nobody in {calls}; the turns of the first are by {speakers}")
        if self._bad_count > self._good_count:
            total = self._bad_count + self._good_count
            raise MostlyBadError(
                f"{self._source.name()}: most of it is bad ({self._bad_count:,} of"
                f" {total:,} files and rows); check --from and --encoding"
            )

    def _add_bad(self, path: str, row: BadRow, encoding: str | None) -> None:
        self._bad_count += 1
        self._source.bad_rows.add(input_name(path), [row], encoding)

    def _items_in(
        self, path: str, archive: Mapping[str, bytes] | None = None
    ) -> Iterator[tuple[str, Call | Example]]:
        """Each with the name of its file, which may be inside a zip file."""
        try:
            with open_document(path, self._source, self._layout, archive) as document:
                if document.is_archive:
                    members, files = document.unpack()
                    for member in members:
                        yield from self._items_in(member, files)
                elif path != STANDARD or document.opening.strip() or document.is_workbook:
                    for item in formats.read(document):
                        self._options_used |= document.options_used
                        if isinstance(item, BadRow):
                            self._add_bad(path, item, self._source.encoding)
                        else:
                            yield document.name, item
        except DamagedError as error:
            self.set_aside(path, str(error), error.line)
        except CallclassError as error:
            is_absent = path != STANDARD and not archive and not Path(path).exists()
            if is_absent or not self._source.bad_rows.tolerated:
                raise
            line, _, problem = str(error).removeprefix(f"{input_name(path)}:").partition(": ")
            has_line = line.isdecimal()
            whole = str(error).removeprefix(f"{input_name(path)}: ")
            self.set_aside(path, problem if has_line else whole, int(line) if has_line else 1)

    def _record(self, call: Call, name: str, file: str, *, is_alone: bool) -> str:
        self.has_calls = True
        turns = ordered_turns(on_one_timeline(call.turns))
        speakers = {key: encode_basestring(role) for key, role in self._roles(turns).items()}
        turns_json = ", ".join(
            f'{{"speaker": {speakers.get(turn.speaker, "null")},'
            f' "text": {encode_basestring(turn.text)},'
            f' "start": {"null" if turn.start is None else round(float(turn.start), 3)}}}'
            for turn in turns
        )
        columns = {"call": encode_basestring(name), "file": encode_basestring(file)}
        columns |= {"turns": f"[{turns_json}]", **call.columns}
        columns |= {key: as_json(merged_labels(values)) for key, values in call.labels.items()}
        if self._join:
            taken = set(map(column_key, columns))
            columns |= self._join.columns_for(name, file if is_alone else None, taken)
        taken = {"", *map(column_key, columns)}
        others = (key for key in call.cells if column_key(key) not in taken)
        columns |= {key: as_json(merged(call.cells[key])) for key in others}
        pairs = (f"{encode_basestring(key)}: {value}" for key, value in columns.items())
        return "{" + ", ".join(pairs) + "}"

    def _roles(self, turns: list[Turn]) -> dict[str | None, str]:
        """If --caller names a side, and only one other is left, that one is the agent."""
        names = {turn.speaker for turn in turns if turn.speaker}
        roles: dict[str | None, str] = {name: role_of(name) or name for name in names}
        wanted = set(map(speaker_key, self._layout.callers))
        if callers := {name for name in names if speaker_key(name) in wanted}:
            others = names - callers
            roles |= dict.fromkeys(callers, "caller")
            roles |= dict.fromkeys(others if len(others) == 1 else (), "agent")
        elif wanted and turns and "caller" not in roles.values():
            self._other_speakers = self._other_speakers if self._without_caller else sorted(names)
            self._without_caller += 1
        return roles
