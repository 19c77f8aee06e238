"""Excel workbooks, as input and as output."""

import io
from datetime import date, datetime, time

import duckdb
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from tests.support.input_files import configure_mapping, fetch_rows, load_content
from warehouse.errors import SectorwiseError
from warehouse.readers.load import load_files
from warehouse.store.export import export_rows

HEADER = ["Sector ID", "Window min", "Max entries", "Valid from", "Valid to"]
START, END = datetime(2024, 7, 1, 6, 30), datetime(2024, 7, 2)
CAPACITIES_QUERY = "select sector_id, max_entries, valid_from, valid_to from raw.capacities"


def make_workbook(sheets):
    """Return an .xlsx file of `sheets`, a dict of rows by name."""
    options = {"default_date_format": "dd/mm/yy hh:mm", "in_memory": True}
    with xlsxwriter.Workbook(buffer := io.BytesIO(), options) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for row_index, row in enumerate(rows):
                sheet.write_row(row_index, 0, row)
    return buffer.getvalue()


def test_workbook_keeps_types_and_finds_its_table(workspace):
    rows = [["Summer"], [], HEADER, [7, 60, 1.125, START, END], [], ["B", 60, "many"]]
    content = make_workbook({"Notes": [["Read me"]], "Limits": rows})
    report = load_content(workspace, "capacities", content, "a.xlsx")
    assert fetch_rows(workspace, CAPACITIES_QUERY) == [("7", 1.125, START, END)]
    assert report.rejected_counts == {"max_entries is not a number": 1}
    assert "Limits was read, and not Notes" in report.warnings[0]


def test_two_matching_sheets_need_mapping(workspace):
    content = make_workbook({name: [HEADER, [name, 60, 1]] for name in ("Summer", "Winter")})
    with pytest.raises(SectorwiseError, match=r'Summer and Winter.*sheet = "Summer"'):
        load_content(workspace, "capacities", content, "a.xlsx")
    workspace = configure_mapping(workspace, "capacities", 'sheet = "Winter"')
    load_content(workspace, "capacities", content, "a.xlsx")
    assert fetch_rows(workspace, CAPACITIES_QUERY) == [("Winter", 1, None, None)]


def test_time_cells_give_daily_period(workspace):
    content = make_workbook({"Limits": [HEADER, ["A", 60, 1, time(6, 30), time(12)]]})
    load_content(workspace, "capacities", content, "a.xlsx")
    query = "select daily_from, daily_to from raw.capacity_schedules"
    assert fetch_rows(workspace, query) == [(time(6, 30), time(12))]


def test_oversized_sheet_is_refused(workspace):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises(SectorwiseError, match="over 20,000,000 cells"):
        load_content(workspace, "capacities", buffer.getvalue(), "a.xlsx")


def test_export_keeps_types_and_text(tmp_path):
    rows = duckdb.sql("""
        select
            '=1+1' as "=formula", '<r>x</r>' as markup, '007' as code, 1.5 as number, true as flag,
            timestamp '2024-07-01 06:30' as time, date '2024-07-01' as day,
            'nan'::double as missing, 1234567890123456789 as large_id
    """)
    export_rows(rows, "xlsx", tmp_path / "a.xlsx")
    workbook = CalamineWorkbook.from_path(tmp_path / "a.xlsx")
    header, row = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert header == rows.columns
    assert row == [
        "=1+1",
        "<r>x</r>",
        "007",
        1.5,
        True,
        START,
        date(2024, 7, 1),
        "",
        "1234567890123456789",
    ]


def test_exported_workbook_loads_again(workspace, tmp_path):
    load_content(workspace, "capacities", f"{','.join(HEADER)}\nA,60,30,{START},{END}\n")
    with workspace.connect() as connection:
        export_rows(connection.table("raw.capacities"), "xlsx", tmp_path / "a.xlsx")
    assert load_files(workspace, "capacities", [tmp_path / "a.xlsx"]).known_count == 1


@pytest.mark.parametrize("query", ["from range(1048576)", "select repeat('x', 32768)"])
def test_export_beyond_excel_limits_is_refused(tmp_path, query):
    with pytest.raises(SectorwiseError, match="write CSV"):
        export_rows(duckdb.sql(query), "xlsx", tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())
