"""Timestamps as helpdesks write them, turned into seconds that can be compared."""

import re
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from dateutil import parser

DAY = 86_400
LONGEST_TIMESTAMP = 100
CLOCK = re.compile(
    r"T?(?<!\d)(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"\s*(?:(?P<half>[AaPp])\.?[Mm]\b\.?)?\s*(?P<zone>Z|[A-Z]{3,5}\b|[A-Z][a-z]+/[\w/]+)?"
    r"\s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?![\d/.-]))?(?:\s*\(.*\))?"
)
DAY_AND_MONTH = re.compile(r"(?<![\d:/.-])(\d\d?)([/.-])(\d\d?)(?!\d)")
# Hours east of UTC. A name with several meanings, such as CST or IST, is left unknown.
ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
ZONES |= {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AEST": 10, "AEDT": 11}
NO_DATE = "a time of day"


class Moment(NamedTuple):
    seconds: float
    scale: str  # Moments can be compared only if this is the same.


def parse_moment(text: str, day_first: bool) -> Moment | None:
    """Read a date, a time of day or both. Only the date, which repeats, goes to the slow parser."""
    if len(text) > LONGEST_TIMESTAMP:
        return None
    clock = CLOCK.search(text)
    date = f"{text[: clock.start()]} {text[clock.end() :]}".strip(" ,") if clock else text
    day = _day_number(date, day_first) if date else 0
    if day is None:
        return None
    seconds, scale = _clock_seconds(clock) if clock else (0.0, "a time with no zone")
    return Moment(day * DAY + seconds, scale if date else NO_DATE)


def day_first_readings(texts: set[str]) -> list[bool]:
    """The ways in which these dates can be read: day first (True), month first, or both."""
    found = {match.groups() for text in texts if (match := DAY_AND_MONTH.search(text))}
    days_first = any(int(first) > 12 or mark == "." for first, mark, _ in found)
    months_first = any(int(second) > 12 for _, _, second in found)
    return [True, False] if found and days_first == months_first else [days_first]


def _clock_seconds(clock: re.Match[str]) -> tuple[float, str]:
    hour, minute, second, half, zone, sign, zone_hours, zone_minutes = clock.groups()
    hours = int(hour) % 12 + 12 * (half in "Pp") if half else int(hour)
    seconds = 3600 * hours + 60 * int(minute) + float((second or "0").replace(",", "."))
    if sign:
        offset = 3600 * int(zone_hours) + 60 * int(zone_minutes or 0)
        return seconds - (offset if sign == "+" else -offset), "a time with a zone"
    if zone in ZONES:
        return seconds - 3600 * ZONES[zone], "a time with a zone"
    return seconds, f"a time in {zone}" if zone else "a time with no zone"


@lru_cache(maxsize=65_536)
def _day_number(date: str, day_first: bool) -> int | None:
    if not re.search(r"\d", date) or (date.lstrip(".").isdigit() and len(date) != 8):
        return None  # dateutil would take "May", "7" or the end of "59:10.5" for a date.
    try:
        # dateutil would apply `dayfirst` to 2024-01-02 as well.
        day_first = day_first and DAY_AND_MONTH.search(date) is not None
        parsed = parser.parse(date, default=datetime(2000, 1, 1), dayfirst=day_first, ignoretz=True)
    except ValueError, ArithmeticError:
        return None
    return parsed.toordinal()
