"""What a command is told about its input."""

from collections.abc import Callable, Sequence
from dataclasses import field, replace
from typing import TypeAlias

from callclass.core.errors import UsageError
from callclass.core.files import STANDARD, ending, input_name
from callclass.core.frozen import frozen
from callclass.records.bad_rows import BadRows
from callclass.records.batch import FORMAT_OF_ENDING, Format
from callclass.records.fields import Field
from callclass.records.parts import Parts
from callclass.records.usual_fields import flags_field, label_field, text_field

Rename: TypeAlias = Callable[[str], str]  # from a label to its new name; `str` changes none


@frozen
class Source:
    paths: Sequence[str] = (STANDARD,)
    format: Format | None = None
    delimiter: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    columns: Sequence[str] = ()
    text_columns: Sequence[str] = ()
    label_columns: Sequence[str] = ()
    prefix: str = ""
    bad_rows: BadRows = field(default_factory=BadRows)
    parts: Parts = field(default_factory=Parts)
    label_separator: str | None = None
    call_column: str | None = None  # rows with one value here and one text share their labels
    rename: Rename = str
    usual_parts: Parts = field(default_factory=Parts)  # as a model remembers them
    usual_text: Sequence[str] = ()  # tried before the usual names, if none is chosen
    flag_columns: Sequence[str] = ()  # in place of a label column
    # Such as a pool. The options describe the main input, so they are only hints here.
    is_side_file: bool = False

    def __post_init__(self) -> None:
        if self.flag_columns and self.label_columns:
            raise UsageError("give --flag-columns or --label-column, not both")

    def format_of(self, path: str) -> Format | None:
        """As far as the options or the name say."""
        return self.format or FORMAT_OF_ENDING.get(ending(path))

    def text(self, unless: Sequence[str] = ()) -> Field:
        return text_field(self.text_columns, self.usual_text, unless)

    def label(self, *, optional: bool = False) -> Field:
        if self.flag_columns:
            return flags_field(self.flag_columns)
        return label_field(self.label_columns, optional=optional)

    def alike(self, path: str) -> "Source":
        """Another file with the same layout, such as a test set."""
        return replace(self, paths=(path,))

    def side_file(self, path: str) -> "Source":
        """Another file of texts, whose layout may differ."""
        return replace(
            self,
            paths=(path,),
            format=None,
            sheet=None,
            columns=(),
            text_columns=(),
            label_columns=(),
            flag_columns=(),
            call_column=None,
            usual_text=(*self.text_columns, *self.usual_text),
            parts=Parts(),
            usual_parts=self.parts.or_else(self.usual_parts),
            is_side_file=True,
        )

    def name(self) -> str:
        more = f" and {len(self.paths) - 1} more" if len(self.paths) > 1 else ""
        return input_name(self.paths[0]) + more
