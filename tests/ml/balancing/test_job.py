"""`balance` and `train balancing` on a built workspace.

Sector X accepts one entry per 10 minutes. Flights P, Q and R all enter in the window from 10:00.
"""

import shutil
from datetime import datetime

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from apps.summaries import format_summary
from apps.summaries.balancing import format_overload_report
from ml.balancing.job import OverloadError, balance_demand
from ml.balancing.neural.dataset import read_training_cases
from ml.balancing.request import BalancingPeriod, BalancingRequest, CapacityCut
from ml.common.drivers import run_job
from tests.support.balancing import ReferenceLoadCounter, generate_tables, index_by_window
from tests.support.cli import invoke_command
from tests.support.traffic import make_box_wkt, make_straight_track
from tests.support.workspaces import load_rows, run_query
from warehouse.build.builder import build_workspace
from warehouse.errors import SectorwiseError
from warehouse.settings.balancing import BalancingSettings
from warehouse.store.workspace import Workspace

RANDOM_TABLES = generate_tables(4, flight_count=40, max_delay_min=60)


def parse_time(time_of_day, day=10):
    """Return `time_of_day` on `day` of March 2024."""
    return datetime.fromisoformat(f"2024-03-{day} {time_of_day}")


DEFAULT_PERIOD = BalancingPeriod(parse_time("00:00"), parse_time("00:00", day=11))
DEFAULT_PERIOD_OPTIONS = ["--from", "2024-03-10T01:00+01:00", "--to", "2024-03-11"]


def make_demand_row(flight_id, departure_time, entry_time, is_exempt=False):
    """Return a five-minute visit to sector X."""
    return {
        "flight_id": flight_id,
        "sector_id": "X",
        "departs_at": parse_time(departure_time),
        "exempt": is_exempt,
        "entered_at": parse_time(entry_time),
        "exited_at": parse_time(entry_time) + pd.Timedelta("5min"),
    }


def make_plan_rows(version, departure_time):
    """Return the two points of a plan that crosses sector X on 25 March."""
    flight = {"flight_id": "U", "callsign": "U", "origin": "LSGG", "destination": "LSZH"}
    flight |= {"aircraft_type": "A320", "version": version, "latitude": 46.5, "altitude_ft": 35_000}
    return [
        flight
        | {
            "sequence": sequence,
            "longitude": longitude_deg,
            "over_at": parse_time(departure_time, 25) + pd.Timedelta(minutes=12 * sequence),
        }
        for sequence, longitude_deg in enumerate((6.5, 8.5))
    ]


@pytest.fixture(scope="module")
def built_workspace(tmp_path_factory):
    """A shared, read-only workspace with demand, tracks and plans on different days."""
    workspace = Workspace(tmp_path_factory.mktemp("balancing")).create()
    demand = [
        make_demand_row("P", "09:00", "10:01"),
        make_demand_row("Q", "09:50", "10:04"),
        make_demand_row("R", "09:55", "10:08", is_exempt=True),
        make_demand_row("=S", "13:50", "14:00"),
        make_demand_row("T", "13:50", "14:09"),
    ]
    load_rows(workspace, "demand", demand)
    for scenario, max_entries in (("default", 1), ("high", 2.9)):
        capacity = {"sector_id": "X", "window_min": 10, "max_entries": max_entries}
        load_rows(workspace, "capacities", [capacity], scenario=scenario, provenance="assumed")

    load_rows(workspace, "demand", RANDOM_TABLES.visits)
    load_rows(workspace, "capacities", RANDOM_TABLES.capacities, scenario="random")
    load_rows(workspace, "configurations", RANDOM_TABLES.openings.query("open_sector_id == 'AB'"))

    # Three congested days for training, in a sector and a scenario that no other test uses.
    training_demand = [
        {"flight_id": f"{day}-{number}", "sector_id": "Z", "entered_at": entered_at}
        | {"exited_at": entered_at + pd.Timedelta("5min")}
        for day in (28, 29, 30)
        for number, entered_at in enumerate(
            pd.date_range(parse_time("10:00", day), periods=6, freq="2min")
        )
    ]
    load_rows(workspace, "demand", training_demand)
    capacity = {"sector_id": "Z", "window_min": 10, "max_entries": 2}
    load_rows(workspace, "capacities", [capacity], scenario="training")

    sector = {"sector": "X", "fl_min": 0, "fl_max": 999, "wkt": make_box_wkt(7, 46, 8, 47)}
    load_rows(workspace, "sectors", [sector])
    start_times = {
        "aaaaa1": parse_time("10:00"),
        "aaaaa2": parse_time("10:00", 20),
        "aaaaa3": parse_time("10:01", 20),
        "aaaaa4": parse_time("10:00", 25),
    }
    tracks = [
        make_straight_track(aircraft_id, starts_at, (46.5, 6.9), 90, 600)
        for aircraft_id, starts_at in start_times.items()
    ]
    load_rows(workspace, "tracks", pd.concat(tracks))
    plan_rows = make_plan_rows("filed", "10:00") + make_plan_rows("regulated", "10:30")
    load_rows(workspace, "plans", plan_rows)
    build_workspace(workspace)
    return workspace


