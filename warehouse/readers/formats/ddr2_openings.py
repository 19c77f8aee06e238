"""DDR2 configurations (.cfg) and opening schemes (.cos)."""

from duckdb import DuckDBPyRelation

from warehouse.errors import SectorwiseError
from warehouse.readers.errors import report_structure_errors
from warehouse.readers.formats.ddr2_groups import SectorGroups
from warehouse.readers.formats.text_lines import build_split_lines_sql, split_lines
from warehouse.readers.source import InputFile
from warehouse.readers.tables.base import create_records_relation


def read_opening_scheme(
    cos_file: InputFile, cfg_file: InputFile, groups: SectorGroups
) -> DuckDBPyRelation:
    """Return plain configuration rows: each period of the scheme, for each elementary sector."""
    with report_structure_errors(f"configurations in {cfg_file.path.name}"):
        lines = (fields for fields in split_lines(cfg_file, ";") if len(fields) > 1)
        members = [
            {"centre": centre, "name": name, "open_sector_id": open_sector, "sector_id": sector}
            for centre, name, open_sector, *_ in lines
            for sector in sorted(groups.expand_group(open_sector))
        ]
    if not members:
        raise SectorwiseError(f"{cfg_file.path.name} holds no configuration")
    connection = cos_file.connection
    connection.register("configuration_members", create_records_relation(connection, members))
    return connection.sql(f"""
        with periods as (
            select
                trim(fields[2]) as centre, trim(fields[5]) as name,
                try_strptime(fields[1] || ' ' || fields[3], '%d/%m/%Y %H:%M') as valid_from,
                -- The last minute is part of the period.
                try_strptime(fields[1] || ' ' || fields[4], '%d/%m/%Y %H:%M')
                    + interval 1 minute as valid_to
            from ({build_split_lines_sql(cos_file, ";")})
            where len(fields) > 1 and not starts_with(fields[1], '#')
        )
        select
            coalesce(open_sector_id, centre || ' ' || name) as open_sector_id,
            sector_id, valid_from, valid_to,
            case
                when valid_from is null or valid_to is null
                    then 'period is not DD/MM/YYYY;centre;HH:MM;HH:MM'
                when sector_id is null then 'configuration is not in the .cfg file'
                when open_sector_id
                    != min(open_sector_id) over (partition by sector_id, valid_from, valid_to)
                    then 'sector is in two open sectors at once'
            end as reject_reason
        from periods left join configuration_members using (centre, name)
    """)
