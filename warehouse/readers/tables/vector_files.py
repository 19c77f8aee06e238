"""Reads GIS files as tables with a `wkt` column: GeoJSON, shapefile, GeoPackage and KML."""

import json
import re
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from duckdb import DuckDBPyRelation

from warehouse.errors import SectorwiseError
from warehouse.readers.errors import MappingRequiredError, report_structure_errors
from warehouse.readers.layouts import SECTORS
from warehouse.readers.source import InputFile
from warehouse.readers.tables.base import (
    NamedColumnsReader,
    Record,
    create_records_relation,
    normalize_column_name,
)

if TYPE_CHECKING:
    import shapely

MAX_VECTOR_BYTES = 2**28
MAX_FEATURE_COUNT = 100_000
FORMAT_NAMES = {"ESRI Shapefile": "shapefile", "GPKG": "geopackage", "LIBKML": "kml"}
"""The value of `raw.loads.format` for each GDAL driver that is used."""
_KML_DISPLAY_FIELDS = {"altitudemode", "tessellate", "extrude", "visibility", "draworder", "icon"}


def find_driver(file: InputFile) -> str | None:
    """Return the GDAL driver for `file`, or None if it is not of a supported type."""
    if file.head_bytes.startswith(b"\0\0\x27\x0a"):
        return "ESRI Shapefile"
    if file.head_bytes.startswith(b"SQLite format 3\0"):
        return "GPKG"
    if re.match(r"(?s)\s*(<[?!][^>]*>\s*)*<kml\b", file.head):
        return "LIBKML"
    return None


class GeoJsonReader(NamedColumnsReader):
    """Reads one row for each GeoJSON feature, with its properties as columns."""

    format_name = "geojson"

    def read_relation(self) -> DuckDBPyRelation:
        """Return the features, reprojected if the file has a `crs` member."""
        document = json.loads(self.file.read_text())
        features = document.get("features", [document])
        if not features or not isinstance(features, list):
            raise SectorwiseError("it has no features")
        with report_structure_errors("GeoJSON"):
            crs = document["crs"]["properties"]["name"] if document.get("crs") else None
        records = [
            _convert_feature(feature if isinstance(feature, dict) else {}, crs)
            for feature in features
        ]
        return create_records_relation(self.file.connection, records)


def _convert_feature(feature: dict[str, Any], crs: str | None) -> Record:
    import shapely

    properties = feature.get("properties")
    items = properties.items() if isinstance(properties, dict) else ()
    record = {normalize_column_name(name): value for name, value in items if value is not None}
    try:
        # Unlike `from_geojson`, this closes a ring that lacks its last point.
        geometry = shapely.geometry.shape(feature["geometry"])
    except shapely.errors.ShapelyError, LookupError, TypeError, AttributeError, ValueError:
        return record | {"wkt": json.dumps(feature.get("geometry"))}
    return record | {"wkt": _convert_to_wkt(geometry, crs)}


def _convert_to_wkt(geometry: shapely.Geometry | None, crs: str | None) -> str | None:
    """Return `geometry` in longitude and latitude. Of a collection, only polygons are kept."""
    import shapely

    from warehouse.readers.areas import reproject_to_wgs84

    if geometry is None:
        return None
    if isinstance(geometry, shapely.GeometryCollection):
        parts = shapely.get_parts(shapely.get_parts(geometry))
        geometry = shapely.MultiPolygon([part for part in parts if part.geom_type == "Polygon"])
    if crs is not None and not re.search(r"\b(CRS84|4326)$", crs):
        geometry = reproject_to_wgs84(geometry, crs)
    return geometry.wkt


class VectorFileReader(NamedColumnsReader):
    """Reads one row for each feature of a shapefile, a GeoPackage layer or a KML file."""

    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        self.format_name = FORMAT_NAMES[find_driver(file) or ""]

    def read_relation(self) -> DuckDBPyRelation:
        """Return the features, reprojected if the file states its coordinate reference system."""
        from pyogrio.errors import DataLayerError, DataSourceError

        path = self.file.path
        if path.stat().st_size > MAX_VECTOR_BYTES:
            raise SectorwiseError(f"it is over the {MAX_VECTOR_BYTES >> 20} MiB limit; split it")
        try:
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                records = [
                    record for layer in self._select_layers() for record in self._read_layer(layer)
                ]
        except (DataSourceError, DataLayerError) as error:
            cause = str(error).partition("; ")[0].rstrip(".")
            raise SectorwiseError(f"it is not a valid {self.format_name} file ({cause})") from error
        if not records:
            raise SectorwiseError("it has no features")
        if self.format_name == "kml":
            records = self._add_default_levels(records)
        return create_records_relation(self.file.connection, records)

    def _select_layers(self) -> list[str]:
        """Return the mapping's `layer`, every folder of a KML file, or the only polygon layer."""
        import pyogrio

        geometry_types = dict(pyogrio.list_layers(self.file.path))
        if (selected_layer := self.file.mapping.layer) is not None:
            if selected_layer not in geometry_types:
                raise SectorwiseError(
                    f"it has no layer {selected_layer} (it has {', '.join(geometry_types)})"
                )
            return [selected_layer]
        layers = [
            name
            for name, geometry_type in geometry_types.items()
            if geometry_type and not re.search("Point|LineString", geometry_type)
        ]
        if len(layers) > 1 and self.format_name != "kml":
            raise MappingRequiredError(
                f"it has the polygon layers {', '.join(layers)}", f'layer = "{layers[0]}"'
            )
        return layers

    def _read_layer(self, layer: str) -> Iterator[Record]:
        import shapely
        from pyogrio.raw import read

        metadata, _, geometries, columns = read(
            self.file.path,
            layer=layer,
            force_2d=True,
            datetime_as_string=True,
            max_features=MAX_FEATURE_COUNT + 1,
        )
        if len(geometries) > MAX_FEATURE_COUNT:
            raise SectorwiseError(f"it has over {MAX_FEATURE_COUNT:,} features, the limit")
        names = [normalize_column_name(name) for name in metadata["fields"]]
        hidden_names = _KML_DISPLAY_FIELDS if self.format_name == "kml" else set()
        for geometry, *values in zip(shapely.from_wkb(geometries, "fix"), *columns, strict=True):
            yield {
                name: value
                for name, value in zip(names, values, strict=True)
                # A missing number is NaN, which differs from itself.
                if value is not None and value == value and name not in hidden_names
            } | {"wkt": _convert_to_wkt(geometry, metadata["crs"])}

    def _add_default_levels(self, records: list[Record]) -> list[Record]:
        """Make sectors unlimited if no record has a level, as in a file drawn in Google Earth."""
        level_fields = [field for field in SECTORS.fields if field.type == "level"]
        level_names = {name for field in level_fields for name in field.accepted_names}
        has_mapped_levels = any(field.name in self.file.mapping.columns for field in level_fields)
        if has_mapped_levels or level_names.intersection(set().union(*records)):
            return records
        self.file.context.warnings.append(
            "it has no fl_min or fl_max, so each sector extends from the surface to unlimited"
        )
        return [{**record, "fl_min": "GND", "fl_max": "UNL"} for record in records]
