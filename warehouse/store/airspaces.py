"""Reads the open sectors of a period as arrays for kernels."""

from warehouse.core.sectors import Airspace, build_airspace
from warehouse.store.database import Connection

VOLUMES_QUERY = """
    select
        open_sector_id as sector_id, unit, wkt, floor_ft, ceiling_ft,
        greatest(volumes.valid_from, openings.valid_from, make_timestamp({from_us})) as valid_from,
        least(volumes.valid_to, openings.valid_to, make_timestamp({to_us})) as valid_to
    from staging.stg_sector_volumes as volumes
    inner join marts.sector_openings as openings using (sector_id)
"""


def read_airspace(connection: Connection, from_s: float, to_s: float) -> Airspace:
    """Read the sectors open between the epoch seconds `from_s` and `to_s`, both inclusive."""
    query = VOLUMES_QUERY.format(from_us=int(from_s * 1e6), to_us=int(to_s * 1e6) + 1_000_000)
    volumes = connection.sql(f"from ({query}) where valid_from < valid_to order by all")
    return build_airspace(volumes.to_arrow_table())
