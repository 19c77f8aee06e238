{#
    A model that is built one UTC day at a time, and only for the days whose inputs have changed.

    The model runs with `build_day()` set and has a `day` column; rows of other days are dropped.
    It may read its parents' rows within `meta.margin_days` (default 1) of that day. If it never
    has rows on a day when its parents have none, `meta.spills = false` saves trying such days.
    If it reads nothing of later days, `meta.looks_ahead = false` saves building it again for them.
    A Python model returns a DuckDB relation, which keeps it in the day's transaction, or an
    iterator of them, each of which is stored before the next is asked for.

    Two variables serve builds on a cluster, and each names a directory. With SECTORWISE_LIST_DAYS the
    stale days are only written there. A day that SECTORWISE_PARTITIONS holds is imported, not built.
#}
{% materialization daily, adapter='duckdb', supported_languages=['sql', 'python'] %}
    {% set name = this.schema ~ '.' ~ this.identifier %}
    {% set code = sectorwise.compute_code_digest() %}
    {% set existing = load_cached_relation(this) %}
    {% set is_full_rebuild = existing is none or not existing.is_table or should_full_refresh()
        or run_query(
            "select count(*) from meta.built_days where relation = '" ~ name ~ "' and code = '" ~ code ~ "'"
        )[0][0] == 0 %}
    {% set days = sectorwise.find_stale_days(name, code, is_full_rebuild) %}
    {% if env_var('SECTORWISE_LIST_DAYS', '') %}
        {% do run_query("copy (select unnest(" ~ days | map('first') | map('string') | list ~ "::date[])) to "
            ~ sectorwise.quote_literal(env_var('SECTORWISE_LIST_DAYS') ~ '/' ~ name) ~ ' (format csv, header false)') %}
        {% set days = [] %}
    {% endif %}

    {% set imported_days = [] %}
    {% for day, fingerprint in days %}
        {% call statement('begin_day') %}
            set variable day = date '{{ day }}';
            {% if is_full_rebuild and loop.first %}
                {% if existing is not none %} drop {{ existing.type }} {{ this }}; {% endif %}
                delete from meta.built_days where relation = '{{ name }}';
                delete from meta.day_digests where relation = '{{ name }}';
            {% else %}
                delete from {{ this }} where day = date '{{ day }}';
                delete from meta.built_days where relation = '{{ name }}' and day = date '{{ day }}';
                delete from meta.day_digests where relation = '{{ name }}' and day = date '{{ day }}';
            {% endif %}
        {% endcall %}

        {% set write = 'create table ' ~ this ~ ' as' if is_full_rebuild and loop.first else 'insert into ' ~ this %}
        {% set partition_file = sectorwise.find_partition_file(name, day) %}
        {% do imported_days.append(day) if partition_file %}
        {% call statement('main', language='sql' if partition_file else model.language) -%}
            {%- if partition_file -%}
{{ write }} from read_parquet({{ partition_file }}, hive_partitioning = false)
            {%- elif model.language == 'python' -%}
{{ compiled_code }}

def materialize(rows, session):
    write = {{ tojson(write) }}
    for part in [rows] if hasattr(rows, "query") else rows:
        part.query("day_rows", f"{write} from day_rows where day = getvariable('day')")
        write = {{ tojson('insert into ' ~ this) }}
            {%- else %}
{{ write }} select * from (
{{ compiled_code }}
) where day = getvariable('day')
            {%- endif %}
        {%- endcall %}

        {% call statement('finish_day') %}
            {% if loop.first %} {{ sectorwise.write_comments(this, model, sectorwise.list_column_names()) }} {% endif %}
            insert into meta.built_days values ('{{ name }}', '{{ day }}', '{{ code }}', '{{ fingerprint }}');
            {{ sectorwise.insert_digests('day', "day = date '" ~ day ~ "'") }}
        {% endcall %}
        {% do adapter.commit() %}
    {% endfor %}

    {% set message = 'days built: ' ~ days | length ~ (', of which on the cluster: ' ~ imported_days | length if imported_days else '') %}
    {% do store_raw_result('main', message=message, code='OK', rows_affected=none) %}
    {{ return({'relations': [this.incorporate(type='table')]}) }}
{% endmaterialization %}


{# Returns the quoted path of the file that a cluster built for the model `name` and `day`, or none. #}
{% macro find_partition_file(name, day) %}
    {% set directory = env_var('SECTORWISE_PARTITIONS', '') %}
    {% set pattern = sectorwise.quote_literal(modules.re.sub('([*?[])', '[\\1]', directory) ~ '/' ~ day ~ '/' ~ name) %}
    {{ return(pattern if directory and run_query('from glob(' ~ pattern ~ ')') | length else none) }}
{% endmacro %}


{# The day that a daily model is building. Set it by hand to run the model's compiled SQL. #}
{% macro build_day() -%}
    getvariable('day')
{%- endmacro %}


{# Whether a row's `day` is the day being built, or one of the given days around it. #}
{% macro in_build_day(before=0, after=0, day='day') -%}
    {{ day }} between {{ build_day() }} - {{ before }} and {{ build_day() }} + {{ after }}
{%- endmacro %}
