"""The parts of a call beyond one text: its turns, the recogniser's hypotheses, and context."""

from dataclasses import dataclass

from callclass.records.call_lists import parse_hypotheses, parse_spare_turns, parse_turns
from callclass.records.fields import Field


@dataclass(frozen=True)
class Parts:
    """Which of them a model reads, and where they are."""

    speaker: str | None = None
    alternatives: str | None = None
    context_column: tuple[str, ...] = ()

    def or_else(self, usual: "Parts") -> "Parts":
        return Parts(**{name: value or getattr(usual, name) for name, value in vars(self).items()})

    def fields(self, given: "Parts") -> list[Field]:
        """What the user has `given` must be there. What is only remembered need not."""
        named = [("alternatives", self.alternatives)] if self.alternatives else []
        named += [(f"context {place}", name) for place, name in enumerate(self.context_column)]
        return [
            Field(
                role,
                (name,),
                advice="check --alternatives"
                if role == "alternatives"
                else "check --context-column",
                presence="some"
                if name in (given.alternatives, *given.context_column)
                else "optional",
                joins=True,
                parse=parse_hypotheses if role == "alternatives" else None,
            )
            for role, name in named
        ]


def turns_field(*, beside_text: bool) -> Field:
    """Beside a text it may be the user's own count of turns, so there it is read only if asked."""
    only_alone = () if beside_text else ("",)
    return Field(
        "turns",
        ("turns",),
        presence="optional",
        beside=only_alone,
        instead_of="text",
        parse=parse_turns,
    )


def spare_turns_field() -> Field:
    """The turns of rows whose text is empty, as where two exports were merged."""
    return Field(
        "spare turns",
        ("turns",),
        presence="optional",
        beside=("text",),
        only_without="text",
        parse=parse_spare_turns,
    )
