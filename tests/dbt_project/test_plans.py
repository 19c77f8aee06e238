"""Plan, clearance and manoeuvre models, built on a small synthetic data set."""

import numpy as np
import pandas as pd
import pytest

from tests.support.traffic import GEOD, make_box_wkt, make_straight_track, move_position
from tests.support.workspaces import load_rows, run_query
from warehouse.build.builder import build_workspace
from warehouse.store.workspace import Workspace

LOGGED_DAY, UNLOGGED_DAY = pd.Timestamp("2024-03-01"), pd.Timestamp("2024-03-02")
SECTORS = {"BOX": (6, 45, 8, 48), "NORTH": (-35, 52, -25, 60)}


def make_timestamp(minute, day=LOGGED_DAY):
    """Return the timestamp `minute` minutes after the start of `day`."""
    return day + pd.Timedelta(minutes=minute)


def make_plan(flight_id, points, **labels):
    """Return plan rows from `points` of (minute, latitude, longitude, altitude_ft)."""
    rows = pd.DataFrame(points, columns=["minute", "latitude", "longitude", "altitude_ft"])
    null_labels = {"origin": None, "destination": None, "aircraft_type": None}
    return rows.assign(
        flight_id=flight_id,
        sequence=rows.index,
        over_at=rows.minute.map(make_timestamp),
        **{"callsign": flight_id} | null_labels | labels,
    )


def make_crossing_points(minute, altitude_ft=35_000):
    """Return a northbound route that is in BOX from 10 to 40 minutes after `minute`."""
    return [(minute, 44, 7, altitude_ft), (minute + 50, 49, 7, altitude_ft)]


def make_multi_leg_track(icao24, callsign, position, legs):
    """Return a track on `UNLOGGED_DAY` from `legs` of (track_deg, duration_s, options)."""
    start_at, altitude_ft, parts = make_timestamp(600, UNLOGGED_DAY), 30_000, []
    for track_deg, duration_s, options in legs:
        options = {"callsign": callsign, "altitude_ft": altitude_ft} | options
        part = make_straight_track(icao24, start_at, position, track_deg, duration_s, **options)
        end = part.iloc[-1]
        start_at, position, altitude_ft = end.timestamp, (end.latitude, end.longitude), end.altitude
        parts.append(part[:-1])
    return pd.concat(parts)


def make_plans():
    """Return plans with revisions, several versions, long legs and invalid points."""
    corner = move_position((44.5, 6.5), 0, 75)
    dogleg = [
        (2040, 44.5, 6.5, 3e4),
        (2050, *corner, 3e4),
        (2075, *move_position(corner, 20, 187.5), 3e4),
    ]
    return pd.concat(
        [
            make_plan(
                "SLOT",
                make_crossing_points(600),
                off_block_at=make_timestamp(590),
                known_at=make_timestamp(300),
            ),
            make_plan(
                "SLOT",
                make_crossing_points(605),
                off_block_at=make_timestamp(595),
                known_at=make_timestamp(400),
            ),
            make_plan(
                "SLOT",
                make_crossing_points(625),
                off_block_at=make_timestamp(615),
                version="regulated",
            ),
            make_plan(
                "SLOT", make_crossing_points(630), off_block_at=make_timestamp(620), version="flown"
            ),
            make_plan("FREE", make_crossing_points(600)),
            make_plan("FREE", make_crossing_points(600), version="regulated"),
            make_plan("FREE", make_crossing_points(607), version="flown"),
            make_plan("EARLY", make_crossing_points(60), callsign="SHUTTLE"),
            make_plan("LATE", make_crossing_points(180), callsign="SHUTTLE"),
            make_plan("LATE", make_crossing_points(190), callsign="SHUTTLE", version="flown"),
            make_plan("NIGHT", make_crossing_points(1420), version="flown"),
            make_plan("OCEAN", [(0, 50, -60, 35_000), (300, 50, 0, 35_000)]),
            make_plan(
                "SPIKE",
                [
                    (0, 44, 7, 35e3),
                    (24.9, 46.49, 7, 35e3),
                    (25, 46.5, 7, 9e3),
                    (25.1, 46.51, 7, 35e3),
                    (30, 47, 7, 90e3),
                    (50, 49, 7, 35e3),
                ],
            ),
            make_plan(
                "BROKEN",
                [
                    (100, 44, 7, 35e3),
                    (120, 46, 7, 35e3),
                    (90, 47, 7, 35e3),
                    (110, 49, 7, 35e3),
                    (111, 59, 7, 35e3),
                ],
            ),
            make_plan("OBEY", dogleg),
            make_plan("STRAY", dogleg),
        ]
    )


