{#
    Every table's content has a digest, per day if it has a `day` column. A day of a daily model
    is stale when its code, or a digest that it can see, differs from when it was built. So a
    change propagates only as far as it alters rows, and a partial run cannot leave a stale day
    marked as current.
#}

{% macro insert_digests(day, condition='true') %}
    insert into meta.day_digests
    select '{{ this.schema }}.{{ this.identifier }}', {{ day }}, sum(hash(*columns(*)))
    from {{ this }}
    where {{ condition }}
    group by 2
{% endmacro %}


{# The post-hook of tables and views. Daily models record each day as they build it. #}
{% macro record_digests() %}
    {% if execute %}
        {% set name = this.schema ~ '.' ~ this.identifier %}
        {% set columns = sectorwise.list_column_names() %}
        {{ sectorwise.write_comments(this, model, columns) }}
        delete from meta.day_digests where relation = '{{ name }}';
        {% if model.config.materialized == 'view' %}
            insert into meta.day_digests values ('{{ name }}', null, '{{ local_md5(model.compiled_code) }}')
        {% else %}
            {{ sectorwise.insert_digests('day' if 'day' in columns else 'null::date') }}
        {% endif %}
    {% endif %}
{% endmacro %}


{#
    Compiled SQL holds the macros and settings that it uses. Python reads them as it runs: any
    settings, unless `meta.settings` names its one section.
#}
{% macro compute_code_digest() %}
    {% set section = config.meta_get('settings', none) %}
    {% set settings = "(settings ->> '" ~ section ~ "')" if section else 'settings' %}
    {% set runtime_inputs = run_query('select ' ~ settings ~ ' || kernels from meta.settings')[0][0] if model.language == 'python' else '' %}
    {{ return(local_md5(model.compiled_code | replace(target.database, '') ~ runtime_inputs)) }}
{% endmacro %}


{# Returns the relations that `node` reads, following views to their parents. #}
{% macro list_parent_relations(node) %}
    {% set names = [] %}
    {% for id in node.depends_on.nodes %}
        {% set parent = graph.nodes.get(id) or graph.sources[id] %}
        {% do names.append(parent.schema ~ '.' ~ (parent.alias or parent.identifier)) %}
        {% if parent.config.materialized in ('view', 'ephemeral') %}
            {% do names.extend(sectorwise.list_parent_relations(parent)) %}
        {% endif %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}


{# Returns each day that the model `name` must build, with the fingerprint of its inputs. #}
{% macro find_stale_days(name, code, is_full_rebuild) %}
    {% set margin_days = config.meta_get('margin_days', 1) %}
    {% set ahead_days = margin_days if config.meta_get('looks_ahead', true) else 0 %}
    {% set spill_days = margin_days if config.meta_get('spills', true) else 0 %}
    {% set query %}
        with inputs as (
            from meta.day_digests where relation in {{ sectorwise.list_parent_relations(model) }}
        ),
        built as (
            from meta.built_days where relation = '{{ name }}' and not {{ is_full_rebuild }}
        ),
        days as (
            select day + shift::integer as day
            from inputs, range(-{{ [spill_days, ahead_days] | min }}, {{ spill_days }} + 1) as shifts (shift)
            where day is not null
            union
            select day from built
        ),
        current as (
            select
                days.day,
                md5(coalesce(string_agg(concat_ws(' ', relation, inputs.day, digest) order by relation, inputs.day), ''))
                    as fingerprint
            from days
            left join inputs
                on inputs.day is null or inputs.day - days.day between -{{ margin_days }} and {{ ahead_days }}
            group by days.day
        )
        select day, fingerprint from current anti join built using (day, fingerprint) order by day
    {% endset %}
    {% set days = run_query(query).rows %}
    {# With no data, an empty day still makes the table. #}
    {{ return(days if days | length or not is_full_rebuild else [('1970-01-01', 'empty')]) }}
{% endmacro %}


{#
    The on-run-end hook. Drops the intermediate tables that an earlier release built and that no
    model defines now. It waits for a run of every model, as until then a view may read them.
#}
{% macro drop_obsolete_models(results) %}
    {% if execute %}
        {% set models = graph.nodes.values() | selectattr('resource_type', 'eq', 'model') | list %}
        {% set built_ids = results | selectattr('status', 'eq', 'success') | map(attribute='node.unique_id') | list %}
        {% if not models | selectattr('package_name', 'eq', 'sectorwise') | rejectattr('config.materialized', 'eq', 'ephemeral') | rejectattr('unique_id', 'in', built_ids) | list %}
            {% set query %}
                select relation, if(table_type = 'VIEW', 'view', 'table')
                from (select relation from meta.day_digests union select relation from meta.built_days)
                inner join information_schema.tables on relation = table_schema || '.' || table_name
                where table_schema = 'intermediate' and table_name not in {{ models | map(attribute='alias') | list }}
            {% endset %}
            {% for relation, relation_type in run_query(query).rows %}
                drop {{ relation_type }} {{ relation }};
                delete from meta.day_digests where relation = '{{ relation }}';
                delete from meta.built_days where relation = '{{ relation }}';
            {% endfor %}
        {% endif %}
    {% endif %}
{% endmacro %}
