"""Parses sets of weekdays."""

import re

WEEKDAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
ALL_WEEKDAYS = "1234567"
_WEEKDAY_NUMBERS = {
    spelling: number
    for number, name in enumerate(WEEKDAY_NAMES, 1)
    for spelling in (str(number), *(name[:length] for length in range(2, len(name) + 1)))
}


def parse_weekdays(text: str) -> str | None:
    """Return the sorted ISO numbers (1 is Monday) of the days in `text`, or None if it is invalid.

    `text` is `daily`, or names, numbers and ranges such as `Mon-Fri`, `Sat, Sun` or `12345..`.
    """
    text = re.sub(r" ?(-|\N{EN DASH}|\bto\b) ?", "-", text.lower())
    if text in ("daily", "all"):
        return ALL_WEEKDAYS
    weekday_numbers: set[int] = set()
    for token in filter(None, re.split(r"[ ,;/+.]+", text)):
        if token.isdecimal() and set(token) <= set(ALL_WEEKDAYS):
            weekday_numbers.update(map(int, token))
            continue
        first_name, separator, last_name = token.partition("-")
        first = _WEEKDAY_NUMBERS.get(first_name)
        last = _WEEKDAY_NUMBERS.get(last_name) if separator else first
        if first is None or last is None:
            return None
        weekday_numbers.update(
            (first + offset - 1) % 7 + 1 for offset in range((last - first) % 7 + 1)
        )
    return "".join(map(str, sorted(weekday_numbers))) or None
