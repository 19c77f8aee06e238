"""Every threshold, in typed sections: `tracks.py` is the `[tracks]` table of `sectorwise.toml`."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from warehouse.errors import SectorwiseError
from warehouse.settings.actions import ActionsSettings
from warehouse.settings.balancing import BalancingSettings
from warehouse.settings.complexity import ComplexitySettings
from warehouse.settings.detection import DetectionSettings
from warehouse.settings.forecast import ForecastSettings
from warehouse.settings.hotspots import HotspotsSettings
from warehouse.settings.imitation import ImitationSettings
from warehouse.settings.loading import LoadingSettings
from warehouse.settings.manoeuvres import ManoeuvresSettings
from warehouse.settings.neighbours import NeighboursSettings
from warehouse.settings.planning import PlanningSettings
from warehouse.settings.plans import PlansSettings
from warehouse.settings.prediction import PredictionSettings
from warehouse.settings.probes import ProbesSettings
from warehouse.settings.quality import QualitySettings
from warehouse.settings.reactions import ReactionsSettings
from warehouse.settings.resolution import ResolutionSettings
from warehouse.settings.resources import ResourcesSettings
from warehouse.settings.separation import SeparationSettings
from warehouse.settings.simulation import SimulationSettings
from warehouse.settings.tracks import TracksSettings
from warehouse.settings.visits import VisitsSettings


class Settings(BaseModel):
    """The root of `sectorwise.toml`, with one field for each section."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    actions: ActionsSettings = ActionsSettings()
    balancing: BalancingSettings = BalancingSettings()
    complexity: ComplexitySettings = ComplexitySettings()
    detection: DetectionSettings = DetectionSettings()
    forecast: ForecastSettings = ForecastSettings()
    hotspots: HotspotsSettings = HotspotsSettings()
    imitation: ImitationSettings = ImitationSettings()
    loading: LoadingSettings = LoadingSettings()
    manoeuvres: ManoeuvresSettings = ManoeuvresSettings()
    neighbours: NeighboursSettings = NeighboursSettings()
    planning: PlanningSettings = PlanningSettings()
    plans: PlansSettings = PlansSettings()
    prediction: PredictionSettings = PredictionSettings()
    probes: ProbesSettings = ProbesSettings()
    quality: QualitySettings = QualitySettings()
    reactions: ReactionsSettings = ReactionsSettings()
    resolution: ResolutionSettings = ResolutionSettings()
    resources: ResourcesSettings = ResourcesSettings()
    separation: SeparationSettings = SeparationSettings()
    simulation: SimulationSettings = SimulationSettings()
    tracks: TracksSettings = TracksSettings()
    visits: VisitsSettings = VisitsSettings()

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Self:
        """Validate `values` by section and key. The error names the first invalid setting."""
        if unknown_sections := sorted(values.keys() - cls.model_fields.keys()):
            raise SectorwiseError(
                f"sectorwise.toml has no section [{unknown_sections[0]}]; "
                f"it has {', '.join(cls.model_fields)}."
            )
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            detail = error.errors()[0]
            setting = ".".join(map(str, detail["loc"]))
            problem = "no such setting" if detail["type"] == "extra_forbidden" else detail["msg"]
            raise SectorwiseError(f"{setting} in sectorwise.toml: {problem}.") from error

    @classmethod
    def from_file(cls, path: Path) -> Self:
        """Return the defaults, overridden by the TOML file at `path` if it exists."""
        try:
            values = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise SectorwiseError(f"{path} is not valid TOML in UTF-8: {error}.") from error
        return cls.from_mapping(values)

    def apply_overrides(self, overrides: Mapping[str, Mapping[str, Any]]) -> Self:
        """Return a copy in which `overrides`, by section and key, replace the current values."""
        sections = {
            name: getattr(self, name).model_copy(update=values)
            for name, values in overrides.items()
        }
        return self.model_copy(update=sections)

    def dump_for_dbt(self) -> dict[str, dict[str, Any]]:
        """Return the sections that dbt models read, as JSON values."""
        return {
            name: section.model_dump(mode="json")
            for name, section in self
            if section.affects_tables
        }