def make_tracks():
    """Return tracks that follow a plan, deviate from one, or manoeuvre without one."""
    legs = [(90, 310, {}), (90, 120, {"rate_fpm": 1000}), (90, 300, {}), (65, 300, {})]
    return pd.concat(
        [
            make_straight_track(
                "aaaaa1", make_timestamp(190), (44, 7), 0, 3000, callsign="SHUTTLE", speed_kt=360
            ),
            make_multi_leg_track("aaaaa2", "BUSY", (30, 0), [*legs, (65, 300, {"speed_kt": 430})]),
            make_multi_leg_track("aaaaa3", "OBEY", (44.5, 6.5), [(0, 600, {}), (20, 1500, {})]),
            make_multi_leg_track("aaaaa4", "STRAY", (44.5, 6.5), [(0, 2100, {})]),
            make_multi_leg_track(
                "aaaaa5", "RISING", (20, 0), [(90, 300, {"rate_fpm": 1500}), (90, 300, {})]
            ),
        ]
    )


CLEARANCE_FORMATS = [
    ("level", "FL350", None, "level_ft", 35_000),
    ("level", "350", None, "level_ft", 35_000),
    ("level", "5000", None, "level_ft", 5000),
    ("level", "A050", None, "level_ft", 5000),
    ("level", "900", "ft", "level_ft", 900),
    ("level", "3048", "m", "level_ft", 10_000),
    ("speed", "250 kt", None, "speed_kt", 250),
    ("speed", "M.78", None, "mach", 0.78),
    ("speed", "0,78", None, "mach", 0.78),
    ("speed", "M078", None, "mach", 0.78),
    ("heading", "360", "deg", "heading_deg", 0),
    ("direct", "dct rolsa", None, "waypoint", "ROLSA"),
    ("heading", "cancel", None, "is_cancellation", True),
    ("level", "high", None, "drop_reason", "unreadable value"),
    ("speed", "250", "furlongs", "drop_reason", "unreadable value"),
]


def make_clearances():
    """Return one clearance per `CLEARANCE_FORMATS` entry, a duplicate and two unmatched ones."""
    rows = [
        (make_timestamp(205 + index), "SHUTTLE", *row[:3])
        for index, row in enumerate(CLEARANCE_FORMATS)
    ]
    rows += [(make_timestamp(205), "SHUTTLE", "level", "35000", "ft")]
    rows += [(make_timestamp(900), name, "level", "100", None) for name in ("SHUTTLE", "NOBODY")]
    return pd.DataFrame(rows, columns=["issued_at", "callsign", "kind", "value", "unit"])


@pytest.fixture(scope="module")
def query(tmp_path_factory):
    """A function that runs SQL on the built workspace."""
    workspace = Workspace(tmp_path_factory.mktemp("plans"))
    sectors = [
        {"sector": name, "fl_min": 200, "fl_max": 660, "wkt": make_box_wkt(*box)}
        for name, box in SECTORS.items()
    ]
    inputs = {
        "sectors": sectors,
        "plans": make_plans(),
        "tracks": make_tracks(),
        "clearances": make_clearances(),
    }
    for kind, rows in inputs.items():
        assert not load_rows(workspace, kind, rows).rejected_counts
    build_workspace(workspace, test=True, quiet=True)
    return lambda sql: run_query(workspace, sql)


