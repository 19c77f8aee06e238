"""An agent's attempt at one hotspot: the paper's observation, action and reward."""

import math
from typing import NamedTuple

import numpy as np

from ml.resolution.case import ResolutionCase
from ml.resolution.kernels import features
from ml.resolution.kernels.features import MEMBER_WIDTH, NEARBY_COUNT, NEARBY_WIDTH
from warehouse.core.candidates import CANDIDATE_KIND_COUNT, CHOICE_COUNT
from warehouse.core.clearances import CLEARANCE_KIND_NAMES, Clearance, ClearanceKind

OBSERVED_MEMBER_COUNT, HISTORY_LENGTH, MAX_STEPS, DECISION_INTERVAL_S = 6, 10, 64, 60
NEARBY_OFFSET = OBSERVED_MEMBER_COUNT * MEMBER_WIDTH
CONTEXT_OFFSET = NEARBY_OFFSET + NEARBY_COUNT * NEARBY_WIDTH
OBSERVATION_SIZE = CONTEXT_OFFSET + 1 + 3 * HISTORY_LENGTH + 1
ACTION_KIND_NAMES = CLEARANCE_KIND_NAMES[:CANDIDATE_KIND_COUNT]
ACTION_SHAPE = (OBSERVED_MEMBER_COUNT, 1 + CANDIDATE_KIND_COUNT, CHOICE_COUNT)
"""Aircraft, type and choice. Type 0 is to wait, and type `k + 1` is the `ClearanceKind` `k`."""
SOLVED_REWARD = 2.0
ORDER_NOISE = 0.25
"""Noise in the members' order, so that episodes observe different members of a large hotspot."""

_MASK_COLUMNS = np.array(
    [
        [features.PRESENCE] * CHOICE_COUNT,
        [features.CAN_SLOW_DOWN] * 2 + [features.CAN_SPEED_UP] * 2,
        [features.LEVEL_AVAILABILITY + choice for choice in range(CHOICE_COUNT)],
        [features.CAN_FLY_DIRECT] * CHOICE_COUNT,
    ]
)
"""By type and choice: the member feature that is positive if the action is valid."""


class EpisodeStep(NamedTuple):
    """The reward and the end flags of one step, in Gymnasium's order."""

    reward: float
    is_terminated: bool
    is_truncated: bool


def compute_action_masks(observations: np.ndarray, agent: str) -> np.ndarray:
    """Return the valid actions of `agent`, by observation and `ACTION_SHAPE`.

    Of the actions that wait, only the one for the first aircraft and choice is marked.
    """
    members = observations[:, :NEARBY_OFFSET].reshape(-1, OBSERVED_MEMBER_COUNT, MEMBER_WIDTH)
    is_valid = members[:, :, _MASK_COLUMNS] > 0
    is_kind_allowed = np.array([agent in (kind, "multi") for kind in ACTION_KIND_NAMES])
    is_valid[:, :, 1:] &= is_kind_allowed[:, None]
    is_valid[:, :, 0] = False
    is_valid[:, 0, 0, 0] = True
    return np.asarray(is_valid)


class ResolutionEpisode:
    """The state of one episode on `case`. `rng` draws the noise in the order of its members."""

    def __init__(self, case: ResolutionCase, rng: np.random.Generator) -> None:
        self.case, self.trial, self.step_count = case, case.initial_trial, 0
        self.clearances: list[Clearance] = []
        self._max_clearances = min(case.config.settings.max_clearances, HISTORY_LENGTH)
        self._stride = max(round(DECISION_INTERVAL_S / case.baseline.parameters.step_s), 1)
        self._order_noise = ORDER_NOISE * rng.random(len(case.members.flights))
        self._secondary_cost = 0.0
        self._update_observation()

    def apply_action(self, aircraft: int, action_type: int, choice: int) -> EpisodeStep:
        """Issue the indexed candidate and advance one step. An invalid action waits."""
        if action_type and aircraft < len(self._observed_members):
            member, kind = self._observed_members[aircraft], action_type - 1
            value, *steps = self._candidates[member, kind, choice].tolist()
            if not math.isnan(value):
                clearance = Clearance(int(self.case.members.flights[member]), kind, value, *steps)
                self.clearances.append(clearance)
                self.trial = self.case.add_clearance(self.trial.changes, clearance)
        self.step_count += 1
        self._update_observation()

        # The hotspot is charged at every step; the other five costs are charged as they change.
        weights, previous_cost = self.case.config.weights, self._secondary_cost
        self._secondary_cost = self.case.compute_secondary_cost(self.trial)
        cost = weights.hotspot * self._complexity + self._secondary_cost - previous_cost
        is_terminated = (
            self.trial.is_solved
            or len(self.clearances) >= self._max_clearances
            or self.trial.has_started_by(self._grid_step)
        )
        reward = SOLVED_REWARD * self.trial.is_solved - cost / len(weights)
        is_truncated = not is_terminated and self.step_count >= MAX_STEPS
        return EpisodeStep(reward, is_terminated, is_truncated)

    @property
    def _grid_step(self) -> int:
        """The step of the prediction grid at which the next decision is made."""
        return self.case.config.notice_steps + self.step_count * self._stride

    @property
    def _complexity(self) -> float:
        """The hotspot's score, in proportion to its remaining flight-snapshots."""
        remaining_fraction = self.case.compute_remaining_fraction(self.trial)
        return self.case.target.complexity_pct / 100 * min(remaining_fraction, 2.0)

    def _update_observation(self) -> None:
        """Set `observation`, and the members and candidates that the next action indexes."""
        case, grid_length = self.case, self.case.baseline.step_count
        self._candidates, members, nearby_flights = (
            case.compute_features(self.trial, self._grid_step)
            if self.step_count
            else case.initial_features
        )
        is_present = members[:, features.PRESENCE] > 0
        priorities = members[:, features.CENTRALITY] + self._order_noise + is_present
        self._observed_members = observed = (-priorities).argsort()[:OBSERVED_MEMBER_COUNT]
        values = np.zeros(OBSERVATION_SIZE, np.float32)
        values[: len(observed) * MEMBER_WIDTH] = members[observed].ravel()
        values[NEARBY_OFFSET:CONTEXT_OFFSET] = nearby_flights.ravel()
        context = [self._complexity]
        for clearance in self.clearances[: -HISTORY_LENGTH - 1 : -1]:
            duration_steps = clearance.release_step - clearance.issue_step
            context += [
                _encode_clearance_value(clearance),
                clearance.issue_step / grid_length,
                duration_steps / grid_length,
            ]
        values[CONTEXT_OFFSET : CONTEXT_OFFSET + len(context)] = context
        values[-1] = self.step_count / MAX_STEPS
        self.observation = np.maximum(np.minimum(values, 1, out=values), -1, out=values)


def _encode_clearance_value(clearance: Clearance) -> float:
    """Return one feature whose range identifies the kind of `clearance`, and gives its value."""
    if clearance.kind == ClearanceKind.SPEED:
        return clearance.value
    return -clearance.value / 50_000 if clearance.kind == ClearanceKind.LEVEL else 0.1
