"""Random sequences of loads and unloads equal a fresh load of the files that remain."""

import random
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from tests.support.traffic import make_box_wkt
from warehouse.readers.layouts import LAYOUTS
from warehouse.readers.load import load_files
from warehouse.readers.unload import remove_loads
from warehouse.store.database import list_table_names
from warehouse.store.workspace import Workspace

COMMAND_COUNT = 11
KIND_GROUPS = [
    ("tracks", "capacities"),
    ("plans", "configurations"),
    ("demand", "sectors"),
    ("clearances", "weather"),
    tuple(LAYOUTS),
]


def make_random_rows(rng, kind, key):
    """Return the rows of one record. Keys and values have few choices, so that files overlap."""
    day, value = f"2024-03-0{key}", rng.choice([1, 1, 2])
    position = {"latitude": 46, "longitude": 7, "altitude_ft": 30_000 + 1000 * value}
    period = rng.choice([{}, {}, {"valid_from": f"{day} 06:00", "valid_to": f"{day} 12:00"}])
    period = rng.choice([period, period, {"valid_from": "06:00", "valid_to": "12:00"}])
    times = [f"{day} 10:0{index}" for index in range(rng.choice([2, 2, 3]))]
    labels = dict.fromkeys(("callsign", "origin", "destination", "aircraft_type"), "A")
    match kind:
        case "tracks":
            return [{"timestamp": time, "icao24": "aaaaa1", **position} for time in times]
        case "clearances":
            return [
                {"issued_at": time, "callsign": "A", "kind": "level", "value": value}
                for time in times
            ]
        case "plans":
            plan = {
                "flight_id": key,
                "version": rng.choice(["filed", "flown"]),
                **labels,
                **position,
            }
            return [plan | {"sequence": index, "over_at": time} for index, time in enumerate(times)]
        case "demand":
            return [
                {"flight_id": key, "sector_id": value, "entered_at": time, "exited_at": time}
                for time in times
            ]
        case "sectors":
            sector = {
                "sector": rng.choice([key, f"STANDIN-{key}"]),
                "wkt": make_box_wkt(7, 46, 7 + value, 47),
            }
            return [sector | {"fl_min": index, "fl_max": index + 1} for index in range(len(times))]
        case "capacities":
            return [{"sector_id": key, "window_min": 60, "max_entries": value, **period}]
        case "configurations":
            return [{"sector_id": key, "open_sector_id": value, **period}]
    return [
        {"valid_at": time, "wind_east_kt": value, "wind_north_kt": 0, **position} for time in times
    ]


def write_random_file(rng, kind, path):
    keys = rng.sample([1, 2, 3], rng.randint(1, 3))
    rows = [row for key in keys for row in make_random_rows(rng, kind, key)]
    if len(rows) > 1 and rng.random() < 0.3:
        invalid_row = rng.choice(rows)
        typed_names = [
            field.name for field in LAYOUTS[kind].fields if field.type in ("timestamp", "level")
        ]
        invalid_row[rng.choice(typed_names)] = "invalid"
    pd.DataFrame(rows).to_csv(path, index=False)


def read_state(workspace):
    """Return the rows of each raw and inactive table, with each load's rank in place of its id."""
    with workspace.connect() as connection:
        return {
            name: Counter(
                connection.execute(f"""
                    select columns(lambda name: name not in ('load_id', 'loaded_at', 'file'))
                    from {name}
                    left join (
                        select load_id, rank() over (order by load_id) as rank from raw.loads
                    ) using (load_id)
                """).fetchall()
            )
            for name in list_table_names(connection)
            if name.startswith(("raw.", "inactive."))
        }


def read_days(workspace):
    """Return the digest of each table and day, and the rows in force by table and day."""
    rows_by_day = {}
    with workspace.connect() as connection:
        digests = connection.execute(
            "select (relation, day), digest from meta.day_digests"
        ).fetchall()
        for layout in LAYOUTS.values():
            day_column = "day" if layout.date_column else "null"
            query = f"select {day_column}, * exclude (load_id) from raw.{layout.table}"
            for day, *values in connection.execute(query).fetchall():
                rows_by_day.setdefault((f"raw.{layout.table}", day), Counter())[*values] += 1
    return dict(digests), rows_by_day


def load_kind(workspace, kind, paths):
    return load_files(workspace, kind, paths, provenance="assumed")


@pytest.mark.parametrize(("seed", "kinds"), list(enumerate(KIND_GROUPS)))
def test_random_sequence_equals_fresh_load_of_remaining_files(workspace, tmp_path, seed, kinds):
    rng, paths_by_kind = random.Random(seed), {kind: [] for kind in kinds}
    for step in range(COMMAND_COUNT):
        old_digests, old_rows = read_days(workspace)
        with workspace.connect() as connection:
            load_ids = [
                load_id for (load_id,) in connection.sql("select load_id from raw.loads").fetchall()
            ]
        if step % 3 == 2:
            remove_loads(workspace, rng.sample(load_ids, rng.randint(1, min(2, len(load_ids)))))
        else:
            kind = kinds[(step - step // 3) % len(kinds)]
            paths = [tmp_path / f"{step}_{index}.csv" for index in range(rng.randint(1, 3))]
            for path in paths:
                write_random_file(rng, kind, path)
            paths_by_kind[kind] += paths
            report = load_kind(workspace, kind, [rng.choice(paths_by_kind[kind]), *paths])
            assert report.read_count == (
                report.row_counts[kind] + report.known_count + report.rejected_counts.total()
            )
        digests, rows = read_days(workspace)
        for key in {*old_rows, *rows}:
            assert old_rows.get(key) == rows.get(key) or old_digests.get(key) != digests.get(key)

        if step in (COMMAND_COUNT // 3 + 1, COMMAND_COUNT - 1):
            fresh_workspace = Workspace(tmp_path / f"fresh_{step}").create()
            with workspace.connect() as connection:
                loads = connection.sql(
                    "select kind, file from raw.loads order by load_id"
                ).fetchall()
            # Unloading can make two loads of one file adjacent; a copy keeps the second a load.
            for index, (kind, file) in enumerate(loads):
                load_kind(fresh_workspace, kind, [Path(file).copy(tmp_path / f"copy_{index}.csv")])
            state, fresh_state = read_state(workspace), read_state(fresh_workspace)
            assert state == fresh_state