@pytest.fixture
def workspace(built_workspace, tmp_path):
    """A writable copy of `built_workspace`."""
    return Workspace(shutil.copytree(built_workspace.path, tmp_path / "copy"))


def run_balancing(workspace, settings=None, **request_fields):
    """Balance 10 March, or the period in `request_fields`, and return the stored result."""
    request = BalancingRequest(**{"period": DEFAULT_PERIOD} | request_fields)
    settings = BalancingSettings(**settings or {})
    return run_job(workspace, lambda: balance_demand(workspace, request, settings), format_summary)


def read_result_table(workspace, result, table_name):
    """Return the stored rows of `result` in `results.<table_name>`."""
    return run_query(workspace, f"from results.{table_name} where run_id = {result.run_id}")


def get_delays(result):
    """Return the delay in minutes of each flight of `result`."""
    return result.tables["ground_delays"].set_index("flight_id")["delay_min"].to_dict()


def render_balancing_page():
    """Render the page. `AppTest` runs this function's source as a script."""
    from apps.dashboard.pages import balancing

    balancing.render_page()


def test_dbt_demand_and_overloads_match_reference(built_workspace):
    reference = ReferenceLoadCounter(RANDOM_TABLES)
    expected = reference.count_loads([0] * len(RANDOM_TABLES.flights))
    windows = run_query(built_workspace, "from marts.sector_demand where scenario = 'random'")
    assert index_by_window(windows, "demand") == expected
    assert index_by_window(windows, "capacity") == reference.capacities
    overloads = run_query(built_workspace, "from marts.overloads where scenario = 'random'")
    assert overloads["overload"].sum() == reference.compute_overload(expected) > 0


def test_demand_source_priority_is_demand_table_then_plans_then_tracks(workspace):
    sources = run_query(
        workspace,
        "select distinct day(day), source from marts.demand_visits where day(day) in (10, 20, 25)",
    )
    assert set(sources.itertuples(False)) == {(10, "demand"), (20, "flown"), (25, "plans")}
    (visit,) = run_query(workspace, "from marts.demand_visits where source = 'plans'").itertuples()
    assert visit.departs_at == parse_time("10:00", 25)
    assert visit.entered_at.round("min") == parse_time("10:03", 25)
    result = run_balancing(
        workspace, period=BalancingPeriod(parse_time("00:00", 20), parse_time("12:00", 20))
    )
    # Each flight enters 33 s after its first report, so the later one needs 9 min to reach 10:10.
    assert sorted(get_delays(result).values()) == [0, 9]
    assert "flown tracks" in result.summary


def test_stored_slots_visits_causes_and_bound_match_manual_solution(workspace):
    result = run_balancing(workspace)
    slots = read_result_table(workspace, result, "ground_delays").set_index("flight_id")
    assert slots.loc[["P", "Q"], "delay_min"].sum() == 25
    assert slots.loc[["R", "=S", "T"], "delay_min"].tolist() == [0, 0, 1]
    slot = slots.loc["T", ["new_departs_at", "held_by_sector_id", "held_by_starts_at"]]
    assert slot.tolist() == [parse_time("13:51"), "X", parse_time("14:00")]
    visits = read_result_table(workspace, result, "balanced_visits").set_index("flight_id")
    expected_times = [parse_time("14:10"), parse_time("14:15")]
    assert visits.loc["T", ["entered_at", "exited_at"]].tolist() == expected_times
    (totals,) = read_result_table(workspace, result, "schedules").itertuples()
    assert (totals.lower_bound, totals.gap_pct, totals.overload_before) == (26, 0, 3)
    assert result.provenance == {"recorded", "assumed"}
    assert result.summary.startswith("The capacities are assumed")


def test_first_served_assigns_slots_in_take_off_order(workspace):
    result = run_balancing(workspace, {"method": "first-served"})
    assert get_delays(result) == {"P": 9, "Q": 16, "R": 0, "=S": 0, "T": 1}


def test_rerun_freezes_slots_within_notice_and_reassigns_others(workspace):
    run_balancing(workspace, {"method": "first-served"})
    run_balancing(workspace, {"method": "scip"}, cuts=(CapacityCut("X", 50),), scenario="high")
    rerun = run_balancing(
        workspace, {"notice_min": 10}, present_at=parse_time("09:45"), scenario="high"
    )
    # P departed at 09:09. Q's slot is 10:06; it may now depart from 09:55, and enter at 10:09.
    assert get_delays(rerun) == {"P": 9, "Q": 5, "R": 0, "=S": 0, "T": 0}
    slot = read_result_table(workspace, rerun, "ground_delays").set_index("flight_id").loc["P"]
    assert (slot["status"], slot["held_by_sector_id"]) == ("frozen", "X")
    assert "1 flights have departed" in rerun.summary
    assert "from run 1." in rerun.summary