def read_visit_minutes(query, table, flight_id):
    """Return a flight's entry and exit times in `table`, as minutes of `LOGGED_DAY`."""
    rows = query(f"from marts.{table} where flight_id = '{flight_id}' order by entered_at")
    return (rows[["entered_at", "exited_at"]] - LOGGED_DAY).to_numpy() / np.timedelta64(1, "m")


def test_planned_visits_use_last_revision_of_each_version(query):
    expected = [[615, 645], [635, 665], [640, 670]]
    np.testing.assert_allclose(
        read_visit_minutes(query, "planned_sector_visits", "SLOT"), expected, atol=0.01
    )
    filed = query("from marts.flight_plans where flight_id = 'SLOT' and version = 'filed'").iloc[0]
    assert (filed.first_known_at, filed.known_at) == (make_timestamp(300), make_timestamp(400))
    superseded_points = query("from marts.plan_points where superseded_at is not null")
    assert superseded_points.superseded_at.tolist() == [make_timestamp(400)] * 2


def test_flight_plans_report_delays_and_regulation(query):
    rows = query("""
        select distinct flight_id, regulation_delay_min, departure_delay_min, is_regulated
        from marts.flight_plans where flight_id in ('SLOT', 'FREE') order by all
    """)
    assert rows.to_numpy().tolist() == [["FREE", 0, 7, False], ["SLOT", 20, 25, True]]


def test_long_leg_follows_great_circle(query):
    # Both ends are at 50°N, south of the sector.
    longitudes, latitudes = np.array(GEOD.npts(-60, 50, 0, 50, 29_999)).T
    inside = np.flatnonzero((latitudes > 52) & (np.abs(longitudes + 30) < 5)) / 100
    actual = read_visit_minutes(query, "planned_sector_visits", "OCEAN")
    np.testing.assert_allclose(actual, [inside[[0, -1]]], atol=0.1)


def test_invalid_points_are_bridged_and_invalid_legs_are_gaps(query):
    np.testing.assert_allclose(
        read_visit_minutes(query, "planned_sector_visits", "SPIKE"), [[10, 40]], atol=0.01
    )
    broken = read_visit_minutes(query, "planned_sector_visits", "BROKEN")
    np.testing.assert_allclose(broken, [[90, 100], [110, 120]], atol=0.01)


def test_dropped_records_are_counted_by_reason(query):
    rows = query("select record, drop_reason, record_count from marts.dropped_records order by all")
    assert rows.to_numpy().tolist() == [
        ["clearance", "no flight at that time", 1],
        ["clearance", "unknown callsign", 1],
        ["clearance", "unreadable value", 2],
        ["filed leg", "ends before it begins", 1],
        ["filed leg", "too fast", 1],
        ["filed point", "spike", 1],
        ["filed point", "too high", 1],
    ]


def test_track_matches_nearest_plan_and_is_counted_once(query):
    flights = query("select source, plan_flight_id from marts.flights where callsign = 'SHUTTLE'")
    assert flights.to_numpy().tolist() == [["track", "LATE"]]
    assert len(read_visit_minutes(query, "sector_visits", "LATE")) == 0


def test_flown_profiles_count_in_occupancy_but_not_in_actions_or_encounters(query):
    profiles = set(query("from marts.flights where source = 'profile'").flight_id)
    assert profiles == {"SLOT", "FREE", "NIGHT"}
    np.testing.assert_allclose(
        read_visit_minutes(query, "sector_visits", "NIGHT"), [[1430, 1460]], atol=0.01
    )
    peak = query(
        "from marts.sector_occupancy where minute_at = '2024-03-01 10:45' and occupancy > 0"
    )
    assert peak.occupancy.tolist() == [2]
    assert profiles.isdisjoint(query("from features.entry_exit_actions").flight_id)
    assert profiles.isdisjoint(query("from marts.encounters").flight_a_id)


