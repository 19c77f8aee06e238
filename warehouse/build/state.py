"""The build state in the `meta` schema. No Python code outside this package reads or writes it."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import duckdb

from warehouse.errors import SectorwiseError
from warehouse.store.database import Connection, fetch_scalar, quote_literal

STATE_TABLES_DDL = """
    create schema if not exists meta;
    create table meta.format (version integer not null);

    -- Written whenever dbt connects: the JSON that `setting()` reads, and the kernels' digest.
    create table meta.settings (settings varchar, kernels varchar);

    -- Changes whenever a relation's rows of that day do. `day` is null for an undated relation.
    create table meta.day_digests (relation varchar not null, day date, digest varchar not null);

    -- The code and the inputs that each day of a daily model was built from.
    create table meta.built_days (
        relation varchar not null,
        day date not null,
        code varchar not null,
        fingerprint varchar not null
    );

    -- The fingerprint of the last complete build; empty if dbt has connected since.
    create table meta.last_build (fingerprint varchar not null);
"""

type DbtSettings = Mapping[str, Mapping[str, Any]]


def create_state_tables(connection: Connection, format_version: int) -> None:
    """Create the empty build state of a new database of `format_version`."""
    connection.execute(f"{STATE_TABLES_DDL} insert into meta.format values ({format_version})")


def read_format_version(connection: Connection) -> int:
    """Return the stored format version. A foreign database is closed and refused."""
    try:
        return fetch_scalar(connection, "select max(version) from meta.format")
    except duckdb.CatalogException as error:
        connection.close()
        raise SectorwiseError("This sectorwise.duckdb was not made by Sectorwise.") from error


def write_format_version(connection: Connection, format_version: int) -> None:
    """Record that the database has been migrated to `format_version`."""
    connection.execute(f"update meta.format set version = {format_version}")


def read_dbt_settings(connection: Connection) -> DbtSettings:
    """Return the settings of the current dbt invocation, by section and key."""
    return json.loads(fetch_scalar(connection, "select settings from meta.settings"))


def write_dbt_settings(connection: Connection, settings: DbtSettings, kernels_digest: str) -> None:
    """Store the `settings` and `kernels_digest` that models see in this dbt invocation."""
    values = ", ".join(map(quote_literal, (json.dumps(settings), kernels_digest)))
    connection.execute(f"delete from meta.settings; insert into meta.settings values ({values})")


def read_last_build(connection: Connection) -> str | None:
    """Return the fingerprint of the last complete build, or None if dbt has run since."""
    return fetch_scalar(connection, "select max(fingerprint) from meta.last_build")


def write_last_build(connection: Connection, fingerprint: str) -> None:
    """Record that every model has been built from the inputs with `fingerprint`."""
    connection.execute(f"insert into meta.last_build values ({quote_literal(fingerprint)})")


def clear_last_build(connection: Connection) -> None:
    """Make the next `sectorwise build` run dbt."""
    connection.execute("delete from meta.last_build")


def list_built_relations(connection: Connection) -> list[str]:
    """Return the `schema.name` of each daily model that has at least one built day."""
    rows = connection.execute("select distinct relation from meta.built_days order by 1")
    return [relation for (relation,) in rows.fetchall()]


def write_day_digests(connection: Connection, relation: str, digests_query: str) -> None:
    """Replace the digests of `relation` on the days that `digests_query` returns.

    The query has the columns `day`, which is null for an undated relation, and `digest`. A null
    digest records that the day has no rows.
    """
    name = quote_literal(relation)
    connection.execute(f"""
        delete from meta.day_digests as stored
        where relation = {name} and exists (
            from ({digests_query}) as changed where stored.day is not distinct from changed.day
        );
        insert into meta.day_digests
        select {name}, day, digest from ({digests_query}) where digest is not null;
    """)


def mark_days_changed(connection: Connection, relation: str, days_table: str) -> None:
    """Invalidate what was built from `relation` on each `day` in the table `days_table`."""
    digests_query = f"select day, uuid() as digest from (select distinct day from {days_table})"
    write_day_digests(connection, relation, digests_query)


def compute_inputs_fingerprint(connection: Connection, settings: DbtSettings) -> str:
    """Return a digest of the loaded data and of the `settings` that affect tables."""
    load_digests = fetch_scalar(
        connection,
        "select list(digest order by digest) from meta.day_digests where relation ^@ 'raw.'",
    )
    inputs = json.dumps([load_digests, settings], sort_keys=True)
    return hashlib.sha256(inputs.encode()).hexdigest()[:16]
