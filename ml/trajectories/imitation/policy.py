"""A policy that acts once a minute, from a flight's state, the time, the wind and its route."""

from typing import NamedTuple, Self

import numpy as np

from ml.trajectories.network import Layers, apply_network
from ml.trajectories.offsets import (
    ABOVE,
    AHEAD,
    RIGHT,
    STEP_S,
    compute_turn_deg,
    convert_to_offsets,
)
from ml.trajectories.routes import MeanRoutes
from ml.trajectories.tracks import AIRPORT_PAIR, ResampledTracks
from warehouse.core.geodesy import offset_position
from warehouse.core.jit import Floats, Ints, kernel
from warehouse.core.prediction.state import (
    ALTITUDE,
    GROUNDSPEED,
    LATITUDE,
    LONGITUDE,
    TRACK,
    VERTICAL_RATE,
)
from warehouse.core.units import S_PER_DAY, S_PER_HOUR, S_PER_MIN

ACTION_INTERVAL_S = 60.0
STEPS_PER_ACTION = int(ACTION_INTERVAL_S / STEP_S)
ACTION_UNITS = np.array([3.0, 5.0, 500.0])
"""An action is a change of track in degrees, of speed in knots and of altitude in feet, divided
by these."""
MAX_ACTIONS = np.array([90.0, 50.0, 5000.0]) / ACTION_UNITS
MIN_SPEED_KT = 50.0
OBSERVED_ROUTE_LEADS_S = np.array([60.0, 180.0, 480.0])


class RolloutState(NamedTuple):
    """The state of a batch of flights during a rollout of the policy."""

    states: Floats
    times_s: Floats
    last_turns_deg: Floats
    airport_pairs: Ints
    winds_kt: Floats

    @classmethod
    def from_tracks(cls, tracks: ResampledTracks, rows: Ints) -> Self:
        """Start a flight at each of `rows` of `tracks`."""
        states = tracks.states[rows]
        previous_states = tracks.states[tracks.get_earlier_rows(rows, STEPS_PER_ACTION)]
        turns_deg = compute_turn_deg(previous_states[:, TRACK], states[:, TRACK])
        airport_pairs = tracks.labels[rows, AIRPORT_PAIR]
        return cls(states, tracks.times_s[rows], turns_deg, airport_pairs, tracks.winds_kt[rows])

    def compute_observations(self, routes: MeanRoutes) -> Floats:
        """Return the network's inputs, which relate each flight to its nearest of `routes`."""
        states = self.states
        route_rows = routes.find_nearest_rows(states, self.airport_pairs)
        route_states = routes.tracks.states[route_rows]
        offsets = convert_to_offsets(states, route_states[:, None])[:, 0]
        route_offsets = routes.compute_route_offsets(
            route_rows, states[:, GROUNDSPEED], OBSERVED_ROUTE_LEADS_S
        )
        track_rad, day_rad = np.radians(states[:, TRACK]), 2 * np.pi * self.times_s / S_PER_DAY
        wind_kt = (self.winds_kt[:, 1] + 1j * self.winds_kt[:, 0]) * np.exp(-1j * track_rad)
        heavy_tailed = [
            self.last_turns_deg,
            states[:, VERTICAL_RATE] / 300,
            offsets[:, RIGHT],
            offsets[:, ABOVE] / 1000,
            compute_turn_deg(states[:, TRACK], route_states[:, TRACK]),
            (route_states[:, GROUNDSPEED] - states[:, GROUNDSPEED]) / 10,
            np.degrees(np.arctan2(route_offsets[..., RIGHT], route_offsets[..., AHEAD])),
            route_offsets[..., ABOVE] / 1000,
        ]
        columns = [
            states[:, [LATITUDE, LONGITUDE, ALTITUDE, GROUNDSPEED]],
            *(np.sin(track_rad), np.cos(track_rad), np.sin(day_rad), np.cos(day_rad)),
            *(wind_kt.real, wind_kt.imag),
            np.minimum(routes.tracks.steps_ahead[route_rows], 60),
            *map(np.arcsinh, heavy_tailed),
        ]
        return np.column_stack(columns).astype(np.float32)

    def apply_actions(self, actions: Floats) -> Self:
        """Return the state `ACTION_INTERVAL_S` later, with `actions` clipped to `MAX_ACTIONS`."""
        changes = actions.clip(-MAX_ACTIONS, MAX_ACTIONS) * ACTION_UNITS
        states = _advance_states(self.states, changes)
        return self._replace(
            states=states,
            times_s=self.times_s + ACTION_INTERVAL_S,
            last_turns_deg=compute_turn_deg(self.states[:, TRACK], states[:, TRACK]),
        )


