"""Inferred manoeuvres against logged clearances, beside the same manoeuvres at random times.

    python -m benchmarks.manoeuvres [WORKSPACE...]

Scores SCAT's flights, if SECTORWISE_TEST_DATA has them, a simulated day, and any built workspace
that has tracks and clearances.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from warehouse.build.builder import build_workspace
from warehouse.readers.load import load_files
from warehouse.simulation.run import simulate_days
from warehouse.store.workspace import Workspace

# A controller may log a clearance after giving it, and a pilot responds with a delay.
MIN_LAG_S, MAX_LAG_S = -30, 90
SHUFFLE_COUNT = 20

MANOEUVRES_QUERY = """
    select
        flight_id, kind, epoch(started_at) as at_s,
        epoch(first_seen_at) as first_s, epoch(last_seen_at) as last_s
    from marts.manoeuvres join marts.flights using (flight_id)
    where not is_planned order by all
"""
# A level clearance to a flight that is still climbing or descending starts no manoeuvre.
CLEARANCES_QUERY = """
    select
        flight_id, if(kind in ('heading', 'direct'), 'course', kind) as kind,
        epoch(issued_at) as at_s,
        kind in ('heading', 'direct') or abs(vertical_rate_fpm) < 300 as is_steady
    from marts.clearances
    asof join (select *, recorded_at as issued_at from marts.track_points)
        using (flight_id, issued_at)
    where is_in_coverage and drop_reason is null order by all
"""


def match_clearances(clearances: pd.DataFrame, manoeuvres: pd.DataFrame) -> pd.DataFrame:
    """Return a maximum one-to-one matching by flight and kind, within the allowed lags."""
    pairs = clearances.reset_index().merge(
        manoeuvres.reset_index(), on=["flight_id", "kind"], suffixes=("", "_inferred")
    )
    pairs = pairs.assign(lag_s=pairs.at_s_inferred - pairs.at_s)
    pairs = pairs[pairs.lag_s.between(MIN_LAG_S, MAX_LAG_S)]
    graph = csr_array(
        (np.ones(len(pairs)), (pairs["index"], pairs.index_inferred)),
        shape=(len(clearances), len(manoeuvres)),
    )
    partners = maximum_bipartite_matching(graph, perm_type="column")
    return pairs[partners[pairs["index"]] == pairs.index_inferred]


def score_manoeuvres(workspace: Workspace) -> pd.DataFrame:
    """Return precision, recall and F1 by kind, with the F1 of randomly timed manoeuvres."""
    with workspace.connect() as connection:
        clearances, manoeuvres = (
            connection.sql(sql).df() for sql in (CLEARANCES_QUERY, MANOEUVRES_QUERY)
        )
    rng = np.random.default_rng(0)
    shuffles = (
        manoeuvres.assign(at_s=rng.uniform(manoeuvres.first_s, manoeuvres.last_s))
        for _ in range(SHUFFLE_COUNT)
    )
    random_matches = pd.concat(match_clearances(clearances, shuffled) for shuffled in shuffles)
    matches = match_clearances(clearances, manoeuvres)
    steady_matches = match_clearances(
        clearances[clearances.is_steady].reset_index(drop=True), manoeuvres
    )

    def count_by_kind(rows: pd.DataFrame) -> pd.Series:
        kinds = rows.kind.value_counts().reindex(["level", "course", "speed"], fill_value=0)
        return pd.concat([kinds, pd.Series({"all": len(rows)})])

    logged_counts, inferred_counts, match_counts = (
        count_by_kind(clearances),
        count_by_kind(manoeuvres),
        count_by_kind(matches),
    )
    return pd.DataFrame(
        {
            "logged": logged_counts,
            "inferred": inferred_counts,
            "precision": match_counts / inferred_counts,
            "recall": match_counts / logged_counts,
            "steady recall": count_by_kind(steady_matches)
            / count_by_kind(clearances[clearances.is_steady]),
            "F1": 2 * match_counts / (logged_counts + inferred_counts),
            "F1 by chance": 2
            * count_by_kind(random_matches)
            / SHUFFLE_COUNT
            / (logged_counts + inferred_counts),
            "median lag, s": matches.groupby("kind").lag_s.median(),
        },
        index=logged_counts.index,
    )


def main() -> None:
    """Print the scores of the workspaces given as arguments, or else of the default data sets."""
    with tempfile.TemporaryDirectory() as directory:
        workspaces = {path: Workspace(Path(path)) for path in sys.argv[1:]}
        if not workspaces:
            workspaces["Simulated"] = Workspace(Path(directory, "simulated"))
            simulate_days(workspaces["Simulated"], 1, seed=2)
            if data_directory := os.environ.get("SECTORWISE_TEST_DATA"):
                workspaces["SCAT"] = Workspace(Path(directory, "scat"))
                load_files(workspaces["SCAT"], "tracks", [Path(data_directory, "scat")])
        for name, workspace in workspaces.items():
            build_workspace(workspace, quiet=True)
            print(f"\n{name}\n{score_manoeuvres(workspace).round(2).to_string()}")


if __name__ == "__main__":
    main()
