-- The ends of a gain's interval are columns of its row, in place of two more metric rows.
update results.metrics as gains
set low = bounds.low, high = bounds.high
from (
    select
        run_id,
        model,
        regexp_replace(metric, '_(low|high)$', '') as metric,
        max(value) filter (ends_with(metric, '_low')) as low,
        max(value) filter (ends_with(metric, '_high')) as high
    from results.metrics
    where job = 'detection' and regexp_matches(metric, '_gain_(low|high)$')
    group by all
) as bounds
where gains.run_id = bounds.run_id and gains.model = bounds.model and gains.metric = bounds.metric;

delete from results.metrics
where job = 'detection' and regexp_matches(metric, '_gain_(low|high)$');
