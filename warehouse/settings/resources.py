"""The resources that a load or a build may use."""

from pydantic import Field

from warehouse.settings.section import Section


class ResourcesSettings(Section):
    memory_gb: float = Field(default=3.5, ge=0.25)
    """DuckDB works in this much memory, and on disk beyond it. Kernels take up to 1 GB more."""

    @property
    def as_sql(self) -> str:
        """The DuckDB statements that apply the limits."""
        return f"set memory_limit = '{self.memory_gb}GB'; set allocator_flush_threshold = '64MB'"
