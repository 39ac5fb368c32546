"""Times as the person at the browser reads them."""

from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import streamlit as st


def browser_zone() -> tzinfo:
    """A browser may know a zone that this computer does not. Its present offset then serves."""
    try:
        return ZoneInfo(st.context.timezone or "UTC")
    except (ZoneInfoNotFoundError, ValueError):
        return timezone(-timedelta(minutes=st.context.timezone_offset or 0))


def local_time(moment: datetime) -> str:
    """As in `Fri 8 Jan, 17:00 CET`."""
    there = moment.astimezone(browser_zone())
    year = f" {there.year}" * (there.year != datetime.now(there.tzinfo).year)
    zone = there.tzname() or ""
    return (
        f"{there:%a} {there.day} {there:%b}{year}, {there:%H:%M} {'UTC' * (zone[0] in '+-')}{zone}"
    )
