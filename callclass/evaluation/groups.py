"""Groups of like calls, as discovery finds them and pages show them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reason:
    name: str
    keywords: list[str]
    calls: int  # whose main request it is
    examples: list[str]
    requests: int | None = None  # of whole calls: how many raise it, first or later


@dataclass(frozen=True)
class NewGroup:
    """Similar calls that were not accepted."""

    name: str
    keywords: list[str]
    calls: int
    expected: float  # calls, at the rate of the period before
    examples: list[str]
    unaccepted: int | None = None  # if accepted calls are among them
