"""Parses and checks the rows of one file in temporary tables, then appends the valid ones."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from itertools import accumulate

from warehouse.errors import SectorwiseError
from warehouse.readers.ambiguity import refuse_ambiguous_timestamps
from warehouse.readers.batches import RowBatch
from warehouse.readers.fields import NUMERIC_FIELD_TYPES, InputField
from warehouse.readers.layouts import CLEARANCES, TRACKS, InputLayout
from warehouse.readers.mapping import list_missing_fields, match_columns
from warehouse.readers.plausibility import refuse_implausible_rows
from warehouse.readers.report import LoadReport
from warehouse.readers.row_checks import build_checked_rows_sql
from warehouse.readers.schedules import IS_RECURRING
from warehouse.readers.source import ReadContext
from warehouse.readers.values import register_parser_functions
from warehouse.readers.weekdays import ALL_WEEKDAYS
from warehouse.settings.loading import LoadingSettings
from warehouse.store.database import fetch_scalar, quote_literal

MIN_OUTLIER_GAP = timedelta(days=366)
MAX_OUTLIER_ROW_COUNT, MAX_OUTLIER_SHARE = 10, 0.01
"""A day this far from the others, with so few of a file's rows, is taken for a corrupt date."""
OUTLIER_REASON = "date is in the future, or over a year from the file's other dates"


