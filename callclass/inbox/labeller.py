"""Label each new or changed file of a folder, in one process and with one model."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from callclass.core.errors import CallclassError, UsageError
from callclass.core.feedback import note
from callclass.core.files import Sink, ending, open_draft
from callclass.core.folders import walk
from callclass.inbox.outbox import Job, Outbox, Version, save_drafts, with_ending
from callclass.records.bad_rows import BadRows
from callclass.records.batch import FORMAT_OF_ENDING
from callclass.records.source import Source
from callclass.records.workbook import ENDINGS as WORKBOOK_ENDINGS
from callclass.records.writer import Destination
from callclass.transcripts.converter import Converter
from callclass.transcripts.document import Layout
from callclass.transcripts.file_names import namesakes, transcripts_among
from callclass.transcripts.other_forms import copies_among
from callclass.transcripts.record_writer import RecordWriter

Label: TypeAlias = Callable[[Source, Destination], None]

# Small files are finished together, up to these limits. A kill loses no more than that.
_GROUP_FILES, _GROUP_BYTES = 500, 1 << 19


class Labeller:
    def __init__(
        self,
        label: Label,
        source: Source,
        destination: Destination,
        outbox: Outbox,
        layout: Layout | None = None,
    ) -> None:
        """`source` and `destination` hold the options. With a `layout`, files are converted."""
        self._label, self._source, self._destination = label, source, destination
        self._outbox, self._layout = outbox, layout
        self.has_failed = False

    def run(self, inbox: str, settle: int) -> None:
        result_folders = [
            os.path.realpath(folder) for folder in (self._outbox.labelled, self._outbox.bad)
        ]
        if any(Path(inbox).resolve().is_relative_to(folder) for folder in result_folders):
            raise UsageError(f"{inbox} holds this script's results; name another folder")
        self._outbox.open()
        with (self._outbox.work / "bad").open("w+b") as self._bad_rows:
            for group in _groups(self._due(inbox, settle, result_folders)):
                drafted = self._draft_calls(group) if self._layout else self._draft_rows(group)
                self._publish(drafted)
        self._outbox.close()

    def _due(self, inbox: str, settle: int, avoided: Sequence[str]) -> Iterator[Job]:
        top = inbox if inbox.endswith("/") else inbox + "/"
        for folder, names in walk(top, lambda name, _: self._fail(name, "cannot be read"), avoided):
            names = transcripts_among(names) if self._layout else names
            groups = {name: g for g in namesakes(names) for name in g} if self._layout else {}
            for name in names:
                group = groups.get(name, [name])
                if name != group[0]:
                    continue
                jobs = [job for other in group if (job := self._job(folder, other, top, settle))]
                if len(group) > 1:
                    jobs = self._without_copies(jobs)
                yield from (job for job in jobs if not self._outbox.is_labelled(job))

    def _job(self, folder: str, name: str, top: str, settle: int) -> Job | None:
        """None if the file must wait."""
        path, job = folder + name, None
        with self._reporting(path):
            job = self._outbox.job(path, path[len(top) :], self._ending(folder, name))
        # A time far in the future comes from a wrong clock, and must not hold the file up.
        return job if job and abs(int(time.time()) - job.version.seconds) >= settle else None

    def _without_copies(self, jobs: list[Job]) -> list[Job]:
        """Of files that share a name. They are compared only when one is new or changed."""
        assert self._layout
        outbox = self._outbox
        if all(outbox.is_labelled(job) or outbox.is_passed_over(job) for job in jobs):
            return []
        source = replace(self._source, text_columns=())
        original_of = copies_among([job.path for job in jobs], source, self._layout)
        originals = [
            replace(job, copies=tuple(c for c in jobs if original_of.get(c.path) == job.path))
            for job in jobs
            if job.path not in original_of
        ]
        for job in filter(outbox.is_labelled, originals):
            for copy in job.copies:
                with self._reporting(copy.path, copy):
                    outbox.pass_over(copy)
        return originals

    def _ending(self, folder: str, name: str) -> str:
        if self._layout:
            return f".{self._destination.to or 'jsonl'}"
        to = self._destination.to
        if to and (to == "parquet") != (FORMAT_OF_ENDING.get(ending(name)) == "parquet"):
            added = f".{to}"
        elif ending(name) in WORKBOOK_ENDINGS:  # predict reads workbooks, but writes text
            added = ".tsv"
        else:
            return ""
        if os.path.lexists(folder + (other := with_ending(name, added))):
            raise CallclassError(f"its result would replace that of {other}; rename one of them")
        return added

    def _draft_rows(self, jobs: list[Job]) -> list[Job]:
        drafted = []
        for job in jobs:
            with self._reporting(job.path, job):
                with self._reading(job) as source, open_draft(job.draft, str(job.result)) as sink:
                    self._label(source, replace(self._destination, sink=sink))
                drafted.append(job)
        return drafted

    def _draft_calls(self, jobs: list[Job]) -> list[Job]:
        """A file is often one call, so they are labelled as one stream and split again."""
        assert self._layout
        calls, answers = self._outbox.work / "calls", self._outbox.work / "answers"
        counts: dict[Job, int] = {}
        with calls.open("wb") as file:
            writer = RecordWriter(Destination(Sink(str(calls), file), "jsonl"))
            for job in jobs:
                start, count = file.tell(), 0
                with self._reporting(job.path, job):
                    with self._reading(job) as source:
                        converter = Converter(replace(source, text_columns=()), self._layout)
                        for record in converter.records(job.path):
                            writer.write(record, job.path)
                            count += 1
                        converter.finish()
                    counts[job] = count
                if job not in counts:
                    file.truncate(file.seek(start))
        stream = replace(
            self._source, paths=(str(calls),), format="jsonl", encoding=None, bad_rows=BadRows()
        )
        try:
            with open_draft(answers, str(answers)) as sink:
                self._label(stream, Destination(sink, "jsonl"))
        except CallclassError as error:
            if len(counts) > 1:  # only the file at fault may fail
                return [done for job in counts for done in self._draft_calls([job])]
            for job in counts:
                self._give_up(job.path, str(error).replace(str(calls), job.path))
            return []
        return self._split_answers(answers, counts)

    def _split_answers(self, answers: Path, counts: dict[Job, int]) -> list[Job]:
        drafted = []
        with answers.open(encoding="utf-8", newline="\n") as lines:
            for job, count in counts.items():
                job_lines = islice(lines, count)
                with self._reporting(job.path, job):
                    with open_draft(job.draft, str(job.result)) as sink:
                        to = self._destination.to or "jsonl"
                        writer = RecordWriter(Destination(sink, to, self._destination.header))
                        for line in job_lines:
                            writer.write(line[:-1], job.path)
                        writer.close()
                    drafted.append(job)
                for _ in job_lines:  # what a failure left unread is not the next file's
                    pass
        return drafted

    @contextmanager
    def _reading(self, job: Job) -> Iterator[Source]:
        """The file as a source, whose bad rows are kept even if it fails."""
        file = self._bad_rows
        bad_rows = BadRows(Sink(str(job.bad), file))
        try:
            yield replace(self._source, paths=(job.path,), bad_rows=bad_rows)
        finally:
            rows = None
            if file.tell():
                rows = self._outbox.work / "bad-rows"
                file.seek(0)
                with rows.open("wb") as copy:
                    copy.writelines(file)
                file.truncate(file.seek(0))
                bad_rows.report()
            self._outbox.keep_bad_rows(job, rows)

    def _publish(self, jobs: list[Job]) -> None:
        save_drafts(jobs)
        for job in jobs:
            with self._reporting(job.path, job):
                if _is_unchanged(job):
                    self._outbox.publish(job)

    @contextmanager
    def _reporting(self, path: str, job: Job | None = None) -> Iterator[None]:
        """An error in one file, even a bug, must not hold up the others."""
        try:
            yield
        except Exception as error:
            # One that is still being written is left for a later run.
            if _is_unchanged(job) if job else os.path.lexists(path):
                is_expected = isinstance(error, CallclassError | OSError)
                self._give_up(path, str(error) if is_expected else repr(error))

    def _give_up(self, path: str, problem: str) -> None:
        note(problem if problem.startswith(path) else f"{path}: {problem}")
        self._fail(path, "not labelled; each run tries again until it is fixed or moved")

    def _fail(self, path: str, problem: str) -> None:
        note(f"{path}: {problem}")
        self.has_failed = True


def _is_unchanged(job: Job) -> bool:
    try:
        return Version.of(job.path) == job.version
    except OSError:
        return False


def _groups(jobs: Iterator[Job]) -> Iterator[list[Job]]:
    group, size = [], 0
    for job in jobs:
        group.append(job)
        size += job.version.size
        if len(group) == _GROUP_FILES or size >= _GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
