"""A day's briefing: the queries behind the app's front page, and its export as HTML."""

from datetime import date
from pathlib import Path

from warehouse.errors import SectorwiseError
from warehouse.store.workspace import Workspace

HEADINGS = {
    "loss of separation": "Losses of separation",
    "overload": "Overloaded sectors",
    "forecast hotspot": "Forecast hotspots",
    "hotspot": "Observed hotspots",
    "ground delay": "Flights held",
    "close encounter": "Close encounters",
}
TOP_ITEMS_QUERY = """
    select
        kind, strftime(happened_at, '%H:%M') as time_utc, subject, detail, sector_id, flight_id,
        hotspot_id, issued_at::varchar as issued, hotspot_number::varchar as hotspot_number,
        count(*) over (partition by kind) as kind_count
    from reporting.attention where day = $day
    qualify row_number() over (partition by kind order by severity desc, happened_at, subject) <= 8
    order by kind, severity desc, happened_at
"""
UNRECORDED_INPUTS_QUERY = (
    "select distinct kind, provenance from raw.loads where provenance != 'recorded' order by all"
)
TRAFFIC_DAYS_SUBQUERY = (
    "(select day from marts.flights union all select day from marts.sector_demand)"
)


def render_briefing_html(workspace: Workspace, day: date | None) -> str:
    """Return the briefing for `day` as self-contained HTML. None means the latest day."""
    from jinja2 import Environment

    with workspace.connect() as connection:
        days = [
            traffic_day
            for (traffic_day,) in connection.sql(
                f"select distinct day from {TRAFFIC_DAYS_SUBQUERY}"
            ).fetchall()
        ]
        day = day or max(days, default=None)
        if day not in days:
            raise SectorwiseError("There is no traffic on that day; see `sectorwise status`.")
        items = connection.sql(TOP_ITEMS_QUERY, params={"day": day}).to_arrow_table().to_pylist()
        unrecorded_inputs = connection.execute(UNRECORDED_INPUTS_QUERY).fetchall()
    sections = {
        heading: [item for item in items if item["kind"] == kind]
        for kind, heading in HEADINGS.items()
    }
    template = Path(__file__).with_suffix(".html").read_text("utf-8")
    compiled_template = Environment(autoescape=True, trim_blocks=True).from_string(template)
    return compiled_template.render(day=day, sections=sections, unrecorded=unrecorded_inputs)
