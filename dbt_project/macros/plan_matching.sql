{#
    Create the DuckDB table macro `intermediate.match_plans(plans, tracks, margin_s)`, which returns
    one-to-one pairs of plan_flight_id and track_id. It is stored in the database because forecasts
    call it from Python, on the plans and reports known at one time.

    `plans` and `tracks` name relations or CTEs. Both have callsign, origin and destination.
    `plans` also has plan_flight_id, starts_at and ends_at, and `tracks` has track_id,
    first_seen_at, last_seen_at and priority.

    A pair is a candidate if it shares a callsign or both aerodromes, neither callsign nor origin
    differs, and the two periods are at most `margin_s` apart. Each track selects the plan that it
    overlaps most. Each plan then selects one of those tracks, by `priority` and then by overlap.
#}
{% macro create_plan_matching_macro() %}
    create schema if not exists intermediate;
    create or replace macro intermediate.match_plans(plans_name, tracks_name, margin_s) as table
    {%- set normalized = "* replace (" ~ sectorwise.normalize_callsign('callsign') ~ " as callsign)" %}
    with _match_plans as (select {{ normalized }} from query_table(plans_name)),

    _match_tracks as (select {{ normalized }} from query_table(tracks_name)),

    _match_candidates as (
        {% for keys in ['callsign', 'origin, destination'] %}
            select
                plan_flight_id,
                track_id,
                priority,
                {{ sectorwise.compute_overlap_s('starts_at', 'ends_at', 'first_seen_at', 'last_seen_at') }}
                    as overlap_s,
                -- Ranks the plans that contain the whole track, whose overlaps are equal.
                least(ends_at - first_seen_at, last_seen_at - starts_at) as containment
            from _match_plans as plan
            inner join _match_tracks as track using ({{ keys }})
            where overlap_s >= -margin_s
                and coalesce(plan.origin = track.origin, true)
                and coalesce(plan.callsign = track.callsign, true)
            {{ 'union all' if loop.first }}
        {% endfor %}
    ),

    _match_best_plans as (
        from _match_candidates
        qualify row_number() over (
            partition by track_id order by overlap_s desc, containment desc, plan_flight_id
        ) = 1
    )

    select plan_flight_id, track_id
    from _match_best_plans
    qualify row_number() over (
        partition by plan_flight_id order by priority desc, overlap_s desc, track_id
    ) = 1
{% endmacro %}


{# Remove the leading zeros of a flight number, which plans and transponders pad differently. #}
{% macro normalize_callsign(callsign) -%}
    regexp_replace({{ callsign }}::varchar, '^([A-Z]{3})0+([0-9])', '\1\2')
{%- endmacro %}
