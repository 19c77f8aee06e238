{# Round `altitude_ft` to a multiple of 1,000 ft if it is within `tracks.level_snap_ft` of one. #}
{% macro snap_to_level_ft(altitude_ft) -%}
    if(
        abs({{ altitude_ft }} - round({{ altitude_ft }} / 1000) * 1000) <= {{ setting('tracks.level_snap_ft') }},
        round({{ altitude_ft }} / 1000) * 1000,
        {{ altitude_ft }}
    )
{%- endmacro %}


{# Return the sign of `change`, or 0 if its magnitude is at most the setting `threshold_name`. #}
{% macro classify_action(change, threshold_name) -%}
    if(abs({{ change }}) <= {{ setting(threshold_name) }}, 0, sign({{ change }}))::tinyint
{%- endmacro %}


{#
    Select each row of `events` with the segment of the same `key` that contains `timestamp`.
    No segment lasts over `max_duration_s`, so it starts in the timestamp's bucket of that length
    or in the previous one. An as-of join gives the same rows, but sorts every segment.
#}
{% macro join_segment_at(events, segments, key, timestamp, max_duration_s) %}
    {%- set bucket_us = (1000000 * max_duration_s) | int + 1 %}
    select events.* exclude (bucket), segments.* exclude ({{ key }})
    from {{ segments }} as segments
    inner join (
        select *, epoch_us({{ timestamp }}) // {{ bucket_us }} - unnest([0, 1]) as bucket from {{ events }}
    ) as events
        on segments.{{ key }} = events.{{ key }}
        and epoch_us(segments.starts_at) // {{ bucket_us }} = events.bucket
        and segments.starts_at <= events.{{ timestamp }}
        and segments.ends_at > events.{{ timestamp }}
{% endmacro %}


{# Whether a report's segment meets the period in which another identity covers its aircraft. #}
{% macro is_duplicate_report() -%}
    coalesce(ends_at >= duplicate_from and starts_at <= duplicate_to, false)
{%- endmacro %}


{#
    Select the build day's rows of the CTE `visits` with interpolated_s, their time on interpolated
    segments, and is_entry_interpolated, whether they begin inside one.
#}
{% macro add_interpolated_time(visits) %}
    select
        visits.*,
        coalesce(sum(
            epoch_us(least(visits.exited_at, segments.ends_at))
            - epoch_us(greatest(visits.entered_at, segments.starts_at))
        ) filter (segments.starts_at is not null), 0) / 1e6 as interpolated_s,
        count(*) filter (segments.starts_at < visits.entered_at) > 0 as is_entry_interpolated
    from {{ visits }} as visits
    left join (
        select flight_id, starts_at, ends_at from {{ ref('int_track_segments') }}
        where {{ in_build_day(before=1, after=1) }} and is_interpolated
    ) as segments
        on visits.flight_id = segments.flight_id
        and visits.entered_at < segments.ends_at
        and visits.exited_at > segments.starts_at
    where visits.day = {{ build_day() }}
    group by all
{% endmacro %}
