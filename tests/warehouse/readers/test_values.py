"""Times, numbers and units: each is read correctly, or refused with a setting that resolves it."""

import unicodedata
from datetime import datetime

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.input_files import configure_mapping, fetch_rows, load_content
from tests.support.traffic import make_box_wkt, make_straight_track
from tests.support.workspaces import load_rows, run_query
from warehouse.errors import SectorwiseError
from warehouse.readers import ambiguity
from warehouse.store.workspace import SETTINGS_NAME, Workspace

FLIGHT = make_straight_track("4b1815", "2024-03-01 12:00", (46, 7), 100, 300)
DESCENT = make_straight_track("4b1815", "2024-03-01 12:00", (46, 7), 100, 300, rate_fpm=-1050)
SWAPPED_AXES = {"latitude": "longitude", "longitude": "latitude"}
CAPACITY_HEADER = "sector_id,window_min,max_entries"


def assert_stored_track(workspace, track):
    points = run_query(workspace, "from raw.track_points order by recorded_at")
    assert points["recorded_at"].tolist() == track["timestamp"].tolist()
    stored_columns = ["latitude_deg", "longitude_deg", "altitude_ft", "groundspeed_kt"]
    file_columns = ["latitude", "longitude", "altitude", "groundspeed"]
    assert points[stored_columns].to_numpy() == pytest.approx(track[file_columns].to_numpy())


def load_start_times(workspace, texts):
    """Load one capacity starting at each of `texts`; return the stored times and the report."""
    rows = "".join(f'{index:02},60,1,"{text}"\n' for index, text in enumerate(texts))
    report = load_content(workspace, "capacities", f"{CAPACITY_HEADER},valid_from\n{rows}")
    query = "select list(valid_from order by sector_id) from raw.capacities"
    return fetch_rows(workspace, query)[0][0], report


def test_timestamp_spellings_give_same_utc_time(workspace):
    texts = [
        *("2024-07-01T13:00Z", "2024-07-01T15:00+02:00", "20240701T130000Z", "2024-07-01T1300Z"),
        *("2024-07-01T13", "2024-07-01t13:00:00,0z", "2024-07-01 01:00:00 PM", "2024/07/01 13:00"),
        *("2024-07-01 15:00:00 UTC+2", "2024-07-01 15:00:00 +0200", "2024-07-01 13:00 GMT"),
        *("2024-07-01 15:00:00 Europe/Zurich", "202407011300", "20240701130000", "1719838800"),
    ]
    assert load_start_times(workspace, texts)[0] == [datetime(2024, 7, 1, 13)] * len(texts)


def test_unreliable_timestamps_are_rejected(workspace):
    texts = ["2024-06-30 24:00", "2024-07-01 13:00:00 BST", "1.71984E+12", "202413011300", "45474"]
    times, report = load_start_times(workspace, texts)
    assert times == [datetime(2024, 7, 1)]
    assert report.rejected_counts.total() == 4
    assert any("zone abbreviation" in reason for reason in report.rejected_counts)


def test_time_zone_applies_to_local_times_only(workspace):
    workspace = configure_mapping(workspace, "capacities", 'time_zone = "Europe/London"')
    texts = ["2024-07-01 13:00:00 BST", "2024-07-01 13:00", "202407011300", "2024-07-01T12:00Z"]
    times, report = load_start_times(workspace, [*texts, "1719835200", "2024-03-31 01:30"])
    assert times == [datetime(2024, 7, 1, 12)] * 5
    assert report.rejected_counts == {"valid_from does not exist in Europe/London": 1}


@pytest.mark.parametrize(
    ("time_format", "expected"),
    [("%Y%m%d%H", datetime(2024, 7, 1, 12)), ("epoch", datetime(2034, 2, 20, 17, 41, 52))],
)
def test_ten_digit_date_needs_time_format(workspace, time_format, expected):
    with pytest.raises(SectorwiseError, match=r"2024070112 may be a date.*time_format"):
        load_start_times(workspace, ["2024070112"])
    workspace = configure_mapping(workspace, "capacities", f'time_format = "{time_format}"')
    assert load_start_times(workspace, ["2024070112"])[0] == [expected]


def convert_to_zurich_time(track):
    utc_times = track["timestamp"].dt.tz_localize("UTC")
    return track.assign(timestamp=utc_times.dt.tz_convert("Europe/Zurich").dt.tz_localize(None))


def test_repeated_hour_is_resolved_by_row_order(workspace):
    track = make_straight_track("4b1815", "2024-10-27 00:50", (46, 7), 100, 1200, step_s=60)
    workspace = configure_mapping(workspace, "tracks", 'time_zone = "Europe/Zurich"')
    load_rows(workspace, "tracks", convert_to_zurich_time(track))
    assert_stored_track(workspace, track)