def test_clearances_are_parsed_in_every_format(query):
    rows = query("from marts.clearances where is_in_coverage order by issued_at")
    actual = [
        row[case[3]] for (_, row), case in zip(rows.iterrows(), CLEARANCE_FORMATS, strict=True)
    ]
    assert actual == [case[4] for case in CLEARANCE_FORMATS]


def test_manoeuvre_onsets_are_accurate_to_one_report(query):
    actual = query("from marts.manoeuvres where flight_id like 'aaaaa2%' order by started_at")
    assert actual.kind.tolist() == ["level", "course", "speed"]
    started_s = (actual.started_at - make_timestamp(600, UNLOGGED_DAY)).dt.total_seconds()
    assert started_s.tolist() == pytest.approx([310, 730, 1030], abs=10)
    changes = actual[["change_ft", "change_deg", "change_kt"]].sum()
    assert changes.tolist() == pytest.approx([2000, -25, -20], abs=0.5)


def test_climb_with_unobserved_onset_is_not_a_manoeuvre(query):
    assert query("from marts.manoeuvres where flight_id like 'aaaaa5%'").empty


def test_action_source_is_logged_only_on_days_with_clearances(query):
    days = query("""
        select source, any_value(day), count(*), count(*) filter (sector_id = 'BOX')
        from marts.controller_actions group by source order by source
    """)
    # OBEY's turn is in its plan, so it is not an action.
    assert query("from marts.manoeuvres where flight_id like 'aaaaa3%'").is_planned.tolist() == [
        True
    ]
    assert days.to_numpy().tolist() == [
        ["inferred", UNLOGGED_DAY, 3, 0],
        ["logged", LOGGED_DAY, 13, 13],
    ]


def test_plan_deviations_subtract_planned_turn(query):
    rows = query("""
        select callsign, actions.course_action as flown, deviations.*
        from features.entry_exit_actions as actions
        join features.plan_deviations as deviations using (flight_id, sector_id, entered_at)
    """).set_index("callsign")
    on_plan, off_plan = rows.loc["OBEY"], rows.loc["STRAY"]
    assert (on_plan.flown, on_plan.course_action, on_plan.speed_action) == (1, 0, 0)
    assert on_plan.unplanned_course_change_deg == pytest.approx(0, abs=0.2)
    assert on_plan.exit_offset_nm < 0.1
    assert (off_plan.flown, off_plan.course_action, off_plan.vertical_action) == (0, -1, 0)
    # 135 NM past the corner, 20° off.
    assert off_plan.exit_offset_nm == pytest.approx(135 * np.sin(np.radians(20)), abs=0.5)


def test_match_plans_ranks_plans_by_containment_and_tracks_by_priority(query):
    # Every track is one report inside both plans. 10:40 is 10 min inside A and 40 min inside B.
    matches = query("""
        with plans as (
            select 'AB1' as callsign, 'LSZH' as origin, 'EGLL' as destination, *
            from (values
                ('A', timestamp '2024-03-01 09:00', timestamp '2024-03-01 10:50'),
                ('B', timestamp '2024-03-01 10:00', timestamp '2024-03-01 12:00')
            ) as periods (plan_flight_id, starts_at, ends_at)
        ),

        tracks as (
            select
                'AB1' as callsign, 'LSZH' as origin, 'EGLL' as destination, *,
                timestamp '2024-03-01 10:40' as first_seen_at, first_seen_at as last_seen_at
            from (values (1, 0), (2, 5), (3, 0)) as priorities (track_id, priority)
        )

        from intermediate.match_plans('plans', 'tracks', 0)
    """)
    assert matches.to_numpy().tolist() == [["B", 2]]
