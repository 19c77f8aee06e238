"""Kills commands at random times, fills the disk and runs two at once, then checks recovery."""

import random
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import typer

from tests.support import faults

KILL_FRACTIONS = {"load": 0.45, "build": 0.15, "train": 0.1, "balance": 0.3}
"""How the kills are divided among the commands."""


def main(kills: int = 100, seed: int = 0, commands: list[str] | None = None) -> None:
    """Inject `kills` kills and the other faults into `commands`, by default all four."""
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as scratch:
        for name, cold_step in faults.prepare_steps(Path(scratch)).items():
            if commands and name not in commands:
                continue
            # The first run also compiled, so most kills timed by it would come after the end.
            directory = shutil.copytree(cold_step.initial_directory, Path(scratch, f"warm-{name}"))
            duration_s = faults.run_to_completion(cold_step.arguments, directory)
            step = cold_step._replace(duration_s=duration_s)
            injectors_by_kind: dict[str, list[Callable[..., None]]] = {
                "killed": [
                    partial(faults.kill_after_fraction, fraction=rng.uniform(0.2, 1.05))
                    for _ in range(round(kills * KILL_FRACTIONS[name]))
                ],
                "disk full": [
                    partial(faults.limit_file_size, limit_bytes=size) for size in (2**11, 2**19)
                ],
                "concurrent": [faults.run_concurrently],
            }
            for kind, injectors in injectors_by_kind.items():
                interrupted_count = sum(
                    faults.check_recovery(step, inject, Path(scratch)) for inject in injectors
                )
                counts = f"{len(injectors):3} recovered, {interrupted_count:3} interrupted"
                print(f"{name:8}{kind:14}{counts}", flush=True)


if __name__ == "__main__":
    typer.run(main)
