"""Options of the commands that fit classifiers."""

import click
from click.shell_completion import CompletionItem

from callclass.classifiers.registry import ALGORITHMS, DEFAULT_ALGORITHM
from callclass.cli.options import encoder_option, seed_option, stacked
from callclass.cli.paths import FILE
from callclass.core.limits import SELECTIONS


def complete_algorithms(
    ctx: click.Context, param: click.Parameter, typed: str
) -> list[CompletionItem]:
    return [
        CompletionItem(a.name, help=a.help) for a in ALGORITHMS.values() if a.name.startswith(typed)
    ]


def _complete_parameters(
    ctx: click.Context, param: click.Parameter, typed: str
) -> list[CompletionItem]:
    algorithm = ALGORITHMS[ctx.params.get("algorithm") or DEFAULT_ALGORITHM]
    return [
        CompletionItem(spelling, help=parameter.help)
        for parameter in algorithm.parameters
        for value in parameter.choices or [parameter.default]
        if (spelling := f"{parameter.name}={value}").startswith(typed)
    ]


def algorithm_rows() -> list[tuple[str, str]]:
    """Each algorithm, and below it its parameters."""
    rows = []
    for algorithm in ALGORITHMS.values():
        rows.append((algorithm.name, algorithm.help))
        for parameter in algorithm.parameters:
            choices = f" ({', '.join(parameter.choices)})" if parameter.choices else ""
            rows.append((f"  -p {parameter.name}={parameter.default}", parameter.help + choices))
    return rows


class WithAlgorithms(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Algorithms"):
            formatter.write_dl(algorithm_rows())
        formatter.write_paragraph()
        formatter.write_text(self.epilog or "")


algorithm_options = stacked(
    click.option(
        "-a",
        "--algorithm",
        type=click.Choice(list(ALGORITHMS)),
        default=DEFAULT_ALGORITHM,
        metavar="NAME",
        help="One of the algorithms below.",
    ),
    click.option(
        "-p",
        "--parameter",
        "parameters",
        multiple=True,
        metavar="NAME=VALUE",
        shell_complete=_complete_parameters,
        help="Set one of the algorithm's parameters.",
    ),
)
learning_options = stacked(
    click.option("--select", type=click.Choice(SELECTIONS), help="Keep only the --top terms."),
    click.option("--top", type=click.IntRange(1), metavar="N", help="How many terms to select."),
    click.option("--weight-column", metavar="NAME", help="How many calls each row counts as."),
    click.option("--balance", is_flag=True, help="Give every class the same total weight."),
    click.option(
        "--unlabelled",
        type=FILE,
        metavar="FILE",
        help="Also learn from this file of unlabelled calls.",
    ),
    click.option(
        "--no-names",
        "names",
        flag_value=False,
        default=True,
        show_default=False,
        help="Don't learn from the words in the labels.",
    ),
    encoder_option,
    seed_option,
)
