"""Sector outlines, and the GIS files that hold them."""

import json

import numpy as np
import pyproj
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyogrio.raw import write

from tests.support.input_files import configure_mapping, fetch_rows, load_content, make_zip
from tests.support.traffic import make_box_wkt
from warehouse.errors import SectorwiseError
from warehouse.readers.areas import clean_area
from warehouse.readers.load import load_files

VOLUMES_QUERY = "select sector_id, fl_min, fl_max, wkt from raw.sector_volumes order by all"
# 100 km by 50 km in the Swiss grid, whose origin at Bern is (2,600,000, 1,200,000).
PROJECTED_BOX = shapely.box(2_600_000, 1_200_000, 2_700_000, 1_250_000)
BERN = (7.43863, 46.95108)
KML = """<?xml version="1.0" encoding="UTF-8"?>
<kml xmlns="http://www.opengis.net/kml/2.2"><Document><Folder><Placemark><name>A</name>{}
<Polygon><outerBoundaryIs><LinearRing><coordinates>7,46,0 7,47,0 8,47,0 8,46,0 7,46,0</coordinates>
</LinearRing></outerBoundaryIs></Polygon></Placemark></Folder></Document></kml>"""


def make_geojson(features, **members):
    """Return a feature collection of `features`, pairs of properties and geometry."""
    features = [
        {"type": "Feature", "properties": properties, "geometry": geometry}
        for properties, geometry in features
    ]
    return json.dumps({"type": "FeatureCollection", "features": features, **members})


def write_layer(path, layer=None):
    columns = [np.array(["A"], object), np.array([245.0]), np.array([660.0])]
    geometries, names = np.array([PROJECTED_BOX.wkb], object), ["sector", "fl_min", "fl_max"]
    write(path, geometries, columns, names, layer=layer, crs="EPSG:2056", geometry_type="Polygon")


def assert_stored_projected_box(workspace):
    ((*attributes, wkt),) = fetch_rows(workspace, VOLUMES_QUERY)
    area = shapely.from_wkt(wkt)
    assert attributes == ["A", 245, 660]
    assert area.boundary.distance(shapely.Point(BERN)) < 1e-4
    area_m2, _ = pyproj.Geod(ellps="WGS84").geometry_area_perimeter(area)
    assert abs(area_m2) == pytest.approx(5e9, rel=1e-3)


@pytest.mark.parametrize("name", ["a.shp", "a.gpkg"])
def test_gis_file_is_reprojected(workspace, tmp_path, name):
    (directory := tmp_path / "sectors").mkdir()
    write_layer(directory / name)
    archive = make_zip({path.name: path.read_bytes() for path in directory.iterdir()})
    load_files(workspace, "sectors", [directory])
    assert_stored_projected_box(workspace)
    assert load_content(workspace, "sectors", archive, "a.zip").known_count == 1


def test_geojson_crs_and_ewkt_srid_are_reprojected(workspace):
    feature = {"sector": "A", "fl_min": 245, "fl_max": 660}, PROJECTED_BOX.__geo_interface__
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::2056"}}
    load_content(workspace, "sectors", make_geojson([feature], crs=crs), "a.geojson")
    assert_stored_projected_box(workspace)
    content = f'sector,fl_min,fl_max,wkt\nA,245,660,"SRID=2056;{PROJECTED_BOX.wkt}"\n'
    assert load_content(workspace, "sectors", content).known_count == 1


def test_two_polygon_layers_need_mapping(workspace, tmp_path):
    for layer in ("sectors", "firs"):
        write_layer(tmp_path / "a.gpkg", layer)
    with pytest.raises(SectorwiseError, match=r"polygon layers.*layer = "):
        load_files(workspace, "sectors", [tmp_path / "a.gpkg"])
    load_files(
        configure_mapping(workspace, "sectors", 'layer = "firs"'), "sectors", [tmp_path / "a.gpkg"]
    )
    assert_stored_projected_box(workspace)


def test_kml_levels_come_from_extended_data_or_default(workspace):
    report = load_content(workspace, "sectors", make_zip({"doc.kml": KML.format("")}), "a.kmz")
    assert fetch_rows(workspace, VOLUMES_QUERY)[0][:3] == ("A", 0, 999)
    assert "surface to unlimited" in report.warnings[0]
    data = "".join(
        f'<Data name="{name}"><value>{level}</value></Data>'
        for name, level in (("lower", "FL245"), ("upper", 660))
    )
    report = load_content(
        workspace, "sectors", KML.format(f"<ExtendedData>{data}</ExtendedData>"), "a.kml"
    )
    assert fetch_rows(workspace, VOLUMES_QUERY)[0][:3] == ("A", 245, 660)
    assert not report.warnings


def test_geojson_keeps_holes_parts_and_invalid_rings(workspace):
    holed_area = shapely.box(0, 0, 3, 3) - shapely.box(1, 1, 2, 2) | shapely.box(5, 0, 6, 1)
    geometries = {
        "BOW": shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)]).__geo_interface__,
        "HOLED": holed_area.__geo_interface__,
        "UNCLOSED": {"type": "Polygon", "coordinates": [[[0, 0], [0, 1], [1, 1], [1, 0]]]},
        "POINT": shapely.Point(0, 0).__geo_interface__,
        "NULL": None,
    }
    features = [
        ({"Sector": name, "FL_MIN": "GND", "FL_MAX": "UNL"}, geometry)
        for name, geometry in geometries.items()
    ]
    report = load_content(workspace, "sectors", make_geojson(features), "a.geojson")
    assert [shapely.from_wkt(wkt).area for *_, wkt in fetch_rows(workspace, VOLUMES_QUERY)] == [
        2,
        9,
        1,
    ]
    assert report.rejected_counts.total() == 2


def test_mapping_renames_geojson_properties(workspace):
    mapping = """
        columns = {sector = "IDENT", fl_min = "Floor (ft)", fl_max = "Top (ft)"}
        units = {fl_min = "ft", fl_max = "ft"}
    """
    properties = {"IDENT": "A", "name": "Alpha", "Floor (ft)": 24_500, "Top (ft)": "UNL"}
    content = make_geojson([(properties, shapely.box(7, 46, 8, 47).__geo_interface__)])
    load_content(configure_mapping(workspace, "sectors", mapping), "sectors", content, "a.geojson")
    assert fetch_rows(workspace, VOLUMES_QUERY)[0][:3] == ("A", 245, 999)


def test_deeply_nested_geojson_is_refused(workspace):
    with pytest.raises(SectorwiseError, match="nests"):
        load_content(workspace, "sectors", '{"features":' + "[" * 10**6, "a.geojson")


@given(st.integers(-180, 179), st.integers(1, 170), st.integers(-89, 80))
def test_box_keeps_its_area_at_any_longitude(west, width, south):
    east = (west + width + 180) % 360 - 180
    area = shapely.from_wkt(clean_area(make_box_wkt(west, south, east, south + 5)))
    assert area.area == pytest.approx(5 * width)
    assert area.contains(shapely.Point((west + 0.5 + 180) % 360 - 180, south + 1))


@pytest.mark.parametrize("latitude", [80, -80])
@pytest.mark.parametrize("longitudes", [(10, 130, -110, 10), (10, -110, 130, 10)])
def test_ring_around_pole_becomes_cap(latitude, longitudes):
    wkt = shapely.Polygon([(longitude, latitude) for longitude in longitudes]).wkt
    expected = shapely.box(-180, latitude, 180, np.copysign(90, latitude))
    assert shapely.from_wkt(clean_area(wkt)).equals(expected)
