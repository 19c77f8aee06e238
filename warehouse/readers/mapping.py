"""Selects the column mapping for a file, and matches a layout's fields to the file's columns."""

from collections.abc import Collection
from dataclasses import replace
from fnmatch import fnmatch

from warehouse.errors import SectorwiseError
from warehouse.readers.fields import InputField
from warehouse.readers.layouts import InputLayout
from warehouse.readers.source import InputFile
from warehouse.readers.tables.base import normalize_column_name
from warehouse.settings.loading import ColumnMapping, LoadingSettings

_OTHER_AXIS = {"latitude": "longitude", "longitude": "latitude"}


def list_candidate_mappings(file: InputFile, settings: LoadingSettings) -> dict[str, ColumnMapping]:
    """Return, by name, the mappings whose `kind` and `files` match `file`."""
    return {
        name: mapping
        for name, mapping in settings.mappings.items()
        if mapping.kind == file.context.options.kind and fnmatch(file.path.name, mapping.files)
    }


def select_mapping(file: InputFile, settings: LoadingSettings) -> tuple[str | None, InputFile]:
    """Return the name of the first mapping whose columns `file` has, and `file` under it."""
    for name, mapping in list_candidate_mappings(file, settings).items():
        mapped_file = replace(file, mapping=mapping)
        if not mapping.columns or mapped_file.has_columns(list_mapped_columns(mapping)):
            return name, mapped_file
    return None, file


def list_mapped_columns(mapping: ColumnMapping) -> set[str]:
    """Return the normalised names of the file columns that `mapping` names."""
    return {normalize_column_name(name) for name in mapping.columns.values()}


def match_columns(
    layout: InputLayout, mapping: ColumnMapping, column_names: Collection[str]
) -> dict[InputField, str]:
    """Return the column of each field that has one: that in `mapping`, or else a plain name."""
    field_names = {field.name for field in layout.fields}
    if unknown_names := sorted({*mapping.columns, *mapping.units} - field_names):
        raise SectorwiseError(
            f"its mapping names {unknown_names[0]}, which {layout.kind} do not have"
        )
    columns = {}
    for field in layout.fields:
        mapped_name = normalize_column_name(mapping.columns.get(field.name, ""))
        candidates = (mapped_name, *field.accepted_names) if mapped_name else field.accepted_names
        if column := next((name for name in candidates if name in column_names), None):
            columns[field.name] = column
    if mapping.swap_axes:
        columns = {_OTHER_AXIS.get(name, name): column for name, column in columns.items()}
    return {field: columns[field.name] for field in layout.fields if field.name in columns}


def list_missing_fields(layout: InputLayout, columns: Collection[InputField]) -> list[str]:
    """Return the names of the required fields of `layout` that are not among `columns`."""
    names = {field.name for field in columns}
    if names & {"aircraft_id", "flight_id"}:
        names.add("icao24")
    return [field.name for field in layout.fields if field.required and field.name not in names]
