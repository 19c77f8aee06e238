"""DDR2 groups of sectors (.spc)."""

from collections import defaultdict
from dataclasses import dataclass, field

from warehouse.readers.errors import report_structure_errors
from warehouse.readers.formats.text_lines import split_lines
from warehouse.readers.source import InputFile

UNIT_TYPE = "AUA"


@dataclass
class SectorGroups:
    """The nested groups of a .spc file."""

    members: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    group_types: dict[str, str] = field(default_factory=dict)
    member_types: dict[str, str] = field(default_factory=dict)

    def expand_group(self, name: str) -> set[str]:
        """Return the elementary sectors in the group `name`, or `name` if it is not a group."""
        visited_names, pending_names = set(), [name]
        while pending_names:
            if (group := pending_names.pop()) not in visited_names:
                visited_names.add(group)
                pending_names += self.members.get(group, [])
        return {member for member in visited_names if set(self.members.get(member, [])) <= {member}}

    def map_sectors_to_units(self) -> dict[str, str]:
        """Return the air traffic control unit of each sector that has one."""
        units = sorted(
            name for name, group_type in self.group_types.items() if group_type == UNIT_TYPE
        )
        return {sector: unit for unit in units for sector in self.expand_group(unit)}


def read_spc(file: InputFile | None) -> SectorGroups:
    """Return the groups in `file`, or none if there is no file."""
    groups, group_name = SectorGroups(), ""
    if file is None:
        return groups
    with report_structure_errors(f"groups of sectors in {file.path.name}"):
        for tag, *fields in split_lines(file, ";"):
            if tag == "A":
                group_name = fields[0]
                groups.group_types[group_name] = fields[2]
            elif tag == "S":
                groups.members[group_name].append(fields[0])
                if fields[1:]:
                    groups.member_types[fields[0]] = fields[1]
    return groups
