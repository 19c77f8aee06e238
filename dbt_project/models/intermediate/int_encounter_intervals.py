"""One row per pair of flights and time slice in which they are within the encounter limits."""

from itertools import pairwise
from typing import Any

MAX_SEGMENTS_PER_PART = 8_000_000
"""A day with more segments is searched in parts of whole hours, which bounds the memory use."""
SEGMENT_COUNT_SQL = """
    create or replace temp table flight_numbers as
    select flight_id, row_number() over (order by flight_id) as flight
    from all_track_runs
    where day between getvariable('day') - 1 and getvariable('day')
    group by flight_id;

    select coalesce(sum(point_count), 0) from all_track_runs where day = getvariable('day')
"""
SEGMENTS_SQL = """
    select
        flight,
        (epoch_us(starts_at) - epoch_us(getvariable('day'))) / 1e6 as starts_s,
        (epoch_us(ends_at) - epoch_us(getvariable('day'))) / 1e6 as ends_s,
        columns('^(start|end)_(latitude_deg|longitude_deg|altitude_ft)$'),
        columns('^(lateral|vertical)_(noise|interpolation)_')
    from all_segments inner join flight_numbers using (flight_id)
    where day between getvariable('day') - 1 and getvariable('day')
        and ends_at > getvariable('day') + to_seconds({0} - {margin_s})
        and starts_at < getvariable('day') + to_seconds({1} + {margin_s})
        and not is_last
"""
VISITS_SQL = """
    select
        flight,
        volume_name,
        (epoch_us(entered_at) - epoch_us(getvariable('day'))) / 1e6 as entered_s,
        (epoch_us(exited_at) - epoch_us(getvariable('day'))) / 1e6 as exited_s
    from all_volume_visits inner join flight_numbers using (flight_id)
    where day between getvariable('day') - 1 and getvariable('day')
"""
INTERVALS_SQL = r"""
    select
        getvariable('day') as day,
        flights_a.flight_id as flight_a_id,
        flights_b.flight_id as flight_b_id,
        getvariable('day') + to_microseconds((columns('(.*)_s$') * 1e6)::bigint) as "\1_at",
        columns('_(nm|ft|deg|kt|fpm|ratio)$'),
        {statuses}[status_code::integer + 1] as separation_status,
        is_minimum_assumed::boolean as is_minimum_assumed
    from encounter_intervals
    inner join flight_numbers as flights_a on flight_a = flights_a.flight
    inner join flight_numbers as flights_b on flight_b = flights_b.flight
"""


def model(dbt: Any, session: Any) -> Any:
    """Search the track segments of the build day for encounters, and assess them."""
    dbt.config(
        materialized="daily", meta={"spills": False, "looks_ahead": False, "settings": "separation"}
    )

    import numpy as np

    from warehouse.build.python_models import fetch_arrays, read_build_settings, register_arrays
    from warehouse.features.separation_assessment import SEPARATION_STATUSES, assess_encounters
    from warehouse.store.database import fetch_scalar

    session.register("all_segments", dbt.ref("int_track_segments"))
    session.register("all_track_runs", dbt.ref("int_track_runs"))
    session.register("all_volume_visits", dbt.ref("int_minima_volume_visits"))
    settings = read_build_settings(session).separation
    part_count = min(1 + fetch_scalar(session, SEGMENT_COUNT_SQL) // MAX_SEGMENTS_PER_PART, 24)
    visits = fetch_arrays(session, VISITS_SQL)
    parts = [
        assess_encounters(
            fetch_arrays(
                session, SEGMENTS_SQL.format(*during_s, margin_s=settings.max_report_interval_s)
            ),
            visits,
            during_s,
            settings,
        )
        for during_s in pairwise(np.linspace(0, 24, part_count + 1).round() * 3600)
    ]
    intervals = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    register_arrays(session, "encounter_intervals", intervals)
    return session.sql(INTERVALS_SQL.format(statuses=list(SEPARATION_STATUSES)))
