{# Add run_number, which the `intervals` of one key share while no gap exceeds `max_gap_s`. #}
{% macro number_runs(intervals, keys, starts_at, ends_at, max_gap_s) %}
    select
        * exclude (previous_end_at),
        count(*) filter ({{ compute_elapsed_s('previous_end_at', starts_at) }} > {{ max_gap_s }})
            over (partition by {{ keys }} order by {{ starts_at }}, {{ ends_at }}) as run_number
    from (
        select
            *,
            max({{ ends_at }}) over (
                partition by {{ keys }} order by {{ starts_at }}, {{ ends_at }}
                rows between unbounded preceding and 1 preceding
            ) as previous_end_at
        from {{ intervals }}
    )
{% endmacro %}


{# Merge the `visits` that have equal `keys` and that touch or overlap. #}
{% macro merge_visits(visits, keys) %}
    {%- set keys = keys | join(', ') %}
    select
        {{ keys }},
        min(entered_at) as entered_at,
        max(exited_at) as exited_at,
        first(is_entry_seen order by entered_at, is_entry_seen) as is_entry_seen,
        last(is_exit_seen order by exited_at, is_exit_seen desc) as is_exit_seen
    from (
        {{ number_runs(visits, keys, 'entered_at', 'exited_at', setting('visits.sliver_s')) }}
    )
    group by {{ keys }}, run_number
{% endmacro %}


{#
    Split each key's timeline at every bound of its validity `periods`. The rows (key, valid_from,
    valid_to) cover all time, from the minimum timestamp to the maximum.
#}
{% macro split_timeline(periods, key) %}
    select {{ key }}, valid_from, lead(valid_from) over (partition by {{ key }} order by valid_from) as valid_to
    from (
        select distinct
            {{ key }},
            unnest([valid_from, valid_to, {{ get_min_timestamp() }}, {{ get_max_timestamp() }}]) as valid_from
        from {{ periods }}
    )
    qualify valid_to is not null
{% endmacro %}


{# Return the sentinels for open-ended periods. Unlike infinity, they fit in a data frame. #}
{% macro get_min_timestamp() -%} timestamp '1900-01-01' {%- endmacro %}
{% macro get_max_timestamp() -%} timestamp '2200-01-01' {%- endmacro %}

{# Select valid_from and valid_to, with the sentinels in place of nulls. #}
{% macro bound_validity_period() -%}
    greatest(valid_from, {{ get_min_timestamp() }}) as valid_from,
    least(valid_to, {{ get_max_timestamp() }}) as valid_to
{%- endmacro %}


{# Compute the overlap of two periods in seconds. A negative value is the gap between them. #}
{% macro compute_overlap_s(a_from, a_to, b_from, b_to) -%}
    {{ compute_elapsed_s('greatest(' ~ a_from ~ ', ' ~ b_from ~ ')', 'least(' ~ a_to ~ ', ' ~ b_to ~ ')') }}
{%- endmacro %}


{#
    Apply hysteresis to the `visits` of flights during their jittery `tracklets`. A flight that
    returns to a sector within `visits.jitter_s` has not left it, and has not meanwhile visited a
    sector that it reached later.
#}
{% macro merge_boundary_jitter(visits, tracklets) %}
    with returns as (
        select
            *,
            lag(exited_at) over same_sector as left_at,
            coalesce(
                is_entry_seen and entered_at <= left_at + to_seconds({{ setting('visits.jitter_s') }}),
                false
            ) as is_early_return
        from {{ visits }}
        window same_sector as (partition by flight_id, sector_id order by entered_at)
    ),

    flagged_returns as (
        select
            *,
            is_early_return and exists (
                from {{ tracklets }} as tracklets
                where tracklets.flight_id = returns.flight_id
                    and returns.entered_at between first_report_at and last_report_at
            ) as is_jitter
        from returns
    ),

    chains as (
        select
            *,
            max(entered_at) filter (not is_jitter)
                over (partition by flight_id, sector_id order by entered_at) as chain_entered_at
        from flagged_returns
    )

    select
        flight_id,
        sector_id,
        min(entered_at) as entered_at,
        max(exited_at) as exited_at,
        arg_min(is_entry_seen, entered_at) as is_entry_seen,
        arg_max(is_exit_seen, entered_at) as is_exit_seen
    from chains
    anti join (from chains where is_jitter) as excursions
        on chains.flight_id = excursions.flight_id
        and chains.chain_entered_at > excursions.chain_entered_at
        and chains.entered_at + (chains.exited_at - chains.entered_at) / 2
            between excursions.left_at and excursions.entered_at
    group by flight_id, sector_id, chain_entered_at
{% endmacro %}


{#
    The rule that entry counts and demand share: a track that is lost in a sector and next seen in
    that sector has not left it. `direction` is lag to test the gap before a visit, and lead for the
    gap after it. The query must define the window `route` over one flight's visits.
#}
{% macro is_same_visit_after_gap(direction) -%}
    {%- set own, other = ('is_entry_seen', 'is_exit_seen') if direction == 'lag' else ('is_exit_seen', 'is_entry_seen') -%}
    coalesce(
        {{ direction }}(sector_id) over route = sector_id
        and not ({{ own }} or {{ direction }}({{ other }}) over route),
        false
    )
{%- endmacro %}
