"""Every job's entry points, dependencies, required inputs and demo settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from warehouse.errors import SectorwiseError

type RequiredInputs = tuple[tuple[str, ...], ...]
"""Groups of input kinds. At least one kind of each group must be loaded."""


@dataclass(frozen=True, kw_only=True)
class Job:
    """The facts about one job. Entry points are `module:function` names, imported on use."""

    name: str
    capabilities: Mapping[str, RequiredInputs]
    """What `sectorwise status` lists for the job, with the inputs that each item requires."""
    demo: str
    """`(workspace) -> Iterator[JobResult]`. Each result is stored before the next is computed."""
    train: str | None = None
    """`(workspace, TrainingOptions) -> JobResult`."""
    predict: str | None = None
    """`(workspace) -> JobResult`."""
    dependencies: tuple[str, ...] = ()
    """The jobs whose stored models this one uses, if they exist."""
    training_options: frozenset[str] = frozenset()
    """Which of `tune` and `cluster` its training supports."""
    is_in_train_all: bool = True
    demo_settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Overrides by section and key that shorten the demo, whose first run is marked as short."""
    full_run_commands: tuple[str, ...] = ()
    """The commands that replace the demo's short run, if not `train NAME`."""


_TRACKS, _SECTORS = ("tracks",), ("sectors",)
_JOB_LIST = (
    Job(
        name="actions",
        capabilities={"train actions": (_TRACKS, _SECTORS)},
        train="ml.actions.job:train_action_models",
        predict="ml.actions.job:predict_actions",
        demo="ml.actions.job:run_demo",
        training_options=frozenset({"tune", "cluster"}),
        demo_settings={
            "actions": {
                "max_visits": 1800,
                "xgboost_classifier": (50, 8),
                "xgboost_regressor": (50, 8),
            }
        },
    ),
    Job(
        name="trajectories",
        capabilities={"train trajectories": (_TRACKS,)},
        train="ml.trajectories.job:train_trajectory_models",
        demo="ml.trajectories.job:run_demo",
        demo_settings={
            "imitation": {
                "max_flights": 2500,
                "max_cases": 4000,
                "committee": 1,
                "weighting_steps": 400,
                "cloning_steps": 600,
                "gail_rounds": 10,
            }
        },
    ),
    Job(
        name="hotspots",
        capabilities={
            "hotspots, and forecasts 10 min ahead": (_TRACKS,),
            "forecasts an hour ahead": (_TRACKS, ("plans",)),
        },
        train="ml.hotspots.job:train_hotspot_models",
        predict="ml.hotspots.job:predict_complexity",
        demo="ml.hotspots.job:run_demo",
        dependencies=("trajectories",),
        demo_settings={"forecast": {"error_forecasts": 8, "verified_forecasts": 20}},
    ),
    Job(
        name="resolution",
        capabilities={"resolve, and train resolution": (_TRACKS,)},
        train="ml.resolution.job:train_resolution_agents",
        demo="ml.resolution.job:run_demo",
        dependencies=("hotspots",),
        training_options=frozenset({"cluster"}),
        demo_settings={
            "resolution": {"library_forecasts": 18, "training_steps": 3072, "test_per_bin": 12}
        },
    ),
    Job(
        name="reactions",
        capabilities={"train reactions": (_TRACKS,)},
        train="ml.reactions.job:train_reaction_models",
        predict="ml.reactions.job:predict_reactions",
        demo="ml.reactions.job:run_demo",
        demo_settings={
            "reactions": {"day_count": 1, "folds": 2, "training_steps": 60, "trees": 24}
        },
        # The demo's single day stays selected until `reactions` selects others.
        full_run_commands=("reactions", "train reactions"),
    ),
    Job(
        name="planning",
        capabilities={"plan": (("plans", "tracks"),)},
        demo="ml.planning.job:run_demo",
        dependencies=("reactions",),
        is_in_train_all=False,
        demo_settings={"planning": {"step_s": 30, "replays": 1}},
        full_run_commands=("plan --date {day}",),
    ),
    Job(
        name="detection",
        capabilities={"train detection": (_TRACKS, _SECTORS)},
        train="ml.detection.job:train_detection_networks",
        predict="ml.detection.job:predict_detections",
        demo="ml.detection.job:run_demo",
    ),
    Job(
        name="balancing",
        capabilities={
            "balance": (("capacities",), ("demand", "plans", "tracks"), ("demand", "sectors"))
        },
        train="ml.balancing.job:train_balancing_networks",
        demo="ml.balancing.job:run_demo",
        # Balancing needs no model, and its optional networks take minutes to train.
        is_in_train_all=False,
    ),
)
JOBS = {job.name: job for job in _JOB_LIST}
"""By name, each after its dependencies."""


def get_job(name: str) -> Job:
    """Return the job called `name`, or raise an error that lists the valid names."""
    if name not in JOBS:
        raise SectorwiseError(f"There is no job {name!r}; choose from {', '.join(JOBS)}.")
    return JOBS[name]
