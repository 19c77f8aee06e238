"""What clearances may resolve a hotspot, how agents learn them, and how hard `resolve` looks."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from warehouse.settings.section import Section

Agent = Literal["multi", "level", "speed", "direct"]
Design = Literal["attention", "lstm"]


class ResolutionSettings(Section):
    preset: Literal["default", "paper"] = "default"
    """`paper` selects the paper's masks, reward weights, PPO parameters and immediate issue."""
    notice_s: NonNegativeFloat = 60
    """No clearance is issued sooner than this after the forecast."""
    beyond_min: float = Field(default=15, ge=0, le=120)
    """Clearances are checked this much further ahead than the forecast's run-out."""
    level_rate_fpm: PositiveFloat = 800
    """A level is issued early enough to be reached at this rate, with a minute to spare."""
    release_after_s: NonNegativeFloat = 120
    """A level or speed is held this long after the flight would have left the hotspot."""
    highest_level_ft: PositiveFloat = 41_000
    """No flight is cleared above this, or above its type's ceiling."""
    mach_step: float = Field(default=0.02, ge=0.01, le=0.1)
    """Agents change speed by this or by twice this, within the type's envelope."""
    max_clearances: int = Field(default=16, ge=1, le=64)
    """The maximum number of clearances for one hotspot."""

    options: int = Field(default=3, ge=1, le=10)
    """How many options to offer for each hotspot."""
    proposals: NonNegativeInt = 8
    """The number of agent episodes whose results seed the search."""
    search_trials: PositiveInt = 3000
    """The number of sets of clearances evaluated for one hotspot, including the agent's."""
    max_replays: PositiveInt = 16
    """The maximum number of solutions for one hotspot that are replayed against all traffic."""

    lead_min: NonNegativeFloat = 30
    """A scenario is a hotspot forecast at least this far ahead, if forecasts reach so far."""
    training_per_bin: PositiveInt = 500
    """Scenarios to train on, in each of the five bins of complexity."""
    test_per_bin: PositiveInt = 100
    """Scenarios held out, in each bin."""
    large_from: int = Field(default=5, ge=3)
    """Hotspots with this many flights make up a quarter of each bin, if there are enough."""
    held_out_share: float = Field(default=0.25, gt=0, lt=1)
    """The last share of the days, or of a single day, from which test scenarios come."""
    library_forecasts: PositiveInt = 400
    """The maximum number of forecasts searched for training scenarios, and for test scenarios."""

    agents: tuple[Agent, ...] = Field(default=("multi", "level", "speed", "direct"), min_length=1)
    """Which agents to train."""
    design: Design = "attention"
    """The agents' network architecture. The paper uses the LSTM."""
    compares_designs: bool = True
    """Whether to train a multi agent of the other design too."""
    training_steps: PositiveInt = 180_000
    """Environment steps for a multi agent. Single-kind agents get half as many."""
    tries: PositiveInt = 4
    """Episodes for each test scenario."""
