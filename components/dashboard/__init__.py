"""The Dashboard: start, import, read and compare runs."""
