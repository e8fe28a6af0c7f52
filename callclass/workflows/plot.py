"""The `plot` command's job."""

from dataclasses import replace

from callclass.errors import CallclassError
from callclass.figures.charts import CHARTS, Data
from callclass.streams.fields import NUMBER_PATTERN, Field, listed
from callclass.streams.source import Source
from callclass.streams.table import Table, read_table

# Columns that together tell any two rows of a table apart.
_KEYS = ("label", "predicted", "threshold", "bin_low", "algorithm")


def plot(source: Source, kind: str) -> bytes:
    names = {*_KEYS, *(name for chart in CHARTS for name in chart.names)} - {"threshold"}
    numbers = {name for chart in CHARTS for name in chart.numbers}
    fields = [Field(name, (name,), presence="optional") for name in sorted(names | numbers)]
    pattern = f"(?:{NUMBER_PATTERN})?"
    fields = [
        f if f.role in names else replace(f, pattern=pattern, shape="a number") for f in fields
    ]
    table = read_table(source, fields)
    for chart in CHARTS:
        if len(table) and table.fields.keys() >= {*chart.names, *chart.numbers}:
            _require_one_group(table)
            data: Data = {
                **{name: table.fields[name] for name in chart.names},
                **{n: [float(cell or "nan") for cell in table.fields[n]] for n in chart.numbers},
            }
            return chart.render(data, kind)
    found = f"a table of {listed(table.names)} has no chart" if len(table) else "there are no rows"
    sources = ", ".join(chart.source for chart in CHARTS)
    raise CallclassError(f"{table.name}: {found}; give the output of one of: {sources}")


def _require_one_group(table: Table) -> None:
    keys = [table.fields[name] for name in (*_KEYS, "size") if name in table.fields]
    if keys and len(set(zip(*keys, strict=True))) < len(table):
        raise CallclassError(
            f"{table.name}: it holds several tables, as from --by; plot one group at a time"
        )
