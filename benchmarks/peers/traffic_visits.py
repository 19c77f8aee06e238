"""The Swiss day with the traffic library: load, split, resample and clip to one sector."""

import json
import sys
from pathlib import Path

import shapely
from traffic.core import Traffic

tracks, sectors = sys.argv[1:]
features = json.loads(Path(sectors).read_bytes())["features"]
outline = next(part["geometry"] for part in features if part["properties"]["sector"] == "LSAZM5")
flights = Traffic.from_file(tracks).assign_id().resample("10s").eval()
assert len(flights) == 1244
flights.clip(shapely.geometry.shape(outline)).eval()
