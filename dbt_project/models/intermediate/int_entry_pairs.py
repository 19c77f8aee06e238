"""One row per sector entry and flight already in that open sector, with their closest approach."""

from typing import Any

# Each plan revision of a flight gets an `intent` number, which the predictor takes as a flight id.
ENTRY_STATES_SQL = """
    create or replace temp table intents as
    select *, row_number() over (order by flight_id, version, known_at) as intent
    from (
        select distinct flight_id, version, known_at from all_entry_states
        where day = getvariable('day')
    );

    create or replace temp table entry_states as
    with day_states as not materialized (
        select *, flight_id = entrant_id as is_entrant from all_entry_states
        where day = getvariable('day')
    )

    select day_states.* exclude (day, version, known_at), intent
    from day_states
    semi join (from day_states where is_entrant) using (probed_at, sector_id, entrant_id)
    inner join intents
        on day_states.flight_id = intents.flight_id
        and day_states.known_at is not distinct from intents.known_at
        and day_states.version is not distinct from intents.version
    order by probed_at, sector_id, entrant_id, not is_entrant, intent;

    select * exclude (sector_id, entrant_id) replace (intent as flight_id) from entry_states
"""
PLANS_SQL = """
    select intent as flight_id, points.* exclude (flight_id)
    from intents
    inner join all_flights using (flight_id)
    inner join all_plan_points as points
        on plan_flight_id = points.flight_id
        and intents.version = points.version
        and intents.known_at = coalesce(points.known_at, timestamp '1900-01-01')
    where points.day between getvariable('day') - 1 and getvariable('day') + 1
"""
WEATHER_SQL = """
    from all_weather
    where valid_at between getvariable('day') - interval 6 hour
        and getvariable('day') + interval 30 hour
"""
PAIRS_SQL = """
    select
        getvariable('day') as day, sector_id, probed_at,
        flight_id as first_flight_id, entrant_id as second_flight_id,
        probed_at + to_microseconds((lead_s * 1e6)::bigint) as closest_at,
        lead_s, lateral_nm, vertical_ft, is_conflict = 1 as is_conflict
    from entry_states positional join approaches
    where lead_s >= {min_lead_s}
"""


def model(dbt: Any, session: Any) -> Any:
    """Probe each sector entry of the build day against the flights already in the sector."""
    dbt.config(materialized="daily", meta={"spills": False})

    from warehouse.build.python_models import read_build_settings, register_arrays
    from warehouse.core.prediction.predictor import TrajectoryPredictor
    from warehouse.core.separation import build_minima
    from warehouse.core.weather import build_weather_grid
    from warehouse.features.probes import probe_entries

    session.register("all_entry_states", dbt.ref("int_entry_traffic_states"))
    session.register("all_flights", dbt.ref("flights"))
    session.register("all_plan_points", dbt.ref("plan_points"))
    session.register("all_weather", dbt.source("raw", "weather"))
    entry_states, plans, weather = (
        session.sql(query).to_arrow_table() for query in (ENTRY_STATES_SQL, PLANS_SQL, WEATHER_SQL)
    )
    settings = read_build_settings(session)
    predictor = TrajectoryPredictor(settings.prediction, weather=build_weather_grid(weather))
    minima = build_minima(settings.separation)
    approaches = probe_entries(entry_states, plans, predictor, minima, settings.probes)
    register_arrays(session, "approaches", approaches)
    return session.sql(PAIRS_SQL.format(min_lead_s=settings.probes.min_lead_s))
