"""The definition of a file format."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from warehouse.readers.batches import RowBatch
from warehouse.readers.source import InputFile


@dataclass(frozen=True)
class FileFormat:
    """A format that `sectorwise load` recognises by content or by name."""

    name: str
    """The value of `raw.loads.format`."""
    kinds: tuple[str, ...]
    """The kinds under which `sectorwise load` accepts it."""
    is_match: Callable[[InputFile], bool]
    read: Callable[[InputFile], Iterable[RowBatch]]
    """Yields all that the file holds. Raises `SectorwiseError` with a clause: "it has no ..."."""
