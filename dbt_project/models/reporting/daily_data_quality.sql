-- One row per day with position reports: their quality, and the analyses that they support.
with days as (
    select
        day,
        sum(report_count)::bigint as report_count,
        sum(dropped_count)::bigint as dropped_count,
        sum(segment_count)::bigint as segment_count,
        sum(tracked_s) as tracked_s,
        sum(tracked_s) / nullif(sum(segment_count), 0) as mean_interval_s,
        sum(tracked_s) / nullif(sum(tracked_s + gap_s), 0) as coverage_share,
        sum(interpolated_s) / nullif(sum(tracked_s), 0) as interpolated_share,
        sum(precise_s) filter (layer != 'low')
        / nullif(sum(tracked_s) filter (layer != 'low'), 0) as precise_share,
        sum(dropped_count) / sum(report_count) as dropped_share
    from {{ ref('data_quality') }}
    group by day
)

{% set shares = {
    'counts': 'coverage_share', 'manoeuvres': '1 - interpolated_share', 'separation': 'precise_share'
} %}

select
    *,
{% for analysis, share in shares.items() %}
    case
        when {{ share }} >= {{ setting('quality.sufficient_share') }} then 'yes'
        when {{ share }} >= {{ setting('quality.partial_share') }} then 'partly'
        else 'no'
    end as supports_{{ analysis }}{{ ',' if not loop.last }}
{% endfor %}
from days
