"""Capacities and configurations that recur by weekday and time of day."""

import pytest

from tests.support.input_files import configure_mapping, fetch_rows, load_content
from tests.support.traffic import make_straight_track
from tests.support.workspaces import load_rows
from warehouse.errors import SectorwiseError
from warehouse.readers.unload import remove_loads
from warehouse.readers.weekdays import parse_weekdays

HEADER = "sector_id,window_min,max_entries"
PERIODS_QUERY = """
    select strftime(valid_from, '%a %H:%M') || strftime(valid_to, ' %a %H:%M')
    from raw.{} order by valid_from
"""


def load_traffic(workspace, day):
    load_rows(workspace, "tracks", make_straight_track("4b1815", f"{day} 12:00", (46, 7), 100, 60))


def fetch_periods(workspace, table="capacities"):
    return [period for (period,) in fetch_rows(workspace, PERIODS_QUERY.format(table))]


@pytest.mark.parametrize(
    ("text", "expected"),
    {
        "Mon-Fri": "12345",
        "sat, Sun": "67",
        "Fr to Mo": "1567",
        "1.3.5..": "135",
        "2-4": "234",
        "daily": "1234567",
        "0": None,
        "T": None,
        "holidays": None,
    }.items(),
)
def test_parse_weekdays_returns_iso_numbers(text, expected):
    assert parse_weekdays(text) == expected


def test_daily_period_follows_days_with_traffic(workspace):
    report = load_content(workspace, "capacities", f"{HEADER},from,to\nA,60,1,06:00,12:00\n")
    assert (report.row_counts, fetch_periods(workspace)) == ({"capacities": 1}, [])
    load_traffic(workspace, "2024-07-03")
    days = ("Mon", "Tue", "Wed", "Thu", "Fri")
    assert fetch_periods(workspace) == [f"{day} 06:00 {day} 12:00" for day in days]
    remove_loads(workspace, [2])
    assert fetch_periods(workspace) == []


def test_overnight_period_respects_weekdays_and_validity(workspace):
    load_traffic(workspace, "2024-07-03")
    content = (
        "open_sector_id,sector_id,weekdays,daily_from,daily_to,valid_to\n"
        "AB,A,Wed-Sun,2200,05:00,2024-07-05 01:00\n"
    )
    load_content(workspace, "configurations", content)
    expected = ["Wed 22:00 Thu 05:00", "Thu 22:00 Fri 01:00"]
    assert fetch_periods(workspace, "configurations") == expected


def test_local_period_follows_daylight_saving(workspace):
    load_traffic(workspace, "2024-03-31")
    workspace = configure_mapping(workspace, "capacities", 'time_zone = "Europe/Zurich"')
    content = f'{HEADER},weekdays,daily_from,daily_to\nA,60,1,"Sat,Sun",06:00,24:00\n'
    load_content(workspace, "capacities", content)
    assert fetch_periods(workspace) == ["Sat 05:00 Sat 23:00", "Sun 04:00 Sun 22:00"]


def test_contradiction_on_shared_weekday_is_refused(workspace):
    with pytest.raises(SectorwiseError, match=r"different rows for sector_id A.*weekdays 5"):
        load_content(
            workspace, "capacities", f"{HEADER},weekdays\nA,60,1,Mon-Fri\nA,60,2,Fri-Sun\n"
        )
