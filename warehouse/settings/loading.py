"""Settings that resolve the ambiguities of input files."""

from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator

from warehouse.settings.section import Section

Unit = Literal["ft", "m", "fl", "kt", "m/s", "km/h", "ft/min"]
ThousandsSeparator = Literal[",", ".", ""]


class ColumnMapping(Section):
    """How to read the tables of one `kind` whose file names match `files`."""

    files: str = "*"
    kind: str = "tracks"
    columns: dict[str, str] = Field(default_factory=dict)
    units: dict[str, Unit] = Field(default_factory=dict)
    time_format: str | None = None
    time_zone: ZoneInfo | None = None
    repeated_hour: Literal["first", "second", "reject"] | None = None
    """How to read local times in the hour that occurs twice when daylight saving ends."""
    thousands_separator: ThousandsSeparator | None = None
    swap_axes: bool | None = None
    """Whether latitude and longitude are exchanged. None leaves the plausibility check on."""
    encoding: str = "utf-8"
    sheet: str | None = None
    """The worksheet of a workbook."""
    layer: str | None = None
    """The layer of a GeoPackage or KML file."""

    @field_validator("encoding")
    @classmethod
    def validate_encoding(cls, encoding: str) -> str:
        """Refuse an `encoding` that Python has no text codec for."""
        try:
            "".encode(encoding)
        except LookupError as error:
            raise ValueError("it is not a text encoding such as cp1252 or utf-16") from error
        return encoding


class LoadingSettings(Section):
    """The `[loading]` section."""

    time_format: str | None = None
    """A strptime pattern for times that are neither ISO 8601 nor epoch, as `%d/%m/%Y %H:%M`."""
    thousands_separator: ThousandsSeparator | None = None
    """What groups the digits in a number such as 35,000; `""` if nothing does."""
    mappings: dict[str, ColumnMapping] = Field(default_factory=dict)
    """Tables with other columns, units, times or encodings, each a `[loading.mappings.NAME]`."""
