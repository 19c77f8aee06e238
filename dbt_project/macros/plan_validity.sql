{#
    Select each row of `events` with the plan_flight_id, version and known_at of the plan revision
    in force at `timestamp`. `events` must have a tracked flight_id. With `join_type='left'`, a row
    with no plan in force is kept.
#}
{% macro join_plan_in_force(events, timestamp, join_type='inner') %}
    select events.*, revisions.plan_flight_id, revisions.version, revisions.known_at
    from {{ events }} as events
    {{ join_type }} join (
        select flights.flight_id, plan_flight_id, version, known_at, valid_from, valid_to
        from {{ ref('int_plan_revisions') }} as revisions
        inner join {{ ref('flights') }} as flights using (plan_flight_id)
        where {{ in_build_day(before=1, after=1, day='revisions.day') }}
    ) as revisions
        on events.flight_id = revisions.flight_id
        and {{ timestamp }} >= revisions.valid_from
        and {{ timestamp }} < revisions.valid_to
{% endmacro %}


{# Test whether the relations `a` and `b` refer to the same plan revision. #}
{% macro is_same_revision(a, b) -%}
    {{ a }}.plan_flight_id = {{ b }}.plan_flight_id
    and {{ a }}.version = {{ b }}.version
    and {{ a }}.known_at is not distinct from {{ b }}.known_at
{%- endmacro %}


{# Select the usable legs of filed and regulated plans within one day of the build day. #}
{% macro select_usable_legs() %}
    select
        flight_id as plan_flight_id, version, known_at,
        columns('^(next_)?(over_at|latitude_deg|longitude_deg|altitude_ft)$')
    from {{ ref('stg_plan_points') }}
    where {{ in_build_day(before=1, after=1) }}
        and version != 'flown' and leg_drop_reason is null and next_over_at > over_at
{% endmacro %}
