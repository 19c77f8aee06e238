"""The European so6 day against the Bordeaux sectors, and SCAT's flights."""

import numpy as np
import pytest
import shapely

from tests.support.traffic import GEOD
from tests.support.workspaces import run_query
from warehouse.build.builder import build_workspace
from warehouse.readers.load import load_files
from warehouse.store.workspace import Workspace

STEP_S = 2


@pytest.fixture(scope="module")
def europe_workspace(real_data, tmp_path_factory):
    """A built workspace with the so6 profiles, SCAT's flights and the Bordeaux sectors."""
    workspace = Workspace(tmp_path_factory.mktemp("europe"))
    load_files(
        workspace, "tracks", [real_data / "europe" / "20180101_m3.so6.gz", real_data / "scat"]
    )
    load_files(workspace, "sectors", [real_data / "europe" / "bordeaux_sectors.csv"])
    build_workspace(workspace, test=True, quiet=True)
    return workspace


def test_profiles_become_flights_and_dropped_records_are_counted(europe_workspace):
    counts = run_query(
        europe_workspace, "select source, count(*) from marts.flights group by all order by all"
    )
    assert counts.to_numpy().tolist() == [["profile", 11_043], ["track", 10]]
    dropped = run_query(europe_workspace, "from marts.dropped_records where record like 'flown%'")
    reasons = dropped.groupby("drop_reason").record_count.sum()
    # The file has 251 segments that end before they begin; 26 of them only pass midnight.
    assert reasons["ends before it begins"] == pytest.approx(251 - 26, abs=5)
    assert {"spike", "too fast", "too high", "too steep"} <= set(reasons.index)


def test_time_in_sectors_agrees_with_sampled_geodesics(europe_workspace):
    flight_filter = (
        "flight_id in (select distinct flight_id from marts.sector_visits order by 1 limit 100)"
    )
    legs = run_query(
        europe_workspace,
        f"""
        select *, epoch(next_over_at - over_at) as duration_s from staging.stg_plan_points
        where leg_drop_reason is null and duration_s > 0 and {flight_filter}
        """,
    )
    counts = (legs.duration_s // STEP_S).astype(int)
    samples = legs.loc[legs.index.repeat(counts)]
    fraction = (samples.groupby(level=0).cumcount() + 0.5) * STEP_S / samples.duration_s
    start = samples.longitude_deg, samples.latitude_deg
    bearing, _, length = GEOD.inv(*start, samples.next_longitude_deg, samples.next_latitude_deg)
    longitude, latitude, _ = GEOD.fwd(*start, bearing, length * fraction)
    altitudes_ft = samples[["altitude_ft", "next_altitude_ft"]].to_numpy()
    snapped_ft = np.where(
        np.abs(altitudes_ft - altitudes_ft.round(-3)) <= 100, altitudes_ft.round(-3), altitudes_ft
    )
    level = (snapped_ft[:, 0] + fraction.to_numpy() * (snapped_ft[:, 1] - snapped_ft[:, 0])) / 100

    visits = run_query(europe_workspace, f"from marts.sector_visits where {flight_filter}")
    actual_s = visits.groupby("sector_id").duration_s.sum()
    for sector_id, volumes in run_query(europe_workspace, "from raw.sector_volumes").groupby(
        "sector_id"
    ):
        is_inside = np.any(
            [
                shapely.contains_xy(shapely.from_wkt(volume.wkt), longitude, latitude)
                & (level >= volume.fl_min)
                & (level < volume.fl_max)
                for volume in volumes.itertuples()
            ],
            axis=0,
        )
        expected_s = STEP_S * is_inside.sum()
        assert actual_s.get(sector_id, 0) == pytest.approx(expected_s, rel=0.01, abs=10)


def test_scat_plans_and_clearances_match_their_tracks(europe_workspace):
    flights = run_query(europe_workspace, "from marts.flights where source = 'track'")
    assert (flights.flight_id.str[4:10] == flights.plan_flight_id.str[-6:]).all()
    assert run_query(europe_workspace, "from marts.clearances").drop_reason.isna().all()
    assert set(
        run_query(europe_workspace, "from marts.controller_actions where day < '2017-01-01'").source
    ) == {"logged"}
