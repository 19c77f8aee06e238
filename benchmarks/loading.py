"""Times the load of a synthetic ADSB.lol day: python -m benchmarks.loading [TRACE_COUNT].

Each trace has 100 to 900 points, a quarter of them with the details object of real traces.
"""

import gzip
import io
import json
import random
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import print_cost, time_sectorwise

DEFAULT_TRACE_COUNT = 10_000
DISTINCT_TRACE_COUNT = 200
"""Traces reuse this many point lists under other addresses and times, which keeps set-up short."""
DAY_EPOCH_S = 1_709_251_200
SWISS_BOUNDING_BOX = "5.9,45.8,10.5,47.8"
DETAILS = {
    "type": "adsb_icao", "flight": "SWR12   ", "alt_geom": 35_500, "track": 90.0, "baro_rate": 0,
    "squawk": "1000", "emergency": "none", "category": "A3", "nav_qnh": 1013.6,
    "nav_altitude_mcp": 35_008, "nav_heading": 90.0, "nic": 8, "rc": 186, "version": 2,
    "nic_baro": 1, "nac_p": 9, "nac_v": 1, "sil": 3, "sil_type": "perhour", "gva": 2, "sda": 2,
    "alert": 0, "spi": 0,
}  # fmt: skip


def make_trace_entries(rng: random.Random) -> list[list[object]]:
    """Return the entries of one eastbound flight over Europe."""
    latitude_deg, longitude_deg = rng.uniform(36, 60), rng.uniform(-10, 20)
    return [
        [
            round(10 * index + rng.random(), 2),
            round(latitude_deg + rng.gauss(0, 1e-4), 6),
            round(longitude_deg + 0.03 * index + rng.gauss(0, 1e-4), 6),
            35_000 + 25 * rng.randint(-1, 1),
            round(rng.gauss(450, 3), 1),
            round(rng.gauss(90, 1), 1),
            0,
            64 * rng.randint(-1, 1),
            DETAILS if index % 4 == 0 else None,
            *("adsb_icao", 35_500, 0, 280, 0.0),
        ]
        for index in range(rng.randint(100, 900))
    ]


def write_day_archive(path: Path, trace_count: int) -> int:
    """Write a tar of `trace_count` gzipped traces to `path`, and return their number of points."""
    rng = random.Random(0)
    traces = [make_trace_entries(rng) for _ in range(DISTINCT_TRACE_COUNT)]
    trace_texts = [json.dumps(entries, separators=(",", ":")) for entries in traces]
    with tarfile.open(path, "w") as archive:
        for index in range(trace_count):
            address, start_s = f"{0x400000 + index:06x}", DAY_EPOCH_S + rng.randrange(75_000)
            text = (
                f'{{"icao":"{address}","t":"A320","timestamp":{start_s},'
                f'"trace":{trace_texts[index % len(traces)]}}}'
            )
            content = gzip.compress(text.encode(), compresslevel=1)
            member = tarfile.TarInfo(f"./traces/{address[-2:]}/trace_full_{address}.json")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return sum(len(traces[index % len(traces)]) for index in range(trace_count))


def main() -> None:
    """Load the day whole, and then cut to Switzerland."""
    trace_count = int(sys.argv[1]) if sys.argv[1:] else DEFAULT_TRACE_COUNT
    with TemporaryDirectory() as scratch_directory:
        path = Path(scratch_directory, "day.tar")
        print(f"{trace_count:,} traces, {write_day_archive(path, trace_count):,} points")
        for name, options in (("whole", ()), ("swiss", ("--bbox", SWISS_BOUNDING_BOX))):
            workspace_path = Path(scratch_directory, name)
            cost = time_sectorwise("load", "tracks", path, *options, "-w", workspace_path)
            print_cost(f"load tracks {' '.join(options)}", cost)


if __name__ == "__main__":
    main()
