-- One row per day, aircraft type and altitude band in which flights climbed or descended.
{{ config(materialized='daily', meta={'spills': false, 'looks_ahead': false}) }}

{% set band_ft = setting('prediction.rate_band_ft') %}
{% set level_fpm = setting('prediction.level_rate_fpm') %}

with segments as (
    select
        day,
        flight_id,
        start_altitude_ft,
        end_altitude_ft,
        end_altitude_ft - start_altitude_ft as altitude_change_ft,
        {{ compute_elapsed_s('starts_at', 'ends_at') }} / 60 as duration_min
    from {{ ref('int_track_segments') }}
    where
        {{ in_build_day() }}
        -- Require a reported rate too, because altitude noise also produces steep segments.
        and abs(vertical_rate_fpm) >= {{ level_fpm }}
        and altitude_change_ft * sign(vertical_rate_fpm) >= {{ level_fpm }} * duration_min
        and duration_min > 0
        and is_interpolated is not true
),

crossings as (
    select
        day,
        flight_id,
        (floor((start_altitude_ft + end_altitude_ft) / 2 / {{ band_ft }}) + 0.5) * {{ band_ft }}
            as altitude_ft,
        altitude_change_ft > 0 as is_climb,
        -- Decimal addition is associative, so the sum is deterministic.
        abs(sum(altitude_change_ft::decimal(18, 3))) / sum(duration_min::decimal(18, 8)) as rate_fpm
    from segments
    group by all
    having
        max(greatest(start_altitude_ft, end_altitude_ft))
        - min(least(start_altitude_ft, end_altitude_ft)) >= {{ band_ft }} / 2
)

select
    crossings.day,
    coalesce(flights.aircraft_type, 'ZZZZ') as aircraft_type,
    crossings.altitude_ft,
    count(*) filter (is_climb) as climb_count,
    median(rate_fpm) filter (is_climb) as climb_fpm,
    count(*) filter (not is_climb) as descent_count,
    median(rate_fpm) filter (not is_climb) as descent_fpm,
    flights.provenance
from crossings
inner join {{ ref('int_tracked_flights') }} as flights using (flight_id)
group by all
