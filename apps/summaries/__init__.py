"""Formats a job's structured result as the summary that commands print and runs store."""

import pkgutil
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from warehouse.store.runs import JobResult

FORMATTERS = {
    "actions": "apps.summaries.actions:format_actions_summary",
    "trajectories": "apps.summaries.trajectories:format_trajectories_summary",
    "hotspots": "apps.summaries.hotspots:format_hotspots_summary",
    "resolution": "apps.summaries.resolution:format_resolution_summary",
    "reactions": "apps.summaries.reactions:format_reactions_summary",
    "planning": "apps.summaries.planning:format_planning_summary",
    "detection": "apps.summaries.detection:format_detection_summary",
    "balancing": "apps.summaries.balancing:format_balancing_summary",
}
"""By job: `(JobResult) -> str`, imported on use."""


def format_summary(result: JobResult) -> str:
    """Return the text that describes `result` to its user."""
    summary = pkgutil.resolve_name(FORMATTERS[result.job])(result)
    return "\n".join([summary, *format_short_run_notes(result.data)])


def format_short_run_notes(run_data: Mapping[str, Any]) -> list[str]:
    """Return a note on how to replace a demo's short run, if `run_data` describes one."""
    if not (commands := run_data.get("full_run_commands")):
        return []
    steps = " and then ".join(f"`sectorwise {command}`" for command in commands)
    return [f"This was the demo's short run; for a full one, use {steps}."]
