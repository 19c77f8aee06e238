"""Conversions between naive UTC datetimes and epoch seconds."""

from datetime import UTC, datetime, timedelta


def to_epoch_s(timestamp: datetime) -> float:
    """Convert the naive UTC `timestamp` to seconds since 1970."""
    return timestamp.replace(tzinfo=UTC).timestamp()


def from_epoch_s(epoch_s: float) -> datetime:
    """Convert `epoch_s`, in seconds since 1970, to a naive UTC datetime."""
    return datetime(1970, 1, 1) + timedelta(seconds=epoch_s)
