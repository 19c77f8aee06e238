"""The models on a real day of Swiss ADS-B reports."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from ml.actions.dataset import VISIT_KEY, read_training_visits
from ml.actions.inputs import CONTEXT_COLUMNS, ENTRY_STATE_COLUMNS
from tests.support.workspaces import load_rows, run_query
from warehouse.build.builder import build_workspace
from warehouse.readers.load import load_files
from warehouse.store.workspace import Workspace


@pytest.fixture(scope="module")
def swiss_workspace(real_data, tmp_path_factory):
    """A built workspace with the Swiss tracks and sectors."""
    workspace = Workspace(tmp_path_factory.mktemp("swiss"))
    load_files(workspace, "tracks", [real_data / "swiss" / "tracks_2018-08-01.json.gz"])
    load_files(workspace, "sectors", [real_data / "swiss" / "sectors.geojson"])
    build_workspace(workspace, test=True, quiet=True)
    return workspace


def test_swiss_day_has_expected_flight_count_and_no_separation_loss(swiss_workspace):
    assert len(run_query(swiss_workspace, "from marts.flights")) == 1244
    losses = run_query(swiss_workspace, "from marts.encounters")["is_separation_loss"]
    assert len(losses) > 1000
    assert not losses.any()


def test_visits_agree_with_shapely(swiss_workspace, real_data):
    expected = pd.read_csv(real_data / "swiss" / "expected_sector_visits.csv", dtype=str)
    for end in ("entered_at", "exited_at"):
        expected[end] = pd.to_datetime(expected[end]).dt.tz_localize(None)
    expected = expected[expected["exited_at"] - expected["entered_at"] >= pd.Timedelta("60s")]
    actual = run_query(
        swiss_workspace, "from marts.sector_visits join marts.flights using (flight_id)"
    )
    pairs = expected.reset_index().merge(actual, on=["icao24", "sector_id"])
    is_match = pd.concat(
        [(pairs[f"{end}_x"] - pairs[f"{end}_y"]).abs() for end in ("entered_at", "exited_at")],
        axis=1,
    ).max(axis=1) <= pd.Timedelta("5s")
    assert pairs.loc[is_match, "index"].nunique() >= 0.98 * len(expected)
    assert len(actual) <= 1.02 * 1988


def test_entry_features_do_not_depend_on_later_reports(swiss_workspace, real_data, tmp_path):
    """Perturb every report after `cutoff_at`, and compare the features of earlier entries."""
    cutoff_at = pd.Timestamp("2018-08-01 11:40:05")
    tracks = run_query(
        swiss_workspace, "from raw.track_points where hour(recorded_at) between 8 and 12"
    )
    elapsed_min = ((tracks["recorded_at"] - cutoff_at) / pd.Timedelta("1min")).clip(lower=0)
    drift_per_min = {
        "latitude_deg": 0.003,
        "altitude_ft": 40,
        "groundspeed_kt": 3,
        "track_deg": -0.5,
    }
    perturbed_workspace = Workspace(tmp_path)
    perturbed_columns = {
        name: tracks[name] + rate * elapsed_min for name, rate in drift_per_min.items()
    }
    load_rows(
        perturbed_workspace,
        "tracks",
        tracks.assign(**perturbed_columns).drop(columns="position_age_s"),
    )
    load_files(perturbed_workspace, "sectors", [real_data / "swiss" / "sectors.geojson"])
    build_workspace(
        perturbed_workspace,
        options=["--select", "+entry_histories +entry_surroundings +entry_winds"],
        quiet=True,
    )

    original, perturbed = (
        read_training_visits(workspace, 10_000, 0).set_index(VISIT_KEY)
        for workspace in (swiss_workspace, perturbed_workspace)
    )
    visit_keys = original.index.intersection(perturbed.index)
    entered_at = visit_keys.get_level_values("entered_at")
    visit_keys = visit_keys[
        (entered_at > cutoff_at - pd.Timedelta("30min")) & (entered_at <= cutoff_at)
    ]
    features = [*ENTRY_STATE_COLUMNS, *CONTEXT_COLUMNS]
    assert_frame_equal(original.loc[visit_keys, features], perturbed.loc[visit_keys, features])
    assert (
        original.loc[visit_keys, "exited_at"] != perturbed.loc[visit_keys, "exited_at"]
    ).sum() >= 5
