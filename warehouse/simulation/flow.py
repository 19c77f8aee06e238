"""Flow management: hourly sector configurations, slot allocation and take-off times."""

import numpy as np

from warehouse.core.aircraft.performance import Records
from warehouse.core.jit import Floats, Ints
from warehouse.core.units import S_PER_HOUR, S_PER_MIN
from warehouse.settings.simulation import SimulationSettings
from warehouse.simulation.sectors import LAYER_COUNT, OPEN_SECTORS, SCHEMES, SimulatedRegion

COUNT_STEP_MIN = 20
STEPS_PER_WINDOW = 3
MAX_SLOT_DELAY_MIN = 60
SPLIT_CAPACITY_FRACTION = 0.9
"""Another sector opens when planned entries exceed this fraction of capacity."""
UNDERSTAFFED_PROBABILITY = 0.15
RUNWAY_SPACING_S = 70
_STEP_S = COUNT_STEP_MIN * S_PER_MIN


def select_opening_schemes(
    entries: Records, region: SimulatedRegion, capacity: int, rng: np.random.Generator
) -> Ints:
    """Return the row of `SCHEMES` for each hour and column. Entry times count from midnight.

    It is the smallest scheme whose sectors stay within `SPLIT_CAPACITY_FRACTION` of `capacity`, or
    one smaller with `UNDERSTAFFED_PROBABILITY`.
    """
    hours = np.minimum(entries["at_s"] // S_PER_HOUR, 23).astype(int)
    columns = entries["sector"] // LAYER_COUNT
    schemes = np.full((24, region.column_count), len(SCHEMES) - 1)
    for scheme in reversed(range(len(SCHEMES) - 1)):
        counts = np.zeros((*schemes.shape, len(OPEN_SECTORS)))
        open_sectors, is_entry = _map_to_open_sectors(entries, np.full(len(entries), scheme))
        np.add.at(counts, (hours, columns, open_sectors), is_entry)
        schemes[counts.max(axis=-1) <= SPLIT_CAPACITY_FRACTION * capacity] = scheme
    return np.maximum(schemes - (rng.random(schemes.shape) < UNDERSTAFFED_PROBABILITY), 0)


def _map_to_open_sectors(entries: Records, schemes: Ints) -> tuple[Ints, np.ndarray]:
    """Return each entry's open sector within its column, and whether it comes from another one."""
    column, layer = np.divmod(entries["sector"], LAYER_COUNT)
    previous_column, previous_layer = np.divmod(entries["previous_sector"], LAYER_COUNT)
    open_sectors = SCHEMES[schemes, layer]
    return open_sectors, (previous_column != column) | (
        SCHEMES[schemes, previous_layer] != open_sectors
    )


def allocate_slots(entries: Records, schemes: Ints, capacity: int, delays_s: Floats) -> Floats:
    """Return `delays_s` plus slot delays, first planned first served, over rolling hourly windows.

    A flight counts against the open sectors of its planned hour. If no slot within
    `MAX_SLOT_DELAY_MIN` respects `capacity`, it takes the slot with the smallest excess.
    """
    hours = np.minimum(entries["at_s"] // S_PER_HOUR, 23).astype(int)
    columns = entries["sector"] // LAYER_COUNT
    open_sectors, is_entry = _map_to_open_sectors(entries, schemes[hours, columns])
    entries, sectors = entries[is_entry], (columns * len(OPEN_SECTORS) + open_sectors)[is_entry]
    flights, start_indices = np.unique(entries["flight"], return_index=True)
    end_indices = np.append(start_indices[1:], len(entries))
    window_count = int((entries["at_s"].max(initial=0) + delays_s.max()) // _STEP_S) + 10
    counts = np.zeros((schemes.shape[1] * len(OPEN_SECTORS), window_count), int)
    candidate_delays_s = np.arange(0, MAX_SLOT_DELAY_MIN + 1, 2.0) * S_PER_MIN
    delays_s = delays_s.copy()
    for index in np.argsort(entries["at_s"][start_indices], kind="stable"):
        entry_rows, flight = slice(start_indices[index], end_indices[index]), flights[index]
        times_s = entries["at_s"][entry_rows] + delays_s[flight] + candidate_delays_s[:, None]
        windows = (times_s // _STEP_S).astype(int)[:, :, None] + np.arange(STEPS_PER_WINDOW)
        excess = np.maximum(counts[sectors[entry_rows, None], windows] + 1 - capacity, 0)
        best_index = excess.sum(axis=(1, 2)).argmin()
        np.add.at(counts, (sectors[entry_rows, None], windows[best_index]), 1)
        delays_s[flight] += candidate_delays_s[best_index]
    return delays_s


def sample_external_delays_s(count: int, probability: float, rng: np.random.Generator) -> Floats:
    """Return whole-minute slot delays from unsimulated regulations, nonzero with `probability`."""
    delays_min = np.minimum(np.ceil(rng.exponential(14, count)), MAX_SLOT_DELAY_MIN)
    return np.where(rng.random(count) < probability, delays_min * S_PER_MIN, 0.0)


def sample_take_off_times_s(
    scheduled_s: Floats,
    slot_delays_s: Floats,
    origins: Ints,
    settings: SimulationSettings,
    rng: np.random.Generator,
) -> Floats:
    """Return actual take-off times, at least `RUNWAY_SPACING_S` apart at each of `origins`.

    A regulated flight departs within its slot tolerance. Any other has a random departure delay.
    """
    count = len(scheduled_s)
    unregulated_delays_min = settings.departure_delay_min * (rng.gamma(1.8, 1, count) - 0.8)
    slot_deviations_min = rng.triangular(-5, 0, 10, count)
    times_s = scheduled_s + slot_delays_s
    times_s += np.where(slot_delays_s > 0, slot_deviations_min, unregulated_delays_min) * S_PER_MIN
    for origin in np.unique(origins):
        queue = np.flatnonzero(origins == origin)
        queue = queue[np.argsort(times_s[queue], kind="stable")]
        spacing_offsets_s = RUNWAY_SPACING_S * np.arange(len(queue))
        times_s[queue] = (
            np.maximum.accumulate(times_s[queue] - spacing_offsets_s) + spacing_offsets_s
        )
    return np.maximum(times_s.round(), 60)