class StagedFile:
    """The rows of the file `label`, as load `load_id`, within the transaction of its command.

    The latest batch of each layout is in the temporary table `staged_TABLE`. It is appended to
    the raw table when the next batch arrives, or by `flush_batches`.
    """

    def __init__(
        self,
        context: ReadContext,
        load_id: int,
        label: str,
        settings: LoadingSettings,
        report: LoadReport,
    ) -> None:
        self.connection, self.load_id, self.label = context.connection, load_id, label
        self._context, self._options = context, context.options
        self._settings, self._report = settings, report
        self.layouts: list[InputLayout] = []
        self.accepted_count = 0
        self.excluded_count = 0
        self._staged_counts: Counter[InputLayout] = Counter()

    def stage_batch(self, batch: RowBatch) -> None:
        """Parse and check `batch`, record its rejected rows, and add it to the report."""
        layout, batch = batch.layout, self._apply_global_settings(batch)
        if self._options.track_filter and layout is not TRACKS:
            raise SectorwiseError(
                f"it holds {layout.kind}, which --bbox, --from and --to cannot cut"
            )
        columns = match_columns(layout, batch.mapping, batch.rows.columns)
        if missing_names := list_missing_fields(layout, columns):
            raise SectorwiseError(
                f"it lacks the {layout.kind} column{'s' * (len(missing_names) > 1)} "
                f"{', '.join(missing_names)} (it has {', '.join(batch.rows.columns)[:200]})"
            )
        if batch.is_user_table:
            refuse_ambiguous_timestamps(batch, columns)
        if layout in self.layouts:
            self._flush_batch(layout)
        else:
            self.layouts.append(layout)
        row_count = self._create_staged_table(batch, columns)
        first_row_id = fetch_scalar(
            self.connection, f"select min(rowid) from staged_{layout.table}"
        )
        if batch.is_user_table:
            refuse_implausible_rows(self.connection, layout, batch.mapping)
        excluded_count = self._delete_excluded_rows(layout)
        accepted_count = self._summarize_valid_rows(layout)
        if accepted_count + excluded_count < row_count:
            self._record_rejected_rows(layout, first_row_id - self._staged_counts[layout] - 1)
        if layout.unique_key:
            self._refuse_contradictions(layout)

        self._staged_counts[layout] += row_count
        self.accepted_count += accepted_count
        self.excluded_count += excluded_count + batch.excluded_count
        self._report.read_count += row_count + batch.excluded_count
        unmatched_columns = set(batch.rows.columns) - {*columns.values(), "reject_reason"}
        self._report.ignored_columns.update(
            batch.ignored_columns,
            (name for name in unmatched_columns if "unnamed_column" not in name),
        )

    def record_malformed_lines(self, kind: str) -> None:
        """Move the lines that table readers could not split to `raw.rejected_rows`."""
        line_count = fetch_scalar(
            self.connection,
            f"""
            insert into raw.rejected_rows by name
            select
                {self.load_id} as load_id, '{kind}' as kind, {quote_literal(self.label)} as file, *
            from malformed_lines
            """,
        )
        if not line_count:
            return
        self._report.read_count += line_count
        self.connection.execute("delete from malformed_lines")
        for layout in (layout for layout in self.layouts if layout.has_multirow_versions):
            self.connection.execute(f"""
                insert into inactive.incomplete_records
                values ({self.load_id}, '{layout.table}', null)
            """)

    def flush_batches(self) -> None:
        """Append the valid rows that are still staged to the raw tables."""
        for layout in self.layouts:
            self._flush_batch(layout)

    def _apply_global_settings(self, batch: RowBatch) -> RowBatch:
        """Return `batch` with the `[loading]` settings that its mapping does not override."""
        mapping, separator = batch.mapping, batch.mapping.thousands_separator
        if separator is None and batch.is_user_table:
            separator = self._settings.thousands_separator
        if separator == "." and batch.has_typed_numbers:
            separator = ""
        time_format = mapping.time_format or self._settings.time_format
        update = {"time_format": time_format, "thousands_separator": separator}
        return replace(batch, mapping=mapping.model_copy(update=update))

    def _create_staged_table(self, batch: RowBatch, columns: Mapping[InputField, str]) -> int:
        """Fill `staged_TABLE` with the checked rows of `batch`, and return their number."""
        connection, layout, options = self.connection, batch.layout, self._options
        raw_table = f"raw.{layout.schedule_table or layout.table}"
        time_zone = quote_literal(batch.mapping.time_zone.key if batch.mapping.time_zone else "UTC")
        expressions = {
            "load_id": str(self.load_id),
            "day": f"{layout.date_column}::date",
            "provenance": quote_literal(options.provenance),
            "is_additional": str(options.demand_mode == "add"),
            "time_zone": f"if({IS_RECURRING}, {time_zone}, null)",
        }
        for name, value in (("scenario", options.scenario), ("version", options.plan_version)):
            if value is not None:
                expressions[name] = quote_literal(value)
        field_types = {field.type for field in columns} - self._context.registered_field_types
        register_parser_functions(connection, field_types)
        self._context.registered_field_types |= field_types
        connection.register("batch_rows", batch.rows)
        connection.execute(f"""
            create or replace temp table staged_{layout.table} as
            select *, null::varchar as reject_reason, null::varchar as content
            from {raw_table} limit 0
        """)
        stored_values = (
            expressions.get(name, name) for name in connection.table(raw_table).columns
        )
        row_count = fetch_scalar(
            connection,
            f"""
            insert into staged_{layout.table}
            select {", ".join(stored_values)}, reject_reason, content
            from ({build_checked_rows_sql(connection, batch, columns)})
            """,
        )
        connection.unregister("batch_rows")
        return row_count

    def _delete_excluded_rows(self, layout: InputLayout) -> int:
        if not (track_filter := self._options.track_filter):
            return 0
        query = f"delete from staged_{layout.table} where not ({track_filter.to_sql()})"
        return fetch_scalar(self.connection, query)

    def _summarize_valid_rows(self, layout: InputLayout) -> int:
        """Reject outlying dates, add the other rows' ranges to the report, and count those rows."""
        columns = [
            field.stored_name
            for field in layout.fields
            if field.type in {*NUMERIC_FIELD_TYPES, "timestamp", "time_of_day"}
            and field.name not in ("last_position", "sequence")
        ]
        summaries = self.connection.execute(f"""
            select
                {"day" if layout.date_column else "null::date"} as day, count(*),
                {", ".join(f"min({column}), max({column})" for column in columns)}
            from staged_{layout.table} where reject_reason is null group by all order by day
        """).fetchall()
        row_counts = {day: row_count for day, row_count, *_ in summaries}
        outlier_days = _find_outlier_days(row_counts, layout)
        if outlier_days:
            self.connection.execute(f"""
                update staged_{layout.table} as staged
                set
                    reject_reason = {quote_literal(OUTLIER_REASON)},
                    content = json_merge_patch('{{}}', to_json(staged))
                where reject_reason is null and day in {list(map(str, outlier_days))}::date[]
            """)
        for day, _, *bounds in summaries:
            for column, minimum, maximum in zip(columns, bounds[::2], bounds[1::2], strict=True):
                if minimum is not None and day not in outlier_days:
                    self._report.extend_range(layout.kind, column, minimum, maximum)
        return sum(row_count for day, row_count in row_counts.items() if day not in outlier_days)

    def _record_rejected_rows(self, layout: InputLayout, row_id_offset: int) -> None:
        rejected_rows = f"staged_{layout.table} where reject_reason is not null"
        self.connection.execute(f"""
            insert into raw.rejected_rows by name
            select
                load_id, '{layout.kind}' as kind, {quote_literal(self.label)} as file,
                rowid - {row_id_offset} as row_number, reject_reason as reason, content
            from {rejected_rows}
        """)
        if layout.has_multirow_versions:
            self.connection.execute(f"""
                insert into inactive.incomplete_records
                select distinct load_id, '{layout.table}', {layout.version_key[0]}
                from {rejected_rows}
            """)

    def _refuse_contradictions(self, layout: InputLayout) -> None:
        """Refuse a batch that has different rows for one value of the layout's `unique_key`."""
        key = list(layout.unique_key)
        rows = f"from staged_{layout.table} where reject_reason is null"
        if layout.schedule_table:
            key += ["daily_from", "daily_to", "weekdays"]
            weekdays = (
                f"if({IS_RECURRING}, split(coalesce(weekdays, '{ALL_WEEKDAYS}'), ''), [null])"
            )
            rows = f"select * replace (unnest({weekdays}) as weekdays) {rows}"
        key_values = self.connection.execute(f"""
            select {", ".join(key)} from (select distinct * from ({rows}))
            group by all having count(*) > 1 order by all limit 1
        """).fetchone()
        if key_values:
            pairs = zip(key, key_values, strict=True)
            description = ", ".join(f"{name} {value}" for name, value in pairs if value is not None)
            raise SectorwiseError(f"it has different rows for {description}; keep one of them")

    def _flush_batch(self, layout: InputLayout) -> None:
        table, rows = layout.table, f"staged_{layout.table} where reject_reason is null"
        if layout.schedule_table and fetch_scalar(
            self.connection, f"select bool_or({IS_RECURRING}) from {rows}"
        ):
            table = layout.schedule_table
        columns = ", ".join(self.connection.table(f"raw.{table}").columns)
        query = (
            f"select distinct {columns} from {rows} order by all"
            if layout.version_key
            else f"select {columns} from {rows}"
        )
        self.connection.execute(
            f"insert into raw.{table} {query}; drop table staged_{layout.table}"
        )


