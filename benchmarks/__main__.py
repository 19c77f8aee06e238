"""Times every feature: python -m benchmarks [PART...] [--folder DIRECTORY]."""

import argparse
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import builds, commands

Part = Callable[[Path], object]


def _create_module_part(name: str, *arguments: str) -> Part:
    """Return a part that runs `benchmarks.NAME` with `arguments` in a subprocess."""

    def run_module(directory: Path) -> None:
        expanded_arguments = (argument.format(directory=directory) for argument in arguments)
        subprocess.run(
            [sys.executable, "-m", f"benchmarks.{name}", *expanded_arguments], check=True
        )

    return run_module


METHODS = ("plans", "trajectories", "simulation", "balancing", "loading")
PARTS: dict[str, Part] = {
    "swiss": builds.time_swiss_day,
    "scale": builds.time_large_days,
    "floor": builds.time_fixed_costs,
    "memory": builds.time_memory_limit,
    "europe": builds.time_european_day,
    "history": builds.time_incremental_day,
    "cluster": builds.time_cluster_build,
    "demos": commands.time_demos,
    "commands": commands.time_commands,
    "training": commands.time_training,
    "pages": commands.time_pages,
    **{name: _create_module_part(name) for name in METHODS},
    "hotspots": _create_module_part("hotspots", "crowd", "{directory}/hotspots"),
    "detection": _create_module_part("detection", "planted", "{directory}/detection"),
    "resolution": _create_module_part("resolution", "{directory}/resolution"),
    "imitation": _create_module_part("imitation", "swiss", "{directory}/imitation"),
    "reactions": _create_module_part("reactions", "swiss"),
    "planning": _create_module_part("planning", "{directory}/planning"),
}


def main() -> None:
    """Run the parts named on the command line, or all of them."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument(
        "--folder",
        dest="directory",
        type=Path,
        help="keep inputs and workspaces here for next time",
    )
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    with TemporaryDirectory() as scratch:
        (directory := (options.directory or Path(scratch)).resolve()).mkdir(
            parents=True, exist_ok=True
        )
        for name in options.parts or PARTS:
            print(f"\n== {name}", flush=True)
            PARTS[name](directory)


if __name__ == "__main__":
    main()
