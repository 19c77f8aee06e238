"""Installs a wheel and the repository's git URL with the README's command, and times each demo."""

import os
import subprocess
import tempfile
from pathlib import Path

from benchmarks.timing import print_cost, time_process

CHECKOUT = Path(__file__).parents[1]
UV = CHECKOUT / ".uv" / "bin" / "uv"


def main() -> None:
    """Install into a temporary directory, and run each demo from there."""
    os.environ.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ.update(UV_TOOL_DIR=f"{scratch}/tools", UV_TOOL_BIN_DIR=f"{scratch}/bin")
        subprocess.check_call([UV, "build", "--quiet", "--wheel", "--out-dir", scratch, CHECKOUT])
        sources = {"wheel": str(next(Path().glob("*.whl"))), "git": f"git+{CHECKOUT.as_uri()}"}
        for name, source in sources.items():
            options = "--quiet", "--python=3.14", "--with-executables-from=dbt-core"
            lists = "-c", CHECKOUT / "constraints.txt", "--excludes", CHECKOUT / "excludes.txt"
            subprocess.check_call([UV, "tool", "install", *options, *lists, source])
            cost = time_process("bin/sectorwise", "demo", "--no-app", "-w", name)
            print_cost(f"demo from {name}", cost)
            subprocess.check_call([UV, "tool", "uninstall", "--quiet", "sectorwise"])


if __name__ == "__main__":
    main()
