"""One row per flight and 5 s step in the selected sectors and days, with neighbours and mode."""

from typing import Any

# A null sector_id selects every sector.
CHOICES_SQL = "select list(sector_id) from all_choices where day = getvariable('day')"
# Selecting an elementary sector selects each open sector that contains it.
OPEN_SECTORS_SQL = """
    select list(distinct open_sector_id) from all_openings as openings
    inner join all_choices as choices
        on choices.sector_id in (openings.sector_id, openings.open_sector_id)
    where day = getvariable('day')
"""
WAYPOINTS_SQL = """
    create or replace temp table route_points as
    select
        flights.flight_id,
        revisions.valid_from,
        points.latitude_deg,
        points.longitude_deg,
        points.altitude_ft,
        row_number() over (order by flights.flight_id, valid_from, sequence) - 1 as point
    from all_plan_points as points
    inner join all_plan_revisions as revisions
        on points.flight_id = revisions.plan_flight_id
        and points.version = revisions.version
        and points.known_at is not distinct from revisions.known_at
    inner join all_flights as flights on points.flight_id = flights.plan_flight_id
    where points.day between getvariable('day') - 1 and getvariable('day') + 1
        and valid_from is not null;

    select latitude_deg, longitude_deg from route_points order by point
"""
# Only logged clearances are features: a manoeuvre is inferred from the reports that follow it.
REPORTS_SQL = """
    create or replace temp table period_reports as
    select * from all_points
    where day between getvariable('day') - 1 and getvariable('day') + 1
        and epoch(recorded_at) between {from_s} and {to_s} and altitude_ft >= {floor_ft}
        and groundspeed_kt > 0 and track_deg is not null;

    create or replace temp table flight_numbers as
    select flight_id, row_number() over (order by flight_id) - 1 as flight
    from (select distinct flight_id from period_reports);

    with routes as (
        select
            flight_id, valid_from, min(point) as next_point, max(point) + 1 as end_point,
            max(altitude_ft) as planned_ft
        from route_points
        group by flight_id, valid_from
    ),

    logged_clearances as (
        select distinct
            flight_id,
            acted_at,
            arg_max(level_ft, (acted_at, level_ft)) over preceding_actions as cleared_ft,
            max(if(kind = 'level', epoch(acted_at), null)) over preceding_actions
                as level_cleared_s,
            max(if(kind = 'speed', epoch(acted_at), null)) over preceding_actions
                as speed_cleared_s,
            max(if(kind = 'course', epoch(acted_at), null)) over preceding_actions
                as course_cleared_s
        from all_actions
        where day between getvariable('day') - 1 and getvariable('day') and source = 'logged'
        window preceding_actions as (partition by flight_id order by acted_at)
    )

    select
        flight, epoch(recorded_at) as at_s, latitude_deg, longitude_deg, altitude_ft,
        groundspeed_kt, track_deg, coalesce(vertical_rate_fpm, 0) as vertical_rate_fpm,
        coalesce(columns('_point$'), 0), coalesce(columns('cleared|planned'), 'nan')
    from period_reports as reports
    inner join flight_numbers using (flight_id)
    asof left join routes on reports.flight_id = routes.flight_id and recorded_at >= valid_from
    asof left join logged_clearances
        on reports.flight_id = logged_clearances.flight_id and recorded_at > acted_at
    order by flight, at_s
"""
FLIGHT_IDS_SQL = "select list(flight_id order by flight) from flight_numbers"
LABELLED_STATES_SQL = """
    create or replace temp table state_flags as
    select
        flight_id,
        make_timestamp((at_s * 1e6)::bigint) as state_at,
        list_bool_or(list_transform(
            neighbours,
            lambda neighbour: neighbour.route_near_s <= {resolution_s}
                and neighbour.route_nm < {resolution_nm}
        )) as has_route_conflict
    from states;

    -- Of simultaneous clearances, keep the most informative: level, then speed, then course.
    with actions as (
        select
            actions.flight_id,
            acted_at,
            if(kind = 'course', 'direct', kind) as kind,
            case kind
                when 'level' then level_ft - before.altitude_ft
                when 'speed' then after.groundspeed_kt - before.groundspeed_kt
                else (after.track_deg - before.track_deg + 540) % 360 - 180
            end as size
        from all_actions as actions
        asof left join period_reports as before
            on actions.flight_id = before.flight_id and acted_at >= before.recorded_at
        asof left join period_reports as after
            on actions.flight_id = after.flight_id
            and acted_at + to_seconds({response_s}) >= after.recorded_at
        left join state_flags
            on actions.flight_id = state_flags.flight_id
            and state_at = time_bucket(interval 5 second, acted_at - interval 1 microsecond)
        where actions.day between getvariable('day') - 1 and getvariable('day') + 1
            and not is_cancellation and (has_route_conflict or not {resolutions_only})
        qualify row_number() over (
            partition by actions.flight_id, acted_at
            order by kind = 'level' desc, kind = 'speed' desc, size
        ) = 1
    ),

    action_timings as (
        select
            state_flags.flight_id,
            state_at,
            epoch(next_action.acted_at - state_at) as next_action_s,
            epoch(state_at - last_action.acted_at) as last_action_s,
            coalesce(next_action_s <= {reaction_s}, false) as has_reaction,
            next_action.kind,
            next_action.size
        from state_flags
        asof left join actions as next_action
            on state_flags.flight_id = next_action.flight_id
            and state_at <= next_action.acted_at
        asof left join actions as last_action
            on state_flags.flight_id = last_action.flight_id and state_at > last_action.acted_at
    )

    select
        getvariable('day') as day,
        states.flight_id,
        state_at,
        case when neighbour_count = 0 then 'C0' when has_reaction then 'C1' else 'C2' end
            as mode,
        case when sector_neighbour_count = 0 then 'C0' when has_reaction then 'C1' else 'C2' end
            as sector_mode,
        if(has_reaction, kind, 'none') as action,
        if(has_reaction, size, null)::float as action_size,
        next_action_s::float as next_action_s,
        last_action_s::float as last_action_s,
        (
            select coalesce(max(source), 'inferred') from all_actions
            where day = getvariable('day')
        ) as label_source,
        sector_id,
        states.* exclude (flight_id, flight, at_s, sector)
    from states
    inner join action_timings
        on states.flight_id = action_timings.flight_id and at_s = epoch(state_at)
    inner join sector_numbers using (sector)
"""


