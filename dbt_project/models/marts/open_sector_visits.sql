-- One row per visit of a flight to an open sector: the airspace that one team is working.
{{ config(materialized='daily') }}

with visits as (
    select * from {{ ref('sector_visits') }}
    where {{ in_build_day(before=1, after=1) }}
),

clipped_visits as (
    select
        visits.flight_id,
        openings.open_sector_id as sector_id,
        greatest(visits.entered_at, openings.valid_from) as entered_at,
        least(visits.exited_at, openings.valid_to) as exited_at,
        visits.is_entry_seen and visits.entered_at >= openings.valid_from as is_entry_seen,
        visits.is_exit_seen and visits.exited_at <= openings.valid_to as is_exit_seen
    from visits
    inner join {{ ref('sector_openings') }} as openings
        on
            visits.sector_id = openings.sector_id
            and visits.entered_at < openings.valid_to
            and visits.exited_at > openings.valid_from
),

open_visits as (
    {{ merge_visits('clipped_visits', ['flight_id', 'sector_id']) }}
),

-- The times at which a flight enters an elementary sector, excluding the ends of coverage gaps.
entries as (
    select distinct
        flight_id,
        entered_at,
        true as is_entry
    from visits
    window route as (partition by flight_id order by entered_at, sector_id)
    qualify not {{ is_same_visit_after_gap('lag') }}
),

flagged_visits as (
    select
        entered_at::date as day,
        open_visits.*,
        {{ compute_elapsed_s('entered_at', 'exited_at') }} as duration_s,
        -- False if the visit starts only because the sector configuration changes.
        coalesce(entries.is_entry, false) as is_entry
    from open_visits
    left join entries using (flight_id, entered_at)
)

{{ add_interpolated_time('flagged_visits') }}
