"""One row per observed hotspot and grid step, with its flights, centroid and raw metrics."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

MARGIN_S = 3 * 3600
"""A day's partition has the hotspots that start in it, tracked this far past midnight."""
POINTS_QUERY = """
    create or replace temp view window_points as
    select *, (epoch(sampled_at) - {start_s}) / {step_s} as step from all_points
    where day between getvariable('day') - 1 and getvariable('day') + 1
        and step between 0 and {last_step} and altitude_ft >= {floor_ft};

    create or replace temp table flight_indices as
    select flight_id, aircraft_type, row_number() over (order by flight_id) - 1 as flight
    from all_flights semi join window_points using (flight_id);

    select flight, step::bigint as step, {state_columns}
    from window_points inner join flight_indices using (flight_id)
    order by step, flight
"""
AIRCRAFT_TYPES_QUERY = "select list(aircraft_type order by flight) from flight_indices"
SNAPSHOTS_QUERY = """
    with flight_lists as (
        select snapshot, list_sort(list(flight_id)) as flight_ids
        from members inner join flight_indices using (flight)
        group by snapshot
    ),

    interpolated_counts as (
        select snapshot, count(*) as interpolated_flight_count
        from members
        inner join snapshots using (snapshot)
        inner join flight_indices using (flight)
        inner join window_points as points
            on flight_indices.flight_id = points.flight_id and snapshot_at = sampled_at
        where is_interpolated
        group by snapshot
    ),

    snapshots_with_flights as (
        from snapshots
        inner join flight_lists using (snapshot)
        left join interpolated_counts using (snapshot)
    ),

    ids as (
        select
            hotspot,
            min(snapshot_at)::date as day,
            strftime(min(snapshot_at), '%Y%m%d-%H%M%S-')
            || regexp_replace(arg_min(flight_ids[1], snapshot_at), '-[0-9]+-[0-9]+$', '')
                as hotspot_id
        from snapshots_with_flights
        group by hotspot
    )

    select
        ids.day,
        ids.hotspot_id,
        snapshot_at,
        sector_id,
        unit,
        flight_ids,
        len(flight_ids) as flight_count,
        list_filter(flight_ids, lambda id: not list_contains(previous_ids, id))
            as joined_flight_ids,
        list_filter(previous_ids, lambda id: not list_contains(flight_ids, id)) as left_flight_ids,
        split_sources.hotspot_id as split_from_id,
        merge_targets.hotspot_id as merged_into_id,
        latitude_deg,
        longitude_deg,
        altitude_ft,
        boundary_wkt,
        {metric_columns},
        coalesce(interpolated_flight_count, 0) as interpolated_flight_count
    from (
        select
            *,
            lag(flight_ids, 1, flight_ids) over (partition by hotspot order by snapshot_at)
                as previous_ids
        from snapshots_with_flights
    ) as lagged
    inner join ids using (hotspot)
    left join ids as split_sources on split_from = split_sources.hotspot
    left join ids as merge_targets on merged_into = merge_targets.hotspot
"""


def model(dbt: Any, session: Any) -> Any:
    """Detect and measure the hotspots within `MARGIN_S` of the build day."""
    dbt.config(materialized="daily", meta={"spills": False})

    import numpy as np

    from warehouse.build.python_models import fetch_arrays, read_build_settings
    from warehouse.core.prediction.state import SAMPLE_COLUMNS
    from warehouse.core.units import S_PER_DAY
    from warehouse.features.hotspots.clusters import find_hotspots
    from warehouse.features.hotspots.grid_traffic import STATE_WIDTH, GridTraffic
    from warehouse.features.hotspots.metrics import METRIC_NAMES
    from warehouse.features.hotspots.parameters import build_hotspot_parameters
    from warehouse.features.hotspots.snapshots import (
        SnapshotContext,
        build_metric_inputs,
        get_performance_categories,
        tabulate_snapshots,
    )
    from warehouse.store.airspaces import read_airspace
    from warehouse.store.database import fetch_scalar

    session.register("all_points", dbt.ref("resampled_points"))
    session.register("all_flights", dbt.ref("int_tracked_flights"))
    # `read_airspace` reads these two models.
    dbt.ref("stg_sector_volumes")
    dbt.ref("sector_openings")

    parameters = build_hotspot_parameters(read_build_settings(session))
    midnight_s = fetch_scalar(session, "select epoch(getvariable('day'))")
    start_s = (midnight_s - MARGIN_S) // parameters.step_s * parameters.step_s
    end_s = midnight_s + S_PER_DAY + MARGIN_S
    columns = SAMPLE_COLUMNS[:STATE_WIDTH]
    points = fetch_arrays(
        session,
        POINTS_QUERY.format(
            start_s=start_s,
            step_s=parameters.step_s,
            last_step=(end_s - start_s) / parameters.step_s,
            floor_ft=parameters.minima.floor_ft,
            state_columns=", ".join(f"coalesce({name}, 'nan') as {name}" for name in columns),
        ),
    )
    states = np.column_stack([points.pop(name) for name in columns])
    traffic = GridTraffic(points["flight"], points["step"], states)
    categories = get_performance_categories(fetch_scalar(session, AIRCRAFT_TYPES_QUERY) or [])
    airspace = read_airspace(session, start_s, end_s)
    context = SnapshotContext(start_s, airspace, categories, parameters)
    with ThreadPoolExecutor(1) as pool:
        hotspots = pool.submit(find_hotspots, traffic, parameters)
        metric_inputs = build_metric_inputs(traffic, context)
    snapshots, members = tabulate_snapshots(metric_inputs, hotspots.result(), context)
    session.register("snapshots", snapshots)
    session.register("members", members)
    return session.sql(SNAPSHOTS_QUERY.format(metric_columns=", ".join(METRIC_NAMES)))
