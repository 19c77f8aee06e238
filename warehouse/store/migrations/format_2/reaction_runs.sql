-- A metric's setting moves from its target to `subgroup`, and its interval is filled in.
update results.metrics as metrics
set target = scores.target, subgroup = scores.setting, low = scores.low, high = scores.high
from results.reaction_scores as scores
where
    metrics.run_id = scores.run_id
    and metrics.model = scores.model
    and metrics.target = scores.setting || ' ' || scores.target
    and metrics.metric = scores."rows" || '_' || scores.metric;

-- A skipped setting is a record in `data`, in place of a sentence. At most one can be skipped.
update results.runs
set data = json_merge_patch(data, json_object(
    'note', null,
    'skipped_settings', case
        when (data ->> 'note') = '' then json_array()
        else json_array(json_object(
            'setting', regexp_extract(data ->> 'note', 'The (\S+) models', 1),
            'reacting_flight_count',
            try_cast(regexp_extract(data ->> 'note', 'there are (\d+)', 1) as integer),
            'min_reactions', try_cast(regexp_extract(data ->> 'note', 'need (\d+)', 1) as integer)
        ))
    end
))
where job = 'reactions' and (data ->> 'note') is not null;