def model(dbt: Any, session: Any) -> Any:
    """Compute and label the states of the build day, if any of its sectors is selected."""
    dbt.config(materialized="daily", meta={"spills": False})

    import numpy as np
    import pyarrow as pa

    from warehouse.build.python_models import fetch_arrays, read_build_settings
    from warehouse.build.state import list_built_relations
    from warehouse.features.reactions.recorded_traffic import (
        RecordedTraffic,
        attach_flight_ids,
        build_selection_mask,
        compute_day_periods,
        compute_states,
    )
    from warehouse.features.reactions.sightings import sightings_of
    from warehouse.features.reactions.states import STATE_SCHEMA
    from warehouse.store.airspaces import read_airspace
    from warehouse.store.database import fetch_scalar

    session.register("all_choices", dbt.source("meta", "reaction_choices"))
    choices = fetch_scalar(session, CHOICES_SQL)
    # Most days have no selection. Once the table exists, they must not add to the build time.
    if not choices and "features.reaction_states" in list_built_relations(session):
        return session.sql("from features.reaction_states where false")

    session.register("all_points", dbt.ref("track_points"))
    session.register("all_flights", dbt.ref("flights"))
    session.register("all_plan_points", dbt.ref("plan_points"))
    session.register("all_plan_revisions", dbt.ref("int_plan_revisions"))
    session.register("all_actions", dbt.ref("controller_actions"))
    session.register("all_openings", dbt.ref("sector_openings"))
    dbt.ref("stg_sector_volumes")  # read by `read_airspace`

    settings = read_build_settings(session)
    day_start_s = fetch_scalar(session, "select epoch(getvariable('day'))")
    states_period_s, (from_s, to_s) = compute_day_periods(day_start_s, settings.neighbours)
    # With no selection the period is empty, so the queries only determine the column types.
    reports_sql = REPORTS_SQL.format(
        from_s=from_s, to_s=to_s if choices else from_s - 1, floor_ft=settings.separation.floor_ft
    )
    waypoints = np.column_stack(list(fetch_arrays(session, WAYPOINTS_SQL).values()))
    reports = sightings_of(**fetch_arrays(session, reports_sql))
    blocks, sector_ids = [STATE_SCHEMA.empty_table()], [None]
    if choices:
        airspace = read_airspace(session, from_s, to_s)
        sector_ids = list(airspace.sector_ids)
        selected_ids = (fetch_scalar(session, OPEN_SECTORS_SQL) or []) if all(choices) else None
        is_selected = build_selection_mask(sector_ids, selected_ids)
        traffic = RecordedTraffic(reports, waypoints, airspace.volumes, is_selected)
        blocks += compute_states(traffic, *states_period_s, settings)

    flight_ids = pa.array(fetch_scalar(session, FLIGHT_IDS_SQL) or [], pa.string())
    states = attach_flight_ids(pa.concat_tables(blocks), flight_ids)
    session.register("states", states.combine_chunks())
    sector_numbers = {
        "sector": [*range(len(sector_ids) - 1), -1],
        "sector_id": pa.array(sector_ids, pa.string()),
    }
    session.register("sector_numbers", pa.table(sector_numbers))
    return session.sql(LABELLED_STATES_SQL.format(**settings.neighbours.model_dump()))
