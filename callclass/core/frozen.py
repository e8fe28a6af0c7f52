"""Dataclasses that are quick to define. The usual ones would take a fifth of a short run."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

Kind = TypeVar("Kind")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(kind: type[Kind]) -> type[Kind]:
    """A dataclass with only a constructor: mypy keeps it unchanged, and `==` is identity.

    Use `dataclass(frozen=True)` for values that are compared, hashed or given to users.
    """
    return dataclass(eq=False, repr=False)(kind)
