"""Speed and skill of hotspot resolution: python -m benchmarks.resolution DIRECTORY [PART...]

The parts are `steps`, `train`, `agents`, `search` and `resolve`. DIRECTORY caches the simulated
workspaces and the trained agents between runs.
"""

import argparse
import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import gymnasium
import numpy as np
import pandas as pd
import torch

from benchmarks.peers.environments import measure_peer_rate
from benchmarks.timing import time_sectorwise
from ml.common.drivers import run_job
from ml.resolution import evaluation
from ml.resolution.case import ResolutionCase
from ml.resolution.dataset import load_dataset
from ml.resolution.resolving import PROPOSER_DIRECTORY, REASON_ENSEMBLE_ONLY, REASON_TOO_SOON
from ml.resolution.rl.networks import get_weights_path, load_network, save_network
from ml.resolution.rl.training import AgentTrainingConfig, train_agent
from warehouse.core.epoch import from_epoch_s
from warehouse.settings.resolution import ResolutionSettings
from warehouse.store.runs import JobResult
from warehouse.store.workspace import Workspace

STEP_COUNT = 20_000
BUSY_FACTOR, SWISS_FACTOR = 1.5, 1
# Agents train on busy days. The days of Swiss density have another seed, and are only for testing.
SEEDS = {BUSY_FACTOR: 11, SWISS_FACTOR: 12}
SETTINGS = {
    BUSY_FACTOR: "",
    SWISS_FACTOR: "[resolution]\nheld_out_share = 0.75\ntraining_per_bin = 1\n",
}


def prepare_workspace(directory: Path, traffic_factor: float) -> Workspace:
    """Return four simulated days at `traffic_factor`, creating them in `directory` if needed."""
    path = directory / f"traffic-{traffic_factor:g}"
    if not path.exists():
        options = f"--seed={SEEDS[traffic_factor]}", f"--traffic-factor={traffic_factor}"
        time_sectorwise("simulate", "--days=4", *options, "-w", path)
        (path / "sectorwise.toml").write_text(SETTINGS[traffic_factor])
        time_sectorwise("build", "-w", path)
    return Workspace(path)


def iterate_test_sets(directory: Path) -> Iterator[list[ResolutionCase]]:
    """Print a heading for each traffic density, and yield its held-out cases."""
    for traffic_factor in (SWISS_FACTOR, BUSY_FACTOR):
        cases = load_dataset(prepare_workspace(directory, traffic_factor)).test
        large_share = np.mean([len(case.target.flights) >= 5 for case in cases])
        print(f"\nTraffic x{traffic_factor}: {len(cases)} scenarios, {large_share:.0%} large")
        yield cases


def time_steps(directory: Path) -> None:
    """Time random actions through `gymnasium.make`, including resets but not the baselines."""
    for cases in iterate_test_sets(directory):
        for case in cases:
            _ = case.baseline.index
        environment = gymnasium.make("ml.resolution:HotspotResolution-v0", cases=cases)
        environment.action_space.seed(0)
        environment.reset(seed=0)
        for step_count in (100, STEP_COUNT):  # the first round loads the kernels
            started_s = time.process_time()
            for _ in range(step_count):
                _, _, terminated, truncated, _ = environment.step(environment.action_space.sample())
                if terminated or truncated:
                    environment.reset()
        rate = STEP_COUNT / (time.process_time() - started_s)
        flight_count = np.mean([len(case.baseline.trajectories) for case in cases])
        print(f"{rate:,.0f} steps a second, {flight_count:.0f} flights a forecast")
    peer_rate = measure_peer_rate("bluesky", "bluesky_steps")
    print(f"bluesky-gym's SectorCR: {peer_rate:,.0f} steps a second")


def train_agents(directory: Path, configs: list[AgentTrainingConfig]) -> None:
    """Train and time an agent for each of `configs`, and save it under `directory` by seed."""
    cases = load_dataset(prepare_workspace(directory, BUSY_FACTOR)).training
    for config in configs:
        wall_s, cpu_s = time.perf_counter(), time.process_time()
        with TemporaryDirectory() as checkpoint_directory:
            network = train_agent(cases, config, Path(checkpoint_directory)).network
        wall_s, cpu_s = time.perf_counter() - wall_s, time.process_time() - cpu_s
        print(f"{config}: {wall_s:.0f} s wall, {cpu_s:.0f} s CPU", flush=True)
        (seed_directory := directory / f"seed-{config.seed}").mkdir(exist_ok=True)
        save_network(network, get_weights_path(seed_directory, config.agent, config.design))


def compare_agents(directory: Path) -> None:
    """Score the agents that `train_agents` saved, and random actions with the same seeds."""
    networks: dict[tuple[str, int], torch.nn.Module | None] = {}
    for path in sorted(directory.glob("seed-*/*.pt")):
        seed = int(path.parent.name.removeprefix("seed-"))
        networks |= {(path.stem, seed): load_network(path), ("random", seed): None}
    for cases in iterate_test_sets(directory):
        attempts = chain.from_iterable(
            evaluation.generate_agent_attempts(cases, f"{name} {seed}", network, seed)
            for (name, seed), network in networks.items()
        )
        print_metrics(*evaluation.tabulate_attempts(attempts))


