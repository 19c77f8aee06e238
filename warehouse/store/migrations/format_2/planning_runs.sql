-- The losses in sectors are a subgroup of the losses.
update results.metrics
set target = 'losses', subgroup = 'in sectors'
where job = 'planning' and target = 'losses in sectors';

-- The facts that only the summary stated become values in `data`.
update results.runs as runs
set data = json_merge_patch(runs.data, json_object(
    'flight_count_by_basis', totals.flight_count_by_basis,
    'total_delay_s', totals.total_delay_s,
    'max_flight_hours',
    try_cast(regexp_extract(runs.summary, 'first (\S+) flight hours', 1) as double)
))
from (
    select run_id, histogram(basis) as flight_count_by_basis, sum(delay_s) as total_delay_s
    from results.planning_flights
    group by run_id
) as totals
where runs.run_id = totals.run_id;