def test_overload_before_present_or_outside_period_is_ignored(workspace):
    from_noon = run_balancing(workspace, present_at=parse_time("12:00"))
    assert get_delays(from_noon) == {"P": 0, "Q": 0, "R": 0, "=S": 0, "T": 1}
    afternoon = run_balancing(
        workspace, period=BalancingPeriod(parse_time("14:03"), parse_time("14:04"))
    )
    assert get_delays(afternoon) == {"=S": 0, "T": 1}


def test_capacity_cut_applies_only_in_its_period(workspace):
    closure = CapacityCut("X*", 100, BalancingPeriod(parse_time("14:00"), parse_time("14:20")))
    result = run_balancing(workspace, scenario="high", cuts=(closure,))
    assert get_delays(result) == {"P": 0, "Q": 6, "R": 0, "=S": 20, "T": 11}
    assert result.summary.startswith("What if: X* cut by 100% from 2024-03-10 14:00:00 to ")


def test_overloaded_schedule_is_stored_only_if_allowed(workspace):
    with pytest.raises(OverloadError) as error:
        run_balancing(workspace, {"max_delay_min": 7})
    assert "at least 1 is unavoidable" in format_overload_report(error.value.result)
    assert run_query(workspace, "from results.runs").empty

    result = run_balancing(workspace, {"max_delay_min": 7}, allows_overload=True)
    (totals,) = read_result_table(workspace, result, "schedules").itertuples()
    assert (totals.is_valid, totals.overload_after, totals.total_delay_min) == (False, 1, 7)
    assert pd.isna(totals.gap_pct)
    assert "OVERLOADED" in result.summary
    assert "entries 2, capacity 1\n" in result.summary


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scenario": "storm"}, "default, high, random, training"),
        ({"scenario": "random"}, "check the names"),
        (
            {"period": BalancingPeriod(parse_time("00:00", 15), parse_time("01:00", 15))},
            "No flight",
        ),
        ({"present_at": parse_time("18:00")}, r"2024-03-10 14:14 UTC.*check --at"),
        ({"cuts": (CapacityCut("Y", 10),)}, "what-if"),
        ({"slots_run_id": 9}, "not a stored schedule"),
        ({"settings": {"method": "neural"}}, "train balancing"),
    ],
)
def test_invalid_request_raises_specific_error(built_workspace, arguments, message):
    with pytest.raises(SectorwiseError, match=message):
        run_balancing(built_workspace, **arguments)


def test_training_cases_partition_the_flights(built_workspace):
    cases = read_training_cases(built_workspace, BalancingSettings(scenario="random")).values()
    flight_ids = [flight_id for case in cases for flight_id in case.tables.flights["flight_id"]]
    assert sorted(flight_ids) == sorted(RANDOM_TABLES.flights["flight_id"])


def test_balance_command_reports_overloaded_windows(workspace):
    result = invoke_command(workspace, "balance", *DEFAULT_PERIOD_OPTIONS, "--max-delay", "7")
    assert result.exit_code != 0
    message = result.output + str(result.exception)
    assert "X 2024-03-10 10:00 to 10:10: entries 2, capacity 1" in message
    assert "Nothing was stored." in message


def test_balance_command_compares_methods_and_page_lists_them(workspace, monkeypatch):
    slots_path = workspace.path / "slots.csv"
    options = [*DEFAULT_PERIOD_OPTIONS, "--method", "all", "--output", str(slots_path)]
    result = invoke_command(workspace, "balance", *options)
    assert result.exit_code == 0, result.output
    assert "Skipped neural" in result.output
    slots = pd.read_csv(slots_path)
    assert slots["delay_min"].sum() == 26
    assert "'=S" in set(slots["flight_id"])

    monkeypatch.setenv("SECTORWISE_WORKSPACE", str(workspace.path))
    page = AppTest.from_function(render_balancing_page, default_timeout=60).run()
    assert not page.exception
    assert page.metric[0].value == "26 min"
    assert set(page.dataframe[-1].value["Method"]) == {"priced", "first-served", "scip", "nn-dcb"}
    assert any("**X** held it" in text.value for text in page.markdown)


def test_train_command_stores_networks_that_neural_method_uses(workspace):
    (workspace.path / "sectorwise.toml").write_text(
        "[balancing]\nscenario = 'training'\ntraining_days = 3\ntraining_epochs = 1\n"
        "training_solve_s = 0.2\nsweeps = 40\nrounds = 1\n"
    )
    training = invoke_command(workspace, "train", "balancing")
    assert training.exit_code == 0, training.output
    assert "Trained on 1 cases and tested on 1 later." in training.output

    options = [*DEFAULT_PERIOD_OPTIONS, "--scenario", "default", "--method", "neural"]
    balancing = invoke_command(workspace, "balance", *options)
    assert balancing.exit_code == 0, balancing.output
    assert "neural: 3 of 5 flights wait 26 min in all" in balancing.output
