-- One row per identity that is another's aircraft, with the period that others already cover.
-- Two aircraft converge from a distance, whereas duplicates coincide whenever both are seen.
{% set lag = 'to_seconds(' ~ setting('tracks.duplicate_lag_s') ~ ')' %}

with tracklets as (
    select * from {{ ref('int_identity_tracklets') }}
),

runs as (
    select distinct
        day,
        track_run,
        identity_id
    from tracklets
),

candidates as (
    select
        least(own.identity_id, other.identity_id) as identity_id,
        greatest(own.identity_id, other.identity_id) as other_id,
        sum(pairs.lagged_count) as lagged_count,
        sum(pairs.exact_count) as exact_count
    from {{ ref('int_coincident_runs') }} as pairs
    inner join runs as own on pairs.day = own.day and pairs.track_run = own.track_run
    inner join runs as other on pairs.day = other.day and pairs.other_track_run = other.track_run
    where own.identity_id != other.identity_id
    group by all
    having sum(pairs.lagged_count) > 1
),

common_periods as (
    select
        candidates.*,
        sum(greatest({{ compute_overlap_s(
            'own.first_report_at', 'own.last_report_at', 'other.first_report_at', 'other.last_report_at'
        ) }}, 0)) // 60 as common_min,
        -- Aircraft with different callsigns can be in close trail, so no lag is allowed.
        if(bool_and(own.callsign != other.callsign), exact_count, lagged_count) as match_count
    from candidates
    inner join tracklets as own on candidates.identity_id = own.identity_id
    inner join tracklets as other on candidates.other_id = other.identity_id
    group by candidates.identity_id, candidates.other_id, lagged_count, exact_count
),

links as (
    select
        unnest([identity_id, other_id, identity_id, other_id]) as identity_id,
        unnest([other_id, identity_id, identity_id, other_id]) as linked_id
    from common_periods
    where match_count >= greatest({{ setting('tracks.duplicate_min_share') }} * common_min, 2)
),

identities as (
    select
        identity_id,
        min(first_report_at) as first_seen_at,
        max(last_report_at) as last_seen_at,
        row_number() over (
            order by
                count(flight_key) = 0, count(callsign) = 0,
                first_seen_at - last_seen_at, first_seen_at, identity_id
        ) as preference
    from tracklets
    semi join links using (identity_id)
    group by identity_id
),

-- The preferred identity of each connected component names the flight.
primaries as (
    with recursive reachable as (
        select
            identity_id,
            linked_id
        from links
        union distinct
        select
            reachable.identity_id,
            links.linked_id
        from reachable
        inner join links on reachable.linked_id = links.identity_id
    )

    select
        reachable.identity_id,
        arg_min(reachable.linked_id, identities.preference) as flight_id
    from reachable
    inner join identities on reachable.linked_id = identities.identity_id
    group by reachable.identity_id
),

covered_periods as (
    select
        *,
        min(first_seen_at) over preferred as covered_from,
        max(last_seen_at) over preferred as covered_to
    from primaries
    inner join identities using (identity_id)
    window preferred as (
        partition by flight_id order by preference rows between unbounded preceding and 1 preceding
    )
)

select
    identity_id,
    flight_id,
    -- An identity that outlasts the others only by its lag adds nothing.
    if(first_seen_at >= covered_from - {{ lag }}, least(first_seen_at, covered_from), covered_from)
        as duplicate_from,
    if(last_seen_at <= covered_to + {{ lag }}, greatest(last_seen_at, covered_to), covered_to)
        as duplicate_to
from covered_periods
where identity_id != flight_id