def compare_searches(directory: Path) -> None:
    """Score and time the search at two budgets, with and without the multi agent's proposals."""
    network = load_network(get_weights_path(directory / "seed-0", "multi", "attention"))
    for cases in iterate_test_sets(directory):
        attempts, clearances = evaluation.tabulate_attempts(
            chain.from_iterable(
                evaluation.generate_search_attempts(cases, proposer, budget, 0)
                for budget in (evaluation.SMALL_TRIAL_BUDGET, ResolutionSettings().search_trials)
                for proposer in (None, network)
            )
        )
        print_metrics(attempts, clearances)
        print(attempts.groupby("player")["cpu_s"].describe([0.5, 0.95, 0.99]).round(3).to_string())


def time_resolve(directory: Path) -> None:
    """Time the whole command, in which the options of all hotspots must be compatible."""
    workspace = prepare_workspace(directory, SWISS_FACTOR)
    store_proposer(workspace, get_weights_path(directory / "seed-0", "multi", "attention"))
    starts_s = sorted({case.baseline.start_s for case in load_dataset(workspace).test})
    for issued_at in map(from_epoch_s, starts_s[:: len(starts_s) // 6 + 1]):
        cost = time_sectorwise("resolve", "--at", issued_at, "-w", workspace.path)
        with workspace.connect() as connection:
            rows = connection.sql(
                "from results.resolutions where run_id = (select max(run_id) from results.runs)"
            ).df()
        searched_count = (~rows["why_none"].isin([REASON_ENSEMBLE_ONLY, REASON_TOO_SOON])).sum()
        print(
            f"{issued_at}: {cost}; {len(rows)} hotspots, {searched_count} not too soon or "
            f"only in the ensemble, {(rows['option_count'] > 0).sum()} with options"
        )


def store_proposer(workspace: Workspace, weights_path: Path) -> None:
    """Store a run whose model is the file at `weights_path`, so that `resolve` uses it."""

    def copy_weights(model_directory: Path) -> None:
        (model_directory / PROPOSER_DIRECTORY).mkdir()
        shutil.copy(weights_path, model_directory / PROPOSER_DIRECTORY)

    result = JobResult(
        job="resolution",
        command="benchmark",
        settings=ResolutionSettings(),
        save_models=copy_weights,
    )
    run_job(workspace, lambda: result)


def print_metrics(attempts: pd.DataFrame, clearances: pd.DataFrame) -> None:
    """Print each player's success shares by subgroup, its costs and its mix of clearances."""
    rows = pd.DataFrame(evaluation.compute_metrics(attempts))
    rows["group"] = (rows["target"] + " " + rows["subgroup"].fillna("")).str.strip()
    metrics = rows.set_index(["metric", "model", "group"]).sort_index()
    for name in ("solved_share", "first_try_share"):
        share, low, high = (100 * metrics[column][name] for column in ("value", "low", "high"))
        cells = (
            share.map("{:.1f}".format) + low.map(" ({:.0f}-".format) + high.map("{:.0f})".format)
        )
        print(f"\n{name}, % with 95% intervals\n{cells.unstack().to_string()}")
    values = metrics["value"]
    print(values["median_clearance_count"].unstack().to_string())
    costs = values.xs("all", level="group").unstack(0).filter(regex="^(adds|median)")
    print(costs.round(2).to_string())
    print(pd.crosstab(clearances["player"], clearances["kind"], normalize="index").round(2))


def main() -> None:
    """Run the parts that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument(
        "parts", nargs="*", default=["steps", "train", "agents", "search", "resolve"]
    )
    parser.add_argument("--multi-seeds", type=int, nargs="*", default=[0, 1, 2])
    parser.add_argument("--others", nargs="*", default=["level", "speed", "direct", "lstm"])
    arguments = parser.parse_args()
    step_count = ResolutionSettings().training_steps
    configs = [
        AgentTrainingConfig("multi", "attention", step_count, seed)
        for seed in arguments.multi_seeds
    ]
    configs += [
        AgentTrainingConfig("multi", name, step_count, 0)
        if name == "lstm"
        else AgentTrainingConfig(name, "attention", step_count // 2, 0)
        for name in arguments.others
    ]
    parts: dict[str, Callable[[Path], None]] = {
        "steps": time_steps,
        "train": partial(train_agents, configs=configs),
        "agents": compare_agents,
        "search": compare_searches,
        "resolve": time_resolve,
    }
    torch.set_num_threads(1)
    for name in arguments.parts:
        parts[name](arguments.directory)


if __name__ == "__main__":
    main()
