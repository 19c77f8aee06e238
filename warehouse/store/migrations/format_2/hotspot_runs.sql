-- A skill metric's lead time is a column.
update results.metrics
set lead_min = split_part(target, ' ', 1)::double
where job = 'hotspots' and target like '% min';

-- A forecast run counts its caveats by code. Format 1 has them only as lines of the summary, each
-- followed by its count unless it applied to every forecast.
update results.runs
set data = json_merge_patch(data, patches.patch)
from (
    with phrases (code, phrase) as (
        values
        ('no_ground_truth', 'No tracks follow the forecast'),
        ('learned_trajectories', 'Flights with no plan follow'),
        ('tracks_only_learned', 'in sight are predicted from their tracks'),
        ('tracks_only_extrapolated', 'in sight are carried straight on'),
        ('plans_only', 'No flight is in sight'),
        ('no_sectors', 'No sectors are in force'),
        ('assumed_errors', 'Probabilities rest on assumed errors'),
        ('self_calibrated', 'With little earlier traffic')
    ),

    lines as (
        select
            run_id,
            json_array_length(data, 'issued_at') as issue_count,
            unnest(string_split(summary, chr(10))) as line
        from results.runs
        where job = 'hotspots' and command = 'forecast'
    )

    select
        run_id,
        json_object(
            'caveats', json_group_object(code, coalesce(
                try_cast(regexp_extract(line, '\((\d+) of the forecasts\)$', 1) as bigint),
                issue_count::bigint
            )),
            'tracks_only_horizon_min',
            max(try_cast(regexp_extract(line, 'reaches only (\S+) minutes', 1) as double))
        ) as patch
    from lines
    inner join phrases on contains(line, phrase)
    group by run_id
) as patches
where runs.run_id = patches.run_id;
