"""Checks that two implementations agree before their times are compared."""

import sys
from pathlib import Path

from tests.support.workspaces import list_differing_tables
from warehouse.store.database import fetch_scalar, quote_literal
from warehouse.store.workspace import Workspace

MIN_MATCHED_FRACTION = 0.98
# By the script's table: the warehouse's equivalent query, and the condition on matching rows.
SCRIPT_TABLES = {
    "flights": (
        "select flight_id, epoch(last_seen_at) as last_s from marts.flights",
        "a.last_s = b.last_s",
    ),
    "visits": (
        """select *, epoch(entered_at) as entry_s, epoch(exited_at) as exit_s
        from marts.sector_visits""",
        "a.sector_id = b.sector_id and abs(a.entry_s - b.entry_s) + abs(a.exit_s - b.exit_s) < 1",
    ),
    "actions": (
        "select *, epoch(entered_at) as entry_s from features.entry_exit_actions",
        "a.sector_id = b.sector_id and abs(a.entry_s - b.entry_s) < 1"
        + "".join(f" and a.{k}_action = b.{k}_action" for k in ("speed", "vertical", "course")),
    ),
    "encounters": (
        """select flight_a_id as flight_id, flight_b_id as other_id, min(lateral_nm) as lateral_nm
        from marts.encounters group by all""",
        "a.other_id = b.other_id and abs(a.lateral_nm - b.lateral_nm) < 0.1",
    ),
    "members": (
        """select unnest(flight_ids) as flight_id, epoch(snapshot_at) as t
        from features.hotspot_snapshots""",
        "a.t = b.t",
    ),
}


def require_same_tables(first: Workspace, second: Workspace) -> None:
    """Exit unless the workspaces `first` and `second` have identical built tables."""
    if names := list_differing_tables(first, second):
        sys.exit(f"{first.path.name} and {second.path.name} differ in {', '.join(names)}.")
    print(f"{first.path.name} and {second.path.name} have the same tables.")


def require_same_answers(workspace: Workspace, script_output: Path) -> None:
    """Exit unless `MIN_MATCHED_FRACTION` of each table in `script_output` matches `workspace`."""
    with workspace.connect() as connection:
        connection.execute(f"""
            set file_search_path = {quote_literal(str(script_output))};
            create temp table ids as
            select flight, flight_id from 'flights.parquet' as script
            inner join marts.flights as warehouse
                on warehouse.icao24 = script.icao24 and epoch(first_seen_at) = first_s
        """)
        for name, (warehouse_query, match_condition) in SCRIPT_TABLES.items():
            script_query = f"from '{name}.parquet' left join ids using (flight)"
            if name == "encounters":
                script_query = """
                    select lateral_nm, least(x.flight_id, y.flight_id) as flight_id,
                        greatest(x.flight_id, y.flight_id) as other_id
                    from 'encounters.parquet'
                    left join ids as x on a = x.flight left join ids as y on b = y.flight
                """
            join_condition = f"a.flight_id = b.flight_id and {match_condition}"
            matched_rows = (
                f"({warehouse_query}) as a semi join ({script_query}) as b on {join_condition}"
            )
            matched_count, *counts = (
                fetch_scalar(connection, f"select count(*) from {rows}")
                for rows in (matched_rows, f"({warehouse_query})", f"({script_query})")
            )
            print(f"{name}: {matched_count / max(counts):.1%} of {max(counts):,} agree")
            if matched_count < MIN_MATCHED_FRACTION * max(counts):
                sys.exit(f"The script's {name} differ from the warehouse's.")
