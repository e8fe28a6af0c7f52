"""Write the manual pages: `python man/generate.py`.

They come from the click commands, from docs/formats.md, and from the Markdown files beside this
one. Nothing in them may depend on the day or the machine, because a test compares them.
"""

import inspect
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from callclass import __version__
from callclass.cli.learning_options import WithAlgorithms, algorithm_rows
from callclass.cli.main import callclass

HERE = Path(__file__).resolve().parent
FORMATS = HERE.parent / "docs" / "formats.md"
DATE = "2027-01-04"  # of the release; move it with the version
EXAMPLE_WIDTH = 71  # what an 80-column terminal leaves after man's margins

COMPLETION = """
Commands, options, algorithms and their parameters complete with Tab. Add the line for your shell
to `~/.bashrc` (bash 4.4 or later), `~/.zshrc` or `~/.config/fish/config.fish`:

```sh
eval "$(_CALLCLASS_COMPLETE=bash_source callclass)"
eval "$(_CALLCLASS_COMPLETE=zsh_source callclass)"
_CALLCLASS_COMPLETE=fish_source callclass | source
```
"""

_INLINE = re.compile(
    r"`(?P<code>[^`]+)`|\*\*(?P<bold>.+?)\*\*|\*(?P<italic>\w[^*]*)\*"
    r"|\[(?P<link>[^\]]+)\]\([^)]+\)|(?P<page>[a-z][\w-]+)(?P<section>\([15]\))"
)
_BLOCK = re.compile(
    r"^```\w*\n(?P<code>(?:.*\n)*?)```$"
    r"|^\#+ (?P<heading>.+)"
    r"|(?P<table>(?:^\|.*\n)+)"
    r"|^- (?P<item>.+(?:\n +\S.*)*)"
    r"|(?P<paragraph>(?:^(?!- |\||```|\#+ ).+\n)+)",
    re.MULTILINE,
)
# Left alone, some formatters make these typographic, and a pasted command would fail.
_ESCAPES = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", "~": r"\(ti", "^": r"\(ha"}


def escaped(text: str) -> str:
    return "".join(_ESCAPES.get(c, c) if c.isascii() else rf"\[u{ord(c):04X}]" for c in text)


def bold(text: str) -> str:
    return rf"\fB{escaped(text)}\fR"


def italic(text: str) -> str:
    return rf"\fI{escaped(text)}\fR"


def inline(markdown: str) -> str:
    """One line of roff from running text."""
    text, parts, end = " ".join(markdown.split()), [], 0
    for match in _INLINE.finditer(text):
        parts.append(escaped(text[end : match.start()]))
        if match["italic"]:
            parts.append(italic(match["italic"]))
        elif match["link"]:
            parts.append(inline(match["link"]))
        else:
            words = match["code"] or match["page"] or match["bold"].replace("`", "")
            parts.append(bold(words) + (match["section"] or ""))
        end = match.end()
    return as_text("".join(parts) + escaped(text[end:]))


def plain(text: str) -> str:
    """Help is not Markdown."""
    return as_text(escaped(" ".join(text.split())))


def as_text(line: str) -> str:
    return rf"\&{line}" if line.startswith(".") else line


def tagged(rows: Iterable[tuple[str, str]]) -> list[str]:
    return [line for tag, body in rows for line in (".TP", tag, body) if line]


def example(lines: Iterable[str]) -> list[str]:
    return [".PP", ".EX", *(as_text(escaped(line)) for line in lines), ".EE"]


def folded(command: str) -> Iterator[str]:
    """A long command as lines that a shell joins again, cut at a pipe where there is one."""
    while len(command) > EXAMPLE_WIDTH:
        room = command[: EXAMPLE_WIDTH - 1]
        cut = next((at for mark in (" | ", " -", " ") if (at := room.rfind(mark)) > 20), None)
        if cut is None or room[:cut].count('"') % 2 or room[:cut].count("'") % 2:
            break
        yield command[:cut] + " \\"
        command = "   " + command[cut:]
    yield command


def cells(table: str) -> list[list[str]]:
    """The header, then the rows."""
    header, _, *rows = table.splitlines()
    return [
        [cell.strip().replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
        for line in (header, *rows)
    ]


def table_as_list(table: str) -> Iterator[str]:
    """Real tables overflow a terminal, so the first cell becomes a tag above the others."""
    header, *rows = cells(table)
    for tag, *rest in rows:
        if len(rest) > 1:
            named = zip(header[1:], rest, strict=True)
            rest = [f"{name}: {cell}" for name, cell in named if cell]
        yield from tagged([(inline(tag), "\n.br\n".join(map(inline, rest)))])


def from_markdown(markdown: str) -> Iterator[str]:
    for block in _BLOCK.finditer(markdown + "\n"):
        if block["heading"]:
            yield heading(block["heading"].replace("`", ""))
        elif block["table"]:
            yield from table_as_list(block["table"])
        elif block["item"]:
            yield from (r".IP \(bu 2", inline(block["item"]))
        elif block["paragraph"]:
            yield from (".PP", inline(block["paragraph"]))
        else:
            yield from example(block["code"].splitlines())


def heading(title: str) -> str:
    return f".SH {escaped(title.upper())}"


def page(name: str, section: int, summary: str, body: Iterable[str]) -> tuple[str, str]:
    """The file's name and content."""
    lines = [
        r".\" Written by man/generate.py: edit its sources, not this file.",
        f'.TH {name.upper()} {section} {DATE} "callclass {__version__}" "callclass manual"',
        # An added hyphen would spoil a name. groff's macros restore both settings from HY and AD.
        *(".nr HY 0", ".nh", ".ds AD l", ".ad l"),
        heading("Name"),
        rf"{escaped(name)} \- {plain(summary[0].lower() + summary[1:].rstrip('.'))}",
    ]
    for line in body:
        if line != ".PP" or not lines[-1].startswith(".SH"):
            lines.append(line)
    return f"{name}.{section}", "\n".join(lines) + "\n"


def exit_status(command: click.Command) -> list[str]:
    """The table of docs/formats.md, less the statuses of options that the command lacks."""
    tables = (cells(b["table"]) for b in _BLOCK.finditer(read(FORMATS)) if b["table"])
    _, *rows = next(table for table in tables if table[0][0] == "Status")
    flags = {name for parameter in command.params for name in parameter.opts}
    return tagged(
        (status, inline(meaning))
        for status, meaning in rows
        if command is callclass or flags.issuperset(re.findall(r"--[\w-]+", meaning))
    )


def option_rows(context: click.Context) -> Iterator[tuple[str, str]]:
    for parameter in context.command.get_params(context):
        if isinstance(parameter, click.Option) and not parameter.hidden:
            tag = ", ".join(map(bold, sorted(parameter.opts, key=len)))
            if not parameter.is_flag:
                value = parameter.make_metavar(context)
                tag += " " + italic(value[1:-1] if value.startswith("[") else value)
            _, explanation = parameter.get_help_record(context) or ("", "")
            yield tag, plain(explanation)


def paragraphs(command: click.Command) -> list[str]:
    return inspect.cleandoc(command.help or "").split("\n\n")


def command_body(context: click.Context) -> Iterator[str]:
    command = context.command
    yield heading("Synopsis")
    yield f"{bold(context.command_path)} {plain(' '.join(command.collect_usage_pieces(context)))}"
    yield heading("Description")
    for paragraph in paragraphs(command):
        yield from (".PP", plain(paragraph))
    yield heading("Options")
    yield from tagged(option_rows(context))
    if isinstance(command, WithAlgorithms):
        yield heading("Algorithms")
        for name, meaning in algorithm_rows():
            entry = tagged([(bold(name.strip()), plain(meaning))])
            yield from [".RS", *entry, ".RE"] if name.startswith(" ") else entry

    related = ["callclass(1)", "callclass-formats(5)"]
    if isinstance(command, click.Group):
        yield heading("Commands")
        yield from tagged(
            (inline(f"callclass-{name}(1)"), plain(paragraphs(each)[0]))
            for name, each in command.commands.items()
        )
        yield heading("Shell completion")
        yield from from_markdown(COMPLETION)
        related = [*(f"{path.stem}(1)" for path in script_sources()), "callclass-formats(5)"]

    yield heading("Examples")
    _, _, examples = (command.epilog or "").partition("Examples:\n")
    yield from example(part for line in examples.splitlines() for part in folded(line.strip()))
    yield heading("Exit status")
    yield from exit_status(command)
    yield heading("See also")
    yield inline(", ".join(related))


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def script_sources() -> list[Path]:
    return sorted(HERE.glob("callclass-*.md"))


def markdown_page(name: str, section: int, markdown: str) -> tuple[str, str]:
    """The title becomes the summary, and any text above the first heading the description."""
    title, _, rest = markdown.partition("\n")
    if not rest.lstrip().startswith("#"):
        rest = f"## Description\n{rest}"
    return page(name, section, title.removeprefix("# "), from_markdown(rest))


def pages() -> Iterator[tuple[str, str]]:
    top = click.Context(callclass, info_name="callclass", **callclass.context_settings)
    below = [click.Context(each, top, name) for name, each in callclass.commands.items()]
    for context in top, *below:
        name = context.command_path.replace(" ", "-")
        yield page(name, 1, paragraphs(context.command)[0], command_body(context))
    for path in script_sources():
        yield markdown_page(path.stem, 1, read(path))
    yield markdown_page("callclass-formats", 5, read(FORMATS) + "\n## See also\n\ncallclass(1)\n")


def main() -> None:
    fresh = dict(pages())
    for path in HERE.glob("*.[15]"):
        path.unlink()
    for name, content in fresh.items():
        (HERE / name).write_text(content, encoding="ascii")


if __name__ == "__main__":
    main()
