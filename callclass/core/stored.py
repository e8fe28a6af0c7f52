"""How a dataclass says what a model file holds of it, for `storing` and `restoring`.

A field is stored under its name, nested with `/`, and its annotation says what a valid value is:

    weights: Annotated[Floats, Shape("terms", "classes")]
    cut: Annotated[float, Between(0, 1)]

A field can be an array, a sparse matrix, a bool, int, float or str, a list or frozenset of str, a
dataclass, a `tuple[X, ...]` or an `X | None`. A union may hold one type that is a single array and
one that is several. If the type is an abstract class, the subclass's name is stored as `kind`. No
type is quoted, unless it is marked `ImportedFrom`.

A class may define:

    check(self)            calls `require` for what annotations cannot say
    sizes(self)            binds size names for the later fields of the object that holds it
    subclass_named(name)   on an abstract class, finds a subclass that may not be imported yet
"""


class DamageError(Exception):
    """The parts of a model do not fit together."""


def require(holds: object, what: str) -> None:
    if not holds:
        raise DamageError(what)


class Shape:
    """Each length is a number, None for any, or a size name such as "terms" or "terms+1".

    A name's first use binds it, for the later fields of the same object and what they hold.
    """

    def __init__(self, *lengths: int | str | None) -> None:
        self.lengths = lengths


class Size(Shape):
    """Marks an int that equals a named size."""


class Between:
    """Inclusive, except that a size name as `high` means "below that size"."""

    def __init__(self, low: float, high: float | str) -> None:
        self.low, self.high = low, high


class FromHolder:
    """Marks a field that is not stored: an object that holds this one has it, by the same name."""


class SharesWithFirst:
    """Marks a tuple whose later items leave out each array that equals the first item's."""


class ImportedFrom:
    """Marks a quoted type whose module is imported only when it is needed."""

    def __init__(self, module: str) -> None:
        self.module = module
