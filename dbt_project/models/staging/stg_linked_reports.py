"""One row per position report, with its drop_reason or else its segment to the next report."""

from typing import Any

REPORTS_PER_BATCH = 200_000
"""Approximate number of reports tracked at a time, chosen to fit the CPU cache."""
BATCHES_PER_PART = 40
"""Number of batches fetched at a time, which bounds peak memory."""
LABELS_QUERY = f"""
    create or replace temp table batched_labels as
    with aircraft as (
        select
            aircraft_id,
            coalesce(flight_key, '') as key_or_empty,
            (row_number() over by_id)::integer as aircraft,
            (sum(sum(report_count)) over by_id)::bigint // {REPORTS_PER_BATCH} as batch_number,
            batch_number // {BATCHES_PER_PART} as part,
            (batch_number % {BATCHES_PER_PART})::utinyint as batch
        from all_labels
        where day = getvariable('day')
        group by aircraft_id, key_or_empty
        window by_id as (order by aircraft_id, key_or_empty)
    )

    from all_labels inner join aircraft using (aircraft_id)
    where day between getvariable('day') - 1 and getvariable('day') + 1
        and coalesce(flight_key, '') = key_or_empty;

    select coalesce(list(distinct part order by part), [0]) from batched_labels
"""
REPORTS_QUERY = """
    select
        batch, aircraft, label_id, epoch_us(recorded_at) as recorded_us,
        coalesce(columns('_(deg|ft|kt|fpm)$'), 'nan'),
        coalesce(position_age_s, 0) as position_age_s, coalesce(on_ground, false) as on_ground,
        flight_key is not null as has_flight_key
    from all_reports as reports
    inner join batched_labels as labels
        on reports.day = labels.day
        and reports.provenance = labels.provenance
        and reports.aircraft_key is not distinct from labels.aircraft_key
        and reports.icao24 is not distinct from labels.icao24
        and reports.callsign is not distinct from labels.callsign
        and reports.origin is not distinct from labels.origin
        and reports.destination is not distinct from labels.destination
        and reports.aircraft_type is not distinct from labels.aircraft_type
    where part = {part}
        and recorded_at >= make_timestamp({from_us}) and recorded_at < make_timestamp({to_us})
"""
LINKED_REPORTS_QUERY = """
    select
        make_timestamp(start_us)::date as day,
        label_id,
        if(reason = 0, track_run, null) as track_run,
        case {reasons} end as drop_reason,
        make_timestamp(start_us) as starts_at,
        make_timestamp(end_us) as ends_at,
        columns('^(start|end)_(latitude|longitude)_deg$'),
        nullif(columns('^(start|end)_.*_ft$'), 'nan'),
        is_first,
        end_us = start_us as is_last,
        nullif(columns('^(groundspeed_kt|track_deg|vertical_rate_fpm)$'), 'nan'),
        columns('^lacks_'),
        columns('^(lateral|vertical)_(noise|interpolation)_'),
        end_us - start_us > {dense_gap_us} as is_interpolated,
        is_smoothed,
        track_number
    from linked_reports
"""


def model(dbt: Any, session: Any) -> Any:
    """Return an iterator of relations with the build day's reports, one per group of aircraft."""
    dbt.config(materialized="daily", meta={"spills": False, "settings": "tracks"})

    from warehouse.build.python_models import fetch_chunks, read_build_settings, register_batches
    from warehouse.features.tracking.linking import compute_margin_s, link_batches
    from warehouse.features.tracking.reports import DROP_REASONS
    from warehouse.store.database import fetch_scalar

    session.register("all_reports", dbt.source("raw", "track_points"))
    session.register("all_labels", dbt.ref("stg_track_labels"))
    settings = read_build_settings(session).tracks
    midnight_us = fetch_scalar(session, "select epoch_us(getvariable('day'))")
    from_us = midnight_us - int(compute_margin_s(settings) * 1e6)
    to_us = midnight_us + int((86_400 + compute_margin_s(settings)) * 1e6)
    reason_cases = (
        f"when reason = {code} then '{name}'" for code, name in enumerate(DROP_REASONS, 1)
    )
    linked_reports_query = LINKED_REPORTS_QUERY.format(
        reasons=" ".join(reason_cases), dense_gap_us=int(settings.dense_gap_s * 1e6)
    )

    def link_part(part: int) -> Any:
        reports = fetch_chunks(
            session, REPORTS_QUERY.format(part=part, from_us=from_us, to_us=to_us)
        )
        register_batches(session, "linked_reports", link_batches(reports, settings))
        return session.sql(linked_reports_query)

    return map(link_part, fetch_scalar(session, LABELS_QUERY))