@pytest.mark.parametrize(("occurrence", "start"), [("first", "00:10"), ("second", "01:10")])
def test_repeated_hour_without_step_back_needs_setting(workspace, occurrence, start):
    track = make_straight_track("4b1815", f"2024-10-27 {start}", (46, 7), 100, 300)
    zone = 'time_zone = "Europe/Zurich"\n'
    with pytest.raises(SectorwiseError, match=r"occurs twice.*repeated_hour"):
        load_rows(
            configure_mapping(workspace, "tracks", zone), "tracks", convert_to_zurich_time(track)
        )
    workspace = configure_mapping(workspace, "tracks", f'{zone}repeated_hour = "{occurrence}"')
    load_rows(workspace, "tracks", convert_to_zurich_time(track))
    assert_stored_track(workspace, track)


@pytest.mark.parametrize(("row_count", "year"), [(3, 2099), (200, 1999)])
def test_outlying_date_is_rejected(workspace, row_count, year):
    track = make_straight_track("4b1815", "2024-03-01", (46, 7), 100, 10 * row_count)
    track.loc[1, "timestamp"] = pd.Timestamp(year, 3, 1)
    report = load_rows(workspace, "tracks", track)
    assert report.row_counts == {"tracks": row_count}
    assert report.value_ranges["tracks"]["recorded_at"] == tuple(track["timestamp"].iloc[[0, -1]])
    assert str(year) in fetch_rows(workspace, "select content from raw.rejected_rows")[0][0]


@pytest.mark.parametrize(("text", "separator"), [("1,200", ","), ("1.200", "."), ("1,200.0", ",")])
def test_grouped_number_needs_thousands_separator(workspace, text, separator):
    content = f'{CAPACITY_HEADER},max_occupancy\nA,1440,"{text}","{text}"\nB,60,30,\n'
    with pytest.raises(SectorwiseError, match=f'thousands_separator = "{separator}"'):
        load_content(workspace, "capacities", content)
    (workspace.path / SETTINGS_NAME).write_text(f"[loading]\nthousands_separator = '{separator}'")
    load_content(Workspace(workspace.path), "capacities", content)
    query = "select max(max_entries), max(max_occupancy) from raw.capacities"
    assert fetch_rows(workspace, query) == [(1200, 1200)]


def test_grouped_number_beyond_sample_is_rejected(workspace, monkeypatch):
    monkeypatch.setattr(ambiguity, "SAMPLE_ROW_COUNT", 1)
    report = load_content(workspace, "capacities", f'{CAPACITY_HEADER}\nA,60,30\nB,1440,"1,200"\n')
    (reason,) = report.rejected_counts
    assert "thousands_separator" in reason


def test_grouped_clearance_level_needs_thousands_separator(workspace):
    content = 'issued_at,callsign,kind,value\n2024-07-01 10:00,A,level,"12,000"\n'
    with pytest.raises(SectorwiseError, match="value 12,000 may have a thousands separator"):
        load_content(workspace, "clearances", content)
    load_content(
        configure_mapping(workspace, "clearances", 'thousands_separator = ","'),
        "clearances",
        content,
    )
    assert fetch_rows(workspace, "select value from raw.clearances") == [("12000",)]


def test_other_value_identifies_decimal_comma(workspace):
    load_content(
        workspace, "capacities", "sector_id;window_min;max_entries\nA;60;1,250\nB;60;0,5\n"
    )
    assert fetch_rows(workspace, "select sum(max_entries) from raw.capacities") == [(1.75,)]


def test_longitude_over_180_is_made_negative(workspace):
    track = make_straight_track("4b1815", "2024-03-01 12:00", (51, 0.2), 270, 300)
    load_rows(workspace, "tracks", track.assign(longitude=track["longitude"] % 360))
    assert_stored_track(workspace, track)


@pytest.mark.parametrize("address_columns", [{}, {"icao24": "000000"}])
def test_flight_id_identifies_tracks_without_address(workspace, address_columns):
    tracks = [
        FLIGHT.drop(columns="icao24").assign(flight_id=name, **address_columns) for name in "AB"
    ]
    load_rows(workspace, "tracks", pd.concat(tracks))
    query = "select distinct icao24, aircraft_key from raw.track_points order by all"
    assert fetch_rows(workspace, query) == [(None, "A"), (None, "B")]


def test_flight_id_is_stored_beside_address(workspace):
    load_rows(workspace, "tracks", FLIGHT.assign(flight_id="A", aircraft_id="HB-JCA"))
    query = "select distinct icao24, aircraft_key from raw.track_points"
    assert fetch_rows(workspace, query) == [("4b1815", "A")]


