"""Times the European so6 day against the Bordeaux sectors, compared with pandas and shapely."""

import gzip
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.timing import get_real_data_directory, time_process, time_sectorwise

PEER_SCRIPT = Path(__file__).parent / "peers" / "shapely_profiles.py"
FLIGHT_ID_FIELD = 16


def main(copies: Annotated[int, typer.Option(help="Number of copies of each flight.")] = 1) -> None:
    """Print the cost of each load, of the build and of the peer script."""
    data_directory = get_real_data_directory() / "europe"
    sectors_path = data_directory / "bordeaux_sectors.csv"
    with tempfile.TemporaryDirectory() as scratch_directory:
        profiles_path = Path(scratch_directory, "day_m3.so6")
        _copy_flights(data_directory / "20180101_m3.so6.gz", profiles_path, copies)
        for step in (
            ("load", "plans", profiles_path),
            ("load", "sectors", sectors_path),
            ("build",),
        ):
            cost = time_sectorwise("--workspace", Path(scratch_directory, "workspace"), *step)
            print(f"{' '.join(map(str, step[:2])):20}{cost}")
        peer_cost = time_process(sys.executable, PEER_SCRIPT, profiles_path, sectors_path)
        print(f"{'pandas and shapely':20}{peer_cost}")


def _copy_flights(source: Path, target: Path, copies: int) -> None:
    """Write `copies` copies of the so6 file `source` to `target`, with distinct flight ids."""
    with target.open("w") as output:
        for copy_index in range(copies):
            with gzip.open(source, "rt") as lines:
                for fields in map(str.split, lines):
                    fields[FLIGHT_ID_FIELD] += f"{copy_index:02}"
                    print(*fields, file=output)


if __name__ == "__main__":
    typer.run(main)
