"""The app's pages, in menu order."""

from collections.abc import Callable
from typing import NamedTuple

from apps.dashboard.pages import (
    actions,
    balancing,
    detection,
    flight,
    hotspot_forecast,
    hotspot_patterns,
    hotspot_skill,
    hotspots,
    overview,
    planning,
    quality,
    reactions,
    resolution,
    resolution_agents,
    runs,
    sectors,
    sql,
    traffic,
)


class Page(NamedTuple):
    """A menu entry. `name` is the URL path, and `icon` the name of a Material symbol."""

    name: str
    title: str
    icon: str
    render: Callable[[], None]


PAGES = (
    Page("overview", "Overview", "dashboard", overview.render_page),
    Page("traffic", "Traffic", "radar", traffic.render_page),
    Page("flight", "Flight", "flight", flight.render_page),
    Page("sectors", "Sector load", "stacked_bar_chart", sectors.render_page),
    Page("actions", "Controller actions", "headset_mic", actions.render_page),
    Page("hotspot_forecast", "Hotspot forecast", "online_prediction", hotspot_forecast.render_page),
    Page("hotspots", "Observed hotspots", "local_fire_department", hotspots.render_page),
    Page("hotspot_patterns", "Hotspot patterns", "insights", hotspot_patterns.render_page),
    Page("hotspot_skill", "Forecast skill", "verified", hotspot_skill.render_page),
    Page("resolution", "Hotspot resolution", "alt_route", resolution.render_page),
    Page("resolution_agents", "Resolution agents", "smart_toy", resolution_agents.render_page),
    Page("reactions", "Controller reactions", "touch_app", reactions.render_page),
    Page("planning", "Day planning", "route", planning.render_page),
    Page("detection", "Conflict detection", "account_tree", detection.render_page),
    Page("balancing", "Ground delay", "flight_takeoff", balancing.render_page),
    Page("runs", "Runs", "history", runs.render_page),
    Page("quality", "Data quality", "fact_check", quality.render_page),
    Page("sql", "SQL", "code", sql.render_page),
)
