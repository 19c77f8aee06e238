"""Determines which flights a run may delay, and the range of delays of each."""

import numpy as np
import pandas as pd

from ml.balancing.request import BalancingPeriod, BalancingRequest
from warehouse.errors import SectorwiseError
from warehouse.settings.balancing import BalancingSettings

MINUTE = np.timedelta64(1, "m")
MINUTES_PER_DAY = 1440


def compute_delay_limits(
    visits: pd.DataFrame,
    issued_slots: pd.DataFrame,
    capacities: pd.DataFrame,
    request: BalancingRequest,
    settings: BalancingSettings,
) -> pd.DataFrame:
    """Return the flights of `visits` that affect `request`, in take-off order, with delay limits.

    A flight's `status` is `open` to delay, `exempt`, `frozen` by the present time, or `outside` the
    period. Outside flights use capacity, but are not on the slot list.
    """
    flights = _aggregate_flights(visits).merge(issued_slots, how="left", on="flight_id")
    slot_offset_min = np.ceil((flights["new_departs_at"] - flights["departs_at"]) / MINUTE)
    # A slot before take-off, or over a day after it, was for an earlier version of the demand.
    is_current_slot = slot_offset_min.between(0, MINUTES_PER_DAY)
    flights["issued_delay_min"] = slot_offset_min.where(is_current_slot, 0).astype(np.int64)
    exits_at = flights["arrives_at"] + flights["issued_delay_min"].to_numpy() * MINUTE

    period = _extend_to_whole_windows(request.period, capacities)
    is_in_period = (exits_at >= period.starts_at) & (flights["enters_at"] < period.ends_at)
    if not is_in_period.any():
        raise SectorwiseError("No flight is in a sector in that period; check --from and --to.")
    last_exit_at = exits_at[is_in_period].max()
    notice_delay_min = pd.Series(0, flights.index)
    if request.present_at:
        if last_exit_at < request.present_at:
            raise SectorwiseError(
                f"The last flight leaves its sectors at {last_exit_at:%Y-%m-%d %H:%M} UTC, so "
                "there is nothing left to balance; check --at."
            )
        notice_ends_at = request.present_at + pd.Timedelta(minutes=settings.notice_min)
        notice_delay_min = np.ceil((notice_ends_at - flights["departs_at"]) / MINUTE).clip(lower=0)

    is_frozen = flights["issued_delay_min"] < notice_delay_min
    flights["status"] = np.select(
        [~is_in_period, flights["is_exempt"], is_frozen], ["outside", "exempt", "frozen"], "open"
    )
    keeps_slot = ~is_in_period | is_frozen
    min_delays = flights["issued_delay_min"].where(keeps_slot, notice_delay_min).astype(np.int64)
    flights["min_delay_min"] = min_delays
    flights["max_delay_min"] = min_delays.where(
        flights["status"] != "open", min_delays.clip(lower=settings.max_delay_min)
    )

    max_window = int(capacities["window_min"].max()) * MINUTE
    affected_from = flights["enters_at"][is_in_period].min() - max_window
    affected_to = last_exit_at + settings.max_delay_min * MINUTE + max_window
    flights = flights[(exits_at >= affected_from) & (flights["enters_at"] <= affected_to)]
    return flights.sort_values(["departs_at", "flight_id"], ignore_index=True)


def _aggregate_flights(visits: pd.DataFrame) -> pd.DataFrame:
    """Return a row per flight of `visits`, or raise if one lasts more than a day."""
    flights = visits.groupby("flight_id", as_index=False, sort=False).agg(
        departs_at=("departs_at", "min"),
        enters_at=("entered_at", "min"),
        arrives_at=("exited_at", "max"),
        is_exempt=("is_exempt", "max"),
    )
    is_too_long = flights["arrives_at"] - flights["departs_at"] > MINUTES_PER_DAY * MINUTE
    if is_too_long.any():
        raise SectorwiseError(
            f"Flight {flights['flight_id'][is_too_long].iloc[0]} lasts more than a day; if that "
            "name is used on several days, give each flight a unique flight_id."
        )
    return flights


def _extend_to_whole_windows(period: BalancingPeriod, capacities: pd.DataFrame) -> BalancingPeriod:
    """Return `period`, extended to contain every window of `capacities` that overlaps it."""
    starts_at, ends_at = pd.Timestamp(period.starts_at), pd.Timestamp(period.ends_at)
    durations = capacities[["window_min", "step_min"]].drop_duplicates().to_numpy() * MINUTE
    windows = [(pd.Timedelta(length), pd.Timedelta(step)) for length, step in durations]
    return BalancingPeriod(
        min(starts_at, *((starts_at - length).floor(step) + step for length, step in windows)),
        max(ends_at, *(ends_at.ceil(step) - step + length for length, step in windows)),
    )
