-- A share's interval moves from `_low` and `_high` rows into its columns.
update results.metrics as shares
set low = lows.value, high = highs.value
from results.metrics as lows
inner join results.metrics as highs using (run_id, model, target)
where
    shares.job = 'resolution'
    and shares.metric in ('solved_share', 'first_try_share')
    and shares.run_id = lows.run_id
    and shares.model = lows.model
    and shares.target = lows.target
    and lows.metric = replace(shares.metric, '_share', '_low')
    and highs.metric = replace(shares.metric, '_share', '_high');

delete from results.metrics
where
    job = 'resolution'
    and metric in ('solved_low', 'solved_high', 'first_try_low', 'first_try_high');

-- A target such as 'complexity 50-60' becomes a target and a subgroup.
update results.metrics
set target = split_part(target, ' ', 1), subgroup = split_part(target, ' ', 2)
where job = 'resolution' and target like '% %';

-- The facts that only a run's summary or settings held move into its data.
update results.runs
set data = json_merge_patch(data, json_object(
    'test_from', regexp_extract(summary, 'held out, from (\S+ \S+) on', 1) || ':00',
    'large_from', (settings ->> 'large_from')::integer,
    'large_share', try_cast(regexp_extract(summary, '(\d+)% have', 1) as double) / 100,
    'requested_count',
    5 * ((settings ->> 'training_per_bin')::bigint + (settings ->> 'test_per_bin')::bigint),
    'requested_lead_min', (settings ->> 'lead_min')::double,
    'is_incomplete', contains(summary, 'That is all that was found'),
    'first_try_max_clearances', 3
))
where job = 'resolution' and command = 'train';

update results.runs
set data = json_merge_patch(data, json_object(
    'hotspot_count', (
        select count(*) from results.resolutions
        where resolutions.run_id = runs.run_id
    ),
    'resolved_count', (
        select count(*) from results.resolutions
        where resolutions.run_id = runs.run_id and resolutions.option_count > 0
    ),
    'has_agent', not contains(summary, 'The search had no agent'),
    'has_assumed_errors', contains(summary, 'errors are assumed'),
    'has_plans', not contains(summary, 'With no flight plans'),
    'horizon_min', try_cast(regexp_extract(summary, 'reaches only (\S+) minutes', 1) as double)
))
where job = 'resolution' and command = 'resolve';
