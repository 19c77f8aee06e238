-- A metric's look-ahead is a column, and so are the bounds of the gain's interval.
update results.metrics
set lead_min = split_part(target, ' ', 1)::double
where job = 'trajectories' and target like '% min';

update results.metrics
set low = bounds.low, high = bounds.high
from (
    select
        run_id,
        model,
        target,
        max(value) filter (metric = 'gain_low') as low,
        max(value) filter (metric = 'gain_high') as high
    from results.metrics
    where job = 'trajectories'
    group by run_id, model, target
) as bounds
where
    metrics.metric = 'gain' and metrics.run_id = bounds.run_id
    and metrics.model = bounds.model and metrics.target = bounds.target;

delete from results.metrics
where job = 'trajectories' and metric in ('gain_low', 'gain_high');

update results.runs
set data = json_merge_patch(data, json_object(
    'usable_from', ((data ->> 'held_out_from')::timestamp + interval 1 hour)::varchar
))
where job = 'trajectories';