class ImitationPolicy(NamedTuple):
    """A network from observations to mean actions, with the routes that it observes."""

    layers: Layers
    routes: MeanRoutes

    def predict_offsets(self, tracks: ResampledTracks, rows: Ints, leads_s: Floats) -> Floats:
        """Roll out the mean actions from `rows` of `tracks`. `leads_s` are whole minutes."""
        state, history = RolloutState.from_tracks(tracks, rows), []
        for _ in range(round(leads_s.max() / ACTION_INTERVAL_S)):
            actions = apply_network(self.layers, state.compute_observations(self.routes))
            state = state.apply_actions(actions)
            history.append(state.states)
        indices = np.rint(leads_s / ACTION_INTERVAL_S).astype(int) - 1
        positions = np.stack([history[index] for index in indices], axis=1)
        return convert_to_offsets(tracks.states[rows], positions)


def infer_actions(tracks: ResampledTracks, rows: Ints) -> Floats:
    """Return the actions flown after `rows`, each of which needs `STEPS_PER_ACTION` later rows."""
    states, next_states = tracks.states[rows], tracks.states[rows + STEPS_PER_ACTION]
    extrapolated = _advance_states(states, np.zeros((len(rows), 3)))
    changes = (
        compute_turn_deg(extrapolated[:, TRACK], next_states[:, TRACK]),
        next_states[:, GROUNDSPEED] - states[:, GROUNDSPEED],
        next_states[:, ALTITUDE] - states[:, ALTITUDE],
    )
    return (np.column_stack(changes) / ACTION_UNITS).clip(-MAX_ACTIONS, MAX_ACTIONS)


@kernel
def _advance_states(states: Floats, changes: Floats) -> Floats:
    """Advance `states` by `ACTION_INTERVAL_S`, with `changes` of track, speed and altitude."""
    next_states = np.empty_like(states)
    for flight, state in enumerate(states):
        turn_deg, speed_change_kt, climb_ft = changes[flight]
        next_state = next_states[flight]
        next_state[GROUNDSPEED] = max(state[GROUNDSPEED] + speed_change_kt, MIN_SPEED_KT)
        mean_speed_kt = (state[GROUNDSPEED] + next_state[GROUNDSPEED]) / 2
        distance_nm = mean_speed_kt * ACTION_INTERVAL_S / S_PER_HOUR
        course_rad = np.radians(state[TRACK] + turn_deg / 2)
        east_nm, north_nm = distance_nm * np.sin(course_rad), distance_nm * np.cos(course_rad)
        next_state[LATITUDE], next_state[LONGITUDE], convergence_deg = offset_position(
            state[LATITUDE], state[LONGITUDE], east_nm, north_nm
        )
        next_state[TRACK] = (state[TRACK] + turn_deg + convergence_deg) % 360
        next_state[ALTITUDE] = max(state[ALTITUDE] + climb_ft, min(state[ALTITUDE], 0.0))
        climb_ft = next_state[ALTITUDE] - state[ALTITUDE]
        next_state[VERTICAL_RATE] = climb_ft * S_PER_MIN / ACTION_INTERVAL_S
    return next_states