def test_mapping_converts_names_units_and_zone(workspace):
    local_times = FLIGHT["timestamp"] + pd.Timedelta(hours=8)
    table = FLIGHT[["longitude", "latitude"]].assign(
        **{"Aircraft Number": "B8079", "Flight Time": local_times.dt.strftime("%d %B %Y %H:%M:%S")},
        Height=FLIGHT["altitude"] * 0.3048,
        Speed=FLIGHT["groundspeed"] * 1.852,
    )
    mapping = """
        time_format = "%d %B %Y %H:%M:%S"
        time_zone = "Asia/Shanghai"
        units = {altitude = "m", groundspeed = "km/h"}
        [loading.mappings.a.columns]
        timestamp = "Flight Time"
        aircraft_id = "Aircraft Number"
        altitude = "Height"
        groundspeed = "Speed"
    """
    load_rows(configure_mapping(workspace, "tracks", mapping), "tracks", table)
    assert_stored_track(workspace, FLIGHT)


def convert_to_si_units(track):
    return track.assign(
        altitude=(track["altitude"] * 0.3048).round(2),
        groundspeed=track["groundspeed"] * 1852 / 3600,
        vertical_rate=track["vertical_rate"] * 0.00508,
    )


SI_UNITS = 'units = {altitude = "m", groundspeed = "m/s", vertical_rate = "m/s"}'
IMPLAUSIBLE_TABLES = {
    'units = {altitude = "m"}': (FLIGHT, FLIGHT.assign(altitude=10_668)),
    'units = {altitude = "fl"}': (FLIGHT, FLIGHT.assign(altitude=350)),
    'units = {groundspeed = "km/h"}': (FLIGHT, FLIGHT.assign(groundspeed=450 * 1.852)),
    SI_UNITS: (DESCENT, convert_to_si_units(DESCENT)),
    "swap_axes = true": (FLIGHT, FLIGHT.rename(columns=SWAPPED_AXES)),
}


@pytest.mark.parametrize("setting", IMPLAUSIBLE_TABLES)
def test_implausible_table_names_setting_that_resolves_it(workspace, setting):
    expected_track, table = IMPLAUSIBLE_TABLES[setting]
    with pytest.raises(SectorwiseError, match=setting):
        load_rows(workspace, "tracks", table)
    load_rows(configure_mapping(workspace, "tracks", setting), "tracks", table)
    assert_stored_track(workspace, expected_track)


def test_unit_checks_survive_outlier_and_partial_mapping(workspace):
    table = convert_to_si_units(DESCENT)
    table.loc[3, "altitude"] = 36_000
    for mapping in ('encoding = "utf-8"', 'units = {altitude = "m"}'):
        with pytest.raises(SectorwiseError, match=rf"in \[loading.mappings.a\] set {SI_UNITS}"):
            load_rows(configure_mapping(workspace, "tracks", mapping), "tracks", table)


def test_swapped_sectors_are_detected_from_tracks(workspace):
    load_rows(workspace, "tracks", FLIGHT)
    rows = [{"sector": "A", "fl_min": 0, "fl_max": 999, "wkt": make_box_wkt(45, 6.5, 47, 9)}]
    with pytest.raises(SectorwiseError, match="swapped"):
        load_rows(workspace, "sectors", rows)
    load_rows(configure_mapping(workspace, "sectors", "swap_axes = true"), "sectors", rows)
    assert "9 47" in fetch_rows(workspace, "select wkt from raw.sector_volumes")[0][0]


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    timestamp=st.datetimes(datetime(1980, 1, 1), datetime(2090, 1, 1)),
    offset_min=st.integers(-720, 840),
    delimiter=st.sampled_from(",;\t|"),
    name=st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1),
)
def test_random_times_and_names_round_trip(workspace, timestamp, offset_min, delimiter, name):
    timestamp, name = pd.Timestamp(timestamp).floor("ms"), unicodedata.normalize("NFC", name)
    texts = [
        timestamp.tz_localize("UTC").tz_convert(offset_min * 60).isoformat(),
        str(timestamp),
        f"{timestamp.timestamp():.3f}",
        str(round(timestamp.timestamp() * 1e3)),
    ]
    rows = pd.DataFrame({"Valid From": texts, "Sector": list("abcd"), "OPEN_SECTOR_ID": name})
    load_content(workspace, "configurations", rows.to_csv(sep=delimiter))
    stored = run_query(workspace, "from raw.configurations qualify load_id = max(load_id) over ()")
    assert stored["valid_from"].dt.round("ms").tolist() == [timestamp] * 4
    assert stored["open_sector_id"].tolist() == [name] * 4