def _find_outlier_days(row_counts: Mapping[date, int], layout: InputLayout) -> list[date]:
    """Return the days of the sorted `row_counts` that are most likely corrupt dates.

    Among observations that are mostly in the past, those far in the future are outliers however
    many they are. Several planned rows on one isolated day can be a whole, valid flight.
    """
    days, total_count = list(row_counts), sum(row_counts.values())
    if len(days) < 2:
        return []
    cumulative_counts = zip(days, accumulate(row_counts.values()), strict=True)
    median_day = next(day for day, count in cumulative_counts if count >= total_count / 2)
    tomorrow = datetime.now(UTC).date() + timedelta(days=1)
    is_observation = layout in (TRACKS, CLEARANCES)
    max_count = min(MAX_OUTLIER_ROW_COUNT if is_observation else 1, MAX_OUTLIER_SHARE * total_count)
    outlier_days = []
    for index, day in enumerate(days):
        neighbors = days[max(index - 1, 0) : index] + days[index + 1 : index + 2]
        is_isolated = all(abs(day - neighbor) > MIN_OUTLIER_GAP for neighbor in neighbors)
        is_future = (
            is_observation and median_day <= tomorrow < day and day - median_day > MIN_OUTLIER_GAP
        )
        if is_future or (is_isolated and row_counts[day] <= max_count):
            outlier_days.append(day)
    return outlier_days
