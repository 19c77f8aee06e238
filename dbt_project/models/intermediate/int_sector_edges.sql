-- One row per edge of a volume's outline, holes included, and band of latitude that it touches.
with rings as (
    select
        volume_id,
        unnest(regexp_extract_all(wkt, '\(([^()]+)\)', 1)) as ring
    from {{ ref('stg_sector_volumes') }}
),

vertices as (
    select
        volume_id,
        -- As [latitude, longitude], so that the southern vertex sorts first.
        list_transform(
            string_split(ring, ', '), lambda pair: list_reverse(string_split(pair, ' ')::double[])
        ) as coordinates
    from rings
),

vertex_pairs as (
    select
        volume_id,
        unnest(coordinates[:-2]) as start_vertex,
        unnest(coordinates[2:]) as end_vertex
    from vertices
),

-- With one orientation, adjacent volumes compute a shared edge identically, so a point on the
-- edge is in exactly one of them.
edges as (
    select
        volume_id,
        least(start_vertex, end_vertex)[1] as south_latitude_deg,
        least(start_vertex, end_vertex)[2] as south_longitude_deg,
        greatest(start_vertex, end_vertex)[1] as north_latitude_deg,
        greatest(start_vertex, end_vertex)[2] as north_longitude_deg
    from vertex_pairs
),

edge_bands as (
    select
        *,
        {{ unnest_grid_cells('south_latitude_deg', 'north_latitude_deg') }} as cell_y
    from edges
),

-- The longitudes at which the edge enters and leaves the band. An edge along a parallel is whole.
clipped_edges as (
    select
        *,
        (north_longitude_deg - south_longitude_deg)
        / nullif(north_latitude_deg - south_latitude_deg, 0) as slope,
        south_longitude_deg
        + coalesce(slope * greatest(cell_y / 4 - south_latitude_deg, 0), 0) as lower_deg,
        north_longitude_deg
        - coalesce(slope * greatest(north_latitude_deg - (cell_y + 1) / 4, 0), 0) as upper_deg
    from edge_bands
)

select
    * exclude (slope, lower_deg, upper_deg),
    least(lower_deg, upper_deg) - 1e-9 as west_deg,
    greatest(lower_deg, upper_deg) + 1e-9 as east_deg
from clipped_edges
