from dataclasses import replace
from typing import Any

import click

from callclass.cli.options import examples, reads, stacked, writes
from callclass.cli.paths import FILE
from callclass.core.errors import UsageError
from callclass.core.feedback import track
from callclass.records.source import Source
from callclass.records.writer import Destination

# Listed here, so that no other command pays for importing the readers.
FORMATS = (
    *("amazon", "contact-lens", "google", "azure", "deepgram", "assemblyai", "speechmatics"),
    *("watson", "riva", "rev", "elevenlabs", "whisper", "whisper-cpp", "vosk"),
    *("genesys", "gong", "insights", "twilio", "retell", "vapi", "elevenlabs-agent", "vcon"),
    *("srt", "vtt", "kaldi", "ctm", "stm", "text", "table"),
    *("fasttext", "rasa", "lex", "luis", "clu", "dialogflow", "label-studio"),
)

# These arrive as keywords for `Layout`.
transcript_options = stacked(
    click.option(
        "--from",
        "format",
        type=click.Choice(FORMATS),
        metavar="FORMAT",
        help=f"The format, if it is not recognised: {', '.join(FORMATS)}.",
    ),
    click.option(
        "--caller",
        "callers",
        multiple=True,
        metavar="NAME",
        help="The speaker or channel that is the caller, such as 0 or A. May be repeated.",
    ),
    click.option("--turns", metavar="PATH", help="Where the turns are, in any other JSON."),
    click.option("--call-column", metavar="NAME", help="The column that names a row's call."),
    click.option(
        "--speaker-column", metavar="NAME", help="The column that names a turn's speaker."
    ),
)


@click.command(
    epilog=examples(
        "callclass convert january/ --join dispositions.csv | callclass train -o calls.model",
        "callclass convert today/ | callclass predict -m calls.model",
        "callclass convert --turns dialogue.lines --bad-rows bad.txt export.jsonl",
    )
)
@transcript_options
@click.option(
    "--join",
    "tables",
    type=FILE,
    multiple=True,
    metavar="FILE",
    help="Add this table's columns, by call.",
)
@click.option(
    "--label-column",
    multiple=True,
    metavar="NAME",
    help="The Label Studio choices that hold the label, if there are several. May be repeated.",
)
@writes
@reads(parts=False, prefix=False)  # other commands could not find its columns under other names
def convert(
    source: Source, destination: Destination, tables: tuple[str, ...], **layout: Any
) -> None:
    """Turn other tools' files into records.

    Takes files, folders or stdin, and knows each format by its shape. A transcript becomes one
    record with call, file and turns, each of which has a speaker, a text and a start in seconds.
    Training phrases, also in a platform's zip export, become rows with a label and a text.
    """
    from callclass.transcripts.converter import Converter
    from callclass.transcripts.document import Layout
    from callclass.transcripts.finding import transcripts_in
    from callclass.transcripts.joining import Join
    from callclass.transcripts.record_writer import RecordWriter

    if len(tables) > 1:
        raise UsageError("--join takes one table; pipe the result into another convert --join")
    options, join = Layout(**layout), None
    if tables:
        join = Join(replace(source.side_file(tables[0]), sheet=source.sheet), options.call_column)
    converter, writer = Converter(source, options, join), RecordWriter(destination)
    excluded = [destination.sink.path, *tables, click.get_current_context().params["bad_rows"]]
    paths = transcripts_in(source, options, list(filter(None, excluded)), converter.set_aside)
    for path in paths if destination.sink.is_terminal() else track(paths, "files"):
        for number, record in enumerate(converter.records(path)):
            if not number and [path] == list(source.paths):  # no other file can have a use for them
                converter.refuse_unused_options()
            writer.write(record, path, "jsonl" if converter.has_calls else "tsv")
    converter.refuse_unused_options()
    converter.finish()
    writer.close()
