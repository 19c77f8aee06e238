-- One row per tracklet, with the flight that it belongs to once duplicate identities are merged.
with tracklets as (
    select
        tracklets.* exclude (identity_id, flight_key),
        coalesce(duplicates.flight_id, tracklets.identity_id) as flight_id,
        duplicates.duplicate_from,
        duplicates.duplicate_to
    from {{ ref('int_identity_tracklets') }} as tracklets
    left join {{ ref('int_duplicate_identities') }} as duplicates using (identity_id)
),

duplicate_counts as (
    select
        tracklets.day,
        tracklets.track_run,
        tracklets.first_report_at,
        count(*) as duplicate_count
    from {{ ref('stg_linked_reports') }} as reports
    inner join tracklets using (day, track_run)
    where
        tracklets.duplicate_from is not null and {{ is_duplicate_report() }}
        and reports.starts_at between tracklets.first_report_at and tracklets.last_report_at
    group by all
)

select tracklets.* replace (point_count - coalesce(duplicate_count, 0) as point_count)
from tracklets
left join duplicate_counts using (day, track_run, first_report_at)
