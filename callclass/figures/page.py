"""Pieces of a self-contained HTML page. Whatever is not `Html` is escaped on its way in."""

import html
import math
import re
from base64 import b64encode
from collections.abc import Iterable, Sequence

_LONGEST_QUOTE = 200
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2530; background: #f5f6f8; margin: 0 }
main { max-width: 1000px; margin: 0 auto; padding: 28px 20px 48px }
h1 { font-size: 28px; margin: 0 }
h2 { font-size: 19px; margin: 0 0 2px }
p { margin: 0 0 12px; color: #556170 }
main > * + p:not(:nth-child(2)) { margin-top: 28px }
section, .card { background: #fff; border: 1px solid #e1e5ea; border-radius: 8px }
section { padding: 18px 22px; margin-top: 18px; overflow-x: auto }
.cards, .pictures { display: flex; flex-wrap: wrap; gap: 12px }
.card { flex: 1 1 160px; padding: 14px 18px }
.card b { display: block; font-size: 28px; line-height: 1.2 }
.card small { display: block; color: #556170 }
.pictures img { flex: 1 1 380px; min-width: 0; max-width: 100% }
table { border-collapse: collapse; width: 100% }
th { font-size: 13px; font-weight: 600; color: #556170; text-align: left }
th, td { padding: 6px 12px 6px 0; border-bottom: 1px solid #edf0f3; vertical-align: top }
td { max-width: 420px }
.number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap }
.bar { width: 200px; height: 12px; margin-top: 5px; background: #edf0f3; border-radius: 2px }
.bar div { height: 100%; background: #2563a8; border-radius: 2px }
q { display: block; color: #3c4856; unicode-bidi: isolate }
summary { cursor: pointer; color: #2563a8; padding: 10px 0 4px }
h3 { font-size: 16px; margin: 0 }
h1, h3, p, q, td, li, small, .lines { overflow-wrap: anywhere }
section small { display: block; color: #556170; font-size: 13px }
.alert { color: #b85c00 }
.group { padding: 10px 0; border-top: 1px solid #edf0f3 }
.group h3 { display: flex; justify-content: space-between; gap: 12px }
.volume { height: 6px; min-width: 2px; margin: 4px 0; background: #2563a8; border-radius: 2px }
.group q { margin-top: 4px }
ol { margin: 0; padding-left: 20px }
.lines { display: grid; grid-template-columns: repeat(auto-fill, minmax(200px, 1fr)); gap: 16px }
.lines > div { display: flex; flex-direction: column; font-size: 14px; line-height: 1.3 }
.lines small { margin-top: auto }
polyline { stroke-width: 1.5; stroke-linejoin: round }
@media (max-width: 600px) {
  main { padding: 18px 10px } section { padding: 14px 12px }
  h1, .card b { font-size: 22px } table { font-size: 13px } th, td { padding-right: 8px }
  th.number { white-space: normal; width: 1% } .card { flex-basis: 70px; padding: 10px }
  .bar { display: none } .lines { grid-template-columns: 1fr 1fr }
}
@media print { body { background: none } section { break-inside: avoid } }
"""


class Html(str):
    """Markup that is already safe."""


class Number(str):
    """A formatted number, which a table aligns to the right."""


def tag(name: str, *content: str, **attributes: str) -> Html:
    pairs = (f' {key.rstrip("_")}="{html.escape(value)}"' for key, value in attributes.items())
    return Html(f"<{name}{''.join(pairs)}>{joined(content)}</{name}>")


def joined(content: Iterable[str]) -> Html:
    return Html("".join(map(_escaped, content)))


def _escaped(part: str) -> str:
    return part if isinstance(part, Html) else html.escape(_UNPRINTABLE.sub("\ufffd", part))


def quote(text: str) -> Html:
    """A caller's words, which must have been through `hidden`."""
    if not text.strip():
        return tag("i", "(no text)")
    return tag("q", text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…")


def whole(number: float) -> Number:
    return Number(f"{number:,.0f}")


def percent(share: float) -> Number:
    return Number("–" if math.isnan(share) else f"{share:.1%}")


def bar(share: float) -> Html:
    return tag("div", tag("div", style=f"width:{share:.1%}"), class_="bar")


def card(value: str, name: str, detail: str = "") -> Html:
    return tag("div", tag("b", value), name, tag("small", detail), class_="card")


def section(title: str, lead: str, *content: str) -> Html:
    return Html(tag("section", tag("h2", title), tag("p", lead), *content) + "\n")


def folded(count: int, *content: str) -> Html:
    return tag("details", tag("summary", f"Show the other {count:,}"), *content)


def table(headings: Sequence[str], rows: Sequence[Sequence[str]], shown: int = 15) -> Html:
    """A long table keeps all but its first rows folded away."""
    if not rows:
        return tag("p", "None.")
    if len(rows) > shown + 10:
        rest = folded(len(rows) - shown, table(headings, rows[shown:], len(rows)))
        return joined([table(headings, rows[:shown]), rest])
    kinds = [{"class_": "number"} if isinstance(cell, Number) else {} for cell in rows[0]]

    def line(name: str, cells: Sequence[str]) -> Html:
        tags = (tag(name, cell, **kind) for cell, kind in zip(cells, kinds, strict=True))
        return Html(tag("tr", *tags) + "\n")

    return tag("table", line("th", headings), *(line("td", row) for row in rows))


def picture(svg: bytes, description: str) -> Html:
    """As an image, an SVG can run nothing and fetch nothing."""
    source = "data:image/svg+xml;base64," + b64encode(svg).decode()
    return Html(f'<img alt="{html.escape(description)}" src="{source}">')


def page(title: str, *content: str) -> bytes:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"{tag('title', title)}\n<style>{_STYLE}</style>\n"
        f"{tag('main', tag('h1', title), *content)}\n</html>\n"
    ).encode()
