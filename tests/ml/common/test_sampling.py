from datetime import date, timedelta

import ibis

from ml.common.sampling import sample_days, take_first_days

FIRST_DAY = date(2024, 1, 1)


def make_daily_rows():
    """Return a table of 100 days with ten rows each."""
    return ibis.memtable({"day": [FIRST_DAY + timedelta(row // 10) for row in range(1000)]})


def get_day_offsets(rows):
    return sorted((day - FIRST_DAY).days for day in rows.to_pyarrow()["day"].to_pylist())


def test_sample_days_returns_evenly_spaced_whole_days():
    assert get_day_offsets(sample_days(make_daily_rows(), 100)) == sorted([*range(0, 100, 11)] * 10)
    assert sample_days(make_daily_rows(), 1000).count().execute() == 1000


def test_take_first_days_returns_each_row_once():
    for max_rows, batch_count in ((250, 4), (5, 100), (1000, 1)):
        remaining, batches, has_more = make_daily_rows(), [], True
        while has_more:
            batch, has_more = take_first_days(remaining, max_rows)
            batches.append(get_day_offsets(batch))
            remaining = make_daily_rows().filter(
                ibis._.day > FIRST_DAY + timedelta(batches[-1][-1])
            )
        assert len(batches) == batch_count
        assert [offset for batch in batches for offset in batch] == get_day_offsets(
            make_daily_rows()
        )


def test_sampling_accepts_empty_table():
    empty_table = make_daily_rows().filter(False)
    assert get_day_offsets(sample_days(empty_table, 10)) == []
    assert not take_first_days(empty_table, 10)[1]
