"""`train resolution`: trains the agents, and scores them beside baselines on held-out days."""

import hashlib
import logging
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed

from ml.common.drivers import TrainingOptions
from ml.resolution import evaluation
from ml.resolution.case import ResolutionCase
from ml.resolution.dataset import compute_dataset_path, compute_dataset_statistics, load_dataset
from ml.resolution.resolving import PROPOSER_DIRECTORY, generate_resolve_results
from ml.resolution.rl.networks import get_weights_path, save_network
from ml.resolution.rl.training import TrainedAgent, list_training_configs, train_agent
from warehouse.core.epoch import from_epoch_s
from warehouse.store.runs import JobResult
from warehouse.store.workspace import Workspace

log = logging.getLogger(__name__)


def train_resolution_agents(workspace: Workspace, options: TrainingOptions) -> JobResult:
    """Train and evaluate the configured agents, resuming from an interrupted run's checkpoints."""
    settings, dataset = workspace.settings.resolution, load_dataset(workspace)
    log.info(
        "Training on %d scenarios, with %d held out.", len(dataset.training), len(dataset.test)
    )
    checkpoint_directory = _compute_checkpoint_directory(workspace, options.seed)
    with workspace.acquire_lock("resolution-training"):
        agents = [
            train_agent(dataset.training, config, checkpoint_directory)
            for config in list_training_configs(settings, options.seed)
        ]
        log.info("Scoring the agents and the search on held-out scenarios.")
        attempts, clearances = _evaluate_players(dataset.test, agents, options.seed)
    curves = [{"player": agent.config.name, **point} for agent in agents for point in agent.curve]
    return JobResult(
        job="resolution",
        command="train",
        settings=settings,
        seed=options.seed,
        provenance=dataset.provenance,
        data=compute_dataset_statistics(dataset, settings)
        | {"first_try_max_clearances": evaluation.FIRST_TRY_MAX_CLEARANCES},
        metrics=list(evaluation.compute_metrics(attempts)),
        tables={
            "resolution_attempts": attempts,
            "resolution_attempt_clearances": clearances,
            "resolution_curves": pd.DataFrame(curves),
        },
        save_models=partial(_save_agents, agents),
        on_stored=partial(_delete_checkpoints, workspace, checkpoint_directory),
    )


def run_demo(workspace: Workspace) -> Iterator[JobResult]:
    """Train the agents, and resolve the held-out forecast that has the most scenarios."""
    yield train_resolution_agents(workspace, TrainingOptions())
    starts_s = pd.Series([case.baseline.start_s for case in load_dataset(workspace).test])
    yield from generate_resolve_results(workspace, from_epoch_s(starts_s.mode()[0]))


def _compute_checkpoint_directory(workspace: Workspace, seed: int) -> Path:
    """Return a directory that is specific to the dataset, the settings and `seed`."""
    key = f"{compute_dataset_path(workspace).name} {workspace.settings.resolution} {seed}"
    digest = hashlib.sha256(key.encode()).hexdigest()[:12]
    return workspace.artifacts / f"resolution-checkpoints-{digest}"


def _delete_checkpoints(workspace: Workspace, directory: Path) -> None:
    """Delete `directory` once no concurrent training run is writing checkpoints."""
    with workspace.acquire_lock("resolution-training"):
        shutil.rmtree(directory, ignore_errors=True)


def _evaluate_players(
    cases: list[ResolutionCase], agents: list[TrainedAgent], seed: int
) -> list[pd.DataFrame]:
    """Return the attempts and their clearances. On a cluster, each player is one task."""
    max_budget = cases[0].config.settings.search_trials
    networks = {"random": None} | {agent.config.name: agent.network for agent in agents}
    generators = [
        evaluation.generate_no_action_attempts,
        *(
            partial(evaluation.generate_agent_attempts, player=name, network=network, seed=seed)
            for name, network in networks.items()
        ),
        *(
            partial(
                evaluation.generate_search_attempts, network=network, trial_budget=budget, seed=seed
            )
            for budget in sorted({min(evaluation.SMALL_TRIAL_BUDGET, max_budget), max_budget})
            for network in (None, agents[0].network)
        ),
    ]
    results = Parallel()(delayed(_evaluate_player)(generator, cases) for generator in generators)
    return [pd.concat(tables, ignore_index=True) for tables in zip(*results, strict=True)]


def _evaluate_player(
    generate_attempts: Callable[..., Iterator[evaluation.ResolutionAttempt]],
    cases: list[ResolutionCase],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    return evaluation.tabulate_attempts(generate_attempts(cases))


def _save_agents(agents: list[TrainedAgent], directory: Path) -> None:
    """Write the weights of `agents` into `directory`, the first as the proposer."""
    (proposer_directory := directory / PROPOSER_DIRECTORY).mkdir()
    for index, (config, network, _) in enumerate(agents):
        parent = directory if index else proposer_directory
        save_network(network, get_weights_path(parent, config.agent, config.design))
