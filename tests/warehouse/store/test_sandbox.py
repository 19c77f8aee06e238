import pytest

from warehouse.errors import SectorwiseError
from warehouse.store.sandbox import MAX_ROWS, run_sandboxed_query


def test_sandbox_limits_row_count(workspace):
    rows = run_sandboxed_query(
        workspace, "from (select count(*) as load_count from raw.loads), range(1000000000) -- é"
    )
    assert (rows.column_names, len(rows)) == (["load_count", "range"], MAX_ROWS)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("delete from raw.loads", "one query that reads"),
        ("select 1; copy (select 1) to '{directory}/out.csv'", "one query that reads"),
        ("load parquet", "one query that reads"),
        ("from read_text('{directory}/sectorwise.toml')", "disabled"),
        ("from glob('{directory}/*')", "disabled"),
    ],
)
def test_sandbox_refuses_writes_and_file_access(workspace, query, message):
    with pytest.raises(SectorwiseError, match=message):
        run_sandboxed_query(workspace, query.format(directory=workspace.path))
    assert not (workspace.path / "out.csv").exists()


def test_sandbox_timeout_releases_database(workspace):
    with pytest.raises(SectorwiseError, match="stopped after"):
        run_sandboxed_query(
            workspace, "select max(hash(range)) from range(1e15::bigint)", timeout_s=1
        )
    workspace.connect(write=True, timeout_s=0).close()
