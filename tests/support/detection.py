"""Synthetic potential conflicts with a known probability of detection."""

import numpy as np
import pandas as pd
from scipy.special import expit

from ml.detection.variables import TARGET, VARIABLES


def generate_records(
    count, workload_effect=1.0, seed=0, sectors=("A", "B"), first_day="2024-07-01"
):
    """Return one record per 20 minutes and sector. `true_probability` depends on workload only."""
    rng = np.random.default_rng(seed)
    indices = np.arange(count)
    period_at = pd.Timestamp(first_day) + pd.to_timedelta(indices // len(sectors) * 20, "min")
    records = pd.DataFrame({name: rng.random(count) for name in VARIABLES})
    occupancy = rng.uniform(1, 12, count)
    action_count = rng.poisson(6 * occupancy) + 1
    workload = action_count * (1 + records["action_mix"])
    true_probability = expit(1.5 - workload_effect * (workload - 60) / 35)
    return records.assign(
        sector_id=np.resize(sectors, count),
        first_flight_id=[f"a{index}" for index in indices],
        second_flight_id=[f"b{index}" for index in indices],
        period_at=period_at,
        probed_at=period_at + pd.Timedelta(minutes=7),
        hour=indices // (3 * len(sectors)) * len(sectors) + indices % len(sectors),
        period=indices,
        occupancy=occupancy,
        entry_share=occupancy / 10 * rng.uniform(0.9, 1.1, count),
        above_capacity_share=lambda rows: (rows["entry_share"] - 1).clip(lower=0),
        action_count=action_count,
        workload=workload,
        performance=(records["speed_difference_share"] + records["vertical_difference_share"]) / 2,
        routine_share=0.5,
        label_source="logged",
        provenance="simulated",
        true_probability=true_probability,
        **{TARGET: (rng.random(count) < true_probability).astype(float)},
    )


def write_records(workspace, records):
    """Write `records` to `workspace` as the two dbt tables that the detection job reads."""
    input_columns = ", ".join(name for name in VARIABLES if name != TARGET)
    with workspace.connect(write=True) as connection:
        connection.register("records", records)
        connection.execute(f"""
            create schema if not exists features;
            create or replace table features.scenario_variables as
            select sector_id, period_at, {input_columns} from records;
            create or replace table features.potential_conflicts as
            select
                probed_at::date as day,
                * exclude ({input_columns}, {TARGET}),
                {TARGET} = 1 as is_detected
            from records
        """)
