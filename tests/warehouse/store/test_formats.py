"""A workspace stored by a released version opens whole, with usable models."""

import shutil
import tarfile
from pathlib import Path

import duckdb
import pytest
from pandas.testing import assert_frame_equal

from tests.support.workspaces import run_cli, run_plain_dbt, run_query
from warehouse.store.database import list_table_names
from warehouse.store.workspace import Workspace

ARCHIVE_PATH = Path(__file__).parent / "formats" / "format_1.tar.xz"
SOURCE_COLUMNS_QUERY = """
    select schema_name, table_name, column_name, data_type, is_nullable from duckdb_columns()
    where schema_name in ('inactive', 'meta', 'raw', 'results') order by all
"""
RESHAPED_TABLES = {"results.metrics", "results.runs"}
"""The migration rewrites their rows, so they are checked separately."""


def extract_workspace(directory):
    with tarfile.open(ARCHIVE_PATH) as archive:
        archive.extractall(directory)
    return Workspace(directory / "workspace")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A read-only connection to the database as it was released."""
    database_path = extract_workspace(tmp_path_factory.mktemp("released")).database
    with duckdb.connect(database_path, read_only=True) as connection:
        yield connection


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    """The released workspace after plain `dbt build`, with no Sectorwise command before it."""
    workspace = extract_workspace(tmp_path_factory.mktemp("upgraded"))
    run_plain_dbt(workspace, "build")
    return workspace


def assert_same_rows(released, workspace, table_name, columns="*"):
    expected = released.sql(f"select {columns} from {table_name} order by all").df()
    column_list = ", ".join(f'"{name}"' for name in expected)
    actual = run_query(workspace, f"select {column_list} from {table_name} order by all")
    assert_frame_equal(actual, expected, obj=table_name, rtol=1e-5, atol=1e-3)


def test_migrated_schema_equals_new_schema(workspace, tmp_path):
    migrated = extract_workspace(tmp_path / "old")
    assert_frame_equal(
        run_query(migrated, SOURCE_COLUMNS_QUERY), run_query(workspace, SOURCE_COLUMNS_QUERY)
    )


def test_migration_keeps_raw_rows_runs_and_results(released, tmp_path):
    migrated = extract_workspace(tmp_path)
    for name in sorted(list_table_names(released) - RESHAPED_TABLES):
        if name.startswith(("raw.", "results.")):
            assert_same_rows(released, migrated, name)
    assert_same_rows(released, migrated, "results.runs", "* exclude data")
    # Interval bounds were rows of their own, and are now columns.
    values_query = "select distinct run_id, value from results.metrics where isfinite(value)"
    migrated_query = "select run_id, unnest([value, low, high]) from results.metrics"
    with migrated.connect() as connection:
        migrated_values = set(connection.sql(migrated_query).fetchall())
    assert set(released.sql(values_query).fetchall()) <= migrated_values


def test_rebuilt_tables_equal_released_tables(released, upgraded):
    prefixes = ("marts.", "features.", "main.")
    compared_names = list_table_names(released) - {"features.reaction_states"}
    table_names = sorted(name for name in compared_names if name.startswith(prefixes))
    assert {"main.regulars", "marts.flights"} <= set(table_names)
    table_names.remove("marts.encounters")
    for name in table_names:
        assert_same_rows(released, upgraded, name)


def test_rebuilt_encounters_differ_only_by_rounding_artefacts(released, upgraded):
    """The release took some instants at exactly 2,000 ft for encounters, or for parts of them."""
    expected = released.sql("from marts.encounters where ended_at > started_at").df()
    actual = run_query(upgraded, "from marts.encounters")[list(expected)]
    pairs = actual.merge(expected, on=["flight_a_id", "flight_b_id"], suffixes=("", "_released"))
    pairs = pairs.query("started_at >= started_at_released and ended_at <= ended_at_released")
    assert len(pairs) == len(actual)
    assert len(pairs.groupby(["flight_a_id", "flight_b_id", "started_at_released"])) == len(
        expected
    )

    keys = ["flight_a_id", "flight_b_id", "started_at", "ended_at"]
    same_periods = actual[keys].merge(expected[keys])
    assert len(same_periods) >= 0.97 * len(expected)
    assert_frame_equal(
        same_periods.merge(actual), same_periods.merge(expected), rtol=1e-5, atol=1e-3
    )


def test_build_drops_renamed_intermediate_tables(released, upgraded):
    with upgraded.connect() as connection:
        dropped_names = list_table_names(released) - list_table_names(connection)
    assert "intermediate.int_flight_stretches" in dropped_names
    assert all(name.startswith("intermediate.") for name in dropped_names)


def test_rebuilt_reaction_states_differ_only_in_route_distances(released, upgraded):
    """The release measured route distances on a local plane, and not on WGS84."""
    columns = "* exclude (neighbours, sector_neighbours)"
    assert_same_rows(released, upgraded, "features.reaction_states", columns)
    query = """
        select flight_id, state_at, pair.flight_id as neighbour_id, pair.lateral_nm, pair.route_nm
        from features.reaction_states, unnest(neighbours) as pairs (pair) order by 1, 2, 3
    """
    assert_frame_equal(run_query(upgraded, query), released.sql(query).df(), atol=0.1)


def test_stored_models_reproduce_released_results(released, upgraded, tmp_path):
    workspace = Workspace(shutil.copytree(upgraded.path, tmp_path / "workspace"))
    scored_tables = {
        "actions": "action_predictions",
        "hotspots": "hotspot_scores",
        "detection": "conflict_probabilities",
        "reactions": "reaction_predictions",
    }
    # Without the user model, which may read results, a stored run does not trigger a build.
    (workspace.path / "models" / "regulars.sql").unlink()
    with workspace.connect(write=True) as connection:
        for name in (*scored_tables.values(), "hotspot_snapshot_scores", "hotspot_forecasts"):
            connection.execute(f"delete from results.{name}")
    for arguments in (
        *(("predict", job) for job in scored_tables),
        ("resolve", "--at", "2024-07-03T09:10"),
        ("plan", "--date", "2024-07-03"),
        ("balance", "--method", "neural", "--from", "2024-07-03", "--allow-overload"),
    ):
        process = run_cli(*arguments, "-w", workspace.path)
        assert process.returncode == 0, process.stdout + process.stderr
        assert "Stored as run" in process.stdout and "Warning" not in process.stderr, arguments
    for name in scored_tables.values():
        assert len(run_query(workspace, f"from results.{name}")), name
    for name in ("hotspot_scores", "hotspot_forecasts"):
        columns = "columns(lambda name: name not like '%run_id')"
        assert_same_rows(released, workspace, f"results.{name}", columns)
