-- A demo's short run lists the commands of a full run, in place of a sentence that quotes them.
update results.runs
set data = json_merge_patch(data, json_object(
    'short_run', null,
    'full_run_commands', regexp_extract_all(data ->> 'short_run', '`sectorwise ([^`]+)`', 1)
))
where (data ->> 'short_run') is not null;
