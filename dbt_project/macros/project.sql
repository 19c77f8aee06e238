{# `marts` rather than dbt's usual `main_marts`. #}
{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ custom_schema_name or target.schema }}
{%- endmacro %}


{# A setting's value as a literal, as in `setting('tracks.max_gap_s')`. #}
{% macro setting(name) -%}
    {%- if not execute -%}
        {{ return(1) }}
    {%- endif -%}
    {%- set section, key = name.split('.') -%}
    {{ return(read_settings()[section][key]) }}
{%- endmacro %}


{# Returns all settings by section and key. Unit tests override this macro. #}
{% macro read_settings() %}
    {{ return(fromjson(run_query('select settings from meta.settings')[0][0])) }}
{% endmacro %}


{# The columns of a model that identify a row. #}
{% test grain(model, columns, nullable_columns=[]) %}
    select {{ (columns + nullable_columns) | join(', ') }}
    from {{ model }}
    group by all
    having count(*) > 1 or {{ columns | join(' is null or ') }} is null
{% endtest %}


{# A condition that every row meets. #}
{% test always(model, condition) %}
    select * from {{ model }} where ({{ condition }}) is not true
{% endtest %}


{# Stores a model's or source's descriptions as comments. dbt's `persist_docs` takes far longer. #}
{% macro write_comments(relation, node, columns) %}
    comment on {{ 'view' if node.config.materialized == 'view' else 'table' }} {{ relation }}
        is {{ sectorwise.quote_literal(node.description) }};
    {%- for name, column in node.columns.items() if name in columns %}
    comment on column {{ relation }}."{{ name }}" is {{ sectorwise.quote_literal(column.description) }};
    {%- endfor %}
{% endmacro %}


{% macro comment_on_sources() %}
    {% set nodes = (graph.sources.values() if execute else []) | selectattr('package_name', 'eq', 'sectorwise') | sort(attribute='unique_id') %}
    {% set digest = local_md5(nodes | map(attribute='columns') | join ~ nodes | map(attribute='description') | join) %}
    {% if execute and not run_query("from meta.day_digests where relation = 'comments' and digest = '" ~ digest ~ "'") %}
        {% for node in nodes %}
            {{ sectorwise.write_comments(node.schema ~ '.' ~ node.identifier, node, node.columns) }}
        {% endfor %}
        delete from meta.day_digests where relation = 'comments';
        insert into meta.day_digests values ('comments', null, '{{ digest }}')
    {% endif %}
{% endmacro %}


{% macro list_column_names() %}
    {{ return(run_query('from ' ~ this ~ ' limit 0').column_names) }}
{% endmacro %}


{% macro quote_literal(text) %}
    {{ return("'" ~ text | replace("'", "''") ~ "'") }}
{% endmacro %}
