"""Errors about one input file. Each message is a clause that the importer completes."""

from collections.abc import Iterator
from contextlib import contextmanager

from warehouse.errors import SectorwiseError


class MappingRequiredError(SectorwiseError):
    """The file is ambiguous, and `setting`, a line of a column mapping, resolves it."""

    def __init__(self, cause: str, setting: str) -> None:
        super().__init__(cause)
        self.setting = setting


@contextmanager
def report_structure_errors(expected_structure: str) -> Iterator[None]:
    """Report a lookup or conversion error as a file that is not `expected_structure`."""
    try:
        yield
    except UnicodeError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise SectorwiseError(f"it is not laid out as {expected_structure} ({cause})") from error
