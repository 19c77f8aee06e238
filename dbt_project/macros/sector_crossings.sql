{#
    Find the visits to elementary sectors of paths made of straight segments: tracks or plans.

    `segments` names a CTE with path_id, starts_at, ends_at, start_ and end_ latitude_deg,
    longitude_deg and altitude_ft, and is_first and is_last at the ends of each path. A path has
    no gap inside a sector. If the CTE holds only part of a path, the condition `may_be_clipped`
    must be true at least on the segments where that part begins or ends inside a sector.

    A path is split wherever it might change sector, and one point of each interval is located. A
    redundant split is harmless, so corners, shared borders and flight along a border are not
    special cases.
#}
{% macro find_sector_visits(segments, may_be_clipped='false') %}
    with splits as (
        {{ find_crossing_candidates(segments) }}
        union all
        select
            {{ _list_segment_columns() }},
            unnest([starts_at, ends_at]),
            unnest([is_first, is_last])
        from {{ segments }}
        where is_first or is_last or {{ may_be_clipped }}
    ),

    -- Keep one row per split, on the segment that follows it.
    distinct_splits as (
        select * replace (bool_or(is_path_end) over same_split as is_path_end)
        from splits
        window same_split as (partition by path_id, split_at)
        qualify row_number() over (same_split order by starts_at desc) = 1
    ),

    path_intervals as (
        select
            * exclude (split_at, is_path_end),
            split_at as entered_at,
            lead(split_at) over along_path as exited_at,
            not is_path_end as is_entry_seen,
            not lead(is_path_end) over along_path as is_exit_seen,
            if(
                exited_at > ends_at, ends_at, make_timestamp((epoch_us(split_at) + epoch_us(exited_at)) // 2)
            ) as sampled_at
        from distinct_splits
        window along_path as (partition by path_id order by split_at)
    ),

    samples as (
        select path_id, entered_at, exited_at, is_entry_seen, is_exit_seen, {{ interpolate_position('sampled_at') }}
        from path_intervals
        where exited_at is not null
    ),

    located_intervals as (
        select
            samples.* exclude (entered_at, exited_at),
            volumes.sector_id,
            greatest(samples.entered_at, volumes.valid_from) as entered_at,
            least(samples.exited_at, volumes.valid_to) as exited_at
        from ({{ join_containing_volumes('samples') }}) as samples
        inner join {{ ref('stg_sector_volumes') }} as volumes using (volume_id)
        where samples.entered_at < volumes.valid_to and samples.exited_at > volumes.valid_from
    )

    {{ merge_visits('located_intervals', ['path_id', 'sector_id']) }}
{% endmacro %}


{% macro _list_segment_columns() -%}
    path_id, starts_at, ends_at, start_latitude_deg, start_longitude_deg, start_altitude_ft,
    end_latitude_deg, end_longitude_deg, end_altitude_ft
{%- endmacro %}


{# Select each time at which a segment meets any sector's edge, floor or ceiling. #}
{% macro find_crossing_candidates(segments) %}
    {%- set crossed_at = 'make_timestamp(epoch_us(starts_at) + (fraction * (epoch_us(ends_at) - epoch_us(starts_at)))::bigint)' %}
    select * exclude (fraction), {{ crossed_at }} as split_at, false as is_path_end
    from (
        with planar_segments as not materialized (
            select
                {{ _list_segment_columns() }},
                start_latitude_deg as y,
                end_latitude_deg - start_latitude_deg as dy,
                {{ wrap_deg('end_longitude_deg - start_longitude_deg') }} as dx,
                start_longitude_deg as x
            from {{ segments }}
        ),

        -- Most segments lie in one cell, and are much cheaper to index.
        classified_segments as not materialized (
            select
                *,
                {{ get_grid_cell('y') }} = {{ get_grid_cell('y + dy') }}
                    and {{ get_grid_cell('x') }} = {{ get_grid_cell('x + dx') }}
                    and abs(x + dx) < 180 as is_in_one_cell
            from planar_segments
        ),

        -- Across the date line a segment is tested from both sides.
        multi_cell_segments as (
            select * replace (
                x - 360 * sign(x) * unnest(range(if(abs(x + dx) >= 180, 2, 1))) as x
            )
            from classified_segments where not is_in_one_cell
        ),

        segment_cells as (
            select *, {{ get_grid_cell('y') }} as cell_y, {{ get_grid_cell('x') }} as cell_x
            from classified_segments where is_in_one_cell
            union all
            select *, {{ unnest_grid_cells('x', 'x + dx') }} as cell_x
            from (select *, {{ unnest_grid_cells('y', 'y + dy') }} as cell_y from multi_cell_segments)
        ),

        edge_cells as (
            select distinct
                cell_y,
                {{ unnest_grid_cells('west_deg', 'east_deg') }} as cell_x,
                south_latitude_deg as edge_y,
                south_longitude_deg as edge_x,
                north_latitude_deg - south_latitude_deg as edge_dy,
                north_longitude_deg - south_longitude_deg as edge_dx
            from {{ ref('int_sector_edges') }}
        )

        select
            {{ _list_segment_columns() }},
            ((edge_x - x) * edge_dy - (edge_y - y) * edge_dx) / (dx * edge_dy - dy * edge_dx) as fraction
        from segment_cells
        inner join edge_cells using (cell_x, cell_y)
        where fraction between -1e-9 and 1 + 1e-9
            and ((edge_x - x) * dy - (edge_y - y) * dx) / (dx * edge_dy - dy * edge_dx) between -1e-9 and 1 + 1e-9

        union all

        select
            {{ _list_segment_columns() }},
            (boundary_ft - start_altitude_ft) / (end_altitude_ft - start_altitude_ft)
        from {{ segments }}
        inner join (
            select distinct unnest([floor_ft, ceiling_ft]) as boundary_ft from {{ ref('stg_sector_volumes') }}
        )
            on boundary_ft between least(start_altitude_ft, end_altitude_ft)
                and greatest(start_altitude_ft, end_altitude_ft)
        where start_altitude_ft != end_altitude_ft
    )
{% endmacro %}


{#
    Select each row of `points` (latitude_deg, longitude_deg, altitude_ft) with the volume_id of
    each volume that contains it, by ray casting: a ray to the east crosses the outline an odd
    number of times. The rows of `points` must be distinct.
#}
{% macro join_containing_volumes(points) %}
    with bands as (
        select
            volume_id, cell_y, floor_ft, ceiling_ft,
            {{ unnest_grid_cells('min(west_deg)', 'max(east_deg)') }} as cell_x
        from {{ ref('int_sector_edges') }}
        inner join {{ ref('stg_sector_volumes') }} using (volume_id)
        group by volume_id, cell_y, floor_ft, ceiling_ft
    )

    select points.*, bands.volume_id
    from {{ points }} as points
    inner join bands
        on {{ get_grid_cell('points.latitude_deg') }} = bands.cell_y
        and {{ get_grid_cell('points.longitude_deg') }} = bands.cell_x
        and points.altitude_ft >= bands.floor_ft
        and points.altitude_ft < bands.ceiling_ft
    inner join {{ ref('int_sector_edges') }} as edges
        on bands.volume_id = edges.volume_id
        and bands.cell_y = edges.cell_y
        and points.latitude_deg >= edges.south_latitude_deg
        and points.latitude_deg < edges.north_latitude_deg
    where points.longitude_deg < south_longitude_deg + (north_longitude_deg - south_longitude_deg)
        * (points.latitude_deg - south_latitude_deg) / (north_latitude_deg - south_latitude_deg)
    group by all
    having count(*) % 2 = 1
{% endmacro %}
