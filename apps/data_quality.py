"""Text for `build` and `status` that says what the loaded tracks can and cannot answer."""

from datetime import date

from warehouse.store.database import Connection

TOTALS_QUERY = """
    select
        count(*), sum(tracked_s) / 3600, sum(tracked_s) / sum(segment_count),
        sum(dropped_count) / sum(report_count)
    from reporting.daily_data_quality having count(*) > 0
"""
SUPPORT_QUERY = """
    select supports_{analysis} as support, list(day order by day), min({share}), max({share})
    from reporting.daily_data_quality
    group by support order by list_position(['yes', 'partly', 'no'], support)
"""
ANALYSES = {
    "counts": ("Counts and visits", "coverage_share", "is outside coverage gaps"),
    "manoeuvres": ("Manoeuvres", "1 - interpolated_share", "is densely sampled"),
    "separation": ("Losses of separation", "precise_share", "with minima is precise enough"),
}
"""By the suffix of a `supports_` column: its label, its share, and what that share measures."""
ENCOUNTERS_QUERY = """
    select
        count(*),
        count(*) filter (separation_status = 'loss'),
        count(*) filter (separation_status = 'uncertain'),
        count(*) filter (separation_status = 'not_assessed'),
        count(*) filter (is_minimum_assumed)
    from marts.encounters having count(*) > 0
"""
MAX_LISTED_DAYS = 3


def format_quality_notes(connection: Connection) -> list[str]:
    """Return lines on the quality of the tracks in a built workspace, or none if it has none."""
    totals = connection.execute(TOTALS_QUERY).fetchone()
    if totals is None:
        return []
    day_count, flight_hours, mean_interval_s, dropped_share = totals
    sampling = f", a report every {mean_interval_s:.0f} s on average" if flight_hours else ""
    notes = [
        f"Tracks: {flight_hours:,.1f} flight hours{sampling}, {dropped_share:.1%} of reports "
        "dropped. What they can answer (marts.data_quality has it by area):"
    ]
    for analysis, (label, share, predicate) in ANALYSES.items():
        query = SUPPORT_QUERY.format(analysis=analysis, share=share)
        for support, days, min_share, max_share in connection.execute(query).fetchall():
            period = f" on {_format_days(days)}" if len(days) < day_count else ""
            reason = "there is no flight time to assess"
            if min_share is not None:
                shares = " to ".join(dict.fromkeys([f"{min_share:.0%}", f"{max_share:.0%}"]))
                reason = f"{shares} of flight time {predicate}"
            notes.append(f"  {label}: {support}{period}; {reason}.")
    if counts := connection.execute(ENCOUNTERS_QUERY).fetchone():
        notes.append(
            "Encounters: {:,}, of which {:,} lost separation, {:,} uncertain, {:,} not assessed "
            "and {:,} judged by an assumed terminal minimum.".format(*counts)
        )
    return notes


def _format_days(days: list[date]) -> str:
    listed_days = ", ".join(map(str, days[:MAX_LISTED_DAYS]))
    unlisted_count = len(days) - MAX_LISTED_DAYS
    return f"{listed_days} and {unlisted_count} more" if unlisted_count > 0 else listed_days
