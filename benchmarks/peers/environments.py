"""A cached virtual environment for each peer, created on first use."""

import subprocess
import tempfile
import venv
from pathlib import Path

from warehouse.files import get_cache_directory

SCRIPTS_DIRECTORY = Path(__file__).parent
REQUIREMENTS = {
    "traffic": ("traffic==2.13", "pandas<3"),
    "vectorised": ("pandas", "pyarrow", "scikit-learn", "shapely"),
    "bluesky": ("bluesky-gym", "torch"),
    "openap": ("openap",),
}


def prepare_peer_command(peer: str, script: str) -> tuple[Path, Path]:
    """Return the interpreter of `peer` and the path of `script`, installing the peer if needed."""
    environment_directory = get_cache_directory("peers", peer)
    python = environment_directory / "bin" / "python"
    if not (marker_path := environment_directory / "ready").exists():
        venv.create(environment_directory, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *REQUIREMENTS[peer]], check=True)
        marker_path.touch()
    return python, SCRIPTS_DIRECTORY / f"{script}.py"


def measure_peer_rate(peer: str, script: str) -> float:
    """Run `script`, which times itself, and return the last number that it prints."""
    with tempfile.TemporaryDirectory() as scratch:
        output = subprocess.check_output(prepare_peer_command(peer, script), cwd=scratch, text=True)
    return float(output.split()[-1])
