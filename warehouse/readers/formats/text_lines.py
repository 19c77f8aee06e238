"""Splits the lines of text files that have no header, in SQL or in Python."""

from collections.abc import Iterator

from warehouse.readers.source import MAX_LINE_BYTES, InputFile, read_line_blocks
from warehouse.readers.tables.base import escape_path
from warehouse.store.database import quote_literal

# The regular expression is slow, and almost no line needs it.
_SINGLE_SPACED_LINE = r"""
    if(contains(line, '  ') or contains(line, chr(9)), regexp_replace(line, '\s+', ' ', 'g'), line)
"""


def build_split_lines_sql(file: InputFile, separator: str) -> str:
    """Return the query of the `line_number` and the list of `fields` of each non-blank line.

    A space as `separator` stands for any run of blanks.
    """
    path = file.context.create_scratch_path()
    with file.open_text() as source, path.open("w", encoding="utf-8", newline="") as copy:
        copy.writelines(read_line_blocks(source))
    line = _SINGLE_SPACED_LINE if separator == " " else "line"
    return f"""
        select row_number() over () as line_number, split(trim({line}), '{separator}') as fields
        from read_csv(
            {quote_literal(escape_path(path))}, columns = {{line: varchar}}, header = false,
            auto_detect = false, delim = '\x01', quote = '', escape = '', strict_mode = false,
            max_line_size = {MAX_LINE_BYTES}, buffer_size = {2 * MAX_LINE_BYTES},
            hive_partitioning = false
        )
        where regexp_matches(line, '[[:alnum:]]')
    """


def split_lines(file: InputFile, separator: str | None) -> Iterator[list[str]]:
    """Yield the fields of each line that is neither blank nor a banner. None splits at blanks."""
    for line in file.read_text().splitlines():
        fields = [field.strip() for field in line.split(separator)]
        if any(fields) and not fields[0].startswith("#"):
            yield fields
